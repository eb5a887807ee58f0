//go:build unix

package execlock

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/lockbench/lockbench/strategies"
)

const sayHello = `echo '{"hello":"test 1.0","kind":"fixed"}'; `

// puppet is an adapter whose input and output the test holds.
type puppet struct {
	*Adapter
	server   *Server
	t        *testing.T
	requests *bufio.Scanner
	answers  *os.File
	renewals chan time.Time
}

func newPuppet(t *testing.T, patience time.Duration) *puppet {
	p := startPuppet(t, sayHello)
	p.server, _ = p.Open(Target{}, time.Second, patience)
	return p
}

func startPuppet(t *testing.T, sayHello string) *puppet {
	dir := t.TempDir()
	fifo := func(name string) *os.File {
		path := filepath.Join(dir, name)
		if err := syscall.Mkfifo(path, 0o600); err != nil {
			t.Fatal(err)
		}
		f, err := os.OpenFile(path, os.O_RDWR, 0)
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { f.Close() })
		return f
	}
	p := &puppet{t: t, requests: bufio.NewScanner(fifo("in")), answers: fifo("out"), renewals: make(chan time.Time, 1)}
	var err error
	command := fmt.Sprintf("cd '%s'; exec 3<out 4>in; %s cat <&3 2>&- & exec cat >&4", dir, sayHello)
	if p.Adapter, err = Start(t.Context(), command, Target{}); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p
}

func (p *puppet) expect(want string) {
	p.t.Helper()
	if p.requests.Scan(); p.requests.Text() != want {
		p.t.Fatalf("the adapter got %s, want %s", p.requests.Text(), want)
	}
}

func (p *puppet) say(line string) { fmt.Fprintln(p.answers, line) }

// later starts fn, and returns a function that waits for its error.
func later(fn func() error) func() error {
	done := make(chan error, 1)
	go func() { done <- fn() }()
	return func() error { return <-done }
}

func (p *puppet) acquire(ctx context.Context, request string, wait time.Duration, lock *strategies.Lock) func() error {
	claim := strategies.Claim{Key: "k", Request: request, Wait: wait, Renewed: func(until time.Time) { p.renewals <- until }}
	return later(func() (err error) {
		*lock, err = p.server.Strategy("").NewLocker(strategies.Config{TTL: 10 * time.Second})(ctx, claim)
		return err
	})
}

func (p *puppet) wantErr(got, want error) {
	p.t.Helper()
	if !errors.Is(got, want) {
		p.t.Fatalf("got error %v, want %v", got, want)
	}
}

func TestOverlappingRequestsAreAnsweredInAnyOrder(t *testing.T) {
	p := newPuppet(t, time.Hour)
	var a, b, c strategies.Lock
	first := p.acquire(t.Context(), "s1.w1.1", strategies.Forever, &a)
	p.expect(`{"id":1,"op":"acquire","worker":"s1.w1","key":"k","ttl_ms":10000,"wait_ms":-1}`)
	second := p.acquire(t.Context(), "s1.w2.7", 0, &b)
	p.expect(`{"id":2,"op":"acquire","worker":"s1.w2","key":"k","ttl_ms":10000,"wait_ms":0}`)
	third := p.acquire(t.Context(), "probe.1", time.Microsecond, &c)
	p.expect(`{"id":3,"op":"acquire","worker":"probe","key":"k","ttl_ms":10000,"wait_ms":1}`)

	p.say(`{"id":3,"error":"no route"}`)
	if err := third(); err == nil || !strings.Contains(err.Error(), "no route") {
		t.Errorf("got %v, want the adapter's error", err)
	}
	p.say(`{"id":2,"ok":false}`)
	p.wantErr(second(), strategies.ErrBusy)
	p.say(`{"id":1,"ok":true}`)
	p.wantErr(first(), nil)
	if !a.Until.IsZero() {
		t.Errorf("a lock with no valid_ms promises until %v", a.Until)
	}
	released := later(func() error { return a.Release(t.Context()) })
	p.expect(`{"id":4,"op":"release","worker":"s1.w1","key":"k"}`)
	p.say(`{"id":4,"ok":false}`)
	p.wantErr(released(), strategies.ErrNotHeld)
}

