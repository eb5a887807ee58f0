package node

import (
	"context"
	"fmt"
	"net"
	"os"
	"slices"

	"github.com/lockbench/lockbench/strategies"
)

// Deployment returns an empty Sentinel or Cluster of our own. Its servers reach one another
// through gates only if the run needs that, so that a benchmark has nothing in between.
func (s *Supply) Deployment(ctx context.Context, topology strategies.Topology, replication Replication) (*Deployment, error) {
	gated := replication.Lag > 0 || replication.Failovers > 0
	d := s.reuse(topology, gated)
	if d == nil {
		d = &Deployment{Topology: topology, servers: map[string]*Server{}, supply: s}
		if err := d.start(ctx, gated); err != nil {
			d.close()
			return nil, fmt.Errorf("cannot set up the topology %s: %w", topology, err)
		}
	}
	d.replicate(replication)
	return d, nil
}

func (s *Supply) reuse(topology strategies.Topology, gated bool) *Deployment {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i, d := range s.idleDeployments {
		if d.Topology == topology && (d.members[0].gate != nil) == gated {
			s.idleDeployments = slices.Delete(s.idleDeployments, i, i+1)
			return d
		}
	}
	return nil
}

func (s *Supply) keep(d *Deployment) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.idleDeployments = append(s.idleDeployments, d)
}

func (d *Deployment) start(ctx context.Context, gated bool) (err error) {
	// Sentinels and the servers of a cluster each insist on a small file.
	if d.dir, err = os.MkdirTemp("", "lockbench-"+string(d.Topology)+"-"); err != nil {
		return err
	}
	pairs, form := 1, d.formSentinel
	if d.Topology == strategies.Cluster {
		pairs, form = clusterPrimaries, d.formCluster
	}
	for i := range 2 * pairs {
		if err := d.startMember(ctx, gated); err != nil {
			return err
		}
		if m := d.members[i]; i >= pairs {
			m.partner, d.members[i-pairs].partner = d.members[i-pairs], m
		}
	}
	d.URL = d.members[0].URL
	return form(ctx)
}

func (d *Deployment) startMember(ctx context.Context, gated bool) (err error) {
	m := new(member)
	d.members = append(d.members, m)
	var more []string
	if gated {
		g, err := newGate()
		if err != nil {
			return err
		}
		m.gate, more = g, []string{"--replica-announce-port", portOf(g)}
	}
	if gated && d.Topology == strategies.Cluster {
		if m.bus, err = Listen(); err != nil {
			return err
		}
	}
	m.Server, err = start(ctx, d.supply.program, dataReady, func(port string) []string {
		if d.Topology == strategies.Cluster {
			return slices.Concat(dataArgs(port), more, d.clusterArgs(m))
		}
		return slices.Concat(dataArgs(port), more)
	})
	if err != nil {
		return err
	}
	if m.announced = m.addr(); gated {
		m.announced = m.gate.Addr().String()
		go m.gate.serve(func() (net.Conn, error) { return net.Dial("tcp", m.addr()) })
	}
	m.inCluster, d.servers[m.announced], d.watched = d.Topology == strategies.Cluster, m.Server, append(d.watched, m.Server)
	return nil
}
