package strategies

import "context"

// sql-version takes no lock: its UPDATE finds no row if the version has changed
// since the read, as under JPA's @Version.
func init() {
	register(220, Strategy{
		Name:    "sql-version",
		Summary: "No lock: an SQL UPDATE that checks a version column, retried when refused",
		Kind:    LockFree,
		Deduct:  retryWhileBusy(updateIfUnchanged),
		Stores:  []Store{Postgres},
	})
}

func updateIfUnchanged(ctx context.Context, order Order) (Sale, error) {
	var stock, version int64
	err := order.DB.QueryRow(ctx, "SELECT quantity, version FROM "+order.Table+" WHERE item = $1", order.Key).Scan(&stock, &version)
	return finishSale(order, stock, err, func(left int64) error {
		updated, err := order.DB.Exec(ctx,
			"UPDATE "+order.Table+" SET quantity = $2, version = version + 1 WHERE item = $1 AND version = $3", order.Key, left, version)
		if err == nil && updated.RowsAffected() == 0 {
			return ErrBusy
		}
		return err
	})
}