func TestPromisesCountFromBeforeTheAnswer(t *testing.T) {
	p := newPuppet(t, time.Hour)
	var lock strategies.Lock
	before := time.Now()
	acquired := p.acquire(t.Context(), "s1.w1.1", 0, &lock)
	p.requests.Scan()
	asked := time.Now()
	p.say(`{"id":1,"ok":true,"valid_ms":9000.0}`)
	p.wantErr(acquired(), nil)
	if from := lock.Until.Add(-9 * time.Second); from.Before(before) || from.After(asked) {
		t.Errorf("the promise counts from %v, want the request, between %v and %v", from, before, asked)
	}
	p.say(`{"renewed":1,"valid_ms":3600000}`)
	if left := time.Until(<-p.renewals); left > 30*time.Minute || left < 20*time.Minute {
		t.Errorf("a renewal for an hour promises %v, want about half of it", left)
	}
}

func TestALockGrantedAfterCancellationIsReleased(t *testing.T) {
	p := newPuppet(t, time.Hour)
	var lock strategies.Lock
	ctx, cancel := context.WithCancel(t.Context())
	cancelled := p.acquire(ctx, "s1.w1.1", strategies.Forever, &lock)
	p.requests.Scan()
	cancel()
	p.wantErr(cancelled(), context.Canceled)

	// Sent now, this acquire could be the one that the release below frees.
	next := p.acquire(t.Context(), "s1.w1.2", 0, &lock)
	p.say(`{"id":1,"ok":true}`)
	p.expect(`{"id":2,"op":"release","worker":"s1.w1","key":"k"}`)
	p.say(`{"id":2,"ok":true}`)
	p.expect(`{"id":3,"op":"acquire","worker":"s1.w1","key":"k","ttl_ms":10000,"wait_ms":0}`)
	p.say(`{"renewed":1,"valid_ms":5}`)
	p.say(`{"id":3,"ok":true}`)
	p.wantErr(next(), nil)
	if len(p.renewals) > 0 {
		t.Error("the renewal of a released lock was reported")
	}
}

func TestAMissingAnswerIsAnErrorAndItsLockIsReleased(t *testing.T) {
	p := newPuppet(t, 20*time.Millisecond)
	var lock strategies.Lock
	acquired := p.acquire(t.Context(), "s1.w1.1", 0, &lock)
	p.requests.Scan()
	if err := acquired(); err == nil || !strings.Contains(err.Error(), "no answer within 20 ms") {
		t.Errorf("got %v, want a missing answer", err)
	}
	p.say(`{"id":1,"ok":true}`)
	p.expect(`{"id":2,"op":"release","worker":"s1.w1","key":"k"}`)
}

func TestAHostingAdapterOpensWarnsFencesAndCloses(t *testing.T) {
	p := startPuppet(t, `echo '{"hello":"test 2.0","kind":"fenced","protocol":2}'; `)
	opened := later(func() (err error) {
		p.server, err = p.Open(Target{URLs: []string{"redis://127.0.0.1:1"}}, 10*time.Second, time.Hour)
		return err
	})
	p.expect(`{"id":1,"op":"open","server":"1","redis":["redis://127.0.0.1:1"],"ttl_ms":10000,"topology":"standalone"}`)
	p.say(`{"id":1,"ok":true}`)
	p.wantErr(opened(), nil)

	var lock, other strategies.Lock
	acquired := p.acquire(t.Context(), "s1.w1.1", 0, &lock)
	p.expect(`{"id":2,"op":"acquire","server":"1","worker":"s1.w1","key":"k","ttl_ms":10000,"wait_ms":0}`)
	p.say(`{"id":2,"ok":true,"token":33}`)
	if p.wantErr(acquired(), nil); lock.Token != 33 || p.server.Strategy("").Deduct == nil {
		t.Errorf("the token is %d, or the store does not check it", lock.Token)
	}
	select {
	case <-lock.Lost:
		t.Error("the lock is lost before the adapter has said so")
	default:
	}
	p.say(`{"lost":2}` + "\n" + `{"lost":2}`)
	<-lock.Lost

	waiting := p.acquire(t.Context(), "s1.w2.1", strategies.Forever, &other)
	p.requests.Scan()
	closed := later(func() error { p.server.Close(); return nil })
	p.wantErr(waiting(), ErrClosed)
	p.expect(`{"id":4,"op":"close","server":"1"}`)
	p.say(`{"id":4,"ok":true}`)
	p.wantErr(closed(), nil)
	// A crashed server releases nothing, and a late answer to it is no mistake.
	p.wantErr(lock.Release(t.Context()), ErrClosed)
	p.say(`{"id":3,"ok":true,"token":34}`)
	pinged := later(func() error { p.Ping(); return p.Err() })
	p.expect(`{"id":5,"op":"ping"}`)
	p.say(`{"id":5,"ok":true}`)
	p.wantErr(pinged(), nil)
}

