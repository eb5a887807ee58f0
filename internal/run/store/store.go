// Package store is where a run keeps its stock. The stock has a node of its own, so
// that a fault on a lock node tests the lock and not the store.
package store

import (
	"context"
	"net"

	"github.com/lockbench/lockbench/internal/run"
	"github.com/lockbench/lockbench/internal/run/wire"
	"github.com/lockbench/lockbench/strategies"
)

// Store is one kind of database.
type Store interface {
	// Seed gives every item its initial stock, and Audit reads the stock of every
	// item. Their connections are the harness's own, which no fault strikes.
	Seed(ctx context.Context, dial Dial) error
	Audit(ctx context.Context, dial Dial) ([]int64, error)
	// Connect returns the client that an application server's deductions share.
	Connect(to wire.Endpoint) Client
}

// Dial opens a connection to the store, logged in.
type Dial func(ctx context.Context) (net.Conn, error)

// Client is an application server's way to the store.
type Client interface {
	// Address tells an order where an item's stock is.
	Address(order *strategies.Order, item string)
	Close()
}

// For returns the store of a run.
func For(setup *run.Setup) Store { return redisStore{setup} }
