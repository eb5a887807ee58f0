package wire

import (
	"context"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// NewPool returns the pgx pool that lockbench gives to strategies, with all of its
// connections open. A server that has too few to give then fails the run, and no lock gets the blame.
func NewPool(ctx context.Context, config *pgxpool.Config, to Endpoint, size int) (*pgxpool.Pool, error) {
	config.MaxConns = 2 * int32(size) // A deduction may hold two at once.
	// Each statement is then one round trip, with none before it to prepare it or to test its connection.
	config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeExec
	config.ShouldPing = func(context.Context, pgxpool.ShouldPingParams) bool { return false }
	if config.ConnConfig.DialFunc = to.Dial; to.Hint != nil {
		config.ConnConfig.Tracer = hintTracer(to)
	}
	pool, err := pgxpool.NewWithConfig(ctx, config)
	for i := 0; i < size && err == nil; i++ {
		var conn *pgxpool.Conn
		if conn, err = pool.Acquire(ctx); err == nil {
			defer conn.Release()
		}
	}
	return pool, err
}

// hintTracer is a pgx tracer that makes the link's attribution exact. Workers send the
// same statements, so its hints name the session.
type hintTracer Endpoint

func (h hintTracer) TraceQueryStart(ctx context.Context, conn *pgx.Conn, _ pgx.TraceQueryStartData) context.Context {
	if hint := newHint(ctx, h.Node); hint != nil {
		hint.Args[1] = sessionName(conn.PgConn().PID())
		h.Hint(hint)
	}
	return ctx
}

func (hintTracer) TraceQueryEnd(context.Context, *pgx.Conn, pgx.TraceQueryEndData) {}
