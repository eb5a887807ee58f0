package results

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/text/words"
)

// The limits on a results file. MaxCells counts every place in the table of
// strategies and situations, whether or not it has a cell.
const (
	MaxFileBytes = 256 << 20
	MaxCells     = 20_000
	maxParams    = 8
	// maxLevels is of contention, each of which gets tables of its own.
	maxLevels = 1000
)

// Write writes r as JSON.
func (r *Results) Write(w io.Writer) error {
	encoder := json.NewEncoder(w)
	encoder.SetIndent("", " ")
	return encoder.Encode(r)
}

// Decode reads results and checks that a report can rely on them.
func Decode(in io.Reader) (*Results, error) {
	text, err := io.ReadAll(io.LimitReader(transform.NewReader(in, unicode.BOMOverride(transform.Nop)), MaxFileBytes+1))
	if err != nil {
		return nil, err
	} else if len(text) > MaxFileBytes {
		return nil, fmt.Errorf("a results file may be at most %s bytes long", words.Number(MaxFileBytes))
	}
	var r Results
	err = json.Unmarshal(text, &r)
	if _, mismatched := errors.AsType[*json.UnmarshalTypeError](err); mismatched {
		r, text = Results{}, plainWholeNumbers(text)
		err = json.Unmarshal(text, &r)
	}
	line := func(offset int64) int { return 1 + bytes.Count(text[:min(int(offset), len(text))], []byte("\n")) }
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("line %d: %w", line(syntax.Offset), err)
	}
	switch mismatch, mismatched := errors.AsType[*json.UnmarshalTypeError](err); {
	case r.Format != Format:
		return nil, fmt.Errorf(`this is not a results file: it lacks "format": %q`, Format)
	case r.Version != Version && (r.Version != 0 || !mismatched):
		return nil, fmt.Errorf("the results have version %d, and this lockbench reads version %d", r.Version, Version)
	case mismatched:
		return nil, fmt.Errorf("line %d: %q cannot be this %s", line(mismatch.Offset), mismatch.Field, mismatch.Value)
	case err != nil:
		return nil, err
	}
	if err := r.validate(); err != nil {
		return nil, err
	}
	return &r, r.validateAxes()
}

var stringOrNumber = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|-?\d[\d.eE+-]*`)

// plainWholeNumbers rewrites 20.0 and 2e1 as 20, which is all that encoding/json
// takes for an integer. Other programs that save the file may spell it either way.
func plainWholeNumbers(text []byte) []byte {
	return stringOrNumber.ReplaceAllFunc(text, func(token []byte) []byte {
		if n, ok := words.ParseWhole(string(token)); ok {
			return strconv.AppendInt(nil, n, 10)
		}
		return token
	})
}

// validateAxes checks that a sweep is a grid, which its reports walk in full.
func (r *Results) validateAxes() error {
	if r.Command != "sweep" {
		return nil
	}
	first := r.Cells[0].Params
	if len(first) < 1 || len(first) > 2 || len(first) == 2 && first[0].Field == first[1].Field {
		return errors.New("the cells of a sweep need one or two different params")
	}
	for i, c := range r.Cells {
		if !slices.EqualFunc(c.Params, first, func(a, b Param) bool { return a.Field == b.Field && a.Field != "" }) {
			return fmt.Errorf("cell %d (%s): the cells of a sweep must all vary the same fields", i+1, words.Printable(c.Label()))
		}
	}
	points := len(r.StrategyNames()) * len(r.ScenarioNames())
	for _, axis := range r.Axes() {
		points *= len(axis.Values)
	}
	if points > MaxCells {
		return fmt.Errorf("the sweep has %s points, and the limit is %s", words.Number(points), words.Number(MaxCells))
	}
	return nil
}

func (r *Results) validate() error {
	if len(r.Cells) == 0 {
		return errors.New("the results have no cells")
	}
	situations := len(r.distinct((*Cell).Situation))
	if r.Command == "bench" && situations > maxLevels {
		return fmt.Errorf("the benchmark has %s levels, and the limit is %s", words.Number(situations), words.Number(maxLevels))
	} else if cells := len(r.StrategyNames()) * situations; cells > MaxCells {
		return fmt.Errorf("the results make a table of %s cells, and the limit is %s", words.Number(cells), words.Number(MaxCells))
	}
	seen := map[string]bool{}
	for i := range r.Cells {
		c := &r.Cells[i]
		err := c.validate(r.Shard != nil)
		if seen[c.Label()] {
			err = errors.New("it appears twice")
		}
		if seen[c.Label()] = true; err != nil {
			return fmt.Errorf("cell %d (%s): %w", i+1, words.Printable(c.Label()), err)
		}
	}
	return nil
}

func (c *Cell) validate(inShard bool) error {
	if len(c.Params) > maxParams {
		return fmt.Errorf("it has more than %d params", maxParams)
	} else if c.Runs == 0 && inShard {
		return nil
	} else if c.Runs < 1 {
		return errors.New("it has no runs")
	} else if !slices.ContainsFunc(checker.Properties, func(p checker.Property) bool { return c.Properties[p] != nil }) {
		return errors.New("it has no verdicts")
	}
	for _, property := range checker.Properties {
		if p := c.Properties.Of(property); rank(p.Verdict) < 0 {
			return fmt.Errorf("%s: %w", property, words.Unknown("verdict", string(p.Verdict), severity))
		} else if p.BrokenRuns < 0 || p.BrokenRuns > c.Runs || (p.BrokenRuns > 0) != (p.Verdict == checker.Broken) {
			return fmt.Errorf("%s: %d broken runs of %d do not fit the verdict %s", property, p.BrokenRuns, c.Runs, p.Verdict)
		} else if p.UndecidedRuns < 0 || p.UndecidedRuns > c.Runs-p.BrokenRuns || p.Verdict == checker.Held && p.UndecidedRuns == c.Runs {
			return fmt.Errorf("%s: %d undecided runs of %d do not fit the verdict %s", property, p.UndecidedRuns, c.Runs, p.Verdict)
		} else if p.Untested && p.Verdict != checker.Unknown {
			return fmt.Errorf("%s: only an unknown verdict can be untested, and this is %s", property, p.Verdict)
		}
	}
	if c.Search == nil {
		return nil
	}
	for i, find := range c.Search.Several {
		if find.Search == nil || find.Search.Found == nil {
			return fmt.Errorf("bug %d has no counter-example", i+1)
		} else if err := find.validate(false); err != nil {
			return fmt.Errorf("bug %d: %w", i+1, err)
		}
	}
	return nil
}
