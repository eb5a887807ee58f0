// Package store is where a run keeps its stock. The stock has a node of its own, so
// that a fault on a lock node tests the lock and not the store.
package store

import (
	"context"

	"github.com/lockbench/lockbench/internal/run"
	"github.com/lockbench/lockbench/internal/run/wire"
	"github.com/lockbench/lockbench/strategies"
)

// Store is the harness's own way to the stock, which no fault strikes.
type Store interface {
	// Seed gives every item its initial stock, and Audit reads the stock of every item.
	Seed(ctx context.Context) error
	Audit(ctx context.Context) ([]int64, error)
}

// Client is an application server's way to the store.
type Client interface {
	// Address tells an order where an item's stock is.
	Address(order *strategies.Order, item string)
	Close()
}

// Connect returns the client that an application server's deductions share.
func Connect(setup *run.Setup, to wire.Endpoint) Client {
	if setup.IsSQL(to.Node) {
		return postgresStore{setup, to.Pool}
	}
	return redisClient{setup, wire.NewClient(to, setup.Scenario)}
}
