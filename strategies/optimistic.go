package strategies

import (
	"context"
	"errors"
	"fmt"

	"github.com/redis/go-redis/v9"
)

// optimistic takes no lock: Redis refuses the write if the stock has changed
// since the read.
func init() {
	register(180, Strategy{
		Name:    "optimistic",
		Summary: "No lock: WATCH, MULTI and EXEC, retried when refused",
		Kind:    LockFree,
		Deduct:  optimisticDeduct,
	})
}

// optimisticDeduct retries only a refused transaction. After any other error
// the EXEC may have run, and a retry could sell a second item.
func optimisticDeduct(ctx context.Context, order Order) (sale Sale, err error) {
	err = order.Backoff.retryIf(ctx, order.Wait, func() (err error) {
		sale, err = watchAndSet(ctx, order)
		return err
	}, isBusy)
	return sale, err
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
		return Sale{}, fmt.Errorf("%w: %w", ErrNotSold, err)
	case errors.Is(err, redis.TxFailedErr):
		return Sale{}, ErrBusy
	}
	return sale, err
}
