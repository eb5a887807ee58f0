package strategies_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/redis/go-redis/v9"

	"github.com/lockbench/lockbench/strategies"
)

func newLocker(t *testing.T, name string) (strategies.Locker, *miniredis.Miniredis) {
	t.Helper()
	strategy, err := strategies.Builtin().Find(name)
	if err != nil {
		t.Fatal(err)
	}
	server := miniredis.RunT(t)
	client := redis.NewClient(&redis.Options{Addr: server.Addr()})
	t.Cleanup(func() { _ = client.Close() })
	return strategy.NewLocker(strategies.Config{Nodes: []*redis.Client{client}, TTL: time.Hour}), server
}

func TestWithLockReleasesOnPanicAndOnCancellation(t *testing.T) {
	acquire, server := newLocker(t, "token-lua")
	ctx, cancel := context.WithCancel(t.Context())
	defer func() {
		if problem := recover(); problem != "boom" || server.Exists("lock") {
			t.Errorf("panic %v, and the key is still there: %v", problem, server.Exists("lock"))
		}
	}()
	_ = strategies.WithLock(ctx, acquire, strategies.Claim{Key: "lock"}, func(strategies.Lock) error {
		if cancel(); !server.Exists("lock") {
			t.Error("the lock is not held")
		}
		panic("boom")
	})
}

func TestRedissonReentersAndPublishesItsLastRelease(t *testing.T) {
	acquire, server := newLocker(t, "redisson-lease")
	subscriber := server.NewSubscriber()
	subscriber.Subscribe("redisson_lock__channel:{lock}")
	published := make(chan string, 1)
	go func() { published <- (<-subscriber.Messages()).Message }()

	ctx, claim := t.Context(), strategies.Claim{Key: "lock", Worker: 1, Request: "first"}
	outer, outerErr := acquire(ctx, claim)
	claim.Request = "second"
	inner, innerErr := acquire(ctx, claim)
	fields, _ := server.HKeys("lock")
	if outerErr != nil || innerErr != nil || len(fields) != 1 || !strings.HasSuffix(fields[0], ":1") || server.HGet("lock", fields[0]) != "2" {
		t.Fatalf("after two acquires: %v, %v, %s", outerErr, innerErr, server.Dump())
	}
	if _, err := acquire(ctx, strategies.Claim{Key: "lock", Worker: 2}); !errors.Is(err, strategies.ErrBusy) {
		t.Errorf("another thread got %v, want ErrBusy", err)
	}
	if err := inner.Release(ctx); err != nil || !server.Exists("lock") {
		t.Errorf("the inner release gave %v, and must leave the key", err)
	}
	if err := outer.Release(ctx); err != nil || server.Exists("lock") || <-published != "0" {
		t.Errorf("the outer release gave %v, and must delete the key and publish 0", err)
	}
	if err := outer.Release(ctx); !errors.Is(err, strategies.ErrNotHeld) {
		t.Errorf("a release by a non-owner gave %v, want ErrNotHeld", err)
	}
}

func TestRedissonKeepsClaimsWithNoWorkerApart(t *testing.T) {
	acquire, _ := newLocker(t, "redisson-lease")
	_, first := acquire(t.Context(), strategies.Claim{Key: "lock", Request: "first"})
	_, second := acquire(t.Context(), strategies.Claim{Key: "lock", Request: "second"})
	if first != nil || !errors.Is(second, strategies.ErrBusy) {
		t.Errorf("two requests got %v and %v, want the lock and ErrBusy", first, second)
	}
}

func TestRegistryRefusesMalformedStrategies(t *testing.T) {
	for want, s := range map[string]strategies.Strategy{
		"another strategy has that name": {Name: "atomic", Kind: strategies.LockFree},
		"needs a Name":                   {Kind: strategies.LockFree},
		"cannot hold a comma":            {Name: "a,b", Kind: strategies.LockFree},
		`did you mean "renewing"`:        {Name: "x", Kind: "renewed"},
		"needs NewLocker":                {Name: "x", Kind: strategies.Fixed},
		"Nodes must be from 0":           {Name: "x", Kind: strategies.LockFree, Nodes: 99},
	} {
		if _, err := strategies.Builtin().With(s); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%+v: error %v, want %s", s, err, want)
		}
	}
}
