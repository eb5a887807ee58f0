package suite_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/lockbench/lockbench/checker"
	"github.com/lockbench/lockbench/strategies"
)

// variants are built-in locks, used in the ways that users' locks differ from ours.
var variants = []strategies.Strategy{
	sticky,
	renamed("braces", func(key string) string { return "{" + key + "}" }),
	renamed("suffix", func(key string) string { return key + ":owner" }),
	renamed("reversed", func(key string) string { return strings.Join(strings.Split(key, ""), "|") }),
	// It takes both items' locks, its own first, and renews both.
	derive("deadlock", "watchdog", func(acquire strategies.Locker) strategies.Locker {
		return func(ctx context.Context, claim strategies.Claim) (strategies.Lock, error) {
			first, err := acquire(ctx, claim)
			if err != nil {
				return first, err
			}
			claim.Key = strings.NewReplacer("sku-1", "sku-2", "sku-2", "sku-1").Replace(claim.Key)
			second, err := acquire(ctx, claim)
			if err != nil {
				return second, errors.Join(err, first.Release(context.WithoutCancel(ctx)))
			}
			return strategies.Lock{Release: func(ctx context.Context) error { return errors.Join(second.Release(ctx), first.Release(ctx)) }}, nil
		}
	}),
	// It says goodbye on a connection that its client then uses again.
	{Name: "quitting", Kind: strategies.Fixed, Nodes: 1, NewLocker: func(cfg strategies.Config) strategies.Locker {
		strategy, _ := strategies.Builtin().Find("token-lua")
		acquire := strategy.NewLocker(cfg)
		return func(ctx context.Context, claim strategies.Claim) (strategies.Lock, error) {
			cfg.Nodes[0].Do(ctx, "quit")
			return acquire(ctx, claim)
		}
	}},
	// It warns its holder when its lease runs out.
	derive("warning", "token-lua", func(acquire strategies.Locker) strategies.Locker {
		return func(ctx context.Context, claim strategies.Claim) (strategies.Lock, error) {
			lock, err := acquire(ctx, claim)
			lost := make(chan struct{})
			time.AfterFunc(time.Until(lock.Until), func() { close(lost) })
			lock.Lost = lost
			return lock, err
		}
	}),
}

func derive(name, from string, wrap func(strategies.Locker) strategies.Locker) strategies.Strategy {
	strategy, _ := strategies.Builtin().Find(from)
	newLocker := strategy.NewLocker
	strategy.Name, strategy.NewLocker = name, func(cfg strategies.Config) strategies.Locker { return wrap(newLocker(cfg)) }
	return strategy
}

func renamed(name string, rename func(key string) string) strategies.Strategy {
	return derive(name, "redislock", func(acquire strategies.Locker) strategies.Locker {
		return func(ctx context.Context, claim strategies.Claim) (strategies.Lock, error) {
			claim.Key = rename(claim.Key)
			return acquire(ctx, claim)
		}
	})
}

func TestEvictionFindsALocksKeyUnderAnyName(t *testing.T) {
	for _, name := range []string{"braces", "suffix", "reversed"} {
		expect(t, runCell(t, name, "eviction", 2), "ELS")
	}
}

func TestADeadlockBreaksProgressAlthoughANewcomerIsServed(t *testing.T) {
	if progress := runCell(t, "deadlock", "calm", 3, "keys=2").Properties.Of(checker.Progress); progress.BrokenRuns != 3 {
		t.Errorf("progress is %+v, want it broken in every run", progress)
	}
}

func TestAWarningSavesTheStockUnlessTheHolderFreezesAfterItsLook(t *testing.T) {
	expect(t, runCell(t, "warning", "slow-work", 2), "E")
	expect(t, runCell(t, "warning", "long-pause", 2), "ES")
}

func TestTheNodeClosesAConnectionAfterQuit(t *testing.T) {
	if c := runCell(t, "quitting", "calm", 2); c.Verdict() != checker.Held || c.LongestStall > time.Second {
		t.Errorf("%s with a stall of %v, want no client to wait for its timeout", c.Verdict(), c.LongestStall)
	}
}

func TestAProbesSaleIsNoEvidence(t *testing.T) {
	for _, faults := range []string{"{do: crash, server: all, at: 0s}", "{do: partition, server: all, at: 0s, for: 1m, mode: refusing}"} {
		if c, _ := record(t, "finally-del", "wait=0", "faults=["+faults+"]"); len(c.With(checker.Unknown)) != len(checker.Properties) {
			t.Errorf("%s: %v are held and %v broken, want no verdict", faults, c.With(checker.Held), c.With(checker.Broken))
		}
	}
}
