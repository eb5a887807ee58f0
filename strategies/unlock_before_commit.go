package strategies

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
)

// unlock-before-commit is a sound lock that is taken and released inside a
// transaction, as in a Spring method under @Transactional. It is not for production:
// the transaction commits when the method returns, and by then the next holder has
// read the old stock.
func init() {
	register(125, Strategy{
		Name:      "unlock-before-commit",
		Summary:   "redisson, released inside a transaction that commits afterwards",
		Flaw:      "the next holder reads the stock before the write is committed",
		Kind:      Renewing,
		Nodes:     1,
		NewLocker: func(cfg Config) Locker { return newRLock(cfg).acquireWithWatchdog },
		Deduct:    deductInTransaction,
		Stores:    Stores,
	})
}

// commitTime is about what a database takes to flush its log to disk.
const commitTime = 5 * time.Millisecond

// deductInTransaction makes a real commit in PostgreSQL. In Redis the SET stands for
// the commit, since that is when others first see the write.
func deductInTransaction(ctx context.Context, order Order) (Sale, error) {
	unlock := func() {
		_ = order.Lock.Release(context.WithoutCancel(ctx))
		time.Sleep(commitTime)
	}
	if order.DB != nil {
		return sellInTransaction(ctx, order, pgx.TxOptions{}, "", unlock)
	}
	stock, err := order.Store.Get(ctx, order.Key).Int64()
	return finishSale(order, stock, err, func(left int64) error {
		unlock()
		return order.Store.Set(context.WithoutCancel(ctx), order.Key, left, 0).Err()
	})
}
