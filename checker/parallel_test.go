package checker

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// Two parts are illegal, and may fall to different cores or to different batches.
func TestTheFirstIllegalPartIsTheOneReported(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	parts := make([]int, 1000)
	for i := range parts {
		parts[i] = i
	}
	for _, want := range append(random.Perm(len(parts))[:20], 0, 127, 128, 255, 256, len(parts)-1, len(parts)) {
		later := want + random.IntN(300)
		got, window := firstIllegal(slices.Values(parts), func(w *Window, part int) {
			w.Operations = []Operation{{Action: lock, Value: int64(part)}}
			if part == want || part == later {
				w.Operations[0].Action = unlock // Nobody holds the lock.
			}
		})
		if want == len(parts) {
			if window != nil {
				t.Errorf("part %d is reported, although all are legal", got)
			}
		} else if window == nil || got != want || window.Operations[0].Value != int64(want) {
			t.Errorf("got part %d with the window %v, want part %d", got, window, want)
		}
	}
}
