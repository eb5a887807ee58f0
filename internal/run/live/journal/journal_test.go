//go:build unix

package journal

import (
	"math"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/lockbench/lockbench/history"
)

func TestEventsArriveWholeAndInOrderThroughAFullRing(t *testing.T) {
	reader, err := NewReader()
	if err != nil {
		t.Fatal(err)
	}
	defer reader.Close()
	writer, err := NewWriter(reader.File)
	if err != nil {
		t.Fatal(err)
	}
	// Records of many lengths wrap the ring twice, and overflow the tables of shared values.
	want := make([]history.Event, 2*maxShared)
	for i := range want {
		want[i] = history.Event{
			Type: history.OK, Op: history.Deduct, Worker: "s1.w1", Key: strings.Repeat("k", i%1201),
			Until: history.UntilRelease, HasUntil: i%2 == 0, Sold: i%3 == 0, Left: math.MinInt64 + int64(i), Hold: int64(i),
		}
		if i%4 > 0 {
			want[i].Detail = &history.Detail{Name: "get", Node: "n1", Step: "read", For: time.Duration(i), Note: strings.Repeat("é", i%7)}
		}
	}
	reader.Follow(1)
	go func() {
		for _, e := range want {
			writer.Append(2, &history.Event{Type: history.OK, Op: history.Audit}, 0) // Another seat's events stay out.
			writer.Append(1, &e, 0)
		}
	}()
	// The writer must wait for the reader, and overwrite nothing.
	for reader.written.Load() < ringSize-2000 {
		runtime.Gosched()
	}
	var got []history.Event
	for entries := new(Entries); len(got) < len(want); {
		reader.Drain(1, entries)
		got = append(got, entries.Events...)
	}
	for i := range got {
		if i > 0 && got[i].T < got[i-1].T {
			t.Fatalf("event %d is earlier than the one before it", i)
		}
		if diff := cmp.Diff(want[i], got[i], cmpopts.IgnoreFields(history.Event{}, "T")); diff != "" {
			t.Fatalf("event %d (-want +got):\n%s", i, diff)
		}
	}
}
