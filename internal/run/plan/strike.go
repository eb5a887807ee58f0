package plan

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/run/fault"
	"github.com/lockbench/lockbench/internal/run/refusal"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/workload"
)

// strike finds the victims of a rule and lets its fault strike each. It returns
// the fate of the worker or the command at pt, which is nil when time set the rule off.
func (p *Plan) strike(r *rule, pt *Point) (fate fault.Fate) {
	r.attempts++
	switch strike := r.kind.Strike.(type) {
	case fault.OnWorker:
		fate.Delay = p.strikeWorker(r, pt, strike)
	case fault.OnCommand:
		fate = p.strikeCommand(r, pt, strike)
	case fault.OnServer:
		for _, server := range p.servers(r, pt) {
			p.fire(r, pt, func(e *history.Event) fault.Hit {
				p.blameServer(e, pt, server)
				hit := strike(p.world.Server(server), p.args(r))
				if pt != nil && pt.Worker.Server == server {
					p.frozenFor = max(p.frozenFor, hit.For)
				}
				return hit
			})
		}
	case fault.OnLink:
		for _, server := range p.servers(r, pt) {
			p.strikeLink(r, pt, server, strike)
		}
	case fault.OnNode:
		if !p.setup.Strategy.LocksInDB {
			p.strikeNodes(r, pt, strike)
		}
	}
	return fate
}

func (p *Plan) args(r *rule) fault.Args {
	a := fault.Args{
		For: p.draw(r.For), Delay: p.draw(r.Delay), Jitter: p.draw(r.Jitter), Lag: p.draw(r.Lag), By: p.draw(r.By),
		Restart: fault.Never, Refusing: r.Mode == workload.Refusing, Error: refusal.Code(r.Error),
	}
	if r.Restart != "" {
		a.Restart = p.draw(r.Restart)
	}
	return a
}

// fire records a fault if it hits. hit strikes, and names the victim in the event.
func (p *Plan) fire(r *rule, pt *Point, hit func(*history.Event) fault.Hit) {
	p.world.RecordCause(func() *history.Event {
		e := &history.Event{Type: history.Info, Op: history.Fault, Detail: &history.Detail{Name: string(r.Do), Effect: r.kind.Effect}}
		if pt != nil {
			e.Key, e.Detail.Step = pt.Item, string(pt.Step)
		}
		conditions, start := len(p.conditions), p.world.Now()
		done := hit(e)
		if done.Note == "" {
			return nil
		}
		e.Detail.Note, e.Detail.For = done.Note, done.For
		if r.fired++; r.fired == 1 {
			r.firedAt, r.item = p.points, e.Key
		}
		if len(p.conditions) == conditions { // A condition has said for itself how long it is felt.
			p.all.extend(start + done.For)
			p.excusing.extend(start + done.For)
		}
		p.trace.restart(p.world.Recorded())
		return e
	})
}

// sender names the worker at a point, as far as that is known.
func (p *Plan) sender(pt *Point) string {
	if pt.Traffic != nil {
		return pt.Traffic.Sender()
	}
	return p.setup.Name(pt.Worker)
}

// blameServer names a server as the victim, with the worker on it that set the fault off.
func (p *Plan) blameServer(e *history.Event, pt *Point, server workload.ServerID) {
	if e.Detail.Server = server.String(); pt != nil && pt.Worker.Server == server {
		e.Worker = p.sender(pt)
	}
}

// workerVictim is a fault.Worker.
type workerVictim struct {
	world   World
	id      workload.WorkerID
	request int
	delay   time.Duration
}

func (w *workerVictim) Delay(d time.Duration) { w.delay += d }

func (w *workerVictim) Cancel() bool {
	running := w.request > 0 && w.world.Running(w.id) == w.request
	if running {
		w.world.Cancel(w.id, w.request)
	}
	return running
}

func (p *Plan) strikeWorker(r *rule, pt *Point, strike fault.OnWorker) time.Duration {
	victim := &workerVictim{world: p.world, id: r.Worker}
	if pt != nil {
		victim.id, victim.request = pt.Worker, pt.Request
	} else {
		if victim.id.Number == 0 {
			anyServer := workload.ServerID(1 + p.random.IntN(int(p.scenario.Servers)))
			victim.id = workload.WorkerID{Server: cmp.Or(r.Server, anyServer), Number: 1 + p.random.IntN(int(p.scenario.Workers))}
		}
		victim.request = p.world.Running(victim.id)
	}
	p.fire(r, pt, func(e *history.Event) fault.Hit {
		e.Worker = victim.id.String()
		return strike(victim, p.args(r))
	})
	return victim.delay
}

