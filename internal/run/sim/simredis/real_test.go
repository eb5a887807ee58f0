package simredis

import (
	"go/version"
	"net"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/lockbench/lockbench/internal/fixture/livetest"
	"github.com/lockbench/lockbench/internal/run/live/node"
	"github.com/lockbench/lockbench/internal/run/sim/simredis/scripting"
)

// patience is how long a test waits for a real server.
const patience = time.Minute

type realServer struct {
	*node.Server
	// reference is false for Valkey and for a Redis older than the simulator's, with
	// which the tests compare only what all versions share.
	reference bool
}

func startReal(t *testing.T) realServer {
	t.Setenv("LC_ALL", "C") // Lua compares strings in the server's locale.
	server := livetest.Start(t, "--hz", "100")
	name, err := server.Identify(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	release, isRedis := strings.CutPrefix(name, "redis ")
	return realServer{server, isRedis && version.Compare("go"+release, "go"+scripting.Version) >= 0}
}

func (s realServer) dial(t *testing.T) net.Conn {
	conn, err := s.Dial(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	return conn
}

func (s realServer) empty(t *testing.T) {
	for _, command := range []*redis.StatusCmd{
		s.Client.ConfigSet(t.Context(), eventsSetting, ""), s.Client.FlushAll(t.Context()), s.Client.ScriptFlush(t.Context()),
	} {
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
		if time.Since(start) > patience {
			t.Fatal("only the simulator blocked")
		}
	}
}
