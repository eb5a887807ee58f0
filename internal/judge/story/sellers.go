package story

import (
	"fmt"
	"slices"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/results"
)

// maxFurtherSales is the most sales that a story tells in full beyond those of its violation.
// More are summed up, and their workers share one lane. No seller is left out.
const maxFurtherSales = 3

func (f *focus) isSale(e *history.Event) bool {
	return e.Op == history.Deduct && e.Sold && e.Key == f.key && f.from <= e.T && e.T <= f.to
}

// includeSellers takes in the sales that the story's requests leave out, if they are few.
func (f *focus) includeSellers() {
	var further []*history.Event
	events := f.between(f.from, f.to)
	for i := range events {
		if e := &events[i]; f.isSale(e) && !slices.Contains(f.told, e) {
			if further = append(further, e); len(further) > maxFurtherSales {
				return
			}
		}
	}
	for _, e := range further {
		f.include(e.T, e.T, e.Worker)
	}
	f.widen()
	f.chooseRequests()
}

// tally sums up sales in a row that the story does not tell one by one.
type tally struct {
	sales   int
	sellers []string
}

// add returns the sentence for all the sales so far.
func (t *tally) add(sale *history.Event) string {
	if t.sales++; !slices.Contains(t.sellers, sale.Worker) {
		t.sellers = append(t.sellers, sale.Worker)
	}
	who := words.Count(len(t.sellers), "worker")
	if len(t.sellers) <= 3 {
		who = words.List("and", t.sellers...)
	}
	return fmt.Sprintf("meanwhile %s sold %s, leaving %d", who, words.Count(t.sales, "item"), sale.Left)
}

// otherSellers is the lane of the workers that sold during the story and have none of
// their own. It shows when each was inside for a sale.
func (f *focus) otherSellers() (spans []results.Span) {
	inside := map[string]results.Span{}
	for i := 0; i < len(f.events) && f.events[i].T <= f.to; i++ {
		switch e := &f.events[i]; {
		case e.Key != f.key || slices.Contains(f.workers, e.Worker):
		case e.Op == history.Deduct && e.Type == history.Invoke:
			inside[e.Worker] = results.Span{From: e.T, To: f.to, State: results.Working}
		case e.Op == history.Acquire && e.Type == history.OK:
			inside[e.Worker] = results.Span{From: e.T, To: f.to, State: results.Holding}
		case e.Op == history.Release && e.Type == history.Invoke:
			span := inside[e.Worker]
			span.To = e.T
			inside[e.Worker] = span
		case f.isSale(e):
			span := inside[e.Worker]
			if span.To = min(span.To, e.T); f.clip(&span.From, &span.To) {
				spans = append(spans, span)
			}
		}
	}
	return spans
}
