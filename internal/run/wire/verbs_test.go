package wire_test

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/fixture/rig"
)

// protocol lists the commands of a lock. KEY stands for its key, and TOKEN for the sender's token.
type protocol struct {
	name string
	// An attempt's first command takes the lock. A waiter sends the others after it has lost.
	attempt []string
	// late may still be on its way when the holder calls release, and tail may come after release has returned.
	late, release, tail string
	token               func(worker string, request int) string
	// sure says that the first release already shows which command is its own.
	sure bool
}

func tokenPerRequest(worker string, request int) string {
	return fmt.Sprint("token-", worker, "-", request)
}

var protocols = []protocol{
	{name: "no token", attempt: []string{"set KEY 1 nx"}, release: "del KEY", sure: true},
	{name: "a token per request", attempt: []string{"set KEY TOKEN nx"}, release: "eval free 1 KEY TOKEN", token: tokenPerRequest, sure: true},
	{
		name: "a token per server", attempt: []string{"set KEY TOKEN nx"}, release: "eval free 1 KEY TOKEN", sure: true,
		token: func(string, int) string { return "name-of-the-host" },
	},
	{
		name: "undoes a lost attempt, and returns before its last node answers", attempt: []string{"set KEY TOKEN nx", "eval free 1 KEY TOKEN"},
		late: "set KEY TOKEN nx", release: "eval free 1 KEY TOKEN", token: tokenPerRequest, sure: true,
	},
	{name: "blocks on a list", attempt: []string{"set KEY 1 nx", "blpop KEY:signal 1"}, release: "eval free 1 KEY", sure: true},
	{name: "asks for the time left", attempt: []string{"set KEY 1 nx", "pttl KEY"}, release: "del KEY"},
	{
		name: "renews, and deletes a latch", attempt: []string{"set KEY TOKEN nx"}, token: tokenPerRequest,
		late: "eval renew 1 KEY TOKEN", release: "eval free 1 KEY TOKEN", tail: "del KEY:latch",
	},
}

// realTime plays a server of three workers whose client gives no hints, and takes its time over each command.
type realTime struct {
	*socket
	protocol
	random   *rand.Rand
	requests map[string]int
	// struck names the true role of each command that a fault has struck.
	struck []string
}

func (p *realTime) sendAs(worker, role, command string) {
	if p.token != nil {
		command = strings.ReplaceAll(command, "TOKEN", p.token(worker, p.requests[worker]))
	}
	faults := len(p.Events(history.Fault))
	p.Advance(time.Millisecond)
	p.send(strings.ReplaceAll(command, "KEY", "lock:sku-1"))
	if p.Advance(5 * time.Millisecond); len(p.Events(history.Fault)) > faults {
		p.struck = append(p.struck, role)
	}
}

func (p *realTime) maybe(worker, role, command string) {
	if command != "" && p.random.IntN(2) == 0 {
		p.sendAs(worker, role, command)
	}
}

func (p *realTime) attemptBy(worker string) {
	p.sendAs(worker, "attempt", p.attempt[0])
	for _, command := range p.attempt[1:] {
		p.sendAs(worker, "wait", command)
	}
}

// play hands the lock round. Before each release's own command, those of others may arrive.
func (p *realTime) play(holds int) {
	workers := []string{"s1.w1", "s1.w2", "s1.w3"}
	for _, worker := range workers {
		p.Wait(worker)
		p.attemptBy(worker)
	}
	for hold := range holds {
		holder, waiter := workers[hold%3], workers[(hold+1)%3]
		p.sendAs(holder, "attempt", p.attempt[0])
		p.Do(holder, history.Acquire, history.OK)
		if p.attemptBy(waiter); p.late != "" {
			p.sendAs(holder, "late", p.late)
		}
		p.Do(holder, history.Release, history.Invoke)
		p.maybe(holder, "late", p.late)
		for _, command := range p.attempt {
			p.maybe(waiter, "wait", command)
		}
		p.sendAs(holder, "release", p.release)
		if hold == 0 && p.tail != "" {
			p.sendAs(holder, "tail", p.tail)
		}
		p.Do(holder, history.Release, history.OK)
		p.Do(holder, history.Deduct, history.OK)
		p.requests[holder]++
		p.Wait(holder)
		p.maybe(holder, "tail", p.tail)
		p.attemptBy(holder)
	}
	p.Plan.Close()
}

func playRealTime(t *testing.T, lock protocol, seed uint64, step string, nth int) (struck []string, missed bool) {
	r := rig.New(t, 1, fmt.Sprintf("{servers: 1, workers: 3, faults: [{do: delay-reply, step: %s, command: 1, nth: %d, for: 1ms}]}", step, nth))
	p := &realTime{socket: open(r), protocol: lock, random: rand.New(rand.NewPCG(seed, 0)), requests: map[string]int{}}
	p.play(24)
	missed = slices.ContainsFunc(r.Events(history.Fault), func(e history.Event) bool { return e.Type == history.Fail })
	if missed != r.Plan.Misaimed() {
		t.Errorf("seed %d, nth %d: a miss is recorded (%v), but not for a wrong aim, or the other way round", seed, nth, missed)
	}
	return p.struck, missed
}

func TestAFaultStrikesTheFirstCommandOfAReleaseOrIsKnownToHaveMissed(t *testing.T) {
	for _, lock := range protocols {
		t.Run(lock.name, func(t *testing.T) {
			for seed := range uint64(12) {
				// A stray comes in half of the releases, so it has all but surely stayed away from one of the first 19.
				for _, nth := range []int{1, 2, 3, 20} {
					struck, missed := playRealTime(t, lock, seed, "release", nth)
					if hit := slices.Equal(struck, []string{"release"}); hit == missed || missed && (lock.sure || nth == 20) {
						t.Errorf("seed %d, nth %d: the fault struck %q, and that it missed is %v", seed, nth, struck, missed)
					}
				}
			}
		})
	}
}

func TestTheTailOfAReleaseIsNotTheFirstCommandOfTheNextAcquire(t *testing.T) {
	for seed := range uint64(12) {
		for nth := 4; nth < 10; nth++ {
			if struck, _ := playRealTime(t, protocols[len(protocols)-1], seed, "acquire", nth); !slices.Equal(struck, []string{"attempt"}) {
				t.Errorf("seed %d, nth %d: the fault struck %q", seed, nth, struck)
			}
		}
	}
}

// The link must not rule such a verb out, or a check and a delete would look like one step.
func TestAReleaseMayOpenWithAVerbThatWaitersSend(t *testing.T) {
	for _, lock := range []protocol{
		{attempt: []string{"set KEY 1 nx", "get KEY"}, release: "get KEY"},
		{attempt: []string{"set KEY TOKEN nx"}, release: "set KEY TOKEN px 1", token: tokenPerRequest},
	} {
		for seed := range uint64(12) {
			r := rig.New(t, 1, "{servers: 1, workers: 3}")
			p := &realTime{socket: open(r), protocol: lock, random: rand.New(rand.NewPCG(seed, 0)), requests: map[string]int{}}
			p.play(6)
			verb := strings.Fields(lock.release)[0]
			releases := slices.DeleteFunc(r.Events(history.Command), func(e history.Event) bool { return e.Info().Step != "release" || e.Info().Name != verb })
			// The first release has to show that a verb which takes the lock also frees it.
			if len(releases) < 5 {
				t.Errorf("seed %d: of 6 releases by %s, %d were seen", seed, verb, len(releases))
			}
		}
	}
}
