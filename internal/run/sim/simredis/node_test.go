package simredis

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/lockbench/lockbench/history"
)

// These tests cover what cannot be compared with a real server without depending
// on the machine's speed, or does not exist there.

// lone is a node with no real twin.
type lone struct {
	*Node
	manualClock
	t *testing.T
}

func newLone(t *testing.T) *lone {
	b := &lone{t: t}
	b.Node = NewNode(&b.manualClock)
	return b
}

// expect sends lines on a new session, and checks the replies, with spaces for line ends.
func (b *lone) expect(lines, want string) {
	b.t.Helper()
	var replies []byte
	session := b.Open(nil)
	for _, s := range parseSteps(lines) {
		replies = session.Do(replies, s.args)
	}
	if got := strings.Join(strings.Fields(string(replies)), " "); got != want {
		b.t.Errorf("%q got %q, want %q", lines, got, want)
	}
}

func (b *lone) pass(d time.Duration) { b.manualClock.advance(d) }

func TestAKeyLivesThroughItsLastMillisecond(t *testing.T) {
	b := newLone(t)
	b.expect("SET k 1 PX 1500\nTTL k", "+OK :2")
	b.pass(time.Millisecond)
	b.expect("TTL k", ":1")
	b.pass(1500*time.Millisecond - 1)
	b.expect("PTTL k\nEXISTS k", ":0 :1")
	b.pass(1)
	b.expect("EXISTS k", ":0")
	want := []Change{
		{"k", history.KeySet, 0, 1501 * time.Millisecond},
		{Key: "k", Name: history.KeyExpire, At: 1501 * time.Millisecond},
	}
	if diff := cmp.Diff(want, b.Changes); diff != "" {
		t.Error(diff)
	}
}

func TestAWatchedKeyThatExpiresAbortsTheTransaction(t *testing.T) {
	b := newLone(t)
	b.expect("SET k 1 PX 10", "+OK")
	session := b.Open(nil)
	session.Do(nil, []string{"WATCH", "k"})
	session.Do(nil, []string{"MULTI"})
	b.pass(time.Second)
	if got := string(session.Do(nil, []string{"EXEC"})); got != "*-1\r\n" {
		t.Errorf("EXEC got %q", got)
	}
}

const returnOne = "e0e1f9fabfc9d4800c877a703b823ac0578ff8db"

func TestRestartLosesKeysScriptsAndSessions(t *testing.T) {
	b := newLone(t)
	b.expect("SET k 1\nEVAL `return 1` 0", "+OK :1")
	subscriber := b.Open(func([]byte) { t.Error("a session outlived its node") })
	subscriber.Do(nil, []string{"SUBSCRIBE", "c"})
	b.Restart()
	b.expect("EXISTS k\nSCRIPT EXISTS "+returnOne+"\nPUBLISH c m", ":0 *1 :0 :0")
	if !subscriber.Ended() {
		t.Error("the session has not ended")
	}
}

func TestFailoverLosesTheLastWritesAndKeepsDeadlines(t *testing.T) {
	b := newLone(t)
	b.Replicate = true
	b.expect("SET old 1 PX 10000\nSET deleted 1\nSET brief 1 PX 2500\nRPUSH l a b\nBLPOP l 0", "+OK +OK +OK :2 *2 $1 l $1 a")
	b.expect("EVAL `return redis.call('incr', 'n')` 0\nEVAL `return 1` 0", ":1 :1")
	b.pass(2 * time.Second)
	b.expect("SET new 1\nDEL deleted\nPEXPIRE old 60000\nINCR n", "+OK :1 :1 :2")
	b.pass(time.Second)
	b.Failover(1500 * time.Millisecond)
	b.expect("PTTL old\nEXISTS new\nEXISTS deleted\nEXISTS brief\nGET n\nLLEN l", ":7000 :0 :1 :0 $1 1 :1")
	b.expect("SCRIPT EXISTS "+returnOne, "*1 :0")
}

