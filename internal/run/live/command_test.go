//go:build linux

package live_test

import (
	"bytes"
	"crypto/x509"
	"encoding/pem"
	"io/fs"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lockbench/lockbench/internal/fixture/livetest"
	"github.com/lockbench/lockbench/internal/run/live/node"
)

// command is lockbench, run in a session and a folder of its own.
type command struct {
	*exec.Cmd
	t      *testing.T
	output bytes.Buffer
}

func start(t *testing.T, env []string, args ...string) *command {
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	c := &command{Cmd: exec.CommandContext(t.Context(), self, args...), t: t}
	c.Dir, c.Stdout, c.Stderr, c.SysProcAttr = t.TempDir(), &c.output, &c.output, &syscall.SysProcAttr{Setsid: true}
	c.Env = append(append(os.Environ(), asCommand+"=1", "GORACE=atexit_sleep_ms=0"), env...)
	if err := c.Start(); err != nil {
		t.Fatal(err)
	}
	return c
}

func (c *command) wantExit(code int, phrases ...string) {
	c.t.Helper()
	_ = c.Wait()
	missing := slices.ContainsFunc(phrases, func(phrase string) bool { return !strings.Contains(c.output.String(), phrase) })
	if got := c.ProcessState.ExitCode(); got != code || missing {
		c.t.Errorf("%q exited with %d, want %d and %q in:\n%s", c.Args[1:], got, code, phrases, &c.output)
	}
}

type process struct{ state, commandLine string }

// descendants lists the living processes of the command's session, other than itself.
func (c *command) descendants() (found []process) {
	id := strconv.Itoa(c.Process.Pid)
	dirs, _ := filepath.Glob("/proc/[0-9]*")
	for _, dir := range dirs {
		stat, _ := os.ReadFile(dir + "/stat")
		// After the name come the state, the parent, the group and the session.
		fields := strings.Fields(string(stat[bytes.LastIndexByte(stat, ')')+1:]))
		if len(fields) > 3 && fields[3] == id && fields[0] != "Z" && filepath.Base(dir) != id {
			commandLine, _ := os.ReadFile(dir + "/cmdline")
			found = append(found, process{fields[0], string(commandLine)})
		}
	}
	return found
}

func (c *command) await(what string, check func([]process) bool) {
	c.t.Helper()
	for deadline := time.Now().Add(time.Minute); !check(c.descendants()); time.Sleep(20 * time.Millisecond) {
		if time.Now().After(deadline) {
			c.t.Fatalf("still waiting for %s, with %q", what, c.descendants())
		}
	}
}

func anyStopped(processes []process) bool {
	return slices.ContainsFunc(processes, func(p process) bool { return p.state == "T" })
}

func (c *command) files() (text string) {
	_ = filepath.WalkDir(c.Dir, func(path string, _ fs.DirEntry, _ error) error {
		content, _ := os.ReadFile(path)
		text += string(content)
		return nil
	})
	return text
}

// frozenForGood finishes one cell, and then stays in a pause of the next.
var frozenForGood = []string{"run", "--strategy", "token-lua", "--scenario", "calm,long-pause", "--runs", "1", "--parallel", "1", "--set", "stock=3", "--set", "pause=1h"}

func TestNoProcessOutlivesASignal(t *testing.T) {
	tests := newSleepers(t)
	defer tests.all.Wait()
	for _, signal := range []syscall.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGKILL} {
		tests.run(signal.String(), func(t *testing.T) {
			c := start(t, nil, slices.Concat(frozenForGood, []string{"--redis-server", livetest.Program(t)})...)
			c.await("a pause", anyStopped)
			_ = c.Process.Signal(signal)
			if signal == syscall.SIGKILL {
				c.wantExit(-1)
				c.await("the children's end", func(left []process) bool { return len(left) == 0 })
				return
			}
			c.wantExit(3, "Estimated time", "interrupted", "Saved the finished cells")
			if left := c.descendants(); len(left) > 0 || !strings.Contains(c.files(), `"calm"`) {
				t.Errorf("it left the processes %q and the files:\n%s", left, c.files())
			}
		})
	}
}

const password, encodedPassword = "s3cr@t/word", "s3cr%40t%2Fword"

// guardedServer has a key of its owner's, and a user who may touch only lockbench's keys, and administer nothing.
func guardedServer(t *testing.T, args ...string) (server *node.Server, wantUntouched func()) {
	server, ctx := livetest.Start(t, args...), t.Context()
	admin := server.Client.Conn()
	admin.Set(ctx, "theirs", "kept", 0)
	for _, rules := range [][]string{{"buyer", "on", ">" + password, "~lockbench:*", "allchannels", "+@all", "-@dangerous"}, {"default", ">admin"}} {
		if err := admin.ACLSetUser(ctx, rules[0], rules[1:]...).Err(); err != nil {
			t.Fatal(err)
		}
	}
	return server, func() {
		t.Helper()
		if keys, value := admin.Info(ctx, "keyspace").Val(), admin.Get(ctx, "theirs").Val(); strings.Count(keys, "keys=") != 1 || !strings.Contains(keys, "keys=1,") || value != "kept" {
			t.Errorf("the server is left with the keys %q, and theirs is %q", keys, value)
		}
		if denied, err := admin.Do(ctx, "acl", "log").Slice(); len(denied) > 0 || err != nil {
			t.Errorf("lockbench tried what its user may not do: %v, %v", denied, err)
		}
	}
}

