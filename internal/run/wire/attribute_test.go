package wire_test

import (
	"slices"
	"testing"
	"time"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/fixture/rig"
	"github.com/lockbench/lockbench/internal/run/wire"
)

func senders(r *rig.Rig) (list []string) {
	for _, e := range r.Events(history.Command) {
		list = append(list, e.Worker+" "+e.Info().Step)
	}
	return list
}

func TestCommandsOnASharedConnectionFindTheirWorkers(t *testing.T) {
	r := rig.New(t, 1, "{servers: 1, workers: 3}")
	s := open(r)
	send := func(command string) {
		s.send(command)
		r.Advance(10 * time.Millisecond)
	}
	r.Wait("s1.w2")
	send("set {lock:sku-1} token-of-two")
	r.Do("s1.w2", history.Acquire, history.OK)
	for _, waiter := range []string{"s1.w1", "s1.w3"} {
		r.Wait(waiter)
		send("set {lock:sku-1} token-of-" + waiter)
	}
	send("eval renew 1 {lock:sku-1} token-of-two")
	send("set {lock:sku-1} token-of-s1.w3")
	send("set {lock:sku-1} a-fresh-token") // Either waiter could have sent this.
	send("ping")
	r.Do("s1.w2", history.Release, history.Invoke)
	send("del {lock:sku-1}")
	want := []string{"s1.w2 acquire", "s1.w1 acquire", "s1.w3 acquire", "s1.w2 renew", "s1.w3 acquire", "s1 acquire", "s1 ", "s1.w2 release"}
	if got := senders(r); !slices.Equal(got, want) {
		t.Errorf("the senders are %q\nwant %q", got, want)
	}
}

func TestAWrongGuessIsCorrectedWhenTheAcquireReturns(t *testing.T) {
	r := rig.New(t, 1, "{servers: 1, workers: 2, faults: [{do: delay-reply, when: won, for: 1s}]}")
	s := open(r)
	r.Wait("s1.w1")
	r.Advance(time.Millisecond)
	r.Wait("s1.w2")
	r.Advance(time.Second)
	s.send("set lock:sku-1 the-winning-token")
	r.Advance(2 * time.Second)
	r.Do("s1.w2", history.Acquire, history.OK)
	r.Advance(time.Second)
	s.send("set lock:sku-1 the-winning-token xx")
	if victim, last := r.Events(history.Fault)[0].Worker, senders(r)[1]; victim != "s1.w2" || last != "s1.w2 renew" {
		t.Errorf("the fault struck %s and the token's next command is %q, want both to be s1.w2's", victim, last)
	}
}

func TestAHolderHasTheTokenThatWonTheMajority(t *testing.T) {
	r := rig.New(t, 3, "{servers: 1, workers: 2}")
	nodes := []*socket{openTo(r, 1), openTo(r, 2), openTo(r, 3)}
	send := func(node int, command string) {
		r.Advance(10 * time.Millisecond)
		nodes[node].send(command)
		r.Advance(10 * time.Millisecond)
	}
	r.Wait("s1.w1")
	r.Wait("s1.w2")
	send(0, "set lock:sku-1 the-winning-token")
	send(1, "set lock:sku-1 the-winning-token")
	send(2, "set lock:sku-1 the-losing-token")
	r.Do("s1.w2", history.Acquire, history.OK)
	send(2, "eval free 1 lock:sku-1 the-losing-token")
	send(0, "eval renew 1 lock:sku-1 the-winning-token")
	if got, want := senders(r)[3:], []string{"s1.w1 acquire", "s1.w2 renew"}; !slices.Equal(got, want) {
		t.Errorf("the senders are %q, want %q", got, want)
	}
}

func TestAResentReleaseIsNoRenewalOfTheNextHolder(t *testing.T) {
	r := rig.New(t, 1, "{servers: 1, workers: 2, faults: [{do: lose-reply, step: release}]}")
	send := func(command string) (s *socket) {
		r.Advance(10 * time.Millisecond)
		s = open(r)
		s.send(command)
		r.Advance(10 * time.Millisecond)
		return s
	}
	r.Wait("s1.w1")
	send("set lock:sku-1 1")
	r.Do("s1.w1", history.Acquire, history.OK)
	r.Wait("s1.w2")
	r.Do("s1.w1", history.Release, history.Invoke)
	dead := send("del lock:sku-1")
	send("set lock:sku-1 1")
	r.Do("s1.w2", history.Acquire, history.OK)
	r.Advance(time.Second)
	dead.close()
	send("del lock:sku-1")
	if got := senders(r)[3]; got != "s1.w1 release" {
		t.Errorf("the second DEL is put down to %q", got)
	}
}

func TestAWaitersNextCommandIsNoRenewal(t *testing.T) {
	r := rig.New(t, 1, "{servers: 2, workers: 2}")
	first, second := open(r), &socket{Rig: r}
	second.conn = r.Link.Server(2).Open(1, second)
	send := func(s *socket, command string) {
		s.send(command)
		r.Advance(10 * time.Millisecond)
	}
	r.Wait("s1.w1")
	send(first, "set lock:sku-1 1")
	r.Do("s1.w1", history.Acquire, history.OK)
	r.Wait("s1.w2")
	r.Wait("s2.w1")
	send(first, "set lock:sku-1 1")
	send(first, "blpop lock:sku-1:signal 1") // Only a waiter blocks.
	send(second, "pttl lock:sku-1")          // Its server has no holder, and so shows the other what waiters send.
	send(first, "pttl lock:sku-1")
	if got, want := senders(r)[2:], []string{"s1.w2 acquire", "s2.w1 acquire", "s1.w2 acquire"}; !slices.Equal(got, want) {
		t.Errorf("the senders are %q, want %q", got, want)
	}
}

func TestAHintNamesTheWorkerAlsoForAResend(t *testing.T) {
	for _, fault := range []string{"lose-request, mode: refusing", "error-reply, error: LOADING"} {
		r := rig.New(t, 1, "{servers: 1, workers: 2, faults: [{do: "+fault+"}]}")
		r.Wait("s1.w1")
		r.Wait("s1.w2")
		r.Link.Server(1).Expect(&wire.Hint{Worker: 2, Request: 1, Node: 1, Args: [5]string{"setnx", "lock:sku-1"}})
		for range 2 {
			open(r).send("setnx lock:sku-1 1")
			r.Advance(time.Second)
		}
		if got, want := senders(r), []string{"s1.w2 acquire", "s1.w2 acquire"}; !slices.Equal(got, want) {
			t.Errorf("after %s, the senders are %q, want %q", fault, got, want)
		}
	}
}

func TestALocksKeysAreKnownHoweverItNamesThem(t *testing.T) {
	r := rig.New(t, 1, "{servers: 1, workers: 1, keys: 12}")
	r.Wait("s1.w1")
	open(r).send("set 5f0c2a token")
	r.Advance(time.Second)
	for key, want := range map[string]string{
		"lock:sku-1": "sku-1", "{lock:sku-12}": "sku-12", "lock:sku-1:owner": "sku-1", "redlock:lock:sku-2": "sku-2",
		"5f0c2a": "sku-1", "stock:sku-1": "", "lock:sku-13": "", "other": "",
	} {
		if got := r.Link.ItemOf(key); got != want {
			t.Errorf("%s belongs to %q, want %q", key, got, want)
		}
	}
}