func TestAClockJumpAgesKeysAndEvictionRemovesThem(t *testing.T) {
	b := newLone(t)
	b.expect("SET a 1 EX 1\nSET b 1 EX 10\nSET lock:c 1", "+OK +OK +OK")
	b.JumpClock(4 * time.Second)
	isLock := func(key string) bool { return key == "lock:c" }
	if !b.EvictWhere(isLock) || b.EvictWhere(isLock) {
		t.Error("only the first eviction should have found a key")
	}
	b.expect("TTL a\nTTL b\nTTL lock:c", ":-2 :6 :-2")
}

// The run's verdicts are then unknown, even if the lock swallows the error.
func TestWhatTheSimulatorLacksIsNamed(t *testing.T) {
	for line, want := range map[string]string{
		"FCALL lock:1 0":                       "FCALL",
		"CONFIG GET maxmemory":                 "CONFIG GET maxmemory",
		"CONFIG SET notify-keyspace-events Km": "CONFIG SET notify-keyspace-events Km",
		"SET k:1 1 IFDEQ 2":                    "SET IFDEQ",
		"SELECT 1":                             "SELECT of a database other than 0",
		"INFO memory":                          "INFO memory",
		"CLIENT KILL ID 1":                     "CLIENT KILL",
		"CLIENT MAINT_NOTIFICATIONS ON":        "",
		"ZADD z INCR 1 a":                      "ZADD with the arguments z INCR 1 a",
		"PSUBSCRIBE a[bc]":                     "PSUBSCRIBE with a [ in its pattern",
		"MULTI\nNOSUCH":                        "NOSUCH",
		"MULTI\nSUBSCRIBE c":                   "SUBSCRIBE inside MULTI",
		"SCRIPT KILL":                          "SCRIPT KILL",
		"EVAL `return bit.band(1, 1)` 0":       "Lua's bit",
		"EVAL `redis.pcall('flushall')` 0":     "FLUSHALL",
		"EVAL `pcall(function() return math.sin(1) end)` 0":        "Lua's math.sin",
		"EVAL `return tostring({})` 0":                             "the address of a Lua table",
		"EVAL `local goto = 1` 0":                                  "Lua with the word goto",
		"EVAL `while true do end` 0":                               "scripts that loop more than a million times",
		"EVAL `local t = {}; t[1] = t; return t` 0":                "a script's result that is nested more than 100 deep",
		"EVAL `local function f() return 1 + f() end; pcall(f)` 0": "the means to run this script (user_script:1: stack overflow)",
	} {
		b := newLone(t)
		session := b.Open(nil)
		for _, s := range parseSteps(line) {
			session.Do(nil, s.args)
		}
		if b.Unsupported != want {
			t.Errorf("%q: the simulator says that it lacks %q, want %q", line, b.Unsupported, want)
		}
	}
}

// listener is a session whose replies and pushes a test reads as one stream.
type listener struct {
	*Session
	t        *testing.T
	received []byte
}

func (b *lone) listen(lines string) *listener {
	l := &listener{t: b.t}
	l.Session = b.Open(func(values []byte) { l.received = append(l.received, values...) })
	l.say(lines)
	l.received = nil
	return l
}

func (l *listener) say(lines string) {
	for _, s := range parseSteps(lines) {
		l.received = append(l.received, l.Do(nil, s.args)...)
	}
}

// expect checks what has arrived since its last call, with spaces for line ends.
func (l *listener) expect(want string) {
	l.t.Helper()
	if got := strings.Join(strings.Fields(string(l.received)), " "); got != want {
		l.t.Errorf("got %q, want %q", got, want)
	}
	l.received = nil
}

const invalidation = ">2 $10 invalidate *1 $1 "

func TestAListenerHearsOfAnExpiryWhenItHappens(t *testing.T) {
	b := newLone(t)
	b.expect("SET k 1 PX 100\nSET j 1 PX 5000\nSET e 1", "+OK +OK +OK")
	if len(b.alarms) > 0 {
		t.Error("an alarm was set with nobody listening")
	}
	tracker := b.listen("HELLO 3\nCLIENT TRACKING ON\nMGET k j e")
	subscriber := b.listen("CONFIG SET notify-keyspace-events Ee\nPSUBSCRIBE *")
	b.pass(100 * time.Millisecond)
	tracker.expect("")
	b.pass(time.Millisecond)
	tracker.expect(invalidation + "k")

	b.JumpClock(4 * time.Second)
	b.pass(899 * time.Millisecond)
	tracker.expect("")
	b.pass(time.Millisecond)
	tracker.expect(invalidation + "j")

	b.EvictWhere(func(string) bool { return true })
	tracker.expect(invalidation + "e")
	subscriber.expect("*4 $8 pmessage $1 * $22 __keyevent@0__:evicted $1 e")
}

