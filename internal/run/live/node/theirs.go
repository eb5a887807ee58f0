package node

import (
	"context"
	"errors"
	"fmt"
	"net"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/strategies"
)

// Theirs is what one of the user's URLs leads to.
type Theirs struct {
	URL string
	// Topology is Standalone for any single server.
	Topology strategies.Topology
	// Replicated reports whether each of its primaries has a replica. The first call can take a second.
	Replicated func() bool
	// Either server or Deployment is set.
	server     *Server
	Deployment *Deployment
	// identity is the same for any two URLs of one deployment.
	identity string
}

// Borrow returns a supply of the user's servers, having checked that keys under prefix
// can be written to each, and removed again. Further URLs of one Sentinel or Cluster are left out.
func Borrow(ctx context.Context, urls []string, prefix string) (*Supply, error) {
	s := new(Supply)
	for _, url := range urls {
		t := &Theirs{URL: url, identity: url}
		version, err := t.open(ctx, prefix)
		if err != nil {
			t.close()
			s.Close()
			return nil, fmt.Errorf("cannot use %s: %w", WithoutPassword(url), err)
		}
		if slices.ContainsFunc(s.theirs, func(other *Theirs) bool { return other.identity == t.identity }) {
			t.close()
		} else if s.theirs = append(s.theirs, t); !strings.Contains(s.Version, version) {
			s.Version = strings.TrimPrefix(s.Version+", "+version, ", ")
		}
	}
	return s, nil
}

// Theirs lists what the user's URLs lead to.
func (s *Supply) Theirs() []*Theirs { return s.theirs }

func (t *Theirs) open(ctx context.Context, prefix string) (version string, err error) {
	if version, err = t.greet(ctx); err != nil {
		return "", err
	}
	primaries := []*Server{t.server}
	if t.Topology.Elects() {
		if primaries, err = t.discover(ctx); err != nil {
			return "", err
		}
	}
	t.Replicated = sync.OnceValue(func() bool {
		// Unlike INFO and ROLE, WAIT is allowed to a restricted user.
		return !slices.ContainsFunc(primaries, func(s *Server) bool { return s.Client.Wait(context.WithoutCancel(ctx), 1, time.Second).Val() == 0 })
	})
	for _, s := range primaries {
		if err := s.Client.Scan(ctx, 0, prefix, 1).Err(); err != nil {
			return "", needsAccess(err)
		}
	}
	key, owner := prefix+"check", t.server
	if t.Deployment != nil {
		if owner, _, err = t.Deployment.Owner(ctx, key); err != nil {
			return "", err
		}
	}
	// The write comes last, so that a user who may not clean up is left no key.
	if err = owner.Client.Del(ctx, key).Err(); err == nil {
		err = errors.Join(owner.Client.Set(ctx, key, 1, patience).Err(), owner.Client.Del(ctx, key).Err())
	}
	return version, needsAccess(err)
}

func needsAccess(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("lockbench must be able to SET, SCAN and DEL keys that start with lockbench: %w", err)
}

// greet connects to the URL's own server. A sentinel has no databases, and may not know the
// user of the servers that it watches, so a refusal is followed by simpler tries.
func (t *Theirs) greet(ctx context.Context) (version string, refusal error) {
	for try, url := range []string{t.URL, forSentinel(t.URL, true), forSentinel(t.URL, false)} {
		server, err := Connect(url)
		if err != nil {
			return "", err
		}
		if version, t.Topology, err = server.greet(ctx); err == nil && (try == 0 || t.Topology == strategies.Sentinel) {
			t.server = server
			return version, nil
		}
		if server.Close(); try == 0 {
			refusal = err
		}
		if !isReply(refusal) {
			break
		}
	}
	return "", refusal
}

// discover makes the URL's server the first seed of a deployment, and returns its primaries.
func (t *Theirs) discover(ctx context.Context) (primaries []*Server, err error) {
	seed := t.server
	d := &Deployment{Topology: t.Topology, URL: t.URL, Seeds: []string{seed.URL}, servers: map[string]*Server{seed.addr(): seed}}
	t.server, t.Deployment, seed.inCluster = nil, d, t.Topology == strategies.Cluster
	if t.Topology == strategies.Sentinel {
		err = d.findSentinels(ctx, seed)
	}
	if err == nil {
		d.watched, err = d.primaries(ctx)
	}
	addrs := make([]string, len(d.watched))
	for i, s := range d.watched {
		if addrs[i] = s.addr(); t.Topology == strategies.Cluster && s != seed {
			d.Seeds = append(d.Seeds, s.URL)
		}
	}
	options, _ := ParseURL(t.URL)
	t.identity = fmt.Sprint(slices.Sorted(slices.Values(addrs)), options.DB)
	return d.watched, err
}

// findSentinels learns the primary's name, and adds the other sentinels to the seeds.
func (d *Deployment) findSentinels(ctx context.Context, seed *Server) error {
	masters, err := seed.askSentinel(ctx, "masters")
	if err != nil {
		return err
	}
	names := make([]string, len(masters))
	for i, master := range masters {
		names[i] = master["name"]
	}
	switch d.Master = MasterOf(d.URL); {
	case d.Master == "" && len(names) == 1:
		d.Master = names[0]
	case d.Master == "":
		return fmt.Errorf("the sentinel watches %d primaries: name one, as in ?%s=NAME", len(names), masterOption)
	case !slices.Contains(names, d.Master):
		return words.Unknown(masterOption, d.Master, names)
	}
	others, err := seed.askSentinel(ctx, "sentinels", d.Master)
	for _, other := range others {
		if !strings.Contains(other["flags"], "down") {
			d.Seeds = append(d.Seeds, WithAddr(seed.URL, net.JoinHostPort(other["ip"], other["port"])))
		}
	}
	return err
}

func (t *Theirs) close() {
	if t.Deployment != nil {
		t.Deployment.close()
	} else if t.server != nil {
		t.server.Close()
	}
}