func wantNoPassword(t *testing.T, text string) {
	t.Helper()
	if strings.Contains(text, "s3cr") {
		t.Errorf("the password is in:\n%s", text)
	}
}

// interruptDuringAPause also checks that no process has a password on its command line.
func interruptDuringAPause(t *testing.T, args ...string) {
	t.Helper()
	c := start(t, nil, args...)
	c.await("a pause", anyStopped)
	for _, p := range c.descendants() {
		wantNoPassword(t, p.commandLine)
	}
	_ = c.Process.Signal(syscall.SIGINT)
	c.wantExit(3, "interrupted")
}

func TestAUsersServerIsLeftAsItWas(t *testing.T) {
	t.Parallel()
	server, wantUntouched := guardedServer(t)
	url := "redis://buyer:" + encodedPassword + "@" + server.Client.Options().Addr
	c := start(t, nil, "run", "--redis", url, "--strategy", "fenced,redsync", "--scenario", "restart,failover,clock-jump",
		"--runs", "1", "--time-scale", "0.5", "--set", "stock=8", "--format", "json")
	c.wantExit(0, "restart was emulated", "clock-jump was emulated", "a failover needs servers that lockbench starts", "needs 5 lock nodes",
		"--redis redis://buyer@127.0.0.1:", `"server": "`)
	wantNoPassword(t, c.output.String()+c.files())
	wantUntouched()

	interruptDuringAPause(t, slices.Concat(frozenForGood, []string{"--redis", url})...)
	wantUntouched()

	c = start(t, nil, "run", "--redis", strings.Replace(url, "word@", "wrong@", 1))
	c.wantExit(3, "cannot use redis://buyer@127.0.0.1:", "WRONGPASS")
	wantNoPassword(t, c.output.String())
}

func TestTLS(t *testing.T) {
	t.Parallel()
	// httptest's certificate is for 127.0.0.1, and its port is free again.
	web := httptest.NewTLSServer(nil)
	web.Close()
	key, err := x509.MarshalPKCS8PrivateKey(web.TLS.Certificates[0].PrivateKey)
	if err != nil {
		t.Fatal(err)
	}
	file := filepath.Join(t.TempDir(), "server.pem")
	text := slices.Concat(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: web.Certificate().Raw}), pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: key}))
	if err := os.WriteFile(file, text, 0o600); err != nil {
		t.Fatal(err)
	}
	addr := web.Listener.Addr().String()
	_, port, _ := strings.Cut(addr, ":")
	_, wantUntouched := guardedServer(t, "--tls-port", port, "--tls-cert-file", file, "--tls-key-file", file, "--tls-auth-clients", "no")

	// One scenario connects directly, and the other through the proxy.
	args := []string{"run", "--redis", "rediss://buyer@" + addr + "/2", "--strategy", "fenced", "--scenario", "calm,crash-on-acquire",
		"--runs", "1", "--time-scale", "0.5", "--set", "stock=8", "--require", "stock,progress"}
	secret := "LOCKBENCH_REDIS_PASSWORD=" + password
	start(t, []string{secret, "SSL_CERT_FILE=" + file}, args...).wantExit(0)
	start(t, []string{secret}, args...).wantExit(3, "certificate")
	wantUntouched()
}

func TestMistakesAreExplained(t *testing.T) {
	t.Parallel()
	for phrase, args := range map[string]string{
		"use 0.02 or more":               "--engine live --time-scale 0.01",
		"--time-scale must be above 0":   "--engine live --time-scale NaN",
		"means nothing to the simulator": "--time-scale 0.1",
		"starts at most 100":             "--engine live --set servers=101",
		"--redis number 1: want":         "--redis redis://:s3cr/t@127.0.0.1:1",
		"--redis number 1 has no":        "--redis redis://s3cr@127.0.0.1:1",
		"are the same server":            "--redis redis://127.0.0.1:1 --redis redis://:s3cr@127.0.0.1:1/0",
		"unexpected URL":                 "--redis redis://127.0.0.1:1 redis://:s3cr@127.0.0.1:2",
		"--redis-server: ":               "--redis-server ./absent",
		"--postgres: want":               "--postgres postgres://u:s3cr/t@127.0.0.1:1/db",
		"no option may hold a password":  "--postgres postgres://127.0.0.1:1/db?password=s3cr",
		"want NAME=COMMAND":              "--exec lock.py",
		"another strategy has that name": "--exec setnx=true",
	} {
		c := start(t, nil, strings.Fields("run "+args)...)
		c.wantExit(2, phrase)
		wantNoPassword(t, c.output.String())
	}
	start(t, []string{"PATH="}, "run", "--engine", "live").wantExit(3, "apt install redis-server")
}