func TestCommandsWaitBehindOneThatBlocks(t *testing.T) {
	b := newLone(t)
	l := b.listen("")
	l.say("WAIT 1 100\nINCR n\nBLPOP l 0.05\nINCR n")
	b.pass(99 * time.Millisecond)
	l.expect("")
	b.expect("GET n", "$-1")
	b.pass(time.Millisecond)
	l.expect(":0 :1")
	b.pass(50 * time.Millisecond)
	l.expect("*-1 :2")

	l.say("BLPOP l 1\nINCR n")
	l.Close()
	b.pass(time.Second)
	b.expect("GET n\nRPUSH l a\nLLEN l", "$1 2 :1 :1")
	l.expect("")
}

func TestAnAlarmDoesNotOutliveItsNode(t *testing.T) {
	b := newLone(t)
	l := b.listen("BLPOP l 1")
	b.Restart()
	b.pass(time.Second)
	l.expect("")
}

func TestInfoShowsARestart(t *testing.T) {
	b := newLone(t)
	const fields = "EVAL `local info = redis.call('info'); return {info:match('run_id:0*(%d+)') + 0, info:match('uptime_in_seconds:(%d+)') + 0}` 0"
	b.pass(5 * time.Second)
	b.expect(fields, "*2 :1 :5")
	b.Restart()
	b.pass(2 * time.Second)
	b.expect(fields, "*2 :2 :2")
}

func TestAResetNodeRepeatsItself(t *testing.T) {
	b := newLone(t)
	var transcripts [2]string
	for i := range transcripts {
		l := b.listen("")
		l.say("HELLO 3\nINFO\nEVAL `return math.random(1e9)` 0\nCONFIG GET notify-keyspace-events\nCONFIG SET notify-keyspace-events KA\nHSET h b 1 a 2")
		transcripts[i] = string(l.received)
		b.Restart()
		b.Reset(&b.manualClock)
	}
	if diff := cmp.Diff(transcripts[0], transcripts[1]); diff != "" {
		t.Error(diff)
	}
}

func TestADeadlineBeyondADurationNeverComes(t *testing.T) {
	b := newLone(t)
	b.listen("CLIENT TRACKING ON\nSET k 1 EX 10000000000")
	if len(b.alarms) > 0 || b.Changes[0].Until != history.UntilRelease {
		t.Errorf("the alarms are %v, and the changes %v", b.alarms, b.Changes)
	}
}

// DELIFEQ is Valkey's, so Redis cannot be asked.
func TestDelIfEqDeletesOnlyAnEqualString(t *testing.T) {
	newLone(t).expect("DELIFEQ k a\nSET k a\nDELIFEQ k b\nDELIFEQ k a\nEXISTS k", ":0 +OK :0 :1 :0")
}

func BenchmarkLockCycle(b *testing.B) {
	const release = "if redis.call('get', KEYS[1]) == ARGV[1] then return redis.call('del', KEYS[1]) end return 0"
	node := NewNode(new(manualClock))
	session := node.Open(nil)
	sha := strings.Fields(string(session.Do(nil, []string{"SCRIPT", "LOAD", release})))[1]
	var out []byte
	for b.Loop() {
		out = session.Do(out[:0], []string{"set", "lock", "token", "px", "1000", "nx"})
		out = session.Do(out, []string{"set", "lock", "rival", "px", "1000", "nx"})
		out = session.Do(out, []string{"get", "lock"})
		out = session.Do(out, []string{"evalsha", sha, "1", "lock", "token"})
		node.Changes = node.Changes[:0]
	}
}
