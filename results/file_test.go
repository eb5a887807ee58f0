package results_test

import (
	"strings"
	"testing"

	"github.com/lockbench/lockbench/results"
)

const smallestFile = `{"format": "lockbench-results", "version": 1, "command": "run",
"cells": [{"strategy": "a 2e1", "scenario": "b",
"runs": 20, "properties": {"exclusion": {"verdict": "held"}, "lease": {"verdict": "held"}, "stock": {"verdict": "held"}, "progress": {"verdict": "held"}}}]}`

func decodeEdited(edits ...string) (*results.Results, error) {
	return results.Decode(strings.NewReader(strings.NewReplacer(edits...).Replace(smallestFile)))
}

func TestWholeNumbersMayBeSpelledAsFloats(t *testing.T) {
	r, err := decodeEdited(`"version": 1`, `"version": 1.0`, `"runs": 20`, `"runs": 2e1`)
	if err != nil {
		t.Fatal(err)
	} else if c := r.Cells[0]; c.Runs != 20 || c.Strategy != "a 2e1" {
		t.Errorf("got %d runs of %q", c.Runs, c.Strategy)
	}
}

func TestDecodeNamesWhatIsWrong(t *testing.T) {
	for want, edits := range map[string][]string{
		`line 3: "cells.runs" cannot be this number 20.5`: {`"runs": 20`, `"runs": 20.5`},
		`line 1: "version" cannot be this string`:         {`"version": 1`, `"version": "1"`},
		"the results have version 2":                      {`"version": 1`, `"version": 2`, `"runs": 20`, `"runs": []`},
		"bug 1 has no counter-example":                    {`"runs": 20`, `"runs": 20, "search": {"found": {}, "several": [{}]}`},
		"a sweep need one or two different params":        {`"run"`, `"sweep"`},
	} {
		if _, err := decodeEdited(edits...); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got the error %v, want %s", err, want)
		}
	}
}
