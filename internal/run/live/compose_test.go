//go:build linux

package live_test

import (
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"
	"go.yaml.in/yaml/v3"

	"github.com/lockbench/lockbench/internal/fixture/livetest"
	"github.com/lockbench/lockbench/internal/fixture/testenv"
	"github.com/lockbench/lockbench/internal/run/live/postgres"
	"github.com/lockbench/lockbench/internal/run/live/proc"
)

// service is what a test needs of a service in docker-compose.yml.
type service struct {
	Profiles, Command []string
	Healthcheck       struct{ Test []string }
}

// lastPort numbers the ports that quietPort has tried.
var lastPort atomic.Int64

// quietPort returns a free port below those that the kernel hands out, so that no other test's connection takes it meanwhile.
func quietPort(t *testing.T) string {
	const first, count = 10_000, 20_000
	for range count {
		port := strconv.Itoa(first + (os.Getpid()*100+int(lastPort.Add(1)))%count)
		if listener, err := net.Listen("tcp", "127.0.0.1:"+port); err == nil && listener.Close() == nil {
			return port
		}
	}
	t.Fatal("no port is free")
	return ""
}

// profile returns the services of a profile, with a free port in place of each of theirs.
func profile(t *testing.T, name string) (services []service, ports map[string]string) {
	text, err := os.ReadFile("../../../docker-compose.yml")
	if err != nil {
		t.Fatal(err)
	}
	ports = map[string]string{}
	text = regexp.MustCompile(`\b[12]?6[34]\d\d\b`).ReplaceAllFunc(text, func(port []byte) []byte {
		if ports[string(port)] == "" {
			ports[string(port)] = quietPort(t)
		}
		return []byte(ports[string(port)])
	})
	var file struct{ Services map[string]service }
	if err := yaml.Unmarshal([]byte(strings.ReplaceAll(string(text), "$$", "$")), &file); err != nil {
		t.Fatal(err)
	}
	for _, s := range file.Services {
		if slices.Contains(s.Profiles, name) {
			services = append(services, s)
		}
	}
	return services, ports
}

// up runs the command lines of a profile, each in a folder of its own, until their health checks pass.
func up(t *testing.T, name string) (ports map[string]string) {
	programs := t.TempDir()
	if _, err := exec.LookPath("redis-cli"); err != nil {
		testenv.Missing(t, "redis-cli on PATH")
	} else if err := os.Symlink(livetest.Program(t), filepath.Join(programs, "redis-server")); err != nil {
		t.Fatal(err)
	}
	services, ports := profile(t, name)
	for _, s := range services {
		cmd := exec.Command("env", append([]string{"PATH=" + programs + ":" + os.Getenv("PATH")}, s.Command...)...)
		cmd.Dir = t.TempDir()
		group, err := proc.Start(cmd)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(group.Kill)
	}
	deadline := time.Now().Add(time.Minute)
	for _, s := range services {
		for check := s.Healthcheck.Test; check != nil && exec.Command("sh", "-c", check[1]).Run() != nil; time.Sleep(200 * time.Millisecond) {
			if time.Now().After(deadline) {
				t.Fatalf("%q never passed", check[1])
			}
		}
	}
	return ports
}

func TestAUsersSentinelAndClusterAreLeftAsTheyWere(t *testing.T) {
	t.Parallel()
	tests := newSleepers(t)
	defer tests.all.Wait()
	for topology, c := range map[string]struct{ seeds, servers []string }{
		"sentinel": {[]string{"26390", "26391"}, []string{"6390", "6391"}},
		"cluster":  {[]string{"6404"}, []string{"6401", "6402", "6403", "6404", "6405", "6406"}},
	} {
		tests.run(topology, func(t *testing.T) {
			ports, ctx := up(t, topology), t.Context()
			var servers []*redis.Client
			for _, port := range c.servers {
				server := redis.NewClient(&redis.Options{Addr: "127.0.0.1:" + ports[port]})
				defer server.Close()
				server.ACLSetUser(ctx, "buyer", "on", ">"+password, "~*lockbench:*", "allchannels", "+@all", "-@dangerous")
				server.Set(ctx, "theirs", "kept", 0) // Only the key's primary takes it.
				servers = append(servers, server)
			}
			// The first scenario bypasses the link. In the second, a command must be struck for a verdict.
			args := []string{
				"run", "--strategy", "fenced,token-wait", "--scenario", "calm,crash-on-acquire", "--require", "stock,progress",
				"--runs", "1", "--time-scale", "0.5", "--set", "stock=8", "--set", "servers=2", "--set", "workers=2",
			}
			for _, port := range c.seeds {
				args = append(args, "--redis", "redis://buyer:"+encodedPassword+"@127.0.0.1:"+ports[port])
			}
			command := start(t, nil, args...)
			command.wantExit(0)
			wantNoPassword(t, command.output.String()+command.files())
			var keys []string
			for _, server := range servers {
				if denied := server.ACLLog(ctx, 1).Val(); len(denied) > 0 {
					t.Errorf("lockbench tried what its user may not do: %+v", denied[0])
				} else if strings.Contains(server.Info(ctx, "replication").Val(), "role:master") {
					keys = append(keys, server.Keys(ctx, "*").Val()...)
				}
			}
			if !slices.Equal(keys, []string{"theirs"}) {
				t.Errorf("the primaries are left with the keys %q", keys)
			}
		})
	}
}

