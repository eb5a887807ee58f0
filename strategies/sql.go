package strategies

import (
	"context"
	"errors"
	"strconv"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

// querier is a pool or a transaction.
type querier interface {
	Exec(ctx context.Context, sql string, args ...any) (pgconn.CommandTag, error)
	QueryRow(ctx context.Context, sql string, args ...any) pgx.Row
}

// selectStock reads the stock. locking is "" or a clause such as " FOR UPDATE".
func (o Order) selectStock(ctx context.Context, db querier, locking string) (stock int64, err error) {
	err = db.QueryRow(ctx, "SELECT quantity FROM "+o.Table+" WHERE item = $1"+locking, o.Key).Scan(&stock)
	return stock, busyIfTimedOut(err)
}

func (o Order) updateStock(ctx context.Context, db querier, left int64) error {
	_, err := db.Exec(ctx, "UPDATE "+o.Table+" SET quantity = $2 WHERE item = $1", o.Key, left)
	return err
}

// sellInTransaction reads, works and writes in one transaction, and calls beforeCommit
// between its UPDATE and its COMMIT. Until the COMMIT is sent, an error means that nothing was sold.
func sellInTransaction(ctx context.Context, order Order, options pgx.TxOptions, locking string, beforeCommit func()) (Sale, error) {
	tx, err := order.DB.BeginTx(ctx, options)
	if err != nil {
		return Sale{}, notSold(err)
	}
	defer func() { _ = tx.Rollback(context.WithoutCancel(ctx)) }()
	stock, err := order.selectStock(ctx, tx, locking)
	return finishSale(order, stock, err, func(left int64) error {
		if err := order.updateStock(ctx, tx, left); err != nil {
			return notSold(err)
		}
		beforeCommit()
		return tx.Commit(context.WithoutCancel(ctx))
	})
}

// lockTimeout is a wait as a value of PostgreSQL's lock_timeout, for which 0 means for ever.
func lockTimeout(wait time.Duration) string {
	if wait == Forever {
		return "0"
	}
	return strconv.FormatInt(max(1, wait.Milliseconds()), 10)
}

// busyIfTimedOut turns the error of a lock_timeout into ErrBusy.
func busyIfTimedOut(err error) error {
	const lockNotAvailable = "55P03"
	if refusal, ok := errors.AsType[*pgconn.PgError](err); ok && refusal.Code == lockNotAvailable {
		return ErrBusy
	}
	return err
}
