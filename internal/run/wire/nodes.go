package wire

import (
	"slices"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/run"
	"github.com/lockbench/lockbench/workload"
)

// This file holds what a fault on a node does to the traffic. A node may have several
// servers, and an engine tells them apart by the Transport of a connection.

// Disconnect closes the connections to a node for which ended is true, or all of them if it is nil.
func (l *Link) Disconnect(node workload.NodeID, ended func(Transport) bool) {
	for id := run.Newcomer; int(id) <= int(l.setup.Scenario.Servers); id++ {
		if s := l.servers[id]; s != nil {
			for _, c := range slices.Clone(s.conns) {
				if c.node == node && (ended == nil || ended(c.transport)) {
					c.NodeClosed()
				}
			}
		}
	}
}

// split is a silent partition that runs through a node.
type split struct {
	node   workload.NodeID
	server workload.ServerID
	apart  func(Transport) bool
}

func (s *split) cuts(c *Conn) bool {
	return c.node == s.node && (c.server.ID == s.server) != s.apart(c.transport)
}

// Split puts an application server on one side of a silent partition, together with the
// servers of a node for which apart is true. Everyone else is on the other side.
func (l *Link) Split(node workload.NodeID, server workload.ServerID, apart func(Transport) bool) (heal func()) {
	s := &split{node, server, apart}
	l.splits = append(l.splits, s)
	return func() { l.splits = slices.DeleteFunc(l.splits, func(other *split) bool { return other == s }) }
}

// Unsettle says that a fault has left a node's servers to sort themselves out, for a time
// that is not known yet. No lock owes progress until settled is called.
func (l *Link) Unsettle(node workload.NodeID) (settled func()) {
	since, end := l.world.Now(), l.plan.HoldUp(workload.AllServers, node)
	return func() {
		end()
		l.world.Insert(history.Event{
			T: l.world.Now(), Type: history.Info, Op: history.Link,
			Detail: &history.Detail{Name: history.LinkHeld, Node: node.String(), For: l.world.Now() - since},
		})
	}
}
