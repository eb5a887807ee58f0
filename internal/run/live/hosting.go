package live

import (
	"time"

	"github.com/lockbench/lockbench/workload"
)

// hosting is where the application servers of one run live: each in a process of its own,
// or all in a warm process that other runs use too.
type hosting interface {
	// admit waits until the run may start its servers. The caller calls done once they are ready.
	admit(r *runner) (done func(), err error)
	// process returns the process for one more server.
	process(r *runner) (*process, error)

	pause(s *seat, d time.Duration)
	resume(s *seat)
	kill(s *seat)
	// close ends a server once the run is over.
	close(s *seat)
	// leave is called once all the servers have ended.
	leave()

	// watch returns when the run is over, and has then set r.stall.
	watch(r *runner)
	// tolerance is the longest stall that does not spoil a run.
	tolerance(s *workload.Scenario) time.Duration
	// pulse is the time between two signs of life of a process.
	pulse(s *workload.Scenario) time.Duration
}

// queueFor waits for room in a channel that limits how many runs prepare their servers at once.
func (r *runner) queueFor(preparing chan struct{}) (done func(), err error) {
	select {
	case preparing <- struct{}{}:
		return func() { <-preparing }, nil
	case <-r.ctx.Done():
		return nil, r.ctx.Err()
	}
}

// ownProcesses gives each server a process, and pauses and kills it with signals.
type ownProcesses struct{}

func (ownProcesses) admit(r *runner) (func(), error)     { return r.queueFor(r.engine.preparing) }
func (ownProcesses) process(r *runner) (*process, error) { return r.engine.startProcess() }
func (ownProcesses) pause(s *seat, _ time.Duration)      { s.process.group.Pause() }
func (ownProcesses) resume(s *seat)                      { s.process.group.Resume() }
func (ownProcesses) kill(s *seat)                        { s.process.group.Kill() }
func (ownProcesses) leave()                              {}
func (ownProcesses) watch(r *runner)                     { r.watch() }

func (ownProcesses) close(s *seat) {
	if s.wantsClose && !s.link.Dead && !s.paused {
		s.closeWithin(time.Second)
	}
	s.process.close()
}

// tolerance is too short to explain a violation. The built-in scenarios leave a correct
// lock a fifth of its TTL to spare, and one hold can meet several stalls.
func (ownProcesses) tolerance(s *workload.Scenario) time.Duration {
	return max(10*time.Millisecond, time.Duration(min(s.TTL/20, s.Timeout/4)))
}

func (o ownProcesses) pulse(s *workload.Scenario) time.Duration {
	return min(o.tolerance(s)/4, 100*time.Millisecond)
}
