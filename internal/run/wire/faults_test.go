package wire_test

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/fixture/rig"
)

func TestAFaultStrikesOneCommandOfAPipeline(t *testing.T) {
	for fault, want := range map[string][2]string{
		"do: delay-request, for: 1s":     {"1ms get a, 1.001s get b, 1.001s get c", "2ms +a, 1.002s +b, 1.002s +c"},
		"do: delay-reply, for: 1s":       {"1ms get a, 1ms get b, 1ms get c", "2ms +a, 1.002s +b, 1.002s +c"},
		"do: lose-reply, mode: refusing": {"1ms get a, 1ms get b, 1ms get c", "2ms +a, 2ms closed"},
		// A dead connection is reset after the bound, even if its client has no timeout.
		"do: lose-reply":               {"1ms get a, 1ms get b, 1ms get c", "2ms +a, 25.002s closed"},
		"do: lose-request":             {"1ms get a", "25.001s closed"},
		"do: error-reply, error: BUSY": {"1ms get a, 1ms get, 1ms get c", "2ms +a, 2ms -BUSY, 2ms +c"},
		"do: pause, for: 1s":           {"1ms get a, 1.001s get b, 1.001s get c", "50ms +a, 1.002s +b, 1.002s +c"},
		"do: crash":                    {"1ms get a", ""},
	} {
		t.Run(fault, func(t *testing.T) {
			s := waiting(t, "{step: acquire, command: 2, "+fault+"}")
			s.send("get a", "get b", "get c")
			s.expect(t, want[0], want[1])
		})
	}
}

func TestWhatAPartitionHoldsBackArrivesOnARetransmission(t *testing.T) {
	// The tries come after 0.2, 0.6, 1.4 and 3 s.
	for length, want := range map[string][2]string{
		"100ms":  {"201ms get a, 201ms get b", "202ms +a, 202ms +b"},
		"1500ms": {"3.001s get a, 3.001s get b", "3.002s +a, 3.002s +b"},
	} {
		s := waiting(t, "{do: partition, at: 0s, for: "+length+"}")
		s.send("get a")
		s.Advance(150 * time.Millisecond)
		s.send("get b") // It keeps its place, even if the partition is over.
		s.expect(t, want[0], want[1])
	}
	s := waiting(t, "{do: partition, step: acquire, when: executed, for: 300ms}")
	s.send("get a")
	s.expect(t, "1ms get a", "602ms +a")
}

func TestAfterItsClientHasGoneADelayedCommandLandsAndADroppedOneDoesNot(t *testing.T) {
	for fault, ran := range map[string]string{"{do: delay-request, for: 2s}": "2.001s set a", "{do: partition, at: 0s, for: 2s}": ""} {
		s := waiting(t, fault)
		s.send("set a")
		s.Advance(time.Second)
		s.close()
		s.expect(t, ran, "")
		if !slices.ContainsFunc(s.Events(history.Link), func(e history.Event) bool { return e.Info().Name == history.LinkUnsure && e.Worker == "s1.w1" }) {
			t.Errorf("%s: no event says that the acquire's outcome is unknown", fault)
		}
	}
}

func TestAHandshakeTakesNoTimeAndMeetsNoFault(t *testing.T) {
	s := waiting(t, "{do: partition, at: 0s, for: 1h, mode: refusing}")
	s.send("HELLO 3", "CLIENT TRACKING on")
	s.send("get a")
	s.expect(t, "0s HELLO 3, 0s CLIENT TRACKING on", "0s +3, 0s +on, 1ms closed")
}

func TestMessagesAreNotTakenForReplies(t *testing.T) {
	for _, kind := range []string{">", "*"} {
		message, confirmation := kind+"3\r\n$7\r\nmessage\r\n$1\r\nc\r\n$1\r\nm\r\n", kind+"3\r\n$9\r\nsubscribe\r\n$1\r\nc\r\n:1\r\n"
		s := waiting(t, "{do: delay-reply, command: 2, for: 1s}")
		s.answers = map[string][]string{"subscribe": {confirmation, confirmation}, "get": {message, "+a\r\n"}}
		s.send("subscribe c d", "get a")
		s.expect(t, "1ms subscribe c d, 1ms get a", strings.Repeat("2ms "+kind+"3, ", 3)+"1.002s +a")
	}
}

