// rueidislock 1.0.80: a renewal that gets no answer is given until the expiry that it
// asks for, not the one in force. So a holder that is cut off keeps a live context for
// half the validity after its keys have expired.
//
//	go run . HOST:PORT
package main

import (
	"context"
	"crypto/tls"
	"fmt"
	"net"
	"os"
	"sync/atomic"
	"time"

	"github.com/redis/rueidis"
	"github.com/redis/rueidis/rueidislock"
)

const name = "lockbench:late-warning"

// cuttable drops what is written once cut is set, as a network that has gone silent does.
type cuttable struct {
	net.Conn
	cut *atomic.Bool
}

func (c cuttable) Write(p []byte) (int, error) {
	if c.cut.Load() {
		return len(p), nil
	}
	return c.Conn.Write(p)
}

func acquire(cut *atomic.Bool) context.Context {
	locker := must(rueidislock.NewLocker(rueidislock.LockerOption{
		KeyMajority: 1, NoLoopTracking: true, // These two are as in the library's README.
		TryNextAfter: time.Second, // The default of 20 ms is too short for a busy machine.
		ClientOption: rueidis.ClientOption{
			InitAddress: os.Args[1:],
			DialCtxFn: func(ctx context.Context, addr string, dialer *net.Dialer, _ *tls.Config) (net.Conn, error) {
				return cuttable{must(dialer.DialContext(ctx, "tcp", addr)), cut}, nil
			},
		},
	}))
	held, _, err := locker.WithContext(context.Background(), name)
	return must(held, err)
}

func main() {
	if len(os.Args) != 2 {
		panic("give the HOST:PORT of a scratch Redis server")
	}
	var cut atomic.Bool
	first := acquire(&cut)
	time.AfterFunc(time.Second, func() { cut.Store(true) })

	acquire(new(atomic.Bool))
	entered := time.Now()
	<-first.Done()
	if late := time.Since(entered); late > 500*time.Millisecond {
		fmt.Printf("FAULT: the first holder's context was live for %.1f s after a second client got the lock.\n", late.Seconds())
		os.Exit(1)
	}
	fmt.Println("The first holder was warned in time.")
}

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
