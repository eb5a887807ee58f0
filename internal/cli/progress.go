package cli

import (
	"os"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"
	"golang.org/x/term"

	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/results"
)

// progress draws a bar while standard error is a terminal, and times the work.
type progress struct {
	app    *app
	bar    *progressbar.ProgressBar
	start  time.Time
	noting sync.Mutex
}

func (a *app) progress(runs int) *progress {
	p := &progress{app: a, start: time.Now()}
	if file, ok := a.stderr.(*os.File); ok && runs > 1 && term.IsTerminal(int(file.Fd())) {
		p.bar = progressbar.NewOptions(runs,
			progressbar.OptionSetWriter(file), progressbar.OptionSetDescription("runs"), progressbar.OptionShowCount(),
			progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
	}
	return p
}

func (p *progress) step() {
	if p.bar != nil {
		_ = p.bar.Add(1)
	}
}

// note writes a line above the bar. It is safe for concurrent use.
func (p *progress) note(text string) {
	p.noting.Lock()
	defer p.noting.Unlock()
	if p.bar != nil {
		_ = p.bar.Clear()
	}
	p.app.note("%s", text)
}

func (p *progress) clear() {
	if p.bar != nil {
		_ = p.bar.Finish()
	}
}

// finish clears the bar, and says how much simulated time the runs covered.
func (p *progress) finish(r *results.Results) {
	p.clear()
	var (
		simulated time.Duration
		runs      int
	)
	for _, c := range r.Cells {
		if c.Simulated {
			simulated, runs = simulated+c.Elapsed, runs+c.Runs
		}
	}
	if wall := time.Since(p.start); simulated > 0 && runs > 1 {
		p.app.note("%s covered %s of simulated time in %s (%sx).",
			words.Count(runs, "run"), words.Duration(simulated), words.Duration(wall), words.Number(int64(simulated/wall)))
	}
}
