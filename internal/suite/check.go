package suite

import (
	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/judge/story"
	"github.com/lockbench/lockbench/results"
)

// Check judges a saved history, as results of one cell named after its file.
func Check(file string, h *history.History) (*results.Results, error) {
	report, err := checker.Check(h)
	if err != nil {
		return nil, err
	}
	cell := results.FromRun(report, 0)
	cell.Strategy, cell.Scenario, cell.Engine, cell.Simulated = "history", file, "file", h.Simulated
	if len(report.Broken()) > 0 {
		cell.Story = story.Tell(h, report)
	}
	r := results.New("check")
	r.Runs, r.Cells = 1, []results.Cell{cell}
	return r, nil
}
