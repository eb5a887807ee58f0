package store

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/lockbench/lockbench/internal/run"
	"github.com/lockbench/lockbench/strategies"
)

// Postgres keeps each item's stock in a row of one table, in the run's schema, which must exist.
func Postgres(setup *run.Setup, pool *pgxpool.Pool) Store { return postgresStore{setup, pool} }

// postgresStore is both a Store and a Client.
type postgresStore struct {
	*run.Setup
	pool *pgxpool.Pool
}

// table names the schema too, so that no search path can lead to a table of the user's.
func (s postgresStore) table() string { return pgx.Identifier{s.Schema(), "stock"}.Sanitize() }

func (s postgresStore) Seed(ctx context.Context) error {
	_, err := s.pool.Exec(ctx, "CREATE TABLE "+s.table()+
		" (item text PRIMARY KEY, quantity bigint NOT NULL, version bigint NOT NULL DEFAULT 0, fence bigint NOT NULL DEFAULT 0)")
	if err == nil {
		_, err = s.pool.Exec(ctx, "INSERT INTO "+s.table()+" (item, quantity) SELECT unnest($1::text[]), $2", s.Items, int64(s.Scenario.Stock))
	}
	return err
}

func (s postgresStore) Audit(ctx context.Context) ([]int64, error) {
	rows, _ := s.pool.Query(ctx, "SELECT quantity FROM unnest($1::text[]) WITH ORDINALITY AS wanted (item, place) JOIN "+
		s.table()+" USING (item) ORDER BY place", s.Items)
	stock, err := pgx.CollectRows(rows, pgx.RowTo[int64])
	if err == nil && len(stock) != len(s.Items) {
		err = errors.New("the stock's table no longer has one row for each item")
	}
	return stock, err
}

func (s postgresStore) Address(order *strategies.Order, item string) {
	order.DB, order.Table, order.Key = s.pool, s.table(), item
}

// Close does nothing: the pool ends with its process.
func (postgresStore) Close() {}
