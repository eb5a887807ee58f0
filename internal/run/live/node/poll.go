package node

import (
	"context"
	"errors"
	"time"

	"github.com/lockbench/lockbench/internal/run/live/proc"
	"github.com/lockbench/lockbench/internal/text/words"
)

// patience is how long the harness waits for a server before it gives up.
const patience = 20 * time.Second

// poll calls check until it reports true or an error, or until patience runs out.
func poll(ctx context.Context, failure string, check func() (bool, error)) error {
	return pollFor(ctx, patience, failure, check)
}

func pollFor(ctx context.Context, limit time.Duration, failure string, check func() (bool, error)) error {
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errors.New(failure+" in "+words.Duration(limit)))
	defer cancel()
	for pause := time.Millisecond; ; pause = min(pause+time.Millisecond, 25*time.Millisecond) {
		if done, err := check(); done || err != nil {
			return err
		} else if !proc.Sleep(ctx, pause) {
			return context.Cause(ctx)
		}
	}
}

// pollAll waits until check is true of each server.
func pollAll(ctx context.Context, failure string, servers []*Server, check func(*Server) (bool, error)) error {
	for _, s := range servers {
		if err := poll(ctx, failure, func() (bool, error) { return check(s) }); err != nil {
			return err
		}
	}
	return nil
}

func isClosed(signal <-chan struct{}) bool {
	select {
	case <-signal:
		return true
	default:
		return false
	}
}
