package node

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
)

// Supply has the servers for runs: those of the user, or else ones that it starts
// and reuses. It is safe for concurrent use.
type Supply struct {
	// Version is the servers' name and version, such as "redis 7.0.15".
	Version string

	program string
	theirs  []*Server

	mu   sync.Mutex
	idle []*Server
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

// Theirs returns a supply of the user's servers, having checked that keys under
// prefix can be written to each, and removed again.
func Theirs(ctx context.Context, urls []string, prefix string) (*Supply, error) {
	s := new(Supply)
	for _, url := range urls {
		if err := s.add(ctx, url, prefix); err != nil {
			s.Close()
			return nil, fmt.Errorf("cannot use %s: %w", WithoutPassword(url), err)
		}
	}
	return s, nil
}

func (s *Supply) add(ctx context.Context, url, prefix string) error {
	server, err := Connect(url)
	if err != nil {
		return err
	}
	s.theirs = append(s.theirs, server)
	version, err := server.Identify(ctx)
	if err != nil {
		return err
	}
	s.noteVersion(version)
	// The write comes last, so that a user who may not clean up is left no key.
	client, key := server.Client, prefix+"check"
	if err = errors.Join(client.Scan(ctx, 0, key, 1).Err(), client.Del(ctx, key).Err()); err == nil {
		err = errors.Join(client.Set(ctx, key, 1, patience).Err(), client.Del(ctx, key).Err())
	}
	if err != nil {
		return fmt.Errorf("lockbench must be able to SET, SCAN and DEL keys that start with lockbench: %w", err)
	}
	return nil
}

func (s *Supply) noteVersion(version string) {
	if s.Version == "" {
		s.Version = version
	} else if !strings.Contains(s.Version, version) {
		s.Version += ", " + version
	}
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
	client := server.Client
	if errors.Join(client.FlushAll(ctx).Err(), client.ScriptFlush(ctx).Err()) != nil {
		server.Close()
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idle = append(s.idle, server)
}

// Close ends the servers that the supply started. Every Node must have been released.
func (s *Supply) Close() {
	for _, server := range append(s.idle, s.theirs...) {
		server.Close()
	}
}
