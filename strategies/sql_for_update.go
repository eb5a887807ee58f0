package strategies

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// sql-for-update locks the stock's row from its read until its commit. That lock
// has no lease, so a frozen holder keeps it, and everyone else waits.
func init() {
	register(210, Strategy{
		Name:    "sql-for-update",
		Summary: "A row lock: SELECT FOR UPDATE and UPDATE in one SQL transaction",
		Kind:    LockFree,
		Deduct:  selectForUpdate,
		Stores:  []Store{Postgres},
	})
}

func selectForUpdate(ctx context.Context, order Order) (Sale, error) {
	begin := pgx.TxOptions{BeginQuery: "BEGIN; SET LOCAL lock_timeout = " + lockTimeout(order.Wait)}
	return sellInTransaction(ctx, order, begin, " FOR UPDATE", func() {})
}
