package refusal_test

import (
	"errors"
	"go/version"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/redis/go-redis/v9"

	"github.com/lockbench/lockbench/internal/fixture/livetest"
	"github.com/lockbench/lockbench/internal/run/live/node"
	"github.com/lockbench/lockbench/internal/run/refusal"
)

type server struct {
	*node.Server
	t *testing.T
	// reference says that this is Redis 8.8 or later, whose texts and flags the package follows.
	reference bool
}

func start(t *testing.T, args ...string) server {
	s := livetest.Start(t, args...)
	name, err := s.Identify(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	release, isRedis := strings.CutPrefix(name, "redis ")
	return server{s, t, isRedis && version.Compare("go"+release, "go8.8") >= 0}
}

// errorTo sends commands on a new connection, and returns the last reply if that is an error.
func (s server) errorTo(commands ...[]string) string {
	client := redis.NewClient(new(*s.Client.Options()))
	defer client.Close()
	var err error
	for _, command := range commands {
		var args []any
		for _, arg := range command {
			args = append(args, arg)
		}
		err = client.Do(s.t.Context(), args...).Err()
	}
	if err == nil || errors.Is(err, redis.Nil) {
		return ""
	}
	return "-" + err.Error() + "\r\n"
}

func (s server) must(args ...string) {
	s.t.Helper()
	if reply := s.errorTo(args); reply != "" {
		s.t.Fatalf("%q got %q", args, reply)
	}
}

// sendAndLeave sends a command that will not be answered for a long time.
func (s server) sendAndLeave(inline string) {
	conn, err := s.Dial(s.t.Context())
	if err == nil {
		s.t.Cleanup(func() { conn.Close() })
		_, err = conn.Write([]byte(inline + "\r\n"))
	}
	if err != nil {
		s.t.Fatal(err)
	}
}

// states puts a new server into each state.
var states = map[refusal.Code]func(*testing.T) server{
	refusal.Busy: func(t *testing.T) server {
		s := start(t, "--lua-time-limit", "1")
		s.sendAndLeave(`EVAL "while true do end" 0`)
		return s
	},
	refusal.Loading: func(t *testing.T) server {
		s := start(t, "--dir", t.TempDir(), "--enable-debug-command", "local", "--rdbcompression", "no",
			"--key-load-delay", "1000", "--loading-process-events-interval-bytes", "1024")
		s.must("DEBUG", "POPULATE", "30000", "key", "1024")
		s.sendAndLeave("DEBUG RELOAD")
		return s
	},
	refusal.OOM: func(t *testing.T) server { return start(t, "--maxmemory", "1") },
	refusal.ReadOnly: func(t *testing.T) server {
		_, port, _ := strings.Cut(start(t).Client.Options().Addr, ":")
		s := start(t, "--repl-diskless-load", "swapdb", "--replicaof", "127.0.0.1", port)
		for !strings.Contains(s.Client.Info(t.Context(), "replication").Val(), "master_link_status:up") {
			time.Sleep(time.Millisecond)
		}
		return s
	},
	refusal.Misconf: func(t *testing.T) server {
		dir := t.TempDir()
		s := start(t, "--dir", dir, "--save", "3600 1")
		if err := os.Remove(dir); err != nil {
			t.Fatal(err)
		}
		s.must("BGSAVE")
		return s
	},
	refusal.NoScript: func(t *testing.T) server { return start(t) },
}

const unloaded = "ffffffffffffffffffffffffffffffffffffffff"

var (
	sampleCommands = []string{
		"get k", "SET k 1 NX PX 100", "Del k", "PEXPIRE k 1", "PTTL k", "INCR n", "HSET h f 1", "HDEL h f", "ZADD z 1 a", "ZREM z a",
		"BLPOP l 0.001", "GETEX k", "PING", "ECHO a", "TIME", "INFO", "HELLO 2", "SELECT 0", "CLIENT SETNAME a", "client id",
		"PUBLISH c m", "UNSUBSCRIBE", "MULTI", "EXEC", "WATCH k", "UNWATCH", "WAIT 0 0", "SCRIPT EXISTS a", "script flush",
		"EVALSHA " + unloaded + " 0", "evalsha_ro " + unloaded + " 0",
	}
	sampleScripts = []string{
		"return 1",
		"return redis.call('get', 'k')",
		`return redis.call("SET", 'k', 1)`,
		"return redis.pcall ( 'del', 'k')",
		"return redis.call('publish', 'c', 'set')",
		"-- redis.call('set', 'k', 1)\n--[[\nredis.call('del', 'k')]] return 1",
		"local s = '--' return redis.call('incr', 'n')",
		"#!lua\nreturn 1",
		"#!lua flags=no-writes\nreturn 1",
		"#!lua flags=allow-stale,allow-oom\nreturn redis.call('set', 'k', 1)",
	}
)

func TestARealServerRefusesTheSameCommandsInTheSameWords(t *testing.T) {
	for _, code := range refusal.Codes {
		t.Run(string(code), func(t *testing.T) {
			t.Parallel()
			s, probe := states[code](t), []string{"SET", "k", "1"}
			if code == refusal.NoScript {
				probe = []string{"EVALSHA", unloaded, "0"}
			}
			var reply string
			for began := time.Now(); !strings.HasPrefix(reply, "-"+string(code)); reply = s.errorTo(probe) {
				if time.Since(began) > time.Minute {
					t.Fatalf("the server still answers %q", reply)
				}
			}
			if s.reference && reply != string(code.Reply()) {
				t.Errorf("the server says %q, and we say %q", reply, code.Reply())
			}
			check := func(args []string, script string) {
				reply := s.errorTo(args)
				refused := strings.HasPrefix(reply, "-"+string(code)+" ")
				if code.Refuses(args, script) != refused {
					t.Errorf("%q got %q, but Refuses is %t", args, reply, !refused)
				}
				if refused && refusal.Of([]byte(reply)) != (code != refusal.NoScript) {
					t.Errorf("Of is wrong for %q", reply)
				}
			}
			for _, command := range sampleCommands {
				check(strings.Fields(command), "")
			}
			if s.reference {
				check([]string{"SUBSCRIBE", "c"}, "")
			}
			for _, script := range sampleScripts {
				check([]string{"EVAL", script, "0"}, script)
			}
			check([]string{"EVAL_RO", "return 1", "0"}, "return 1")
		})
	}
}

func TestEveryCommandIsRefusedAsItsFlagsSay(t *testing.T) {
	s := start(t)
	all, err := s.Client.Do(t.Context(), "COMMAND").Slice()
	if err != nil || len(all) < 200 {
		t.Fatal(len(all), err)
	}
	for i := 0; i < len(all); i++ {
		info := all[i].([]any)
		name, flags := info[0].(string), info[2].([]any)
		if subcommands := info[9].([]any); len(subcommands) > 0 {
			all = append(all, subcommands...)
			continue
		}
		// Redis 8 changed the flags of CLUSTER and SUBSCRIBE.
		changed := strings.HasPrefix(name, "cluster") || strings.HasSuffix(name, "subscribe")
		if name == "exec" || strings.HasSuffix(name, "|help") || changed && !s.reference {
			continue
		}
		has := func(flag string) bool { return slices.Contains(flags, any(flag)) }
		for code, want := range map[refusal.Code]bool{
			refusal.Busy: !has("allow_busy"), refusal.Loading: !has("loading"), refusal.OOM: has("denyoom"),
			refusal.ReadOnly: has("write"), refusal.Misconf: has("write") || name == "ping",
		} {
			if code.Refuses(strings.Split(name, "|"), "") != want {
				t.Errorf("%s has the flags %v, so whether %s refuses it should be %t", name, flags, code, want)
			}
		}
	}
}

func TestOfTellsARealServersRefusalsFromItsAnswers(t *testing.T) {
	s := start(t, "--rename-command", "GETSET", "")
	s.must("ACL", "SETUSER", "limited", "on", ">secret", "~mine", "resetchannels", "+@all", "-del")
	s.must("SET", "mine", "text")
	eval := func(script string) []string { return []string{"EVAL", script, "0"} }
	for want, commands := range map[bool][][]string{
		true: {
			{"DEL", "mine"}, {"GET", "theirs"}, {"PUBLISH", "c", "m"}, {"AUTH", "limited", "wrong"}, {"GETSET", "mine", "1"}, {"DEBUG", "HELP"},
			eval("redis.call('del', 'mine')"), eval("redis.call('get', 'theirs')"), eval("redis.call('publish', 'c', 'm')"),
			eval("redis.call('getset', 'mine', 1)"),
		},
		false: {
			{"EVALSHA", unloaded, "0"}, {"LPOP", "mine"}, {"GET"}, {"CLIENT", "MAINT_NOTIFICATIONS", "ON"},
			eval("redis.call('incr', 'mine')"), eval("error('BUSY lock')"), eval("return redis.error_reply('BUSYLOCK held')"),
		},
	} {
		for _, command := range commands {
			if reply := s.errorTo([]string{"AUTH", "limited", "secret"}, command); reply == "" || refusal.Of([]byte(reply)) != want {
				t.Errorf("%q got %q, for which Of should be %t", command, reply, want)
			}
		}
	}
	s.must("CONFIG", "SET", "requirepass", "secret")
	if reply := s.errorTo([]string{"GET", "mine"}); !refusal.Of([]byte(reply)) {
		t.Errorf("Of is false for %q", reply)
	}
}

func TestOfKnowsOtherServersWords(t *testing.T) {
	const old = "-ERR Error running script (call to f_0123): @user_script:1: @user_script: 1: "
	for reply, want := range map[string]bool{
		old + "The user executing the script can't run this command or subcommand": true,
		old + "-OOM command not allowed when used memory > 'maxmemory'.":           true,
		old + "Unknown Redis command called from Lua script":                       true,
		old + "WRONGTYPE Operation against a key holding the wrong kind of value":  false,
		"-ERR Unknown command called from script script: 0123, on @user_script:1.": true,
		"-EXECABORT Transaction discarded because of: BUSY Redis is busy":          true,
		"-EXECABORT Transaction discarded because of previous errors.":             false,
		"-MASTERDOWN Link with MASTER is down":                                     true,
		"-CLUSTERDOWN The cluster is down":                                         true,
		"-MOVED 3999 node:6381":                                                    true,
		"-ERR max number of clients reached":                                       true,
		"-BUSY the lock is taken":                                                  false,
		"-BUSYKEY Target key name already exists.":                                 false,
		"-ERR This instance has cluster support disabled":                          false,
		"+BUSY":             false,
		"$7\r\n-NOPERM\r\n": false,
		"":                  false,
	} {
		if refusal.Of([]byte(reply)) != want {
			t.Errorf("Of(%q) should be %t", reply, want)
		}
	}
}
