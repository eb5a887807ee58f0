package live

import (
	"context"
	"fmt"
	"sync"

	"github.com/lockbench/lockbench/internal/run/live/node"
	"github.com/lockbench/lockbench/internal/run/live/postgres"
)

// database is the one PostgreSQL server that all of an engine's runs share.
type database struct {
	opening sync.Once
	server  *postgres.Server
	err     error
}

// postgres opens the server at its first call.
func (e *Engine) postgres(ctx context.Context) (*postgres.Server, error) {
	d := &e.database
	d.opening.Do(func() {
		if url := e.options.Postgres; url == "" {
			d.server, d.err = postgres.Start(ctx, e.options.Slots)
		} else if d.server, d.err = postgres.Connect(ctx, url, e.options.Slots); d.err != nil {
			d.err = fmt.Errorf("cannot use %s: %w", node.WithoutPassword(url), d.err)
		}
	})
	return d.server, d.err
}

func (d *database) close() {
	if d.server != nil {
		d.server.Close()
	}
}

// takeDatabase gives the run its schema.
func (r *runner) takeDatabase() error {
	server, err := r.engine.postgres(r.ctx)
	if err != nil {
		return err
	}
	if err := server.CreateSchema(r.ctx, r.setup.Schema()); err != nil {
		return fmt.Errorf("lockbench must be able to create a schema in PostgreSQL: %w", err)
	}
	r.database = server
	return nil
}
