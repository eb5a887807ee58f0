package strategies

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/redis/go-redis/v9"
)

var rlockRenewScript = newRLockScript("redisson_renew")

// rlockWatchdog renews all the locks of one client together, as Redisson's does.
//
// A timer starts whenever the client goes from holding nothing to holding a lock, and
// is never cancelled. It ends only if it finds nothing held. So a busy client has many
// timers, and renews far more often than every third of the TTL.
type rlockWatchdog struct {
	client *rlockClient
	ttl    time.Duration
	// batch is the most keys that one script renews.
	batch int

	mu sync.Mutex
	// holds lists, for each key, the entries that have not been released. Only the first is renewed.
	holds map[string][]rlockHold
}

type rlockHold struct {
	// ctx tells lockbench which request a renewal belongs to.
	ctx   context.Context
	claim Claim
	owner string
}

func newRLockWatchdog(client *rlockClient, ttl time.Duration, topology Topology) *rlockWatchdog {
	w := &rlockWatchdog{client: client, ttl: ttl, batch: 100, holds: map[string][]rlockHold{}}
	if topology == Cluster {
		w.batch = 1 // A script may name the keys of only one slot.
	}
	return w
}

func (w *rlockWatchdog) add(ctx context.Context, claim Claim, owner string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.holds) == 0 {
		time.AfterFunc(w.ttl/3, w.tick)
	}
	w.holds[claim.Key] = append(w.holds[claim.Key], rlockHold{ctx, claim, owner})
}

// remove forgets the owner's latest entry. It cannot tell one hold of a thread from the next.
func (w *rlockWatchdog) remove(key, owner string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for i, hold := range slices.Backward(w.holds[key]) {
		if hold.owner == owner {
			w.holds[key] = slices.Delete(w.holds[key], i, i+1)
			break
		}
	}
	if len(w.holds[key]) == 0 {
		delete(w.holds, key)
	}
}

// tick renews the locks, and starts the timer again once that has succeeded or failed.
func (w *rlockWatchdog) tick() {
	var err error
	for batch := range slices.Chunk(w.firstHolds(), w.batch) {
		if err = w.renew(batch); err != nil {
			break
		}
	}
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.holds) > 0 && !errors.Is(err, redis.ErrClosed) {
		time.AfterFunc(w.ttl/3, w.tick)
	}
}

// firstHolds is in the order of the keys, so that a simulated run replays.
func (w *rlockWatchdog) firstHolds() (holds []rlockHold) {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, key := range slices.Sorted(maps.Keys(w.holds)) {
		holds = append(holds, w.holds[key][0])
	}
	return holds
}

func (w *rlockWatchdog) renew(holds []rlockHold) error {
	keys, args := []string{}, []any{w.ttl.Milliseconds()}
	for _, hold := range holds {
		keys, args = append(keys, hold.claim.Key), append(args, hold.owner)
	}
	reply := w.client.eval(holds[0].ctx, rlockRenewScript, resendOnTimeout, keys, args...)
	renewed, err := reply.BoolSlice()
	for i, ok := range renewed {
		if ok {
			holds[i].claim.Renewed(reply.sent.Add(w.ttl))
		} else {
			w.remove(keys[i], holds[i].owner)
		}
	}
	return err
}
