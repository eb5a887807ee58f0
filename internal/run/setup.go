// Package run holds what every part of one run agrees on: the scenario, the
// strategy, and the names of the run's workers and keys.
//
// The packages below it make the run:
//
//	engine    the contract between an engine and the suite
//	director  the phases of a run, and its history
//	fault     the table of faults
//	plan      when each fault fires, and on whom
//	wire      the link between a Redis client and a node
//	app       an application server and its workers
//	store     where the stock is kept
//	sim, live the two engines
package run

import (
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

// LockKey is the key that a lock is asked to take for an item.
func (s *Setup) LockKey(item string) string { return s.Prefix + "lock:" + item }

// StockKey is the key that holds an item's stock.
func (s *Setup) StockKey(item string) string { return s.Prefix + "stock:" + item }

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
