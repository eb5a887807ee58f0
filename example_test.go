package lockbench_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/bsm/redislock"
	"github.com/redis/go-redis/v9"

	"github.com/lockbench/lockbench"
	"github.com/lockbench/lockbench/strategies"
)

// Wrapping an existing go-redis lock takes one function: make an attempt, and say
// until when the lock is promised and how to release it.
func Example() {
	wrapped := strategies.Strategy{
		Name: "my-redislock", Kind: strategies.Fixed, Nodes: 1,
		NewLocker: func(cfg strategies.Config) strategies.Locker {
			client := redislock.New(cfg.Nodes[0])
			return cfg.Backoff.Poll(func(ctx context.Context, claim strategies.Claim) (strategies.Lock, error) {
				until := time.Now().Add(cfg.TTL) // before the attempt is sent
				lock, err := client.Obtain(ctx, claim.Key, cfg.TTL, nil)
				if errors.Is(err, redislock.ErrNotObtained) {
					err = strategies.ErrBusy
				}
				return strategies.Lock{Until: until, Release: lock.Release}, err
			})
		},
	}

	// A strategy is ordinary code, which also works without lockbench's engines.
	server, err := miniredis.Run()
	if err != nil {
		panic(err)
	}
	defer server.Close()
	node := redis.NewClient(&redis.Options{Addr: server.Addr()})
	defer node.Close()
	acquire := wrapped.NewLocker(strategies.Config{Nodes: []*redis.Client{node}, TTL: time.Minute})
	ctx, claim := context.Background(), strategies.Claim{Key: "lock:sku-1"}
	err = strategies.WithLock(ctx, acquire, claim, func(strategies.Lock) error {
		_, err := acquire(ctx, claim)
		fmt.Println("a rival hears:", err)
		return nil
	})
	fmt.Println("error:", err, "- still locked:", server.Exists(claim.Key))
	// Output:
	// a rival hears: the lock is busy
	// error: <nil> - still locked: false
}

func ExampleTest() {
	_ = func(t *testing.T) { // func TestMyLock(t *testing.T) {
		lockbench.Test(t, myStrategy, lockbench.Budget(50_000))
	}
}

func ExampleMain() {
	// In func main. The program then takes "run --strategy mylock,token-lua" and the rest.
	lockbench.Main(myStrategy)
}
