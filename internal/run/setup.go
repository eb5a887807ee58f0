// Package run holds what every part of one run agrees on: the scenario, the
// strategy, and the names of the run's workers and keys.
//
// The packages below it make the run:
//
//	engine    the contract between an engine and the suite
//	director  the phases of a run, and its history
//	fault     the table of faults
//	plan      when each fault fires, and on whom
//	wire      the link between a client and a node
//	app       an application server and its workers
//	store     where the stock is kept
//	sim, live the two engines
package run

import (
	"strings"
	"time"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/strategies"
	"github.com/lockbench/lockbench/workload"
)

// Setup is what all the servers of one run have in common.
type Setup struct {
	Scenario *workload.Scenario
	Strategy strategies.Strategy
	Seed     int64
	// Items is Scenario.Items.
	Items []string
	// Prefix goes before every Redis key.
	Prefix string
	// Drift is taken off every promise, for clocks that may not agree.
	Drift time.Duration
}

// LockNodes is the number of lock nodes in the run.
func (s *Setup) LockNodes() int { return s.Scenario.LockNodes(s.Strategy) }

// Topology is how the run's lock nodes are deployed.
func (s *Setup) Topology() strategies.Topology { return s.Scenario.TopologyOf(s.Strategy) }

// TopologyAt is how one node is deployed. The store is always a single server.
func (s *Setup) TopologyAt(node workload.NodeID) strategies.Topology {
	if node == workload.StoreNode || s.Strategy.LocksInDB {
		return strategies.Standalone
	}
	return s.Topology()
}

// IsSQL reports whether a node is PostgreSQL.
func (s *Setup) IsSQL(node workload.NodeID) bool {
	return s.Scenario.Store == strategies.Postgres && (node == workload.StoreNode || s.Strategy.LocksInDB)
}

// Mismatch says why the strategy cannot run in the scenario on any engine, or returns "".
func (s *Setup) Mismatch() string {
	switch {
	case !s.Strategy.Supports(s.Scenario.Store) && s.Scenario.Store == strategies.Redis:
		return "the strategy needs PostgreSQL: use --engine live --set store=postgres"
	case !s.Strategy.Supports(s.Scenario.Store):
		return "the strategy's Deduct works only on Redis: its Stores do not list postgres"
	case s.Strategy.NeedsReplica && s.Topology() == strategies.Standalone:
		return "the strategy waits for a replica, and its lock node has none"
	}
	return ""
}

// LockKey is the key that a lock is asked to take for an item.
func (s *Setup) LockKey(item string) string { return s.Prefix + "lock:" + item }

// StockKey is the key that holds an item's stock. Its braces keep all the stock, and
// every key that starts with one of these, in one slot of a cluster.
func (s *Setup) StockKey(item string) string { return s.Prefix + "{stock}:" + item }

// Schema is the run's own schema in PostgreSQL. It needs no quotes.
func (s *Setup) Schema() string {
	return strings.ReplaceAll(strings.TrimSuffix(s.Prefix, ":"), ":", "_")
}

// Newcomer is the fresh server that makes the first probe. It has no other worker.
const Newcomer workload.ServerID = -2

// Prober is the worker that makes a server's probe. It is numbered after the others.
func (s *Setup) Prober(server workload.ServerID) workload.WorkerID {
	return workload.WorkerID{Server: server, Number: int(s.Scenario.Workers) + 1}
}

// Name is what a history calls a worker. For the number zero it is the server's name.
func (s *Setup) Name(id workload.WorkerID) string {
	switch {
	case id.Server == Newcomer:
		return history.ProbeWorker
	case id == s.Prober(id.Server):
		return id.Server.String() + "." + history.ProbeWorker
	}
	return id.String()
}
