// Package proxy lies between one application server and one Redis node, and
// loses or delays their traffic as the simulator's network does.
package proxy

import (
	"context"
	"net"
	"sync"
	"time"

	"github.com/lockbench/lockbench/internal/run/fault"
	"github.com/lockbench/lockbench/internal/run/live/node"
	"github.com/lockbench/lockbench/workload"
)

// Flight is one round trip: a command, or a pipeline of them.
type Flight struct {
	Tag
	Commands [][]string
	// WatchKey, if set, asks whether the flight creates a key. It is the key that
	// is likeliest to be created again just after it has expired.
	WatchKey string
	// Won is the answer.
	Won bool

	raw []byte
	// exempt is set on a connection's handshake, which no fault touches.
	exempt bool
}

// Passage is the fate of traffic in one direction.
type Passage struct {
	fault.Effect
	// NotBefore is the earliest proc.Now at which it may enter the link.
	NotBefore time.Duration
}

// Rules decide what happens to traffic. They are called from many goroutines.
type Rules interface {
	// Depart is called as a flight leaves the server. It may set WatchKey and the Tag.
	Depart(*Flight) Passage
	// Return is called once Redis has answered a flight, or with nil for a message
	// that nobody asked for.
	Return(*Flight) Passage
	// Arrive is called just before the server gets the answer to a flight. It returns a NotBefore.
	Arrive(*Flight) time.Duration
}

// Proxy is a loopback listener. It does not log in: its clients do.
type Proxy struct {
	id       workload.NodeID
	node     *node.Node
	rules    Rules
	listener net.Listener
	ctx      context.Context
	stop     context.CancelFunc
	tasks    sync.WaitGroup

	mu sync.Mutex
	// era ends when the node drops its connections.
	era    context.Context
	endEra context.CancelFunc
}

// Start starts a proxy, which the caller must Close.
func Start(id workload.NodeID, n *node.Node, rules Rules) (*Proxy, error) {
	listener, err := node.Listen()
	if err != nil {
		return nil, err
	}
	p := &Proxy{id: id, node: n, rules: rules, listener: listener}
	p.ctx, p.stop = context.WithCancel(context.Background())
	p.era, p.endEra = context.WithCancel(p.ctx)
	p.tasks.Go(func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			p.mu.Lock()
			era := p.era
			p.mu.Unlock()
			p.tasks.Go(func() { p.serve(era, client) })
		}
	})
	return p, nil
}

// Addr is where the proxy listens.
func (p *Proxy) Addr() string { return p.listener.Addr().String() }

// Drop closes every connection, as the node's restart would.
func (p *Proxy) Drop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.endEra()
	p.era, p.endEra = context.WithCancel(p.ctx)
}

// Close returns once nothing more will be sent to the node.
func (p *Proxy) Close() {
	_ = p.listener.Close()
	p.stop()
	p.tasks.Wait()
}
