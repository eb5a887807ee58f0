package strategies

import (
	"slices"

	"github.com/lockbench/lockbench/internal/text/words"
)

// Topology is how each lock node is deployed.
type Topology string

// The topologies.
const (
	Standalone Topology = "standalone" // one server
	Replica    Topology = "replica"    // a primary and its replica, behind one address
	Sentinel   Topology = "sentinel"   // a primary, its replica and three sentinels
	Cluster    Topology = "cluster"    // a Redis Cluster of three primaries, each with a replica
)

// Topologies lists every topology.
var Topologies = []Topology{Standalone, Replica, Sentinel, Cluster}

// Elects reports whether the servers choose their own primary, and tell clients where it is.
func (t Topology) Elects() bool { return t == Sentinel || t == Cluster }

// UnmarshalText reads a topology's name.
func (t *Topology) UnmarshalText(text []byte) error {
	if *t = Topology(text); !slices.Contains(Topologies, *t) {
		return words.Unknown("topology", string(text), Topologies)
	}
	return nil
}

// Store is a kind of database.
type Store string

// The stores.
const (
	Redis    Store = "redis"
	Postgres Store = "postgres"
)

// Stores lists every store.
var Stores = []Store{Redis, Postgres}

// UnmarshalText reads a store's name.
func (s *Store) UnmarshalText(text []byte) error {
	if *s = Store(text); !slices.Contains(Stores, *s) {
		return words.Unknown("store", string(text), Stores)
	}
	return nil
}

// IsZero lets a scenario file leave the default store out.
func (s Store) IsZero() bool { return s == Redis }

// Supports reports whether the strategy can keep its stock in a store.
func (s Strategy) Supports(store Store) bool {
	switch {
	case s.LocksInDB:
		return store == Postgres
	case s.Stores != nil:
		return slices.Contains(s.Stores, store)
	}
	return store == Redis || s.Deduct == nil
}
