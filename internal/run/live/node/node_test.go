package node_test

import (
	"errors"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lockbench/lockbench/internal/fixture/livetest"
	"github.com/lockbench/lockbench/internal/run/live/node"
	"github.com/lockbench/lockbench/strategies"
)

func ownNode(t *testing.T, replication node.Replication) *node.Node {
	supply, err := node.Own(t.Context(), livetest.Program(t))
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(supply.Close)
	n, err := supply.Node(t.Context(), replication)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = n.Release(t.Context(), node.Keys{}) })
	return n
}

func set(t *testing.T, n *node.Node, key string) {
	if err := n.Use(func(s *node.Server) error { return s.Client.Set(t.Context(), key, 1, 0).Err() }); err != nil {
		t.Fatal(err)
	}
}

// wantKeys leaves out the keys of lockbench, with which it tries a new replica.
func wantKeys(t *testing.T, n *node.Node, want ...string) {
	t.Helper()
	var got []string
	if err := n.Use(func(s *node.Server) error { return s.Client.Keys(t.Context(), "[^l]*").ScanSlice(&got) }); err != nil {
		t.Fatal(err)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Errorf("the node has %q, want %q", got, want)
	}
}

func TestFailoverLosesJustTheWritesWithinItsLag(t *testing.T) {
	n := ownNode(t, node.Replication{Failovers: 2, Loses: time.Hour})
	set(t, n, "old")
	time.Sleep(time.Second) // The cut falls between the writes, however late either reaches the link.
	between := time.Now()
	time.Sleep(500 * time.Millisecond)
	set(t, n, "recent")
	n.Failover(t.Context(), time.Since(between))
	wantKeys(t, n, "old")
	set(t, n, "writable")

	// Faults may follow one another before the new replica has caught up.
	n.Restart(t.Context())
	n.Failover(t.Context(), time.Hour)
	wantKeys(t, n)
}

// The simulator's replica is held to the same in its own tests.
func TestAStandingReplicaKeepsWhatItConfirmedAndTakesItsPrimarysPlace(t *testing.T) {
	n, ctx := ownNode(t, node.Replication{Standing: true, Failovers: 1, Loses: time.Hour}), t.Context()
	old, err := node.Connect(n.URL)
	if err != nil {
		t.Fatal(err)
	}
	defer old.Close()
	conn := old.Client.Conn()
	conn.Set(ctx, "confirmed", 1, 0)
	if replicas, err := conn.Wait(ctx, 1, 10*time.Second).Result(); replicas != 1 {
		t.Errorf("WAIT gave %d, %v", replicas, err)
	}
	conn.Set(ctx, "unconfirmed", 1, 0)
	if !n.Failover(ctx, time.Hour) {
		t.Fatal("the failover struck nothing")
	}
	if err := conn.Del(ctx, "confirmed").Err(); err == nil || !strings.HasPrefix(err.Error(), "READONLY ") && !strings.HasPrefix(err.Error(), "LOADING ") {
		t.Errorf("the old primary answered a write with %v", err)
	}
	wantKeys(t, n, "confirmed")
}

func TestADeploymentServesRunAfterRunThroughElections(t *testing.T) {
	for _, topology := range []strategies.Topology{strategies.Sentinel, strategies.Cluster} {
		t.Run(string(topology), func(t *testing.T) {
			t.Parallel()
			ctx := t.Context()
			check := func(err error) {
				if t.Helper(); err != nil {
					t.Fatal(err)
				}
			}
			supply, err := node.Own(ctx, livetest.Program(t))
			check(err)
			defer supply.Close()
			var primaries []string
			for range 3 {
				d, err := supply.Deployment(ctx, topology, node.Replication{Standing: true, Failovers: 1})
				check(err)
				primary, _, err := d.Owner(ctx, "key")
				check(err)
				if !primary.Client.SetNX(ctx, "key", 1, 0).Val() {
					t.Error("the primary refused a write, or has the last run's key")
				}
				if primaries = append(primaries, primary.URL); len(primaries) < 3 {
					outage, err := d.Isolate(ctx, "key", 0)
					check(err)
					check(errors.Join(outage.AwaitElection(ctx), outage.Rejoin(ctx), outage.Settle(ctx)))
				}
				check(d.Release(ctx, node.Keys{}))
			}
			if primaries[0] == primaries[1] || primaries[0] != primaries[2] {
				t.Errorf("the primaries were %q, want the same two servers in turn", primaries)
			}
		})
	}
}

func TestRestartBringsAnotherProcessWithNoData(t *testing.T) {
	n := ownNode(t, node.NoReplica)
	runID := func() (id string) {
		_ = n.Use(func(s *node.Server) error {
			id = s.Client.InfoMap(t.Context(), "server").Item("Server", "run_id")
			return nil
		})
		return id
	}
	set(t, n, "key")
	before := runID()
	n.Restart(t.Context())
	wantKeys(t, n)
	if runID() == before {
		t.Errorf("the run_id is still %q", before)
	}
}

func TestAgeTouchesOnlyTheRunsExpiringKeys(t *testing.T) {
	s, ctx := livetest.Start(t), t.Context()
	for key, ttl := range map[string]time.Duration{"run:short": time.Hour, "lib:run:long": 100 * time.Hour, "run:lasting": 0, "theirs": time.Hour} {
		s.Client.Set(ctx, key, 1, ttl)
	}
	if err := s.Age(ctx, node.Keys{Prefix: "run:"}, 10*time.Hour); err != nil {
		t.Fatal(err)
	}
	got := map[string]time.Duration{}
	for _, key := range s.Client.Keys(ctx, "*").Val() {
		got[key] = s.Client.PTTL(ctx, key).Val().Round(time.Hour)
	}
	if diff := cmp.Diff(map[string]time.Duration{"lib:run:long": 90 * time.Hour, "run:lasting": 0, "theirs": time.Hour}, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestABadURLIsNotQuoted(t *testing.T) {
	for _, url := range []string{
		"", "hunter2", "127.0.0.1:6379", "http://:hunter2@host", "redis://:hunter2/x@host", "redis://:1/hunter2@host", "redis://:1?hunter2@host",
		"redis://:1#hunter2@host", "redis://:hunter2%@host", "redis://host?password=hunter2", "redis://:hunter2@host/db", "redis:hunter2@host",
	} {
		if _, err := node.ParseURL(url); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q gave the error %v", url, err)
		}
	}
}

func TestAPasswordCanBeTakenOutAndPutBack(t *testing.T) {
	for url, shown := range map[string]string{
		"redis://:p%40ss%2F@host:1/2": "redis://host:1/2", "rediss://me:p%40ss%2F@host?skip_verify=true": "rediss://me@host?skip_verify=true",
	} {
		if got := node.WithoutPassword(url); got != shown {
			t.Errorf("%s is shown as %s, want %s", url, got, shown)
		}
		if got, ok := node.WithPassword(shown, "p@ss/"); got != url || !ok {
			t.Errorf("%s became %s, want %s", shown, got, url)
		}
		if got := node.Censor([]string{url}).Replace("p@ss/ or p%40ss%2F"); got != "xxxxx or xxxxx" {
			t.Errorf("the censor left %q", got)
		}
	}
	if _, ok := node.WithPassword("redis://word@host", ""); ok {
		t.Error("a lone word before the @ was accepted")
	}
}
