// Package wire is the link between any client and a node. It reads RESP2, RESP3 and
// PostgreSQL's protocol, ties each command to the worker that sent it, lets faults
// strike it, and records it. It is the only code that applies a fault to traffic.
//
//	client ──Conn.Write──▶ frame, attribute, strike, record ──Transport.ToNode──▶ node
//	client ◀─Transport.ToClient── strike ◀────────────────────── Conn.Receive ─── node
//
// An engine supplies a clock and a Transport for each connection. Apart from the
// clients in client*.go, nothing here is safe for concurrent use.
package wire

import (
	"slices"
	"time"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/run"
	"github.com/lockbench/lockbench/internal/run/plan"
	"github.com/lockbench/lockbench/workload"
)

// World is the run that a link belongs to.
type World interface {
	Now() time.Duration
	After(d time.Duration, do func())
	// Insert adds an event, which has its time, to the history.
	Insert(e history.Event)
	// Amend replaces each event since a time with what change makes of it.
	Amend(since time.Duration, change func(history.Event) history.Event)
	Abort(reason string)
}

// Link carries all the traffic of one run.
type Link struct {
	setup *run.Setup
	world World
	plan  *plan.Plan
	// servers holds the latest process of each application server.
	servers map[workload.ServerID]*Server
	callers map[string]*caller
	keys    lockKeys
	scripts scripts
	verbs   verbs
	splits  []*split
	details map[detailKey]*history.Detail
}

// New returns a link with no servers.
func New(setup *run.Setup, world World, faults *plan.Plan) *Link {
	return &Link{
		setup: setup, world: world, plan: faults, keys: newLockKeys(setup), verbs: verbs{byName: map[string]*verb{}},
		servers: map[workload.ServerID]*Server{}, callers: map[string]*caller{}, details: map[detailKey]*history.Detail{},
	}
}

// Server is one process of an application server, from its start to its crash.
type Server struct {
	ID workload.ServerID
	// Resumes is when the server's latest pause ends.
	Resumes time.Duration
	Dead    bool

	link *Link
	name string
	// frozen is a time by which the latest pause has surely taken hold.
	frozen time.Duration
	// working is set at the server's first request. Until then it is making its
	// locker, which has no way to report an error, so its traffic is spared.
	working bool
	conns   []*Conn
	attribution
}

// Join adds a process, in place of any earlier one of the same server.
func (l *Link) Join(id workload.ServerID) *Server {
	s := &Server{ID: id, link: l, name: l.setup.Name(workload.WorkerID{Server: id})}
	s.attempts, s.wins = map[string]bool{}, map[string][]*Command{}
	for number := 1; number <= l.setup.Prober(id).Number; number++ {
		worker := workload.WorkerID{Server: id, Number: number}
		if id == run.Newcomer && worker != l.setup.Prober(id) {
			continue
		}
		c := &caller{id: worker, name: l.setup.Name(worker), server: s, nodes: make([]usage, 1+l.setup.LockNodes())}
		if earlier := l.callers[c.name]; earlier != nil {
			c.request = earlier.request
		}
		s.callers, l.callers[c.name] = append(s.callers, c), c
	}
	l.servers[id] = s
	return s
}

// Server returns the latest process of a server.
func (l *Link) Server(id workload.ServerID) *Server { return l.servers[id] }

// Running reports whether the server is neither paused nor dead.
func (s *Server) Running(now time.Duration) bool { return !s.Dead && s.Resumes <= now }

// signalDelay is ample time for SIGSTOP to reach every thread of a process.
const signalDelay = 50 * time.Millisecond

// Pause holds back what the server sends for the next d.
func (s *Server) Pause(d time.Duration) {
	now := s.link.world.Now()
	if s.Running(now) {
		s.frozen = now + min(d/2, signalDelay)
	}
	s.Resumes = max(s.Resumes, now+d)
}

// Kill closes the server's connections. What has already left it still arrives.
func (s *Server) Kill() {
	s.Dead = true
	for _, c := range slices.Clone(s.conns) {
		c.end()
	}
}

type detailKey struct {
	name string
	node workload.NodeID
	step workload.Step
}

// detail lets equal events share their details.
func (l *Link) detail(name string, node workload.NodeID, step workload.Step) *history.Detail {
	key := detailKey{name, node, step}
	d := l.details[key]
	if d == nil {
		d = &history.Detail{Name: name, Node: node.String(), Step: string(step)}
		l.details[key] = d
	}
	return d
}
