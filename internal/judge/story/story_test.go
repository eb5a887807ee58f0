package story_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/judge/story"
	"github.com/lockbench/lockbench/results"
)

const (
	item = "sku-1"
	s    = time.Second
)

// shop writes a history by hand.
type shop struct {
	history.History
	Events []history.Event
}

func newShop(stock int64) *shop {
	return &shop{History: history.History{Stock: map[string]int64{item: stock}}}
}

func (h *shop) add(at time.Duration, worker string, e history.Event) {
	e.T, e.Worker, e.Key = at, worker, item
	h.Events = append(h.Events, e)
}

// buy is a request that arrives, gets a lock of 10 s, reads the stock and sells.
func (h *shop) buy(worker string, arrives, enters, leaves time.Duration, read int64) {
	h.add(arrives, worker, history.Event{Type: history.Invoke, Op: history.Deduct})
	h.add(arrives, worker, history.Event{Type: history.Invoke, Op: history.Acquire})
	h.add(enters, worker, history.Event{Type: history.OK, Op: history.Acquire, HasUntil: true, Until: enters + 10*s})
	h.add(enters, worker, history.Event{Type: history.OK, Op: history.Read, Left: read})
	h.add(leaves, worker, history.Event{Type: history.Invoke, Op: history.Release})
	h.add(leaves, worker, history.Event{Type: history.OK, Op: history.Release})
	h.add(leaves, worker, history.Event{Type: history.OK, Op: history.Deduct, Sold: true, Left: read - 1})
}

func (h *shop) freeze(worker string, at, length time.Duration) {
	h.add(at, worker, history.Event{Type: history.Info, Op: history.Fault, Detail: &history.Detail{Name: "pause", For: length, Note: "froze"}})
}

// packed returns the history, in order of time.
func (h *shop) packed() *history.History {
	h.History.Events = history.LogOf(h.Events...)
	h.History.Events.Sort()
	return &h.History
}

func (h *shop) tell(t interface{ Fatal(...any) }) *results.Story {
	report, err := checker.Check(h.packed())
	if err != nil {
		t.Fatal(err)
	}
	return story.Tell(&h.History, report)
}

