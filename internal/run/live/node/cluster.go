package node

import (
	"context"
	"errors"
	"io"
	"net"
	"slices"
	"strconv"
	"strings"
)

const (
	clusterPrimaries = 3
	clusterSlots     = 16384
)

// The time, in milliseconds, after which a cluster takes a silent server for dead. News
// spreads at the same pace, so it is short while the cluster forms or elects. At other
// times it is long, so that a busy machine does not bring the cluster down.
const (
	calmNodeTimeout  = "3600000"
	alertNodeTimeout = "500"
)

// clusterArgs lets no replica stand for election until electByCluster allows it.
func (d *Deployment) clusterArgs(m *member) []string {
	m.busPort, _ = FreePort() // Without a port, the server fails and says so.
	args := []string{
		"--dir", d.dir, "--cluster-enabled", "yes", "--cluster-config-file", "nodes-" + m.busPort + ".conf", "--cluster-port", m.busPort,
		"--cluster-node-timeout", alertNodeTimeout, "--cluster-replica-no-failover", "yes", "--cluster-replica-validity-factor", "0",
		"--cluster-allow-replica-migration", "no", "--cluster-announce-ip", loopback,
	}
	if m.gate != nil {
		args = append(args, "--cluster-announce-port", portOf(m.gate), "--cluster-announce-bus-port", portOf(m.bus))
	}
	return args
}

// formCluster shares the slots among the first half of the members, and makes the others their replicas.
func (d *Deployment) formCluster(ctx context.Context) (err error) {
	for i, m := range d.members {
		var failure error
		m.id, failure = m.Client.ClusterMyID(ctx).Result()
		err = errors.Join(err, failure, m.Client.Do(ctx, "cluster", "set-config-epoch", i+1).Err())
	}
	for i, m := range d.members[:clusterPrimaries] {
		first, next := i*clusterSlots/clusterPrimaries, (i+1)*clusterSlots/clusterPrimaries
		err = errors.Join(err, m.Client.Do(ctx, "cluster", "addslotsrange", first, next-1).Err())
		d.Seeds = append(d.Seeds, "redis://"+m.announced)
	}
	for _, m := range d.members {
		if m.bus != nil {
			go accept(m.bus, func(peer net.Conn) { d.relayBus(peer, m) })
		}
	}
	for i := 0; i < len(d.members) && err == nil; i++ {
		err = d.meetOthers(ctx, d.members[i])
	}
	for i := 0; i < clusterPrimaries && err == nil; i++ {
		err = d.members[i].partner.Client.ClusterReplicate(ctx, d.members[i].id).Err()
	}
	for i := 0; i < clusterPrimaries && err == nil; i++ {
		err = d.members[i].awaitReplica(ctx)
	}
	if err != nil {
		return err
	}
	return d.settleCluster(ctx)
}

// meetOthers returns once a member knows all the others. A meeting that times out is tried again.
func (d *Deployment) meetOthers(ctx context.Context, m *member) error {
	return poll(ctx, "the cluster's servers did not find one another", func() (bool, error) {
		known, err := m.Client.ClusterNodes(ctx).Result()
		strangers := slices.DeleteFunc(slices.Clone(d.members), func(other *member) bool { return strings.Contains(known, other.id) })
		for _, other := range strangers {
			host, port, _ := net.SplitHostPort(other.announced)
			busPort := other.busPort
			if other.bus != nil {
				busPort = portOf(other.bus)
			}
			err = errors.Join(err, m.Client.Do(ctx, "cluster", "meet", host, port, busPort).Err())
		}
		return len(strangers) == 0, err
	})
}

// settleCluster returns once every server knows every role, and suspects no other.
func (d *Deployment) settleCluster(ctx context.Context) error {
	agree := func() error {
		return pollAll(ctx, "the cluster did not settle", d.watched, func(s *Server) (bool, error) {
			nodes, err := s.Client.ClusterNodes(ctx).Result()
			// The flags of a suspect are "fail" and "fail?", and each replica has "nofailover".
			suspects := strings.Contains(strings.ReplaceAll(nodes, "nofailover", ""), "fail")
			return !suspects && strings.Count(nodes, "slave") == clusterPrimaries && strings.Count(nodes, "\n") == len(d.members) &&
				strings.Contains(s.Client.ClusterInfo(ctx).Val(), "cluster_state:ok"), err
		})
	}
	if err := agree(); err != nil {
		return err
	}
	// A stall may have raised a suspicion just before the timeout was lengthened.
	return errors.Join(d.setNodeTimeout(ctx, calmNodeTimeout), agree())
}

