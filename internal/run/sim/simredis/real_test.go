package simredis

import (
	"net"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/lockbench/lockbench/internal/fixture/livetest"
	"github.com/lockbench/lockbench/internal/run/live/node"
)

type realServer struct{ *node.Server }

func startReal(t *testing.T) realServer { return realServer{livetest.Start(t)} }

func (s realServer) dial(t *testing.T) net.Conn {
	conn, err := s.Dial(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { conn.Close() })
	return conn
}

func (s realServer) empty(t *testing.T) {
	for _, command := range []*redis.StatusCmd{s.Client.FlushAll(t.Context()), s.Client.ScriptFlush(t.Context())} {
		if command.Err() != nil {
			t.Fatal(command)
		}
	}
}

func (s realServer) knows(t *testing.T, command string) bool {
	return !redis.HasErrorPrefix(s.Client.Do(t.Context(), command).Err(), "unknown command")
}

// awaitBlocked keeps a later command from overtaking a blocking pop.
func (s realServer) awaitBlocked(t *testing.T, clients int) {
	want := "blocked_clients:" + strconv.Itoa(clients) + "\r"
	for start := time.Now(); !strings.Contains(s.Client.Info(t.Context(), "clients").Val(), want); time.Sleep(time.Millisecond) {
		if time.Since(start) > time.Minute {
			t.Fatal("only the simulator blocked")
		}
	}
}
