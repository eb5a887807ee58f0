package results

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/internal/words"
)

// MaxFileBytes is the limit on a results file.
const MaxFileBytes = 256 << 20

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
	line := func(offset int64) int { return 1 + bytes.Count(text[:min(int(offset), len(text))], []byte("\n")) }
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, fmt.Errorf("line %d: %w", line(syntax.Offset), err)
	}
	switch mismatch, mismatched := errors.AsType[*json.UnmarshalTypeError](err); {
	case r.Format != Format:
		return nil, fmt.Errorf(`this is not a results file: it lacks "format": %q`, Format)
	case r.Version != Version:
		return nil, fmt.Errorf("the results have version %d, and this lockbench reads version %d", r.Version, Version)
	case mismatched:
		return nil, fmt.Errorf("line %d: %q cannot be this %s", line(mismatch.Offset), mismatch.Field, mismatch.Value)
	case err != nil:
		return nil, err
	}
	return &r, r.validate()
}

func (r *Results) validate() error {
	if len(r.Cells) == 0 {
		return errors.New("the results have no cells")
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
	if c.Runs == 0 && inShard {
		return nil
	} else if c.Runs < 1 {
		return errors.New("it has no runs")
	}
	for _, property := range checker.Properties {
		if p := c.Properties.Of(property); rank(p.Verdict) < 0 {
			return fmt.Errorf("%s: %w", property, words.Unknown("verdict", string(p.Verdict), severity))
		} else if p.BrokenRuns < 0 || p.BrokenRuns > c.Runs || (p.BrokenRuns > 0) != (p.Verdict == checker.Broken) {
			return fmt.Errorf("%s: %d broken runs of %d do not fit the verdict %s", property, p.BrokenRuns, c.Runs, p.Verdict)
		}
	}
	return nil
}
