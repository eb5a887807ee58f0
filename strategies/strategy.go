// Package strategies holds the contract that a lock implements, and the
// catalogue of locks that lockbench ships.
//
// A strategy is ordinary Go: it uses any Redis client, takes a context, and calls
// package time directly. Faults strike it from outside.
package strategies

import (
	"context"
	"errors"
	"math"
	"net"
	"time"

	"github.com/jackc/pgx/v5/pgxpool"
	"github.com/redis/go-redis/v9"

	"github.com/lockbench/lockbench/checker"
)

// Strategy is one way to keep concurrent deductions from corrupting the stock.
type Strategy struct {
	// Name is what users type after --strategy.
	Name string
	// Summary says in a line how it works.
	Summary string
	// Flaw says why it is not for production. It is empty for a sound strategy.
	Flaw string
	// Kind selects the duties that a search holds it to.
	Kind Kind
	// Nodes is the number of lock nodes that it needs. A scenario may change it
	// when it is above one.
	Nodes int
	// NeedsOneOf lists Redis commands of which a server must know at least one.
	NeedsOneOf []string
	// NeedsReplica is for a lock that waits for a replica. Its nodes get one in a
	// scenario that names no topology.
	NeedsReplica bool
	// LocksInDB says that its one lock node is PostgreSQL, which it reaches through Config.DB.
	LocksInDB bool
	// NewLocker makes the locker that the workers of one application server
	// share. It is nil for a strategy with no lock.
	NewLocker func(Config) Locker
	// Deduct sells one item. Nil means GetSet.
	Deduct Deduct
	// Stores lists the stores that Deduct can use. Nil means Redis alone, or every store for GetSet.
	Stores []Store
}

// Kind is the family of guarantees that a strategy claims.
type Kind = checker.Kind

// The kinds. The checker has the duties of each.
const (
	Fixed    = checker.Fixed    // a lease that is never renewed
	Renewing = checker.Renewing // a lease that is renewed while it is held
	Fenced   = checker.Fenced   // a lease whose stale holders the store refuses
	LockFree = checker.LockFree // no lock at all
)

// Kinds lists every kind.
var Kinds = checker.Kinds

// Config is what an application server gives its locker.
type Config struct {
	// Topology is how each lock node is deployed.
	Topology Topology
	// Nodes holds a ready go-redis client for each lock node. Under Sentinel it is a
	// failover client. Under Cluster it hands each command to the node's client in Clusters.
	Nodes []*redis.Client
	// Clusters holds a cluster client for each lock node, under Cluster.
	Clusters []*redis.ClusterClient
	// DB is a pool of connections to PostgreSQL, for a strategy that sets LocksInDB.
	DB *pgxpool.Pool
	// Addrs holds an address for each lock node, for a client of your own. Give that
	// client Dial as its dialer: in the simulator, nothing else reaches these addresses.
	// Under Sentinel it is that of a sentinel, and under Cluster that of a seed.
	Addrs []string
	// Masters holds the name by which each lock node's sentinels know its primary, under Sentinel.
	Masters []string
	// Dial connects to one of Addrs, or to an address that a lock node announces. It works
	// on either engine, also inside NewLocker. The connection is already logged in, where
	// a server needs that.
	Dial func(ctx context.Context, network, addr string) (net.Conn, error)
	// OnClose registers a function that closes a client of your own when its server ends.
	OnClose func(func())
	// Timeout is the read timeout of the clients in Nodes, for a client of your own to match.
	Timeout time.Duration
	// TTL is the lease to ask for, in whole milliseconds.
	TTL time.Duration
	// Backoff is the retry policy that all strategies in a comparison share.
	Backoff Backoff
}

// Locker acquires a lock. It returns ErrBusy when the claim's wait runs out.
// Workers call it concurrently.
type Locker func(ctx context.Context, claim Claim) (Lock, error)

// Claim is one request for a lock.
type Claim struct {
	// Key is the Redis key of the lock. Further keys should start with it.
	Key string
	// Wait is how long to keep trying: zero for one attempt, or Forever.
	Wait time.Duration
	// Worker is the caller's number on its server, from 1, like a thread's id.
	Worker int
	// Request is unique to the buyer's request, across all servers.
	Request string
	// Renewed reports a new Until after each successful renewal. It is never
	// nil, and may be called from any goroutine.
	Renewed func(until time.Time)
}

// Forever is the Wait of a caller that never gives up.
const Forever = time.Duration(math.MaxInt64)

// Lock is a held lock.
type Lock struct {
	// Until is when the promise of exclusion ends: the time just before the
	// winning attempt was sent, plus the TTL. It is NoExpiry for a lock that
	// lasts until its release, and zero for a lock that promises nothing.
	Until time.Time
	// Release gives the lock up. It is called once. Returning nil says that the lock is free.
	Release func(ctx context.Context) error
	// Lost is optional. The lock closes it to tell its holder that the lock is gone.
	// The worker looks at it just before its write, and then leaves the write out.
	Lost <-chan struct{}
	// Token is a fencing token, or zero.
	Token int64
	// Refused tells a fencing locker that the store has already seen this token.
	Refused func(fence int64)
}

// NoExpiry is the Until of a lock that lasts until it is released.
var NoExpiry = time.Date(9999, time.January, 1, 0, 0, 0, 0, time.UTC)

var (
	// ErrBusy means that the wait ran out while others held the lock.
	ErrBusy = errors.New("the lock is busy")
	// ErrNotHeld means that a release or a renewal found the lock gone, or another's.
	ErrNotHeld = errors.New("the lock is no longer held")
)

// WithLock runs fn under a lock and always releases it, even when fn panics or
// ctx is cancelled. It returns the error of the acquire or of fn: a failed
// release does not undo what fn did, and is left to the lock's expiry.
func WithLock(ctx context.Context, acquire Locker, claim Claim, fn func(Lock) error) error {
	if claim.Renewed == nil {
		claim.Renewed = func(time.Time) {}
	}
	lock, err := acquire(ctx, claim)
	if err != nil {
		return err
	}
	defer func() { _ = lock.Release(context.WithoutCancel(ctx)) }()
	return fn(lock)
}
