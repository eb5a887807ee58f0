package simredis

import (
	"context"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/redis/go-redis/v9"
	"github.com/tidwall/redcon"

	"github.com/lockbench/lockbench/internal/run/wire"
	"github.com/lockbench/lockbench/strategies"
	"github.com/lockbench/lockbench/workload"
)

// longTTL outlasts any test, so no key expires on the real server alone.
const longTTL = time.Hour

// recorder is a node that notes what clients send it. Its clock stands still.
type recorder struct {
	// unknown is the commands that the real server lacks.
	unknown []string

	mu      sync.Mutex
	node    *Node
	clients int
	steps   []step
}

func (r *recorder) dial(context.Context, string, string) (net.Conn, error) {
	client, server := net.Pipe()
	replies := make(chan []byte, 100)
	go func() {
		for reply := range replies {
			_, _ = server.Write(reply)
		}
	}()
	go r.serve(redcon.NewReader(server), replies)
	return client, nil
}

func (r *recorder) serve(commands *redcon.Reader, replies chan<- []byte) {
	defer close(replies)
	r.mu.Lock()
	r.clients++
	id, session := r.clients, r.node.Open(func(reply []byte) { replies <- reply })
	r.mu.Unlock()
	for open := true; open; {
		command, err := commands.ReadCommand()
		var args []string
		for _, arg := range command.Args {
			args = append(args, string(arg))
		}
		if open = err == nil; open && slices.Contains(r.unknown, strings.ToUpper(args[0])) {
			replies <- redcon.AppendError(nil, "ERR unknown command")
			continue
		}
		r.mu.Lock()
		if r.steps = append(r.steps, step{id, slices.Clone(args)}); open {
			replies <- session.Do(nil, args)
		} else {
			session.Close()
		}
		r.mu.Unlock()
	}
}

// shop runs a strategy in virtual time, with a locker for each buyer.
type shop struct {
	t        *testing.T
	strategy strategies.Strategy
	// nodes has the store first.
	nodes []*recorder
}

func (s *shop) connect() (clients []*redis.Client) {
	for _, node := range s.nodes {
		client := wire.NewClient(wire.Endpoint{Addrs: []string{"127.0.0.1:1"}, Dial: node.dial}, new(workload.Defaults()))
		s.t.Cleanup(func() { client.Close() })
		clients = append(clients, client)
	}
	return clients
}

// buy ignores errors: only the traffic matters here.
func (s *shop) buy(id string, wait, work time.Duration) {
	clients, backoff := s.connect(), strategies.Backoff(longTTL/10)
	deduct := func(lock strategies.Lock) (err error) {
		order := strategies.Order{
			Store: clients[0], Key: "stock", ID: id, Lock: lock, Wait: wait, Backoff: backoff,
			Work: func(int64) error { time.Sleep(work); return nil },
		}
		if s.strategy.Deduct == nil {
			_, err = strategies.GetSet(s.t.Context(), order)
		} else {
			_, err = s.strategy.Deduct(s.t.Context(), order)
		}
		return err
	}
	if s.strategy.NewLocker == nil {
		_ = deduct(strategies.Lock{})
		return
	}
	locker := s.strategy.NewLocker(strategies.Config{Nodes: clients[1:], TTL: longTTL, Backoff: backoff})
	_ = strategies.WithLock(s.t.Context(), locker, strategies.Claim{Key: "lock", Wait: wait, Worker: 1, Request: id}, deduct)
}

// day takes a strategy down each of its paths.
func (s *shop) day() {
	admin, ctx := s.connect(), s.t.Context()
	lose := func(key string) {
		for _, node := range admin[1:] {
			node.Del(ctx, key)
		}
	}
	admin[0].Set(ctx, "stock", 100, 0)
	s.buy("alone", 0, 0)
	s.buy("alone", 0, 0) // The store has this receipt.

	var buyers sync.WaitGroup
	buyers.Go(func() { s.buy("renews", 0, longTTL*3/4) })
	time.Sleep(time.Second)
	s.buy("refused", 0, 0)
	s.buy("waits", 2*longTTL, 0)
	buyers.Wait()

	buyers.Go(func() { s.buy("stale", 0, longTTL/2) })
	time.Sleep(time.Second)
	lose("lock")
	s.buy("successor", 0, longTTL*3/4)
	buyers.Wait()

	lose("lock:counter")
	s.buy("fenced-off", 0, 0)
	admin[0].Set(ctx, "stock", 0, 0)
	for i := range 10 { // The counter climbs past the fence again.
		s.buy(fmt.Sprint("sold-out-", i), 0, 0)
	}
}

func TestEveryStrategyGetsTheSameReplies(t *testing.T) {
	server := startReal(t)
	var traffic strings.Builder
	for _, strategy := range strategies.Builtin() {
		if strategy.NeedsReplica { // Here the clock stands still, so its WAIT would never end.
			continue
		}
		t.Run(strategy.Name, func(t *testing.T) {
			unknown := slices.DeleteFunc(slices.Clone(strategy.NeedsOneOf), func(command string) bool { return server.knows(t, command) })
			if len(unknown) > 0 && len(unknown) == len(strategy.NeedsOneOf) {
				t.Skipf("the server has none of %s", unknown)
			}
			var nodes []*recorder
			for range 1 + strategy.Nodes {
				nodes = append(nodes, &recorder{unknown: unknown, node: NewNode(new(manualClock))})
			}
			synctest.Test(t, func(t *testing.T) { (&shop{t, strategy, nodes}).day() })
			for _, node := range nodes {
				if len(node.steps) < 10 {
					t.Errorf("a node got only %v", node.steps)
				}
				fmt.Fprintln(&traffic, node.steps)
				compare(t, server, node.steps)
			}
		})
	}
	t.Run("coverage", func(t *testing.T) { checkCoverage(t, traffic.String()) })
}

// checkCoverage fails if the day left out a script or a kind of command.
func checkCoverage(t *testing.T, traffic string) {
	wanted := []string{"[subscribe ", "[watch ", "[exec]", "[pexpire ", "[evalsha "}
	scripts, _ := filepath.Glob("../../../../strategies/lua/*.lua")
	if len(scripts) == 0 {
		t.Fatal("found no scripts")
	}
	for _, path := range scripts {
		source, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		wanted = append(wanted, string(source))
	}
	for _, text := range wanted {
		if !strings.Contains(traffic, text) {
			t.Errorf("no strategy sent %q", text)
		}
	}
}
