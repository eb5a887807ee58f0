package report

import (
	"encoding/xml"
	"fmt"
	"io"
	"strings"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/report/internal/digest"
	"github.com/lockbench/lockbench/results"
)

type junitCounts struct {
	Name     string `xml:"name,attr"`
	Tests    int    `xml:"tests,attr"`
	Failures int    `xml:"failures,attr"`
	Errors   int    `xml:"errors,attr"`
	Skipped  int    `xml:"skipped,attr"`
}

type junitRoot struct {
	XMLName xml.Name `xml:"testsuites"`
	junitCounts
	Suites []*junitSuite `xml:"testsuite"`
}

type junitSuite struct {
	junitCounts
	Cases []junitCase `xml:"testcase"`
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
// case fails exactly when its cell is among the results' Failures. Otherwise an
// unknown verdict is an error, and a cell with nothing to check is skipped.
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
		suite.count(&test)
		root.count(&test)
	}
	for i := range r.Cells {
		add(newJUnitCase(&r.Cells[i], failures[r.Cells[i].Label()]))
	}
	if r.Interrupted {
		add(junitCase{Class: "lockbench", Name: "finished", Error: &junitProblem{Message: "the command was interrupted, so cells are missing"}})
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
	case test.Skipped != nil:
		n.Skipped++
	}
}

func newJUnitCase(c *results.Cell, failures []results.Failure) junitCase {
	test := junitCase{Class: c.Strategy, Name: c.Situation()}
	if c.Runs == 0 {
		test.Skipped = &junitProblem{Message: "its runs are in other shards"}
		return test
	}
	var output text
	if c.Simulated {
		output.line("Times are simulated.")
	}
	for _, property := range checker.Properties {
		output.line("%s %s (%s)", property, c.Properties.Of(property).Verdict, digest.Grounds(c, property))
	}
	test.Output = output.String()
	switch _, worst := c.Worst(); {
	case len(failures) > 0:
		test.Failure = &junitProblem{failures[0].Problem, failureDetail(c, failures)}
	case len(c.With(checker.Unknown)) > 0:
		p := c.Properties.Of(c.With(checker.Unknown)[0])
		test.Error = &junitProblem{"no verdict: " + p.Reason, p.Replay}
	case worst.Verdict == checker.NotApplicable:
		test.Skipped = &junitProblem{Message: worst.Reason}
	}
	return test
}

func failureDetail(c *results.Cell, failures []results.Failure) string {
	var t text
	t.failures(failures)
	if c.Story != nil {
		t.blank()
		t.story(c.Story)
	}
	return t.String()
}
