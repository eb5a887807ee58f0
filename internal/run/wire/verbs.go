package wire

import (
	"cmp"
	"slices"

	"github.com/lockbench/lockbench/workload"
)

// verb is what a command to a lock node does, with what the run has shown of its use.
type verb struct {
	// whileWaiting and whileHolding say that it has been put down to a waiter, and to a holder.
	whileWaiting, whileHolding bool
	// beforeHolding says that a server has sent it before it ever had the lock, so it is surely a waiter's.
	beforeHolding bool
	// wins says that it has created a lock's key for an acquire.
	wins bool
	// releases counts the releases during which the releasing server sent it.
	releases int
}

// verbs holds the verbs of a run. All its servers run the same lock, so each learns from the others.
type verbs struct {
	byName map[string]*verb
	// releasing is the likeliest to be a release's own. It is nil until a release has ended.
	releasing *verb
}

// verbName is the script that a command runs or loads, or else the command's name.
func (s *Server) verbName(c *Command) string { return cmp.Or(s.link.scripts.digestOf(c), c.Name) }

func (all *verbs) named(name string) *verb {
	if all.byName[name] == nil {
		all.byName[name] = new(verb)
	}
	return all.byName[name]
}

// hear notes a command's verb for each release of its item that is under way.
func (s *Server) hear(c *Command) {
	for _, w := range s.callers {
		if w.lockStep == workload.Release && (c.point.Item == "" || c.point.Item == w.item) && !slices.Contains(w.heard, c.verb) {
			w.heard = append(w.heard, c.verb)
		}
	}
}

// countRelease counts the verbs that were heard during a worker's release, which has ended.
func (all *verbs) countRelease(w *caller) {
	for _, v := range w.heard {
		if v.releases++; all.releasing == nil || v.likelierReleases(all.releasing) {
			all.releasing = v
		}
	}
	w.heard = w.heard[:0]
}

// likelierReleases compares two verbs. A release's own verb comes in every release, and one that
// strays in from another worker comes only in some. In a tie, one that takes the lock is the stray.
func (v *verb) likelierReleases(other *verb) bool {
	return v.releases > other.releases || v.releases == other.releases && other.wins && !v.wins
}

// opensRelease reports whether a verb can be the first that a release sends. One that has other uses
// may be: a lock can read its key both to wait and to release, or undo a lost attempt with its release script.
func (all *verbs) opensRelease(v *verb) bool {
	switch {
	case !v.whileWaiting && !v.whileHolding:
		return true
	case all.releasing == nil:
		return !v.wins
	}
	return !all.releasing.likelierReleases(v)
}

// opensAcquire reports whether a verb can be the first that an acquire sends. A
// renewal, or the last command of a release, can arrive after the worker has moved on.
func (v *verb) opensAcquire() bool {
	return v.beforeHolding || v.wins || v.releases == 0 && !v.whileHolding
}

// trailsRelease reports whether a command that no worker is waiting for is the rest of a release.
// v is nil for a command that came with a hint.
func (v *verb) trailsRelease() bool { return v != nil && v.releases > 0 && !v.whileHolding }

// Mistaken implements plan.Traffic.
func (c *Command) Mistaken() bool {
	return c.point.Step == workload.Release && c.opener != nil && !c.conn.server.link.verbs.opensRelease(c.opener)
}
