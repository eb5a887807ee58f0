package strategies

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
)

// sql-conditional takes no lock of its own: one UPDATE checks and lowers the stock.
// Like atomic, it fits only work that does not depend on the stock.
func init() {
	register(200, Strategy{
		Name:    "sql-conditional",
		Summary: "No lock: one SQL UPDATE that lowers the stock if any is left",
		Kind:    LockFree,
		Deduct:  conditionalUpdate,
		Stores:  []Store{Postgres},
	})
}

func conditionalUpdate(ctx context.Context, order Order) (Sale, error) {
	if err := order.Work(Unread); err != nil {
		return Sale{}, err
	}
	sale := Sale{Sold: true}
	err := order.DB.QueryRow(ctx,
		"UPDATE "+order.Table+" SET quantity = quantity - 1 WHERE item = $1 AND quantity > 0 RETURNING quantity", order.Key).Scan(&sale.Left)
	if errors.Is(err, pgx.ErrNoRows) {
		return Sale{}, nil
	}
	return sale, err
}
