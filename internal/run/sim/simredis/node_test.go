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
	b.Evict(":c")
	b.expect("TTL a\nTTL b\nTTL lock:c", ":-2 :6 :-2")
}

// The run's verdicts are then unknown, even if the lock swallows the error.
func TestWhatTheSimulatorLacksIsNamed(t *testing.T) {
	for line, want := range map[string]string{
		"WAIT 1 1000":                      "WAIT",
		"FCALL lock:1 0":                   "FCALL",
		"SET k:1 1 IFEQ 2":                 "SET IFEQ",
		"SET k:1 1 NX XX":                  "SET NX XX",
		"PEXPIRE k 1 XX GT":                "PEXPIRE XX GT",
		"PSUBSCRIBE a[bc]":                 "PSUBSCRIBE with a [ in its pattern",
		"MULTI\nNOSUCH\nEXEC":              "NOSUCH",
		"SCRIPT KILL":                      "SCRIPT KILL",
		"EVAL `return bit.band(1, 1)` 0":   "Lua's bit",
		"EVAL `redis.pcall('flushall')` 0": "FLUSHALL",
		"EVAL `pcall(redis.setresp, 3)` 0": "Lua's redis.setresp",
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

func TestATableThatHoldsItselfEndsInAnError(t *testing.T) {
	reply := newLone(t).Open(nil).Do(nil, []string{"EVAL", "local t = {}; t[1] = t; return t", "0"})
	if !strings.HasSuffix(string(reply), "-ERR reached lua stack limit\r\n") {
		t.Errorf("got %.50q", reply)
	}
}
