package node

import (
	"context"
	"errors"
	"io"
	"net"
	"strings"
	"sync/atomic"
	"time"

	"github.com/lockbench/lockbench/internal/run/live/proc"
	"github.com/lockbench/lockbench/internal/run/live/queue"
)

// replica is a real replica whose replication stream is held back on its way.
type replica struct {
	*Server
	listener net.Listener
	// lag is how long the stream is held.
	lag atomic.Int64
	// cut is closed at the failover. What the primary sent up to cutoff still arrives.
	cut    chan struct{}
	cutoff time.Duration
}

// attach makes an empty server follow a primary, and returns once it has caught up.
func attach(ctx context.Context, server, primary *Server, lag time.Duration) (*replica, error) {
	listener, err := Listen()
	if err != nil {
		return nil, err
	}
	r := &replica{Server: server, listener: listener, cut: make(chan struct{})}
	go func() {
		for down, err := listener.Accept(); err == nil; down, err = listener.Accept() {
			go r.relay(context.WithoutCancel(ctx), down.(*net.TCPConn), primary)
		}
	}()
	host, port, _ := net.SplitHostPort(listener.Addr().String())
	if err = r.Client.Do(ctx, "replicaof", host, port).Err(); err == nil {
		err = r.catchUp(ctx, primary)
	}
	if err != nil {
		r.sever(0)
		return nil, err
	}
	r.lag.Store(int64(lag))
	return r, nil
}

// catchUp waits until the stream flows, which is some time after the link is up.
func (r *replica) catchUp(ctx context.Context, primary *Server) error {
	conn := primary.Client.Conn()
	defer conn.Close()
	return poll(ctx, "the replica did not catch up", func() (bool, error) {
		if up, err := r.linked(ctx); !up {
			return false, err
		}
		// A message is replicated like a write, and leaves no key.
		if err := conn.Publish(ctx, "lockbench", "").Err(); err != nil {
			return false, err
		}
		acknowledged, err := conn.Do(ctx, "wait", 1, 100).Int()
		return acknowledged > 0, err
	})
}

func (r *replica) linked(ctx context.Context) (bool, error) {
	info, err := r.Client.Info(ctx, "replication").Result()
	return strings.Contains(info, "master_link_status:up"), err
}

type chunk struct {
	sent time.Duration
	data []byte
}

func (r *replica) relay(ctx context.Context, down *net.TCPConn, primary *Server) {
	defer down.Close()
	up, err := primary.Dial(ctx)
	if err != nil {
		return
	}
	held := queue.New[chunk]()
	go func() {
		defer held.Close()
		for buffer := make([]byte, 16<<10); ; {
			n, err := up.Read(buffer)
			if err != nil {
				return
			}
			held.Put(chunk{proc.Now(), append([]byte(nil), buffer[:n]...)})
		}
	}()
	go func() {
		for c := range held.All() {
			if proc.SleepUntil(c.sent+time.Duration(r.lag.Load()), r.cut); isClosed(r.cut) && c.sent > r.cutoff {
				break
			}
			_, _ = down.Write(c.data)
		}
		// A full close could reset the connection, and lose what the replica has yet to read.
		_ = down.CloseWrite()
	}()
	_, _ = io.Copy(up, down)
	_, _ = io.Copy(io.Discard, down) // The primary may have died first.
	_ = up.Close()
}

// sever drops the part of the stream that was sent after cutoff.
func (r *replica) sever(cutoff time.Duration) {
	r.cutoff = cutoff
	close(r.cut)
	_ = r.listener.Close()
}

// promote makes a severed replica a primary, once its own is dead.
func (r *replica) promote(ctx context.Context) error {
	err := poll(ctx, "the replica did not notice that its primary had died", func() (bool, error) {
		up, err := r.linked(ctx)
		return !up, err
	})
	return errors.Join(err, r.Client.Do(ctx, "replicaof", "no", "one").Err())
}