func TestALostUpdateKeepsToItsTwoWorkers(t *testing.T) {
	h := newShop(100)
	for i := range int64(20) {
		at := time.Duration(i) * s
		h.buy("early", at, at, at+s/2, 100-i)
	}
	h.buy("slow", 30*s, 30*s, 45*s, 80)
	h.freeze("slow", 31*s, 13*s)
	h.buy("next", 32*s, 41*s, 42*s, 80)
	h.buy("late", 60*s, 60*s, 61*s, 79)

	want := results.Timeline{
		From: 30 * s, To: 45 * s,
		Lanes: []results.Lane{{
			Worker: "slow",
			Spans:  []results.Span{{From: 31 * s, To: 44 * s, State: results.Frozen}, {From: 30 * s, To: 45 * s, State: results.Holding}},
			Steps:  []results.Step{{At: 30 * s, Text: "read 80"}, {At: 45 * s, Text: "wrote 79", Last: true}},
		}, {
			Worker: "next",
			Spans:  []results.Span{{From: 32 * s, To: 41 * s, State: results.Waiting}, {From: 41 * s, To: 42 * s, State: results.Holding}},
			Steps:  []results.Step{{At: 41 * s, Text: "read 80"}, {At: 42 * s, Text: "wrote 79", Last: true}},
		}},
		Owners: []results.Ownership{
			{Worker: "slow", From: 30 * s, To: 40 * s, End: "expire"}, {Worker: "next", From: 41 * s, To: 42 * s, End: "delete", EndedBy: "next"},
		},
		Stock: []results.Level{{At: 30 * s, Left: 80}, {At: 42 * s, Left: 79}, {At: 45 * s, Left: 79, Again: true}},
		Marks: []results.Mark{
			{At: 31 * s, Who: "slow", Fault: "pause", Note: "froze"}, {At: 41 * s, Broke: checker.Exclusion}, {At: 45 * s, Broke: checker.Stock},
		},
	}
	if diff := cmp.Diff(want, h.tell(t).Timeline); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestBothSalesOfAnItemAreTold(t *testing.T) {
	// With no lock, the quick request lies wholly inside the slow one.
	h := newShop(5)
	h.buy("slow", 0, 0, 9*s, 5)
	h.buy("quick", 2*s, 2*s, 3*s, 5)
	h.Events = slices.DeleteFunc(h.Events, func(e history.Event) bool { return e.Op == history.Acquire || e.Op == history.Release })
	var sellers []string
	for _, line := range h.tell(t).Lines {
		if line.Text == "sold item 5, leaving 4" {
			sellers = append(sellers, line.Who)
		}
	}
	if !slices.Equal(sellers, []string{"quick", "slow"}) {
		t.Errorf("the story has item 5 sold by %q", sellers)
	}
}

func TestAnAnswerThatIsOvertakenDoesNotRaiseTheStock(t *testing.T) {
	h := newShop(5)
	h.buy("overtaken", 0, 0, 3*s, 5)
	h.buy("quick", 0, s, 2*s, 4)
	h.Events = slices.DeleteFunc(h.Events, func(e history.Event) bool { return e.Op != history.Deduct })
	if diff := cmp.Diff([]results.Level{{Left: 5}, {At: 2 * s, Left: 3}, {At: 3 * s, Left: 3}}, h.tell(t).Timeline.Stock); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestCaptionSaysWhatWasSurvived(t *testing.T) {
	h := newShop(5)
	h.buy("a", 0, 0, 6*s, 5)
	h.freeze("a", s, 4*s)
	h.buy("b", s, 7*s, 8*s, 4)
	h.add(9*s, "", history.Event{Type: history.OK, Op: history.Audit, Left: 3})
	if got, want := h.tell(t).Caption, "Nothing broke: a froze, and a kept the key until it released it."; got != want {
		t.Errorf("the caption is %q, want %q", got, want)
	}
}

func TestALongRunGivesAShortStory(t *testing.T) {
	const sales = 3000
	for _, broken := range []bool{false, true} {
		h := newShop(sales + 1)
		if broken {
			h.buy("slow", 0, 0, (sales+2)*s, sales+1)
		}
		for i := range int64(sales) {
			at := time.Duration(i+1) * s
			h.buy("busy", at, at, at+s/2, sales+1-i)
		}
		told := h.tell(t)
		if n := len(told.Timeline.Lanes[len(told.Timeline.Lanes)-1].Spans); n == 0 || n > 150 || len(told.Lines) > 45 || len(told.Timeline.Stock) > 300 {
			t.Errorf("broken %v: the story has %d spans, %d lines and %d levels", broken, n, len(told.Lines), len(told.Timeline.Stock))
		}
	}
}

// The story sees only an excerpt, in which every buyer is turned away until the clash.
func TestAStoryKnowsTheStockOfLongAgo(t *testing.T) {
	h := newShop(5)
	h.buy("early", 0, 0, s, 5)
	for range 60_000 {
		h.add(2*s, "busy", history.Event{Type: history.Invoke, Op: history.Deduct})
		h.add(2*s, "busy", history.Event{Type: history.Fail, Op: history.Deduct})
	}
	h.buy("slow", 30*s, 30*s, 45*s, 4)
	h.buy("next", 32*s, 41*s, 42*s, 4)
	want := []results.Level{{At: 30 * s, Left: 4}, {At: 42 * s, Left: 3}, {At: 45 * s, Left: 3, Again: true}}
	if diff := cmp.Diff(want, h.tell(t).Timeline.Stock); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAnyHistoryHasAStoryThatStaysInItsWindow(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		h := newShop(3)
		step := func(name string) time.Duration { return time.Duration(rapid.IntRange(0, 12).Draw(t, name)) * s }
		for worker := range rapid.IntRange(0, 8).Draw(t, "workers") {
			name, now := fmt.Sprint("w", worker), time.Duration(0)
			for range rapid.IntRange(1, 3).Draw(t, "requests") {
				arrives := now + step("idle")
				enters := arrives + step("wait")
				now = enters + step("work")
				h.buy(name, arrives, enters, now, rapid.Int64Range(1, 3).Draw(t, "read"))
			}
			h.Events = h.Events[:len(h.Events)-rapid.IntRange(0, 6).Draw(t, "unfinished")]
			if rapid.Bool().Draw(t, "freezes") {
				h.freeze(name, step("at"), rapid.SampledFrom([]time.Duration{0, 5 * s, history.UntilRelease}).Draw(t, "for"))
			}
			if rapid.Bool().Draw(t, "crashes") {
				h.add(now, name, history.Event{Type: history.Info, Op: history.Crash})
			}
		}
		h.TTL, h.Handoff = 2*s, s
		told := h.tell(t)
		for _, line := range told.Lines {
			if !h.shows(line) {
				t.Fatalf("no event shows %+v", line)
			}
		}
		if !strings.HasSuffix(told.Caption, ".") || told.Timeline.To <= told.Timeline.From {
			t.Fatalf("the story is %+v", told)
		}
		for _, lane := range told.Timeline.Lanes {
			for _, span := range lane.Spans {
				if span.From < told.Timeline.From || span.To > told.Timeline.To || span.To <= span.From {
					t.Fatalf("%+v lies outside %+v", span, told.Timeline)
				}
			}
		}
	})
}

// shows reports whether the history has the event that a line tells of.
func (h *shop) shows(line results.Line) bool {
	return line.Broke != "" || line.Who == "" || slices.ContainsFunc(h.Events, func(e history.Event) bool {
		var text string
		switch ok := e.Type == history.OK; {
		case e.T != line.At || e.Worker != line.Who:
			return false
		case e.Op == history.Fault:
			text = e.Info().Note
		case e.Op == history.Acquire && ok:
			text = "got the lock, promised for 10 s"
		case e.Op == history.Acquire:
			text = "began to wait for the lock"
		case e.Op == history.Read:
			text = fmt.Sprint("read a stock of ", e.Left)
		case e.Op == history.Release && ok:
			text = "released the lock"
		case e.Op == history.Release:
			text = "tried to release the lock"
		case e.Sold:
			text = fmt.Sprintf("sold item %d, leaving %d", e.Left+1, e.Left)
		}
		return text == line.Text
	})
}

func wantLines(t *testing.T, told *results.Story, want ...string) {
	t.Helper()
	var got []string
	for _, line := range told.Lines {
		if line.Broke != "" {
			line.Text = string(line.Broke) + " broke"
		}
		got = append(got, strings.Join(strings.Fields(fmt.Sprint(line.At, " ", line.Who, " ", line.Text)), " "))
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestAMissedReleaseIsToldFromBothSides(t *testing.T) {
	h := newShop(5)
	h.TTL, h.Handoff = 10*s, 5*s
	h.buy("s1.w1", 0, 0, 2*s, 5)
	h.buy("s2.w1", s, 10*s, 11*s, 4)
	h.add(2*s, "", history.Event{Type: history.Info, Op: history.Link, Detail: &history.Detail{Name: history.LinkHeld, Server: "s2", Node: "n1", For: s}})
	h.add(3*s, "", history.Event{Type: history.Info, Op: history.Link, Detail: &history.Detail{Name: history.LinkDeaf, Server: "s3", Node: "n1"}})
	wantLines(t, h.tell(t),
		"0s s1.w1 got the lock, promised for 10 s", "0s s1.w1 read a stock of 5", "1s s2.w1 began to wait for the lock",
		"2s s1.w1 released the lock", "2s s1.w1 sold item 5, leaving 4", "2s s2 had waited 1 s for traffic to or from n1",
		"10s s2.w1 got the lock, promised for 10 s", "10s s2.w1 read a stock of 4", "10s handoff broke",
		"11s s2.w1 released the lock", "11s s2.w1 sold item 4, leaving 3")
}

func TestALongWaitIsToldFromTheFaultBeforeIt(t *testing.T) {
	h := newShop(5)
	h.TTL, h.Handoff = 10*s, 5*s
	h.freeze("s1.w1", 0, s/2)
	h.freeze("s1.w1", s, s/2)
	h.freeze("s3.w1", 2*s, s/2)
	h.buy("s1.w1", 20*s, 20*s, 22*s, 5)
	h.buy("s2.w1", 21*s, 30*s, 31*s, 4)
	wantLines(t, h.tell(t),
		"1s s1.w1 froze", "20s s1.w1 got the lock, promised for 10 s", "20s s1.w1 read a stock of 5", "21s s2.w1 began to wait for the lock",
		"22s s1.w1 released the lock", "22s s1.w1 sold item 5, leaving 4",
		"30s s2.w1 got the lock, promised for 10 s", "30s s2.w1 read a stock of 4", "30s handoff broke",
		"31s s2.w1 released the lock", "31s s2.w1 sold item 4, leaving 3")
}

func TestAStallIsToldUpToTheProbeThatFailed(t *testing.T) {
	h := newShop(5)
	add := func(at time.Duration, worker string, kind history.Type, ops ...history.Op) {
		for _, op := range ops {
			h.add(at, worker, history.Event{Type: kind, Op: op})
		}
	}
	add(s, "s2.w1", history.Invoke, history.Deduct, history.Acquire)
	h.add(21*s, "s2.w1", history.Event{Type: history.Info, Op: history.Stall, Detail: &history.Detail{For: 20 * s}})
	add(21*s, "s2.w1", history.Fail, history.Acquire, history.Deduct)
	add(22*s, "probe", history.Invoke, history.Probe)
	h.buy("probe", 22*s, 22*s, 23*s, 5)
	add(23*s, "probe", history.OK, history.Probe)
	add(24*s, "s2.probe", history.Invoke, history.Probe, history.Deduct, history.Acquire)
	add(44*s, "s2.probe", history.Fail, history.Acquire, history.Deduct, history.Probe)
	wantLines(t, h.tell(t),
		"1s s2.w1 began to wait for the lock", "21s no buyer had been served for 20 s", "21s s2.w1 turned its buyer away", "21s progress broke",
		"22s probe arrived as a newcomer", "22s probe got the lock, promised for 10 s", "22s probe read a stock of 5", // It moves the stock.
		"23s probe released the lock", "23s probe sold item 5, leaving 4", "23s probe was served",
		"24s s2.probe began to try with s2's own locker", "44s s2.probe was not served")
}

func TestAClockThatBeganLongAgoChangesNoTime(t *testing.T) {
	tell := func(epoch time.Duration) *results.Story {
		h := newShop(5)
		h.buy("slow", epoch, epoch, epoch+15*s, 5)
		h.freeze("slow", epoch+s, 13*s)
		h.add(epoch+s, "slow", history.Event{Type: history.OK, Op: history.Renew, HasUntil: true, Until: epoch + 11*s})
		h.buy("next", epoch+2*s, epoch+11*s, epoch+12*s, 5)
		return h.tell(t)
	}
	withoutNote := cmp.Transformer("note", func(text string) string {
		return strings.ReplaceAll(text, " (times count from the history's first event)", "")
	})
	if diff := cmp.Diff(tell(0), tell(1_798_880_193*s), withoutNote); diff != "" {
		t.Errorf("(-from zero +from the epoch):\n%s", diff)
	}
}

func TestAnExcusedViolationIsNotDenied(t *testing.T) {
	h := newShop(5)
	h.TTL = 10 * s
	h.buy("slow", 0, 0, 15*s, 5)
	h.freeze("slow", s, 13*s)
	h.buy("next", 2*s, 11*s, 12*s, 5)
	h.add(20*s, "", history.Event{Type: history.OK, Op: history.Audit, Left: 4})
	report, err := checker.CheckDuties(h.packed(), checker.Fixed)
	const want = "Every duty was kept: slow froze, and slow's promise ran out at 10 s."
	if got := story.Tell(&h.History, report).Caption; err != nil || got != want {
		t.Errorf("the caption is %q, %v; want %q", got, err, want)
	}
}

func TestEveryoneWhoSellsDuringAStoryIsInIt(t *testing.T) {
	// While slow is inside, each of some other workers sells one item.
	tell := func(sellers int64) *results.Story {
		h := newShop(50)
		h.buy("slow", 0, 0, 40*s, 50)
		for i := range sellers {
			at := 11*s + time.Duration(i)*s
			h.buy(fmt.Sprint("w", i), s, at, at+s/2, 50-i)
		}
		return h.tell(t)
	}
	texts := func(told *results.Story) (texts []string) {
		for _, line := range told.Lines {
			texts = append(texts, strings.TrimSpace(line.Who+" "+line.Text))
		}
		return texts
	}
	if few := tell(3); !slices.Contains(texts(few), "w2 sold item 48, leaving 47") || len(few.Timeline.Lanes) != 4 {
		t.Errorf("three sellers: the story has %d lanes and the lines %q", len(few.Timeline.Lanes), texts(few))
	}
	// w0 is in the witness, so it has a lane of its own.
	many := tell(20)
	shared := many.Timeline.Lanes[len(many.Timeline.Lanes)-1]
	if !slices.Contains(texts(many), "meanwhile 19 workers sold 19 items, leaving 30") || shared.Worker != results.OtherWorkers || len(shared.Spans) != 19 {
		t.Errorf("twenty sellers: the last lane is %+v, and the lines are %q", shared, texts(many))
	}
}
