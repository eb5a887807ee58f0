package strategies

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/go-redis/v9"
)

// Deduct sells one item if any is left. An error means that the sale may or may
// not have happened, unless it wraps ErrNotSold or ErrBusy.
type Deduct func(ctx context.Context, order Order) (Sale, error)

// Order is one buyer's request to the store.
type Order struct {
	// Store is set if the stock is in Redis, and DB if it is in PostgreSQL.
	Store *redis.Client
	DB    *pgxpool.Pool
	// Key holds the stock in Redis, as a decimal number. Further keys should start with
	// it. In PostgreSQL it is the item of the stock's row.
	Key string
	// Table is the quoted name of the stock's table in PostgreSQL. Its columns are item and
	// quantity, and for a deduction's own use version and fence, which start at zero.
	Table string
	// ID is unique to this request.
	ID string
	// Lock is the lock that is held, if the strategy has one. A deduction may release
	// it, and the worker then does not release it again.
	Lock Lock
	// Wait and Backoff are for a deduction that retries by itself.
	Wait    time.Duration
	Backoff Backoff
	// Work is the service's own logic. Call it before each write, with the stock
	// that was read, or Unread. Its error wraps ErrNotSold.
	Work func(stock int64) error
}

// Unread is what a deduction that does not read the stock passes to Order.Work.
const Unread = -1

// Sale is the answer to a buyer. The zero value is "sold out".
type Sale struct {
	Sold bool
	// Left is the stock that the sale left behind.
	Left int64
}

// ErrNotSold marks an error after which the stock is certainly unchanged.
var ErrNotSold = errors.New("nothing was sold")

func notSold(cause error) error { return fmt.Errorf("%w: %w", ErrNotSold, cause) }

// GetSet is the classic deduction, which is right only under a perfect lock:
// GET the stock, work, and SET it one lower. In PostgreSQL it is a SELECT and an
// UPDATE, in no transaction.
func GetSet(ctx context.Context, order Order) (Sale, error) {
	if order.DB != nil {
		stock, err := order.selectStock(ctx, order.DB, "")
		return finishSale(order, stock, err, func(left int64) error { return order.updateStock(ctx, order.DB, left) })
	}
	stock, err := order.Store.Get(ctx, order.Key).Int64()
	return finishSale(order, stock, err, func(left int64) error {
		return order.Store.Set(ctx, order.Key, left, 0).Err()
	})
}

// finishSale is what follows the read in every read-work-write deduction.
func finishSale(order Order, stock int64, readErr error, write func(left int64) error) (Sale, error) {
	if readErr != nil {
		return Sale{}, notSold(readErr)
	}
	if err := order.Work(stock); err != nil || stock <= 0 {
		return Sale{}, err
	}
	if err := write(stock - 1); err != nil {
		return Sale{}, err
	}
	return Sale{Sold: true, Left: stock - 1}, nil
}

// receiptTTL is how long the store remembers a sale, so that a resent or late
// write gets the first answer again. It must outlast every such delay.
const receiptTTL = 24 * time.Hour

func (o Order) receiptKey() string { return o.Key + ":receipt:" + o.ID }
