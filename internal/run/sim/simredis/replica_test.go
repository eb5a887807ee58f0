package simredis

import (
	"strings"
	"testing"
	"time"
)

func newReplicated(t *testing.T) *lone {
	b := newLone(t)
	b.Replica = &Replica{Answers: 10 * time.Millisecond}
	return b
}

func TestWaitCountsTheReplicaOnceItHasTheSessionsWrites(t *testing.T) {
	b := newReplicated(t)
	writer := b.listen("SET k 1")
	b.expect("WAIT 1 100", ":1") // This session has written nothing.
	writer.say("WAIT 0 0\nWAIT 1 5\nWAIT 1 100\nWAIT 2 100")
	writer.expect(":0")
	b.pass(9 * time.Millisecond)
	writer.expect(":0")
	b.pass(time.Millisecond)
	writer.expect(":1")
	b.pass(99 * time.Millisecond)
	writer.expect("")
	b.pass(time.Millisecond)
	writer.expect(":1")
}

func TestAFailoverKeepsWhatAWaitConfirmed(t *testing.T) {
	b := newReplicated(t)
	b.expect("SET before 1", "+OK")
	b.listen("SET confirmed 1\nWAIT 1 0")
	b.pass(10 * time.Millisecond)
	blocked := b.listen("SET unconfirmed 1\nWAIT 1 0")
	b.pass(9 * time.Millisecond)
	b.Failover(time.Hour)
	b.pass(time.Second)
	b.expect("KEYS *", "*2 $6 before $9 confirmed")
	if blocked.expect(""); !blocked.Ended() {
		t.Error("a session that was blocked on the old primary is still open")
	}
}

func TestTheOldPrimaryServesReadsAndMessagesButNoWrites(t *testing.T) {
	b := newReplicated(t)
	stale, subscriber := b.listen(""), b.listen("SUBSCRIBE c")
	b.Failover(0)
	b.expect("SET k new\nPUBLISH c m", "+OK :1")
	subscriber.expect("*3 $7 message $1 c $1 m")
	for line, want := range map[string]string{
		"GET k": "$3\r\nnew", "DEL k": "-READONLY ", "EVAL `return redis.call('del', 'k')` 0": "-READONLY ",
		"WAIT 1 1": "-ERR WAIT cannot be used with replica", "ROLE": "*5\r\n$5\r\nslave",
	} {
		if stale.say(line); !strings.HasPrefix(string(stale.received), want) {
			t.Errorf("%s got %q, want %q", line, stale.received, want)
		}
		stale.received = nil
	}
	b.Failover(0)
	stale.say("DEL k")
	stale.expect(":1")
}

// The first reply crashes the server that the second session belongs to.
func TestAReplyMayCloseAnotherSessionThatWaits(t *testing.T) {
	for _, commands := range []string{"SET k 1\nWAIT 1 0", "BLPOP list 0"} {
		b := newReplicated(t)
		var second *Session
		replies := 0
		first := b.Open(func([]byte) {
			replies++
			second.Close()
		})
		second = b.Open(func([]byte) { t.Errorf("%q: a closed session got a reply", commands) })
		for _, session := range []*Session{first, second} {
			for _, step := range parseSteps(commands) {
				session.Do(nil, step.args)
			}
		}
		b.expect("RPUSH list a b", ":2")
		if b.pass(time.Second); replies != 1 {
			t.Errorf("%q: the first session got %d late replies", commands, replies)
		}
	}
}
