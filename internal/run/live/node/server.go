package node

import (
	"bufio"
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"strconv"
	"strings"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/lockbench/lockbench/internal/run/live/proc"
	"github.com/lockbench/lockbench/internal/run/wire"
	"github.com/lockbench/lockbench/internal/text/tail"
	"github.com/lockbench/lockbench/strategies"
)

// ErrNoProgram says how to get a Redis server.
var ErrNoProgram = errors.New(`the live engine needs redis-server or valkey-server, and neither is on PATH
  install one:      apt install redis-server, dnf install valkey, or brew install redis
  or name one:      --redis-server /path/to/redis-server
  or use your own:  --redis redis://127.0.0.1:6379`)

// FindProgram returns the path of the named server program, or of one on PATH if name is empty.
func FindProgram(name string) (string, error) {
	if name != "" {
		return exec.LookPath(name)
	}
	for _, name := range []string{"redis-server", "valkey-server"} {
		if path, err := exec.LookPath(name); err == nil {
			return path, nil
		}
	}
	return "", ErrNoProgram
}

// Server is a Redis server: one that Start started, or one of the user's.
type Server struct {
	// URL may hold a password.
	URL string
	// Client is the harness's own, and passes no proxy.
	Client *redis.Client
	// group is nil for a server of the user's.
	group *proc.Group
	// inCluster says that it serves only the keys of its own slots.
	inCluster bool
}

// Connect returns the server at a URL, without calling it.
func Connect(url string) (*Server, error) {
	options, err := ParseURL(url)
	if err != nil {
		return nil, err
	}
	options.Protocol, options.DisableIdentity, options.ReadTimeout = 2, true, patience
	options.MaxRetries, options.DialerRetries = -1, 1
	return &Server{URL: url, Client: redis.NewClient(&options)}, nil
}

// Start runs an empty server on a free loopback port. It writes no file, and dies
// with this process. args are further arguments for it.
func Start(ctx context.Context, program string, args ...string) (*Server, error) {
	return start(ctx, program, dataReady, func(port string) []string { return append(dataArgs(port), args...) })
}

// dataReady is what a server that holds data logs once it listens.
const dataReady = "Ready to accept connections"

func dataArgs(port string) []string {
	return []string{
		"--bind", loopback, "--port", port, "--save", "", "--dir", os.TempDir(), "--dbfilename", "lockbench-" + rand.Text() + ".rdb",
		"--repl-diskless-sync", "yes", "--repl-diskless-sync-delay", "0", "--repl-diskless-load", "swapdb", "--repl-timeout", "1000000",
	}
}

// start runs a server with the arguments for a free port, and waits until it logs ready.
func start(ctx context.Context, program, ready string, args func(port string) []string) (s *Server, err error) {
	if err := OnFreePort(func(port string) error {
		s, err = startOn(ctx, port, exec.Command(program, args(port)...), ready)
		return err
	}); err != nil {
		return nil, fmt.Errorf("cannot start %s, which must be Redis 6.2 or later (7 for a cluster), or Valkey: %w", program, err)
	}
	return s, nil
}

func startOn(ctx context.Context, port string, cmd *exec.Cmd, ready string) (*Server, error) {
	log := new(tail.Buffer)
	cmd.Stdout, cmd.Stderr = log, log
	group, err := proc.Start(cmd)
	if err != nil {
		return nil, err
	}
	var s *Server
	if err = AwaitReady(ctx, group.Exited(), log, ready); err == nil {
		s, err = Connect("redis://" + loopback + ":" + port)
	}
	if err != nil {
		group.Kill()
		return nil, err
	}
	s.group = group
	return s, nil
}

// Close kills the server if Start started it, and otherwise only hangs up.
func (s *Server) Close() {
	if s.group != nil {
		s.group.Kill()
	}
	_ = s.Client.Close()
}

// Dial opens a connection, with TLS if the URL asks for it. It does not log in.
func (s *Server) Dial(ctx context.Context) (net.Conn, error) {
	options := s.Client.Options()
	return options.Dialer(ctx, options.Network, options.Addr)
}

// LogIn authenticates a new connection and selects its database, as far as the options ask for that.
func LogIn(conn net.Conn, options *redis.Options) error {
	var commands [][]string
	if options.Username != "" || options.Password != "" {
		commands = append(commands, []string{"auth", cmp.Or(options.Username, "default"), options.Password})
	}
	if options.DB != 0 {
		commands = append(commands, []string{"select", strconv.Itoa(options.DB)})
	}
	for _, command := range commands {
		if _, err := conn.Write(wire.AppendCommand(nil, command...)); err != nil {
			return err
		}
		// The node sends nothing after this line until it is asked, so the buffer loses nothing.
		if reply, err := bufio.NewReader(conn).ReadString('\n'); err != nil {
			return err
		} else if reply[0] == '-' {
			return errors.New(strings.TrimSpace(reply[1:]))
		}
	}
	return nil
}

// DialAsHarness opens a connection that is logged in, and that will not wait for ever.
func (s *Server) DialAsHarness(ctx context.Context) (net.Conn, error) {
	conn, err := s.Dial(ctx)
	if err != nil {
		return nil, err
	}
	if err := errors.Join(conn.SetDeadline(time.Now().Add(patience)), LogIn(conn, s.Client.Options())); err != nil {
		_ = conn.Close()
		return nil, err
	}
	return conn, nil
}

// Identify returns the server's name and version, such as "redis 7.0.15".
func (s *Server) Identify(ctx context.Context) (string, error) {
	version, _, err := s.greet(ctx)
	return version, err
}

// greet also returns the server's mode: standalone, sentinel or cluster. It uses HELLO,
// which every ACL user may call.
func (s *Server) greet(ctx context.Context) (version string, mode strategies.Topology, err error) {
	hello := redis.NewMapStringInterfaceCmd(ctx, "hello", 2)
	err = s.Client.Process(ctx, hello)
	fields := hello.Val()
	return fmt.Sprint(fields["server"], " ", fields["version"]), strategies.Topology(fmt.Sprint(fields["mode"])), err
}

func (s *Server) addr() string { return s.Client.Options().Addr }

// KnowsOneOf reports whether the server has any of the commands.
func (s *Server) KnowsOneOf(ctx context.Context, commands []string) (bool, error) {
	for _, command := range commands {
		info, err := s.Client.Do(ctx, "command", "info", command).Slice()
		if err != nil || len(info) > 0 && info[0] != nil {
			return err == nil, err
		}
	}
	return false, nil
}
