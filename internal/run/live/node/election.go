package node

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/lockbench/lockbench/internal/run/live/proc"
	"github.com/lockbench/lockbench/strategies"
)

// Outage is a primary that no other server of its deployment can reach. It runs on, so
// that a client which still reaches it is served. Call its methods in order.
type Outage struct {
	// Addr is the address that the primary announces.
	Addr string
	d    *Deployment
	old  *member
}

// Isolate cuts off the primary that serves a key. Its replica lacks the last lag of
// its writes. The outage is nil if the deployment is unsettled.
func (d *Deployment) Isolate(ctx context.Context, key string, lag time.Duration) (*Outage, error) {
	if d.unsettled.Swap(true) {
		return nil, nil
	}
	d.elected.Store(true)
	owner, _, err := d.Owner(ctx, key)
	if err != nil {
		return nil, err
	}
	old := d.memberOf(owner)
	old.gate.shut(proc.Now() - lag)
	old.partner.gate.pace.Store(new(pace))
	return &Outage{old.announced, d, old}, nil
}

func (d *Deployment) memberOf(s *Server) *member {
	return d.members[slices.IndexFunc(d.members, func(m *member) bool { return m.Server == s })]
}

// AwaitElection returns once the others have made the replica their primary.
func (o *Outage) AwaitElection(ctx context.Context) error {
	if o.d.Topology == strategies.Cluster {
		return o.d.electByCluster(ctx, o.old)
	}
	return o.d.electBySentinels(ctx, o.old)
}

// Rejoin ends the outage, and returns once the old primary knows that it is a replica.
func (o *Outage) Rejoin(ctx context.Context) error {
	if o.d.Topology == strategies.Sentinel {
		defer o.old.gate.open()
		// A sentinel would give the same order, but only after eight seconds.
		return o.old.replicate(ctx, o.old.partner.announced)
	}
	o.old.gate.open()
	return poll(ctx, "the old primary did not rejoin the cluster", func() (bool, error) { return o.old.says(ctx, "role:slave") })
}

// Settle returns once the old primary has caught up, and the deployment can bear another fault.
func (o *Outage) Settle(ctx context.Context) error {
	d := o.d
	err := o.old.partner.awaitReplica(ctx)
	if d.Topology == strategies.Cluster {
		err = errors.Join(err, d.settleCluster(ctx))
	}
	d.replication.Failovers--
	d.replicate(d.replication)
	d.unsettled.Store(err != nil)
	return err
}