func (d *Deployment) setNodeTimeout(ctx context.Context, milliseconds string) (err error) {
	for _, m := range d.members {
		err = errors.Join(err, m.Client.ConfigSet(ctx, "cluster-node-timeout", milliseconds).Err())
	}
	return err
}

// relayBus carries a connection to a member's cluster bus, for as long as the gates of both ends are open.
func (d *Deployment) relayBus(peer net.Conn, to *member) {
	// The header of the first message ends with the id of its sender.
	const idStart, idEnd = 40, 80
	header := make([]byte, idEnd)
	if _, err := io.ReadFull(peer, header); err != nil {
		return
	}
	from := slices.IndexFunc(d.members, func(m *member) bool { return m.id == string(header[idStart:]) })
	if from < 0 {
		return
	}
	here, there := to.gate.opening.Load().shut, d.members[from].gate.opening.Load().shut
	if isClosed(here) || isClosed(there) {
		return
	}
	server, err := net.Dial("tcp", net.JoinHostPort(loopback, to.busPort))
	if err != nil {
		return
	}
	defer server.Close()
	ended := make(chan struct{}, 2)
	_, _ = server.Write(header)
	for _, ends := range [][2]net.Conn{{server, peer}, {peer, server}} {
		go func() {
			_, _ = io.Copy(ends[0], ends[1])
			ended <- struct{}{}
		}()
	}
	select {
	case <-ended:
	case <-here:
	case <-there:
	}
}

// electByCluster returns once the partner of a primary that is cut off has been voted in.
func (d *Deployment) electByCluster(ctx context.Context, old *member) error {
	candidate := old.partner
	stand := func(may bool) error {
		return candidate.Client.ConfigSet(ctx, "cluster-replica-no-failover", map[bool]string{true: "no", false: "yes"}[may]).Err()
	}
	if err := errors.Join(stand(true), d.setNodeTimeout(ctx, alertNodeTimeout)); err != nil {
		return err
	}
	err := poll(ctx, "the cluster elected no primary", func() (bool, error) { return candidate.says(ctx, "role:master") })
	return errors.Join(err, stand(false))
}

// MoveSlot hands the keys of a key's slot to another primary, as resharding does. The slot
// itself follows when finish is called. finish is nil if the deployment is unsettled.
func (d *Deployment) MoveSlot(ctx context.Context, key string) (finish func() error, err error) {
	if d.unsettled.Swap(true) {
		return nil, nil
	}
	owner, slot, err := d.Owner(ctx, key)
	if err != nil {
		return nil, err
	}
	primaries, err := d.primaries(ctx)
	if err != nil {
		return nil, err
	}
	from, to := d.memberOf(owner), d.memberOf(primaries[(slices.Index(primaries, owner)+1)%len(primaries)])
	setSlot := func(s *Server, state string, m *member) error {
		return s.Client.Do(ctx, "cluster", "setslot", slot, state, m.id).Err()
	}
	if err := errors.Join(setSlot(to.Server, "importing", from), setSlot(owner, "migrating", to)); err != nil {
		return nil, err
	}
	keys, err := owner.Client.ClusterGetKeysInSlot(ctx, slot, 1_000_000).Result()
	if err == nil && len(keys) > 0 {
		host, port, _ := net.SplitHostPort(to.addr())
		migrate := []any{"migrate", host, port, "", 0, strconv.FormatInt(patience.Milliseconds(), 10), "keys"}
		for _, key := range keys {
			migrate = append(migrate, key)
		}
		err = owner.Client.Do(ctx, migrate...).Err()
	}
	return func() error {
		err := setSlot(to.Server, "node", to)
		for _, s := range primaries {
			err = errors.Join(err, setSlot(s, "node", to))
		}
		d.unsettled.Store(err != nil)
		return err
	}, err
}
