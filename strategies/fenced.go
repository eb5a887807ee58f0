package strategies

import (
	"context"
	"fmt"
	"sync"
	"time"
)

// fenced is token-lua plus a rising token that the store checks. Two workers
// can still be inside at once, but only the later one can write.
func init() {
	register(170, Strategy{
		Name:      "fenced",
		Summary:   "token-lua plus a fencing token that the store checks",
		Kind:      Fenced,
		Nodes:     1,
		NewLocker: newFenced,
		Deduct:    fencedDeduct,
	})
}

var (
	fencedAcquireScript = script("fenced_acquire")
	fencedReadScript    = script("fenced_read")
	fencedWriteScript   = script("fenced_write")

	errFencedOff = fmt.Errorf("%w: the store refused a stale fencing token", ErrNotSold)
)

func newFenced(cfg Config) Locker {
	// A lock node can lose its counter. The store then refuses the small tokens
	// that follow, and the next acquire raises the counter past its fence.
	var (
		mu     sync.Mutex
		floors = map[string]int64{}
	)
	raise := func(key string, fence int64) int64 {
		mu.Lock()
		defer mu.Unlock()
		floors[key] = max(floors[key], fence)
		return floors[key]
	}
	return cfg.Backoff.Poll(func(ctx context.Context, claim Claim) (Lock, error) {
		k := ownedKey{cfg.Nodes[0], claim.Key, randomToken(claim), cfg.TTL}
		until := time.Now().Add(cfg.TTL)
		keys := []string{k.key, k.key + ":counter"}
		token, err := fencedAcquireScript.Run(ctx, k.node, keys, k.value, k.ttl.Milliseconds(), raise(k.key, 0)).Int64()
		if err != nil {
			return Lock{}, err
		} else if token == 0 {
			return Lock{}, ErrBusy
		}
		lock := k.lock(until, delIfOwner)
		lock.Token, lock.Refused = token, func(fence int64) { raise(k.key, fence) }
		return lock, nil
	})
}

// fencedDeduct fences the read as well as the write. Otherwise a stale holder
// could write between its successor's read and write.
func fencedDeduct(ctx context.Context, order Order) (Sale, error) {
	keys := []string{order.Key, order.Key + ":fence", order.receiptKey()}
	var stock int64
	reply, err := fencedReadScript.Run(ctx, order.Store, keys[:2], order.Lock.Token, order.ID).Int64Slice()
	switch {
	case err != nil:
	case reply[0] == 0:
		order.Lock.Refused(reply[1])
		return Sale{}, errFencedOff
	default:
		stock = reply[1]
	}
	return finishSale(order, stock, err, func(left int64) error {
		written, err := fencedWriteScript.Run(ctx, order.Store, keys, order.Lock.Token, order.ID, left, receiptTTL.Milliseconds()).Bool()
		if err == nil && !written {
			return errFencedOff
		}
		return err
	})
}
