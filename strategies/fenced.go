package strategies

import (
	"context"
	"errors"
	"fmt"
	"sync"
	"time"

	"github.com/jackc/pgx/v5"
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
		Stores:    Stores,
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
		if cfg.Topology == Cluster {
			keys[1] += "{" + k.key + "}" // A script's keys must hash to one slot.
		}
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
	if order.DB != nil {
		return fencedDeductInSQL(ctx, order)
	}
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

// fencedDeductInSQL needs no receipts, since pgx never sends a statement again.
func fencedDeductInSQL(ctx context.Context, order Order) (Sale, error) {
	var stock, fence int64
	err := order.DB.QueryRow(ctx, "UPDATE "+order.Table+" SET fence = $2 WHERE item = $1 AND fence < $2 RETURNING quantity",
		order.Key, order.Lock.Token).Scan(&stock)
	if errors.Is(err, pgx.ErrNoRows) {
		if order.DB.QueryRow(ctx, "SELECT fence FROM "+order.Table+" WHERE item = $1", order.Key).Scan(&fence) == nil {
			order.Lock.Refused(fence)
		}
		return Sale{}, errFencedOff
	}
	return finishSale(order, stock, err, func(left int64) error {
		updated, err := order.DB.Exec(ctx, "UPDATE "+order.Table+" SET quantity = $3 WHERE item = $1 AND fence = $2", order.Key, order.Lock.Token, left)
		if err == nil && updated.RowsAffected() == 0 {
			return errFencedOff
		}
		return err
	})
}