func (p *Plan) strikeCommand(r *rule, pt *Point, strike fault.OnCommand) (fate fault.Fate) {
	args := p.args(r)
	args.Victim = "its " + string(pt.Step) + " command"
	if p.lockNodes > 1 && pt.Node != workload.StoreNode {
		args.Victim += " on " + pt.Node.String()
	}
	if r.kind.OnReply {
		args.Victim = "the reply to " + args.Victim
	}
	p.fire(r, pt, func(e *history.Event) (hit fault.Hit) {
		fate, hit = strike(args)
		if e.Detail.Node = pt.Node.String(); !hit.WholeNode {
			e.Worker = p.sender(pt)
		} else if hit.For > 0 {
			p.impose(condition{workload.AllServers, []workload.NodeID{pt.Node}, p.world.Now() + hit.For, fate})
		}
		return hit
	})
	return fate
}

// servers returns the living servers that r strikes.
func (p *Plan) servers(r *rule, pt *Point) []workload.ServerID {
	chosen := cmp.Or(r.Server, r.Worker.Server)
	if pt != nil && chosen == 0 {
		chosen = pt.Worker.Server
	}
	var alive []workload.ServerID
	for server := workload.ServerID(1); int(server) <= int(p.scenario.Servers); server++ {
		if (chosen <= 0 || chosen == server) && p.world.Alive(server) {
			alive = append(alive, server)
		}
	}
	if chosen == 0 && len(alive) > 0 {
		i := p.random.IntN(len(alive))
		return alive[i : i+1]
	}
	return alive
}

func (p *Plan) strikeLink(r *rule, pt *Point, server workload.ServerID, strike fault.OnLink) {
	usual := workload.AllNodes
	if r.step.OnStore() {
		usual = workload.Store
	}
	nodes := cmp.Or(r.Nodes, usual).Pick(p.lockNodes, p.random)
	if len(nodes) == 0 {
		return
	}
	names := make([]string, len(nodes))
	for i, node := range nodes {
		names[i] = node.String()
	}
	args := p.args(r)
	args.Victim = words.List("and", names...)
	p.fire(r, pt, func(e *history.Event) fault.Hit {
		p.blameServer(e, pt, server)
		e.Detail.Node = strings.Join(names, ",")
		fate, hit := strike(args)
		p.impose(condition{server, nodes, p.world.Now() + hit.For, fate})
		hit.For += fate.Delay + fate.Jitter // It lasts until the last packet that it has delayed arrives.
		return hit
	})
}

func (p *Plan) strikeNodes(r *rule, pt *Point, strike fault.OnNode) {
	nodes := cmp.Or(r.Nodes, workload.AnyNode).Pick(p.lockNodes, p.random)
	aim := Aim{Item: cmp.Or(r.Key, p.setup.Items[0]), Server: cmp.Or(r.Server, r.Worker.Server, 1)}
	if pt != nil {
		aim.Item, aim.Server = cmp.Or(pt.Item, aim.Item), pt.Worker.Server
		if r.Nodes == "" && pt.Node != workload.StoreNode {
			nodes = []workload.NodeID{pt.Node}
		}
	}
	args := p.args(r)
	for _, aim.Node = range nodes {
		p.fire(r, pt, func(e *history.Event) fault.Hit {
			e.Detail.Node = aim.Node.String()
			return strike(p.world.Node(aim), args)
		})
	}
}

// spreadTo notes the other nodes on which a fault on a command is to strike the same command.
func (p *Plan) spreadTo(r *rule, pt *Point) {
	if r.kind.Strike.Victim() == fault.ACommand && r.Nodes != "" && r.Nodes != workload.AnyNode {
		r.struck = *pt
		r.remaining = slices.DeleteFunc(r.Nodes.Pick(p.lockNodes, p.random), func(n workload.NodeID) bool { return n == pt.Node })
	}
}