func TestAUsersDatabaseIsLeftAsItWas(t *testing.T) {
	t.Parallel()
	livetest.Program(t)
	livetest.NeedPostgres(t)
	services, _ := profile(t, "postgres")
	settings := slices.DeleteFunc(services[0].Command[1:], func(word string) bool { return word == "-c" })
	server, err := postgres.Start(t.Context(), 1, settings...)
	if err != nil {
		t.Fatal(err)
	}
	defer server.Close()
	_, err = server.Pool.Exec(t.Context(), "CREATE USER buyer PASSWORD '"+password+"'; GRANT CREATE ON DATABASE postgres TO buyer;"+
		"CREATE TABLE stock AS SELECT 'sku-1' AS item, 7 AS quantity; GRANT ALL ON stock TO buyer")
	if err != nil {
		t.Fatal(err)
	}
	wantUntouched := func() {
		t.Helper()
		var quantity, schemas int
		err := server.Pool.QueryRow(t.Context(), "SELECT quantity, (SELECT count(*) FROM pg_namespace WHERE nspname LIKE 'lockbench%') FROM stock").Scan(&quantity, &schemas)
		if quantity != 7 || schemas != 0 {
			t.Errorf("their stock is %d, and %d schemas are left (%v)", quantity, schemas, err)
		}
	}
	url := "postgres://buyer:" + encodedPassword + server.URL[strings.LastIndex(server.URL, "@"):]
	c := start(t, nil, "bench", "--postgres", url, "--strategy", "none,token-lua,sql-conditional", "--contention", "3", "--runs", "1")
	c.wantExit(0, "token-lua", "sql-conditional", "PostgreSQL")
	wantNoPassword(t, c.output.String()+c.files())
	wantUntouched()

	interruptDuringAPause(t, "run", "--postgres", url, "--strategy", "sql-for-update", "--scenario", "long-pause", "--runs", "1", "--set", "pause=1h", "--set", "workers=1")
	wantUntouched()

	c = start(t, nil, "run", "--postgres", strings.Replace(url, "word@", "wrong@", 1))
	c.wantExit(3, "cannot use postgres://buyer@127.0.0.1:", "authentication failed")
	wantNoPassword(t, c.output.String())
}

func TestNoSentinelAndNoDatabaseOutlivesSIGKILL(t *testing.T) {
	t.Parallel()
	livetest.NeedPostgres(t)
	c := start(t, []string{"TMPDIR=" + t.TempDir()}, "run", "--redis-server", livetest.Program(t), "--strategy", "token-lua", "--scenario", "long-pause", "--runs", "1",
		"--set", "pause=1h", "--set", "workers=1", "--set", "topology=sentinel", "--set", "store=postgres")
	c.await("a pause", anyStopped)
	// PostgreSQL's command line names its folder.
	var folders []string
	for _, p := range c.descendants() {
		for word := range strings.SplitSeq(p.commandLine, "\x00") {
			if folder, found := strings.CutSuffix(word, "/data"); found && !strings.Contains(word, "\n") {
				folders = append(folders, folder)
			}
		}
	}
	_ = c.Process.Signal(syscall.SIGKILL)
	c.wantExit(-1)
	c.await("the servers' end", func(left []process) bool { return len(left) == 0 })
	if len(folders) != 1 {
		t.Fatalf("PostgreSQL had the folders %q", folders)
	} else if _, err := os.Stat(folders[0]); !os.IsNotExist(err) {
		t.Errorf("%s is still there: %v", folders[0], err)
	}
}
