package sim

import (
	"bytes"
	"cmp"
	"context"
	"io"
	"net"
	"slices"
	"time"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/run/fault"
	"github.com/lockbench/lockbench/internal/run/plan"
	"github.com/lockbench/lockbench/internal/run/sim/simredis"
	"github.com/lockbench/lockbench/internal/run/store"
	"github.com/lockbench/lockbench/internal/run/wire"
	"github.com/lockbench/lockbench/workload"
)

// collect tells the link what has happened to the keys of a node. cause is the
// command that has just run, or nil.
func (w *world) collect(id workload.NodeID, cause *wire.Command) {
	node := w.nodes[id]
	if len(node.Changes) > 0 {
		w.changes = w.changes[:0]
		for _, change := range node.Changes {
			w.changes = append(w.changes, wire.KeyChange(change))
		}
		node.Changes = node.Changes[:0]
		if cause != nil && slices.ContainsFunc(w.changes, func(c wire.KeyChange) bool { return c.Name == history.KeySet }) {
			cause.Win()
		}
		w.director.Link.RecordKeys(id, w.changes, cause)
	}
	if node.Unsupported != "" {
		w.giveUp("the simulator's Redis lacks " + node.Unsupported)
	}
}

// Node implements director.Stage.
func (w *world) Node(aim plan.Aim) fault.Node { return nodeVictim{w, aim, w.nodes[aim.Node]} }

type nodeVictim struct {
	world *world
	plan.Aim
	node *simredis.Node
}

func (v nodeVictim) Restart() {
	v.node.Restart()
	v.disconnect()
}

func (v nodeVictim) Failover(lag time.Duration) bool {
	v.node.Failover(lag)
	v.disconnect()
	return true
}

func (v nodeVictim) disconnect() {
	v.world.collect(v.Node, nil)
	v.world.director.Link.Disconnect(v.Node, func(t wire.Transport) bool { return t.(*conn).session.Ended() })
}

func (v nodeVictim) JumpClock(by time.Duration) {
	v.node.JumpClock(by)
	v.world.collect(v.Node, nil)
}

func (v nodeVictim) Evict() bool {
	defer v.world.collect(v.Node, nil)
	return v.node.EvictWhere(func(key string) bool { return v.world.director.Link.ItemOf(key) == v.Item })
}

// Store implements director.Stage.
func (w *world) Store() store.Store {
	return store.Redis(w.setup, func(context.Context) (net.Conn, error) {
		return &directConn{session: w.nodes[workload.StoreNode].Open(func([]byte) {})}, nil
	})
}

// directConn is the harness's own connection to a node. It takes whole commands,
// and runs them at once. It has no deadlines and no addresses.
type directConn struct {
	net.Conn
	session *simredis.Session
	replies bytes.Buffer
}

func (c *directConn) Write(p []byte) (int, error) {
	for rest := p; len(rest) > 0; {
		args, after, err := wire.NextCommand(rest)
		if args == nil {
			return 0, cmp.Or(err, io.ErrShortWrite)
		}
		c.replies.Write(c.session.Do(nil, args))
		rest = after
	}
	return len(p), nil
}

func (c *directConn) Read(p []byte) (int, error) { return c.replies.Read(p) }

func (c *directConn) Close() error {
	c.session.Close()
	return nil
}
