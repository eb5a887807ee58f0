package strategies

import (
	"context"
	"errors"
	"regexp"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/redis/go-redis/v9"
)

// rlockSyncTimeout is how long Redisson waits for replicas. It is a third of its timeout.
const rlockSyncTimeout = time.Second

// rlockSync follows each script with a WAIT, as Redisson does unless it is set up for a single server.
//
// It waits for as many replicas as the primary last said it had, and asks again when a WAIT
// counts otherwise. So a primary that has lost its replica grants the lock alone.
type rlockSync struct {
	cfg     Config
	timeout time.Duration
	// replicas is negative while the number is in doubt.
	replicas atomic.Int64
}

// newRLockSync returns nil for a single server.
func newRLockSync(cfg Config, client *rlockClient) *rlockSync {
	if cfg.Topology == "" || cfg.Topology == Standalone {
		return nil
	}
	cfg.Nodes = []*redis.Client{client.node}
	s := &rlockSync{cfg: cfg, timeout: min(rlockSyncTimeout, client.timeout/3)}
	s.replicas.Store(1)
	return s
}

var connectedReplicas = regexp.MustCompile(`connected_slaves:(\d+)`)

// eval sends an EVALSHA, which gets errUnconfirmed if it ran and no replica confirmed it.
func (s *rlockSync) eval(ctx context.Context, script redis.Cmder) {
	key, replicas := script.Args()[3].(string), s.replicas.Load()
	if replicas < 0 {
		info := redis.NewStringCmd(ctx, "info", "replication")
		if s.cfg.sendTogether(ctx, key, info); info.Err() != nil {
			script.SetErr(info.Err())
			return
		}
		replicas = 0
		if match := connectedReplicas.FindStringSubmatch(info.Val()); match != nil {
			replicas, _ = strconv.ParseInt(match[1], 10, 64)
		}
		s.replicas.Store(replicas)
	}
	wait := newWait(ctx, replicas, s.timeout)
	switch s.cfg.sendTogether(ctx, key, script, wait); {
	case failed(script):
	case wait.Err() != nil:
		script.SetErr(wait.Err())
	case wait.Val() != replicas:
		if s.replicas.Store(-1); wait.Val() == 0 {
			script.SetErr(errUnconfirmed)
		}
	}
}

func isUnconfirmed(cmd *rlockCommand) bool { return errors.Is(cmd.Err(), errUnconfirmed) }
