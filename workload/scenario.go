// Package workload is the scenario format, and the built-in scenarios.
package workload

import (
	"cmp"
	"math"
	"strconv"
	"time"

	"github.com/lockbench/lockbench/strategies"
)

// Version is the version of the scenario format.
const Version = 1

// Scenario is a workload and the faults that strike it. Its fields are those of
// a scenario file.
type Scenario struct {
	Version Count  `yaml:"version,omitempty"`
	Name    string `yaml:"name"`
	Summary string `yaml:"summary,omitempty"`

	Servers Count `yaml:"servers"`
	// Workers is the number on each server.
	Workers Count `yaml:"workers"`
	// Requests is the number in all.
	Requests Count `yaml:"requests"`
	// Stock is the initial stock of each key.
	Stock Count `yaml:"stock"`
	Keys  Count `yaml:"keys"`
	// Hot is the share of requests for the first key. Zero spreads them evenly.
	Hot Share `yaml:"hot,omitempty"`
	// Rate is arrivals per second. At zero, each worker starts a request as soon
	// as its last has ended.
	Rate Rate `yaml:"rate,omitempty"`
	// Nodes replaces the number of lock nodes of a strategy that uses several.
	Nodes Count `yaml:"nodes,omitempty"`
	// Topology is how each lock node is deployed. If it is empty, TopologyOf decides.
	Topology strategies.Topology `yaml:"topology,omitempty"`
	// Lag is how much later than the network a replica gets each write.
	Lag   Duration         `yaml:"lag,omitempty"`
	Store strategies.Store `yaml:"store,omitempty"`

	TTL Duration `yaml:"ttl"`
	// Pause is the length that faults refer to as "pause".
	Pause Duration `yaml:"pause"`
	Work  Work     `yaml:"work"`
	Wait  Wait     `yaml:"wait"`
	// Retry is the longest sleep between two attempts.
	Retry Duration `yaml:"retry"`
	// Timeout is the Redis client's read timeout.
	Timeout Duration `yaml:"timeout"`
	// Latency is the mean round trip of the simulated network.
	Latency Duration `yaml:"latency"`
	// Bound is how long the progress property allows.
	Bound Duration `yaml:"bound"`

	Faults []Fault `yaml:"faults,omitempty"`

	// Scale is what Scaled has multiplied the durations by. Zero means one.
	Scale float64 `yaml:"-"`
}

// Defaults returns the fields that a file may leave out. Requests, Retry and
// Bound depend on the others, and are left for Complete.
func Defaults() Scenario {
	return Scenario{
		Version: Version, Servers: 3, Workers: 4, Stock: 100, Keys: 1, Store: strategies.Redis,
		TTL: Duration(10 * time.Second), Pause: Duration(15 * time.Second),
		Work: Work{Median: Duration(20 * time.Millisecond)}, Wait: Wait(strategies.Forever),
		Timeout: Duration(5 * time.Second), Latency: Duration(400 * time.Microsecond),
	}
}

// Complete fills in the fields whose defaults depend on other fields.
func (s *Scenario) Complete() {
	const roundTripsPerSale = 10 // That is generous, and matters only on a network too slow for the TTL.
	items := s.Stock * s.Keys
	s.Requests = cmp.Or(s.Requests, max(items+(items+4)/5, 2*s.Servers*s.Workers))
	s.Retry = cmp.Or(s.Retry, min(s.TTL/10, Duration(500*time.Millisecond)))
	s.Bound = cmp.Or(s.Bound, 2*max(s.TTL, roundTripsPerSale*s.Latency)+s.Timeout)
}

// Scaled returns s with every duration multiplied by factor.
func (s Scenario) Scaled(factor float64) Scenario {
	for _, d := range []*Duration{&s.TTL, &s.Pause, &s.Work.Median, &s.Work.P99, &s.Retry, &s.Timeout, &s.Latency, &s.Bound, &s.Lag} {
		*d = Duration(math.Round(float64(*d) * factor))
	}
	if s.Wait != Wait(strategies.Forever) {
		s.Wait = Wait(math.Round(float64(s.Wait) * factor))
	}
	s.Rate /= Rate(factor)
	s.Scale = cmp.Or(s.Scale, 1) * factor
	return s
}

// LockNodes is the number of lock nodes that strategy gets in s.
func (s *Scenario) LockNodes(strategy strategies.Strategy) int {
	if strategy.Nodes > 1 && s.Nodes > 0 {
		return int(s.Nodes)
	}
	return strategy.Nodes
}

// TopologyOf is the topology that strategy gets in s.
func (s *Scenario) TopologyOf(strategy strategies.Strategy) strategies.Topology {
	if s.Topology == "" && strategy.NeedsReplica {
		return strategies.Replica
	}
	return cmp.Or(s.Topology, strategies.Standalone)
}

// NeedsLive names the field of s that only the live engine can provide, such as
// "store: postgres", or returns "".
func (s *Scenario) NeedsLive() string {
	switch {
	case s.Topology.Elects():
		return "topology: " + string(s.Topology)
	case s.Store == strategies.Postgres:
		return "store: " + string(s.Store)
	}
	return ""
}

// Items names the keys, as histories do: sku-1, sku-2 and so on.
func (s *Scenario) Items() []string {
	items := make([]string, s.Keys)
	for i := range items {
		items[i] = "sku-" + strconv.Itoa(i+1)
	}
	return items
}