func TestAnErrorThatLastsRefusesOnlyWhatRedisWould(t *testing.T) {
	s := waiting(t, "{do: error-reply, error: OOM, for: 1s}")
	s.send("get a", "set a b", "del a", "set a c")
	s.Advance(time.Second)
	s.send("set a d")
	s.expect(t, "1ms get a, 1ms get, 1ms del a, 1ms get, 1.001s set a d", "2ms +a, 2ms -OOM, 2ms +a, 2ms -OOM, 1.002s +d")
}

func TestARefusalMayLeaveAKeyOnlyAfterAWrite(t *testing.T) {
	for command, want := range map[string]int{"1": 0, "2": 1} {
		s := waiting(t, "{do: error-reply, error: BUSY, step: acquire, command: "+command+"}")
		s.send("set lock:sku-1 token", "wait 1 0")
		if s.Advance(time.Second); len(s.Events(history.Link)) != want {
			t.Errorf("a refusal of command %s gave %+v, want %d events", command, s.Events(history.Link), want)
		}
	}
}

func TestAFlushedScriptIsMissingUntilItIsLoadedAgain(t *testing.T) {
	const run = "evalsha ada0bc9efe2392bdcc0083f7f8deaca2da7f32ec 0" // This is the SHA-1 of the script below.
	s := waiting(t, "{do: error-reply, error: NOSCRIPT}")
	s.send(run, run)
	s.Advance(time.Second)
	if err := s.conn.Write([]byte("*3\r\n$6\r\nscript\r\n$4\r\nload\r\n$21\r\nreturn 'hello world!'\r\n")); err != nil {
		t.Fatal(err)
	}
	s.send(run)
	s.Advance(time.Second)
	if want := []string{"2ms -NOSCRIPT", "2ms -NOSCRIPT", "1.002s +return", "1.002s +0"}; !slices.Equal(s.got, want) {
		t.Errorf("got %q, want %q", s.got, want)
	}
}

func TestANodeThatRefusesTheLockItselfEndsTheRun(t *testing.T) {
	s := waiting(t, "")
	s.answers = map[string][]string{"eval": {"-NOPERM User x has no permissions to run the 'eval' command\r\n"}}
	s.send("eval x 0")
	s.Advance(time.Second)
	if aborts := s.Events(history.Abort); len(aborts) != 1 || !strings.Contains(aborts[0].Info().Note, "n1 refused EVAL: NOPERM User x") {
		t.Errorf("aborts %+v, want one that quotes the node", aborts)
	}
}

func TestRepliesThatALockMustExpectDoNotEndTheRun(t *testing.T) {
	for _, c := range []struct {
		topology, command, reply string
		ends                     bool
	}{
		{"standalone", "waitaof", "ERR unknown command 'WAITAOF'", false},
		{"standalone", "set", "READONLY You can't write against a read only replica.", true},
		{"replica", "set", "READONLY You can't write against a read only replica.", false},
		{"cluster", "set", "MOVED 1 127.0.0.1:1", false},
		{"cluster", "eval", "CROSSSLOT Keys in request don't hash to the same slot", true},
	} {
		r := rig.New(t, 1, "topology: "+c.topology)
		r.Wait("s1.w1")
		s := open(r)
		s.answers = map[string][]string{c.command: {"-" + c.reply + "\r\n"}}
		s.send(c.command + " x 0")
		if s.Advance(time.Second); c.ends != (len(s.Events(history.Abort)) > 0) {
			t.Errorf("%+v: the aborts are %+v", c, s.Events(history.Abort))
		}
	}
}

// A BLPOP that times out has only waited, so it must not excuse a later wait for a free lock.
func TestAnAbandonedWaitLeavesNoKey(t *testing.T) {
	s := waiting(t, "")
	s.answers = map[string][]string{"blpop": nil}
	s.send("blpop signal 8")
	s.Advance(5 * time.Second)
	if s.close(); slices.ContainsFunc(s.Events(history.Link), func(e history.Event) bool { return e.Info().Name == history.LinkUnsure }) {
		t.Error("an event says that it may have left a key")
	}
}