func TestAnAdapterThatFailsIsToldHow(t *testing.T) {
	const (
		asked = sayHello + "read request; "
		url   = "redis://app:p%40ss@127.0.0.1:1"
	)
	for command, want := range map[string]string{
		"no-such-adapter":                                                         "exited (exit status 127): sh: ",
		"echo starting up":                                                        "not a JSON object (logs belong on standard error), on line 1 of its output: starting up",
		`echo '{"id":1,"ok":true}'`:                                               "the first line must be a hello",
		`echo '{"hello":"x","kind":"lock-free"}'`:                                 `"kind" must be "fixed", "renewing" or "fenced"`,
		`echo '{"hello":"x","kind":"fixed","protocol":3}'`:                        `"protocol" must be 1 or 2`,
		`echo '{"hello":"x","kind":"fixed","nodes":99}'`:                          `"nodes" must be from 1 to 15`,
		`echo '{"hello":"x","kind":"fenced"}'; read r; echo '{"id":1,"ok":true}'`: `must come with a "token"`,
		asked + `echo '{"lost":2}'`:                                               "must be the id of an acquire",
		asked + `echo '{"id":1,"ok":true,"lost":1}'`:                              "more than one of",
		`echo "$LOCKBENCH_REDIS"`:                                                 "redis://app:xxxxx@127.0.0.1:1",
		asked + "echo 'bad p@ss' >&2; exit 3":                                     "exited (exit status 3): bad xxxxx",
		asked + `echo; echo '{"id":9,"ok":true}'`:                                 "no request has the id 9, on line 3",
		asked + `echo '{"renewed":2,"valid_ms":1}'`:                               "must be the id of an acquire",
		asked + `echo '{"id":1}'`:                                                 `an answer needs "ok" or "error"`,
		asked + `echo '{"id":"1","ok":true}'`:                                     `"id" must be a whole number`,
		asked + `echo '{"id":1,"ok":1}'`:                                          `"ok" must be true or false`,
		asked + `echo '{"id":1,"ok":true,"valid_ms":2e12}'`:                       "the time left, not a date",
		asked + "printf %070000d 0":                                               "longer than 64 KiB",
		asked + `for _ in 1 2; do echo '{"id":1,"ok":false}'; done`:               "request 1 has already been answered",
	} {
		a, err := Start(t.Context(), command, Target{URLs: []string{url}})
		if err == nil {
			server, _ := a.Open(Target{}, time.Second, time.Hour)
			if _, err := server.acquire(t.Context(), strategies.Claim{Request: "s1.w1.1"}, time.Second); err == nil {
				t.Errorf("%s: got the lock", command)
			}
			<-a.Done()
			a.Close()
			err = a.Err()
		}
		_, exited := errors.AsType[*ExitError](err)
		if !strings.Contains(err.Error(), want) || exited != strings.HasPrefix(want, "exited") {
			t.Errorf("%s\n got: %v\nwant: %s", command, err, want)
		}
	}
}

func TestCloseEndsAnAdapterThatIgnoresItsInput(t *testing.T) {
	a, err := Start(t.Context(), sayHello+"exec sleep 600", Target{})
	if err != nil {
		t.Fatal(err)
	}
	if want := (Hello{Name: "test 1.0", Kind: strategies.Fixed}); a.Hello != want {
		t.Errorf("got hello %v, want %v", a.Hello, want)
	}
	if a.Close(); a.cmd.ProcessState == nil || !errors.Is(a.Err(), ErrClosed) {
		t.Errorf("after Close: state %v, error %v", a.cmd.ProcessState, a.Err())
	}
}
