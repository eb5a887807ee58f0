package fault

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/text/words"
	"github.com/lockbench/lockbench/workload"
)

func (p *Plan) strike(r *rule, pt *Point) Effect {
	switch r.Do.Victim() {
	case workload.OnWorker:
		return p.strikeWorker(r, pt)
	case workload.OnCommand:
		if r.Nodes != "" && r.Nodes != workload.AnyNode {
			r.struck = *pt
			r.remaining = slices.DeleteFunc(r.Nodes.Pick(p.lockNodes, p.random), func(n workload.NodeID) bool { return n == pt.Node })
		}
		return p.strikeCommand(r, pt)
	case workload.OnServer:
		for _, server := range p.servers(r, pt) {
			p.strikeServer(r, pt, server)
		}
	case workload.OnLink:
		for _, server := range p.servers(r, pt) {
			p.strikeLink(r, pt, server)
		}
	case workload.OnNode:
		p.strikeNodes(r, pt)
	}
	return Effect{}
}

// fired records a fault. Its note is a phrase whose subject is the server, or
// else the worker, or else the node.
func (p *Plan) fired(r *rule, pt *Point, worker workload.WorkerID, detail history.Detail) {
	e := history.Event{Type: history.Info, Op: history.Fault, Detail: &detail}
	detail.Name = string(r.Do)
	if pt != nil {
		e.Key, detail.Step = pt.Item, string(pt.Step)
	}
	if worker.Server != 0 {
		e.Worker = worker.String()
	}
	if r.fired++; r.fired == 1 {
		r.firedAt, r.item = p.points, e.Key
	}
	p.healed = max(p.healed, p.world.Now()+detail.For)
	p.trace.restart()
	p.world.Record(e)
}

func (p *Plan) strikeWorker(r *rule, pt *Point) Effect {
	if r.Do == workload.SlowWork {
		d := p.draw(r.For)
		p.fired(r, pt, pt.Worker, history.Detail{For: d, Note: "worked for " + words.Duration(d)})
		return Effect{Delay: d}
	}
	worker := r.Worker
	if pt != nil {
		worker = pt.Worker
	} else if worker.Number == 0 {
		worker = workload.WorkerID{Server: cmp.Or(r.Server, p.anyServer()), Number: 1 + p.random.IntN(int(p.scenario.Workers))}
	}
	if request := p.world.Running(worker); request > 0 && (pt == nil || pt.Request == request) {
		p.fired(r, pt, worker, history.Detail{Note: "had its request cancelled"})
		p.world.Cancel(worker, request)
	}
	return Effect{}
}

func (p *Plan) strikeCommand(r *rule, pt *Point) Effect {
	effect := Effect{Delay: p.draw(r.For)}
	what := "its " + string(pt.Step) + " command"
	if p.lockNodes > 1 && pt.Node != workload.StoreNode {
		what += " on " + pt.Node.String()
	}
	if pt.Phase != workload.Send {
		what = "the reply to " + what
	}
	note := "had " + what + " delayed by " + words.Duration(effect.Delay)
	if r.For == "" {
		effect.Lost, note = cmp.Or(r.Mode, workload.Silent), "lost "+what
	}
	if effect.Lost == workload.Refusing {
		note += " when the connection was reset"
	}
	p.fired(r, pt, pt.Worker, history.Detail{Node: pt.Node.String(), For: effect.Delay, Note: note})
	return effect
}

func (p *Plan) anyServer() workload.ServerID {
	return workload.ServerID(1 + p.random.IntN(int(p.scenario.Servers)))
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

// culprit is the worker that set off a fault on its own server, if one did.
func culprit(pt *Point, server workload.ServerID) workload.WorkerID {
	if pt != nil && pt.Worker.Server == server {
		return pt.Worker
	}
	return workload.WorkerID{}
}

func (p *Plan) strikeServer(r *rule, pt *Point, server workload.ServerID) {
	detail := history.Detail{Server: server.String(), Note: "crashed"}
	if r.Do == workload.Pause {
		detail.For = p.draw(r.For)
		detail.Note = "froze for " + words.Duration(detail.For)
		p.fired(r, pt, culprit(pt, server), detail)
		p.world.Pause(server, detail.For)
		return
	}
	restart := time.Duration(-1)
	if r.Restart != "" {
		restart = p.draw(r.Restart)
		detail.For, detail.Note = restart, "crashed for "+words.Duration(restart)
	}
	p.fired(r, pt, culprit(pt, server), detail)
	p.world.Crash(server, restart)
}

func (p *Plan) strikeNodes(r *rule, pt *Point) {
	nodes := cmp.Or(r.Nodes, workload.AnyNode).Pick(p.lockNodes, p.random)
	item := cmp.Or(r.Key, p.setup.Items[0])
	if pt != nil {
		item = cmp.Or(pt.Item, item)
		if r.Nodes == "" && pt.Node != workload.StoreNode {
			nodes = []workload.NodeID{pt.Node}
		}
	}
	size := p.draw(cmp.Or(r.Lag, r.By))
	note := map[workload.Action]string{
		workload.Restart:   "restarted with no data",
		workload.Failover:  "failed over to a replica that was " + words.Duration(size) + " behind",
		workload.ClockJump: "had its clock jump ahead by " + words.Duration(size),
		workload.Evict:     "evicted the lock's key",
	}[r.Do]
	for _, node := range nodes {
		p.fired(r, pt, workload.WorkerID{}, history.Detail{Node: node.String(), Note: note})
		p.world.StrikeNode(node, r.Do, item, size)
	}
}

// linkFault lies between a server and some nodes, in both directions.
type linkFault struct {
	server        workload.ServerID
	nodes         []workload.NodeID
	until         time.Duration
	delay, jitter time.Duration
	lost          workload.Mode
}

func (p *Plan) strikeLink(r *rule, pt *Point, server workload.ServerID) {
	nodes := workload.AllNodes
	if r.step.OnStore() {
		nodes = workload.Store
	}
	d := p.draw(r.For)
	link := linkFault{
		server: server, nodes: cmp.Or(r.Nodes, nodes).Pick(p.lockNodes, p.random),
		until: p.world.Now() + d, delay: p.draw(r.Delay), jitter: p.draw(r.Jitter),
	}
	if len(link.nodes) == 0 {
		return
	}
	names := make([]string, len(link.nodes))
	for i, node := range link.nodes {
		names[i] = node.String()
	}
	whom := words.List("and", names...) + " for " + words.Duration(d)
	note := "had " + words.Duration(link.delay) + " more latency to " + whom
	if r.Do == workload.Partition {
		link.lost, note = cmp.Or(r.Mode, workload.Silent), "was cut off from "+whom
	}
	p.links = append(p.links, link)
	p.fired(r, pt, culprit(pt, server), history.Detail{Server: server.String(), Node: strings.Join(names, ","), For: d, Note: note})
	p.healed = max(p.healed, link.until+link.delay+link.jitter)
}

// Link returns what the link faults now in force do to traffic, in either
// direction, between a server and a node.
func (p *Plan) Link(server workload.ServerID, node workload.NodeID) Effect {
	var effect Effect
	if len(p.links) == 0 {
		return effect
	}
	now := p.world.Now()
	p.links = slices.DeleteFunc(p.links, func(link linkFault) bool { return link.until <= now })
	for _, link := range p.links {
		if link.server == server && slices.Contains(link.nodes, node) {
			effect = effect.Add(Effect{link.delay + time.Duration(p.random.Int64N(int64(link.jitter)+1)), link.lost})
		}
	}
	return effect
}
