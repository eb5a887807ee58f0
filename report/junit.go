package report

import (
	"encoding/xml"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/report/internal/document"
	"github.com/lockbench/lockbench/results"
)

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
}

// junitRoot has no count of skipped cases, which Jenkins's schema allows only on a suite.
type junitRoot struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []*junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	junitCounts
	Skipped int         `xml:"skipped,attr"`
	Cases   []junitCase `xml:"testcase"`
}

type junitCase struct {
	Class   string        `xml:"classname,attr"`
	Name    string        `xml:"name,attr"`
	Failure *junitProblem `xml:"failure"`
	Error   *junitProblem `xml:"error"`
	Skipped *junitProblem `xml:"skipped"`
	Output  string        `xml:"system-out,omitempty"`
}

type junitProblem struct {
	Message string `xml:"message,attr"`
	Detail  string `xml:",chardata"`
}

// JUnit prints a test suite for each strategy and a test case for each cell. A
// case fails exactly when its cell is among the results' Failures, and is otherwise
// an error if there is a Doubt about it. One that tested nothing is skipped.
func JUnit(w io.Writer, r *results.Results) error {
	failures := map[string][]results.Failure{}
	for _, failure := range r.Failures() {
		failures[failure.Cell] = append(failures[failure.Cell], failure)
	}
	root := junitRoot{junitCounts: junitCounts{Name: strings.TrimSpace("lockbench " + r.Command)}}
	suites := map[string]*junitSuite{}
	add := func(test junitCase) {
		suite := suites[test.Class]
		if suite == nil {
			suite = &junitSuite{junitCounts: junitCounts{Name: test.Class}}
			suites[test.Class], root.Suites = suite, append(root.Suites, suite)
		}
		suite.Cases = append(suite.Cases, test)
		if test.Skipped != nil {
			suite.Skipped++
		}
		suite.count(&test)
		root.count(&test)
	}
	for i := range r.Cells {
		add(newJUnitCase(r, &r.Cells[i], failures[r.Cells[i].Label()]))
	}
	if r.Gate != nil {
		for _, label := range r.Gate.CellsNotCompared {
			add(junitCase{Class: "baseline", Name: label, Skipped: &junitProblem{Message: "not compared: these results lack the cell"}})
		}
	}
	if r.Interrupted {
		add(junitCase{Class: "lockbench", Name: "finished", Error: &junitProblem{Message: results.Interruption}})
	}
	text, err := xml.MarshalIndent(root, "", "  ")
	if err == nil {
		_, err = fmt.Fprintf(w, "%s%s\n", xml.Header, text)
	}
	return err
}

func (n *junitCounts) count(test *junitCase) {
	n.Tests++
	switch {
	case test.Failure != nil:
		n.Failures++
	case test.Error != nil:
		n.Errors++
	}
}

func newJUnitCase(r *results.Results, c *results.Cell, failures []results.Failure) junitCase {
	test := junitCase{Class: c.Strategy, Name: c.Situation()}
	if c.Runs == 0 {
		test.Skipped = &junitProblem{Message: "its runs are in other shards"}
		return test
	}
	var output text
	if c.Simulated {
		output.line("Times are simulated.")
	}
	for _, v := range document.NewAccount(c).Verdicts {
		output.line("%s %s (%s)", v.Property, v.Verdict, v.Grounds)
	}
	test.Output = output.String()
	asked := checker.Properties
	if r.Gate != nil && !r.Gate.Compared && len(r.Gate.Required) > 0 {
		asked = r.Gate.Required
	}
	switch {
	case len(failures) > 0:
		test.Failure = &junitProblem{failures[0].Problem, failureDetail(c, failures)}
	case r.Doubt(c) != "":
		// The command is that of a run with no verdict, if there was one.
		unknown := append(c.With(checker.Unknown), asked[0])[0]
		test.Error = &junitProblem{"no verdict: " + r.Doubt(c), c.Properties.Of(unknown).Replay}
	case !slices.ContainsFunc(asked, func(p checker.Property) bool { return c.Properties.Of(p).Decided() }):
		test.Skipped = &junitProblem{Message: c.Properties.Of(asked[0]).Reason}
	}
	return test
}

func failureDetail(c *results.Cell, failures []results.Failure) string {
	var t text
	t.list(document.Failures(failures))
	if c.Story != nil {
		t.gap()
		if c.JudgedRuns() > 1 {
			t.line("The story of seed %d:", c.Story.Seed)
		}
		t.story(c.Story)
	}
	return t.String()
}
