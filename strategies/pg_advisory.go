package strategies

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5/pgxpool"
)

// pg-advisory is PostgreSQL's own named lock. It has no lease: it lasts until it is
// released or its connection ends, so it keeps that connection for the whole hold.
func init() {
	register(230, Strategy{
		Name:      "pg-advisory",
		Summary:   "PostgreSQL's session advisory lock, held on a connection of its own",
		Kind:      Fixed,
		Nodes:     1,
		LocksInDB: true,
		NewLocker: func(cfg Config) Locker { return advisoryLocker{cfg.DB}.acquire },
	})
}

type advisoryLocker struct{ db *pgxpool.Pool }

func (l advisoryLocker) acquire(ctx context.Context, claim Claim) (Lock, error) {
	conn, err := l.db.Acquire(ctx)
	if err != nil {
		return Lock{}, err
	}
	// giveBack closes a connection that may still hold the lock, which frees it.
	giveBack := func(err error) error {
		if err != nil && !isBusy(err) && !errors.Is(err, ErrNotHeld) {
			_ = conn.Conn().Close(context.WithoutCancel(ctx))
		}
		conn.Release()
		return err
	}
	_, err = conn.Exec(ctx, "SELECT set_config('lock_timeout', $2, true), pg_advisory_lock(hashtextextended($1, 0))", claim.Key, lockTimeout(claim.Wait))
	if err != nil {
		return Lock{}, giveBack(busyIfTimedOut(err))
	}
	return Lock{Until: NoExpiry, Release: func(ctx context.Context) error {
		var wasHeld bool
		err := conn.QueryRow(ctx, "SELECT pg_advisory_unlock(hashtextextended($1, 0))", claim.Key).Scan(&wasHeld)
		if err == nil && !wasHeld {
			err = ErrNotHeld
		}
		return giveBack(err)
	}}, nil
}
