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
		lines    = f.earlierCause()
		owner    string
		renewals int
		untold   tally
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
		case e.Op == history.Link:
			if slices.ContainsFunc(f.workers, e.Strikes) {
				line.Who, line.Text = e.Server(), tellLink(e)
			}
		case e.Op == history.Probe:
			if slices.Contains(f.workers, e.Worker) {
				line.Text = tellProbe(e)
			}
		case e.Op == history.Stall:
			line.Who, line.Text = "", "no buyer had been served for "+words.Duration(e.Info().For)
		case told[e]:
			line.Text = f.tellCall(i)
		case f.isSale(e):
			// A run of such sales is told by its last.
			if untold.sales > 0 {
				lines = lines[:len(lines)-1]
			}
			lines = append(lines, results.Line{At: e.T, Text: untold.add(e)})
		}
		// What began before the story is told only if it was still going on.
		ongoing := e.Op == history.Fault && f.reaches(e) || e.Op == history.Acquire && e.Type == history.Invoke
		if line.Text == "" || e.T < f.from && !ongoing {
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
		lines, untold = append(lines, line), tally{}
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

// earlierCause tells the last fault before a story of a long wait that has no fault of its
// own. A lock can go wrong at a fault, and keep a buyer waiting only much later.
func (f *focus) earlierCause() []results.Line {
	if !slices.ContainsFunc(f.broke, violation.isWait) {
		return nil
	}
	var cause []results.Line
	for i := 0; i < len(f.events) && f.events[i].T <= f.to; i++ {
		switch e := &f.events[i]; {
		case !fired(e) || !f.concerns(e):
		case f.reaches(e):
			return nil
		default:
			cause = []results.Line{{At: e.T, Who: victim(e), Text: e.Info().Note}}
		}
	}
	return cause
}

// reaches reports whether a fault had not ended when the story begins.
func (f *focus) reaches(fault *history.Event) bool {
	return fault.T >= f.from || fault.Info().For >= f.from-fault.T
}

// concerns reports whether a fault struck one of the story's workers, or a node.
func (f *focus) concerns(fault *history.Event) bool {
	return fault.Worker == "" && fault.Info().Server == "" || slices.ContainsFunc(f.workers, fault.Strikes)
}

func victim(fault *history.Event) string {
	return cmp.Or(fault.Info().Server, fault.Worker, fault.Info().Node)
}

func tellFault(fault *history.Event) string {
	return strings.TrimSpace(victim(fault) + " " + fault.Info().Note)
}

// FirstFault tells the first fault that fired, or returns "".
func FirstFault(h *history.History) string {
	i, fired := firstFired(&h.Events)
	if !fired {
		return ""
	}
	return tellFault(new(h.Events.At(i)))
}

// tellKey tells only what is out of the ordinary, and keeps track of the owner.
func (f *focus) tellKey(e *history.Event, owner *string) (who, text string) {
	whose, previous := "the key", *owner
	if previous != "" {
		whose = previous + "'s key"
	}
	change := e.Info().Name
	if change != history.KeyExtend {
		*owner = ""
	}
	ours := slices.Contains(f.workers, previous) || slices.Contains(f.workers, e.Worker)
	switch {
	case change == history.KeyRestore:
		return f.node, "got an old key back" + expiry(e)
	case change == history.KeySet:
		if *owner = e.Worker; e.Worker != "" && slices.ContainsFunc(f.broke, func(v violation) bool { return v.From == e.T }) {
			return e.Worker, "set the key" + expiry(e)
		}
	case !ours:
	case change == history.KeyExpire:
		return f.node, "let " + whose + " expire"
	case change == history.KeyLost:
		return f.node, "lost " + whose
	case e.Worker == previous || e.Worker == "":
	case change == history.KeyDelete:
		return e.Worker, "deleted " + whose
	case change == history.KeyExtend:
		return e.Worker, "extended " + whose
	}
	return "", ""
}

func expiry(e *history.Event) string {
	if e.Until <= e.T {
		return ""
	}
	return strings.Replace(promise(e), "promised for", "to expire in", 1)
}

func tellLink(e *history.Event) string {
	detail := e.Info()
	node := cmp.Or(detail.Node, "a node")
	switch detail.Name {
	case history.LinkHeld:
		return fmt.Sprintf("had waited %s for traffic to or from %s", words.Duration(detail.For), node)
	case history.LinkUnsure:
		return fmt.Sprintf("may have left a key on %s without knowing", node)
	default:
		return fmt.Sprintf("could not listen for releases on %s", node)
	}
}

func tellProbe(e *history.Event) string {
	switch e.Type {
	case history.Invoke:
		if history.IsProbe(e.Worker) && e.Worker != history.ProbeWorker {
			return "began to try with " + history.ServerOf(e.Worker) + "'s own locker"
		}
		return "arrived as a newcomer"
	case history.OK:
		return "was served"
	case history.Fail:
		return "was not served" + because(e)
	default:
		return ""
	}
}

// answer returns the event that ends the call invoked by event i: its answer or a crash. It is nil if there is none.
func (f *focus) answer(i int) *history.Event {
	invoke := &f.events[i]
	for i++; i < len(f.events); i++ {
		if e := &f.events[i]; e.Worker == invoke.Worker &&
			(e.Op == history.Crash || e.Op == invoke.Op && e.Key == invoke.Key && e.Type != history.Invoke) {
			return e
		}
	}
	return nil
}

func (f *focus) tellInvoke(i int) string {
	switch e := &f.events[i]; e.Op {
	case history.Release:
		if answer := f.answer(i); answer != nil && answer.Type == history.OK && answer.Op == history.Release {
			return "released the lock"
		}
		return "tried to release the lock"
	case history.Acquire:
		end := history.UntilRelease
		if answer := f.answer(i); answer != nil {
			end = answer.T
		}
		if !history.IsProbe(e.Worker) && f.waitedInVain(e.Worker, e.T, end) {
			return "began to wait for the lock"
		}
	}
	return ""
}

func (f *focus) tellCall(i int) string {
	e := &f.events[i]
	why := because(e)
	switch ok := e.Type == history.OK; {
	case e.Type == history.Invoke:
		return f.tellInvoke(i)
	case e.Op == history.Acquire && ok:
		return "got the lock" + promise(e)
	case e.Op == history.Renew && ok:
		return "renewed the lock" + promise(e)
	case e.Op == history.Release && e.Type == history.Fail:
		return "heard that its release failed" + why
	case e.Op == history.Release && !ok:
		return "could not tell whether its release had worked" + why
	case e.Op == history.Read && ok && e.Left >= 0:
		return fmt.Sprintf("read a stock of %d", e.Left)
	case e.Op != history.Deduct:
	case ok && e.Sold:
		return fmt.Sprintf("sold item %d, leaving %d", e.Left+1, e.Left)
	case ok:
		return `answered "sold out"`
	case e.Type == history.Info:
		return "could not tell whether it had sold an item" + why
	case !history.IsProbe(e.Worker):
		return "turned its buyer away" + why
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
	left := e.Until - e.T
	if left > 100*time.Millisecond {
		left = left.Round(time.Millisecond)
	}
	return ", promised for " + words.Duration(left)
}
