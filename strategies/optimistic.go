package strategies

import (
	"context"
	"errors"

	"github.com/redis/go-redis/v9"
)

// optimistic takes no lock: Redis refuses the write if the stock has changed
// since the read.
func init() {
	register(180, Strategy{
		Name:    "optimistic",
		Summary: "No lock: WATCH, MULTI and EXEC, retried when refused",
		Kind:    LockFree,
		Deduct:  retryWhileBusy(watchAndSet),
	})
}

// retryWhileBusy retries only a write that was refused. After any other error
// the write may have been made, and a retry could sell a second item.
func retryWhileBusy(attempt Deduct) Deduct {
	return func(ctx context.Context, order Order) (sale Sale, err error) {
		err = order.Backoff.retryIf(ctx, order.Wait, func() (err error) {
			sale, err = attempt(ctx, order)
			return err
		}, isBusy)
		return sale, err
	}
}

func watchAndSet(ctx context.Context, order Order) (sale Sale, err error) {
	watching := false
	err = order.Store.Watch(ctx, func(tx *redis.Tx) error {
		watching = true
		stock, err := tx.Get(ctx, order.Key).Int64()
		sale, err = finishSale(order, stock, err, func(left int64) error {
			_, err := tx.TxPipelined(ctx, func(pipe redis.Pipeliner) error {
				return pipe.Set(ctx, order.Key, left, 0).Err()
			})
			return err
		})
		return err
	}, order.Key)
	switch {
	case !watching:
		return Sale{}, notSold(err)
	case errors.Is(err, redis.TxFailedErr):
		return Sale{}, ErrBusy
	}
	return sale, err
}
