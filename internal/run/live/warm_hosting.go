package live

import (
	"time"

	"github.com/lockbench/lockbench/internal/run/live/child"
	"github.com/lockbench/lockbench/workload"
)

// warmProcess puts all the servers of a run in one warm process. No signal can strike just
// one of them, so the link holds or cuts a server's traffic, and an order stops its workers.
type warmProcess struct {
	warm *Warm
	// host is nil until the run has been admitted.
	host *host
}

func (w *warmProcess) admit(r *runner) (done func(), err error) {
	if done, err = r.queueFor(w.warm.preparing); err != nil {
		return nil, err
	}
	if w.host, err = w.warm.join(r.job.Strategy); err != nil {
		done()
		return nil, err
	}
	return done, nil
}

func (w *warmProcess) process(*runner) (*process, error) { return w.host.process, nil }

func (*warmProcess) pause(s *seat, d time.Duration) { s.order(child.Order{Pause: d}) }

// resume has nothing to do, since the order to pause says how long.
func (*warmProcess) resume(*seat) {}

func (*warmProcess) kill(s *seat) { s.order(child.Order{Close: true}) }

// close gives up the whole process if the server does not close its clients. A client
// that lives on could reach another run, once that has been given its ports.
func (*warmProcess) close(s *seat) {
	const limit = 20 * time.Second // Hundreds of servers may be closing at once.
	if !s.closeWithin(limit) {
		s.process.pass(child.Notice{Failure: "the lock's client was not closed in time"})
		s.process.close()
	}
}

func (w *warmProcess) leave() {
	if w.host != nil {
		w.warm.leave(w.host)
	}
}

func (w *warmProcess) watch(r *runner) {
	<-r.ctx.Done()
	r.stall = w.warm.worstLag(r.origin)
}

// tolerance only has to keep a fault from missing its moment, because real processes confirm any violation.
func (*warmProcess) tolerance(s *workload.Scenario) time.Duration { return time.Duration(s.TTL / 4) }

func (*warmProcess) pulse(*workload.Scenario) time.Duration { return warmPulse }
