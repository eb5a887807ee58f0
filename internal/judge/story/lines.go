package story

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/results"
)

const maxLines = 40

func (f *focus) lines() []results.Line {
	told := map[*history.Event]bool{}
	for _, e := range f.told {
		told[e] = true
	}
	var (
		lines    []results.Line
		owner    string
		renewals int
	)
	for i := 0; i < len(f.events) && f.events[i].T <= f.to; i++ {
		e := &f.events[i]
		line := results.Line{At: e.T, Who: e.Worker}
		switch {
		case e.Op == history.Key:
			if e.Key == f.key && e.Info().Node == f.node {
				line.Who, line.Text = f.tellKey(e, &owner)
			}
		case fired(e):
			if f.concerns(e) {
				line.Who, line.Text = victim(e), e.Info().Note
			}
		case told[e]:
			line.Text = tellCall(e)
		}
		if line.Text == "" || e.T < f.from && (e.Op != history.Fault || e.T+e.Info().For < f.from) {
			continue
		}
		// A run of renewals is told by its last.
		if last := len(lines) - 1; e.Op == history.Renew && last >= 0 && lines[last].Who == line.Who && strings.HasPrefix(lines[last].Text, "renewed") {
			renewals++
			line.Text = fmt.Sprintf("renewed the lock %d times in a row%s", renewals, promise(e))
			lines = lines[:last]
		} else {
			renewals = 1
		}
		lines = append(lines, line)
	}
	if cut := len(lines) - maxLines; cut > 0 {
		gap := results.Line{At: lines[maxLines/2].At, Text: fmt.Sprintf("(%s left out)", words.Count(cut, "line"))}
		lines = slices.Replace(lines, maxLines/2, maxLines/2+cut, gap)
	}
	for _, v := range f.broke {
		lines = append(lines, results.Line{At: v.At, Text: v.Sentence, Broke: v.property})
	}
	slices.SortStableFunc(lines, func(a, b results.Line) int { return cmp.Compare(a.At, b.At) })
	return lines
}

// concerns reports whether a fault struck one of the story's workers, or a node.
func (f *focus) concerns(fault *history.Event) bool {
	return fault.Worker == "" && fault.Info().Server == "" || slices.ContainsFunc(f.workers, fault.Strikes)
}

func victim(fault *history.Event) string {
	return cmp.Or(fault.Info().Server, fault.Worker, fault.Info().Node)
}

// tellKey tells only what is out of the ordinary, and keeps track of the owner.
func (f *focus) tellKey(e *history.Event, owner *string) (who, text string) {
	whose := "the key"
	if *owner != "" {
		whose = *owner + "'s key"
	}
	ours := slices.Contains(f.workers, *owner) || slices.Contains(f.workers, e.Worker)
	switch change := e.Info().Name; {
	case change == history.KeySet || change == history.KeyRestore:
		if *owner = e.Worker; slices.ContainsFunc(f.broke, func(v violation) bool { return v.From == e.T }) {
			return e.Worker, "set the key" + strings.Replace(promise(e), "promised for", "to expire in", 1)
		}
	case !ours:
	case change == history.KeyExpire:
		return f.node, "let " + whose + " expire"
	case change == history.KeyLost:
		return f.node, "lost " + whose
	case e.Worker == *owner || e.Worker == "":
	case change == history.KeyDelete:
		return e.Worker, "deleted " + whose
	case change == history.KeyExtend:
		return e.Worker, "extended " + whose
	}
	return "", ""
}

func tellCall(e *history.Event) string {
	why := because(e)
	switch ok := e.Type == history.OK; {
	case e.Op == history.Release && e.Type == history.Invoke:
		return "released the lock"
	case e.Type == history.Invoke:
	case e.Op == history.Acquire && ok:
		return "got the lock" + promise(e)
	case e.Op == history.Renew && ok:
		return "renewed the lock" + promise(e)
	case e.Op == history.Release && !ok:
		return "heard that its release failed" + why
	case e.Op == history.Read && e.Left >= 0:
		return fmt.Sprintf("read a stock of %d", e.Left)
	case e.Op == history.Deduct && e.Sold:
		return fmt.Sprintf("sold item %d, leaving %d", e.Left+1, e.Left)
	case e.Op == history.Deduct && ok:
		return `answered "sold out"`
	case e.Op == history.Deduct && e.Type == history.Fail:
		return "turned its buyer away" + why
	case e.Op == history.Deduct:
		return "could not tell whether it had sold an item" + why
	}
	return ""
}

func promise(e *history.Event) string {
	switch {
	case !e.HasUntil:
		return ""
	case e.Until == history.UntilRelease:
		return ", with no expiry"
	case e.Until <= e.T:
		return ", whose promise had already run out"
	}
	return ", promised for " + words.Duration((e.Until - e.T).Round(time.Millisecond))
}
