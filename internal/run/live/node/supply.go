package node

import (
	"context"
	"fmt"
	"sync"
)

// Supply has the servers for runs: those of the user, or else ones that it starts
// and reuses. It is safe for concurrent use.
type Supply struct {
	// Version is the servers' name and version, such as "redis 7.0.15".
	Version string

	program string
	theirs  []*Theirs

	mu              sync.Mutex
	idle            []*Server
	idleDeployments []*Deployment
}

// Own returns a supply that runs program, having tried it once.
func Own(ctx context.Context, program string) (*Supply, error) {
	s := &Supply{program: program}
	server, err := s.take(ctx)
	if err != nil {
		return nil, err
	}
	s.idle = append(s.idle, server)
	if s.Version, err = server.Identify(ctx); err != nil {
		s.Close()
		return nil, fmt.Errorf("%s: %w", program, err)
	}
	return s, nil
}

// take returns an empty server of our own, with no scripts.
func (s *Supply) take(ctx context.Context) (*Server, error) {
	s.mu.Lock()
	var server *Server
	if n := len(s.idle); n > 0 {
		server, s.idle = s.idle[n-1], s.idle[:n-1]
	}
	s.mu.Unlock()
	if server != nil {
		return server, nil
	}
	return Start(ctx, s.program)
}

// giveBack keeps a server of our own for another run, if it can be emptied.
func (s *Supply) giveBack(ctx context.Context, server *Server) {
	if server.empty(ctx) != nil {
		server.Close()
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle = append(s.idle, server)
}

// Close ends the servers that the supply started. Every Node and Deployment must have been released.
func (s *Supply) Close() {
	for _, server := range s.idle {
		server.Close()
	}
	for _, d := range s.idleDeployments {
		d.close()
	}
	for _, t := range s.theirs {
		t.close()
	}
}
