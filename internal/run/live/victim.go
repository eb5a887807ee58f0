package live

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/run/fault"
	"github.com/lockbench/lockbench/internal/run/live/node"
	"github.com/lockbench/lockbench/internal/run/live/proc"
	"github.com/lockbench/lockbench/internal/run/plan"
	"github.com/lockbench/lockbench/internal/run/wire"
	"github.com/lockbench/lockbench/strategies"
	"github.com/lockbench/lockbench/workload"
)

// Node implements director.Stage.
func (r *runner) Node(aim plan.Aim) fault.Node {
	if d := r.deployments[int(aim.Node)]; d != nil {
		return deploymentVictim{nodeVictim{r, aim}, d}
	}
	return nodeVictim{r, aim}
}

// nodeVictim is a fault.Node. Its methods are called in a turn.
type nodeVictim struct {
	*runner
	aim plan.Aim
}

func (v nodeVictim) Restart() {
	if n := v.nodes[int(v.aim.Node)]; n != nil && len(v.engine.options.URLs) == 0 {
		n.Restart(v.ctx)
	} else {
		v.emulate(fault.Restart, "the lock's keys were deleted and its connections closed", func(s *node.Server) error {
			return s.Delete(v.ctx, v.lockKeys())
		})
	}
	v.director.Link.Disconnect(v.aim.Node, nil)
}

func (v nodeVictim) Failover(lag time.Duration) bool {
	hit := v.nodes[int(v.aim.Node)].Failover(v.ctx, lag)
	if v.setup.Topology() == strategies.Standalone {
		v.director.Link.Disconnect(v.aim.Node, nil)
	}
	return hit
}

func (v nodeVictim) JumpClock(by time.Duration) {
	v.emulate(fault.ClockJump, "the TTLs of the lock's keys were shortened", func(s *node.Server) error { return s.Age(v.ctx, v.lockKeys(), by) })
}

func (v nodeVictim) Evict() (found bool) {
	keys := v.lockKeys()
	keys.Only = func(key string) bool {
		found = found || v.isAim(key)
		return v.isAim(key)
	}
	v.emulate(fault.Evict, "the lock's key was deleted", func(s *node.Server) error { return s.Delete(v.ctx, keys) })
	return found
}

func (v nodeVictim) isAim(key string) bool { return v.director.Link.ItemOf(key) == v.aim.Item }

// lockKeys selects the run's keys but for the stock, since the node may be the store as well.
func (r *runner) lockKeys() node.Keys {
	return node.Keys{
		Prefix: r.setup.Prefix,
		Only:   func(key string) bool { return !strings.Contains(key, r.setup.StockKey("")) },
	}
}

// emulate brings about what a fault would, where the fault itself cannot be made.
func (v nodeVictim) emulate(kind *fault.Kind, how string, change func(*node.Server) error) {
	v.note(kind.Name + " was emulated: " + how)
	if err := v.use(v.aim.Node, change); err != nil {
		v.abort("cannot emulate %s on %s: %v", kind.Name, v.aim.Node, err)
	}
}

// deploymentVictim is a fault.Deployment.
type deploymentVictim struct {
	nodeVictim
	deployment *node.Deployment
}

// key returns one of the lock's keys that now exists, or "". In a cluster it tells which primary to strike.
func (v deploymentVictim) key() (key string) {
	v.failed(v.use(v.aim.Node, func(s *node.Server) error {
		found, err := s.Find(v.ctx, node.Keys{Prefix: v.setup.Prefix, Only: v.isAim})
		key = cmp.Or(key, found)
		return err
	}))
	return key
}

// failed ends the run if there is an error.
func (v deploymentVictim) failed(err error) bool {
	if err != nil {
		v.abort("cannot strike %s: %v", v.aim.Node, err)
	}
	return err != nil
}

// isolate returns nil if it has struck nothing. apart picks out the connections to the primary.
func (v deploymentVictim) isolate(lag time.Duration) (outage *node.Outage, apart func(wire.Transport) bool) {
	key := cmp.Or(v.key(), v.director.Link.KeyOf(v.aim.Item))
	outage, err := v.deployment.Isolate(v.ctx, key, lag)
	v.failed(err)
	return outage, func(t wire.Transport) bool { return t.(*socketPair).to.addr == outage.Addr }
}

// Failover keeps the primary from its clients too, so that it is as good as dead until it is a replica.
func (v deploymentVictim) Failover(lag time.Duration) bool {
	outage, apart := v.isolate(lag)
	if outage != nil {
		gone := target{v.aim.Node, outage.Addr}
		v.down[gone] = true
		v.director.Link.Disconnect(v.aim.Node, apart)
		v.seeThrough(outage, 0, func() { delete(v.down, gone) })
	}
	return outage != nil
}

func (v deploymentVictim) Split(d time.Duration) (server string) {
	outage, apart := v.isolate(0)
	if outage == nil {
		return ""
	}
	v.seeThrough(outage, d, v.director.Link.Split(v.aim.Node, v.aim.Server, apart))
	return v.aim.Server.String()
}

// seeThrough ends an outage once another primary has been elected, and after d at the earliest.
// It calls heal in a turn, when clients may reach the old primary again.
func (v deploymentVictim) seeThrough(outage *node.Outage, d time.Duration, heal func()) {
	start, settled := proc.Now(), v.director.Link.Unsettle(v.aim.Node)
	if v.setup.Scenario.Scale != v.engine.options.TimeScale {
		v.note("--time-scale was not applied in full, since an election takes real time")
	}
	v.tasks.Go(func() {
		if v.deployment.Topology == strategies.Cluster {
			// A cluster's primary stops serving once it notices the cut, which takes 15 s by default.
			proc.SleepUntil(start+d/3, v.ctx.Done())
		}
		err := outage.AwaitElection(v.ctx)
		v.turn(func() { v.checkElection(start-v.origin, err) })
		if err == nil && proc.SleepUntil(start+d, v.ctx.Done()) {
			if err = outage.Rejoin(v.ctx); err == nil {
				v.turn(heal)
				err = outage.Settle(v.ctx)
			}
		}
		v.turn(func() {
			settled()
			v.failed(err)
		})
	})
}

// checkElection is called when an election that began at start has ended. A scenario pairs
// an election with slow work so that a rival reaches the new primary while the holder is inside.
// If the work was over first, the run has not tested that.
func (r *runner) checkElection(start time.Duration, failure error) {
	const rivalsArrival = 300 * time.Millisecond
	if failure != nil {
		r.slowElection = r.now - start
	}
	if slices.ContainsFunc(r.setup.Scenario.Faults, func(f workload.Fault) bool { return f.Repeats() }) {
		return // Faults that are left to chance are not meant to meet.
	}
	for _, e := range r.director.History.Events.Of(history.Fault) {
		if end := e.T + e.Info().For; e.Info().Effect == history.Slows && start < end && end < r.now+rivalsArrival {
			r.slowElection = r.now - start
		}
	}
}

func (v deploymentVictim) MoveSlot(d time.Duration) bool {
	key := v.key()
	if key == "" {
		return false
	}
	finish, err := v.deployment.MoveSlot(v.ctx, key)
	if v.failed(err) || finish == nil {
		return false
	}
	v.After(d, func() { v.failed(finish()) })
	return true
}
