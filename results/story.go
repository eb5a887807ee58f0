package results

import (
	"time"

	"github.com/lockbench/lockbench/checker"
)

// Story is the part of one run that matters: the workers and the seconds around
// its violations, or around its first faults if nothing broke. It is about one key.
type Story struct {
	Seed int64 `json:"seed"`
	// Replay is the command that makes the run again.
	Replay string `json:"replay,omitempty"`
	Key    string `json:"key"`
	// Caption says in a sentence what broke, or that nothing did.
	Caption  string   `json:"caption"`
	Lines    []Line   `json:"lines"`
	Timeline Timeline `json:"timeline"`
}

// Line is one sentence of a story. Who is its subject: a worker, a server or a node.
type Line struct {
	At   time.Duration `json:"at_ns"`
	Who  string        `json:"who,omitempty"`
	Text string        `json:"text"`
	// Broke is set on the line at which a property broke. Its Text is the witness.
	Broke checker.Property `json:"broke,omitempty"`
}

// Timeline is a story as spans of time, all cut to lie between From and To.
type Timeline struct {
	From time.Duration `json:"from_ns"`
	To   time.Duration `json:"to_ns"`
	// Whole says that no buyer came before From or after To.
	Whole bool   `json:"whole,omitempty"`
	Lanes []Lane `json:"lanes"`
	// Node is the lock node that Owners describes. It is empty when the history
	// does not say what Redis held, and Owners shows the locks' promises instead.
	Node   string      `json:"node,omitempty"`
	Owners []Ownership `json:"owners,omitempty"`
	// Stock holds the value at From, and then what each sale left.
	Stock []Level `json:"stock,omitempty"`
	Marks []Mark  `json:"marks,omitempty"`
}

// OtherWorkers names the one lane that is shared by all further workers who sold during a story.
const OtherWorkers = "other workers"

// Lane is what one worker did. A Frozen or Dead span lies over the others.
type Lane struct {
	Worker string `json:"worker"`
	Spans  []Span `json:"spans"`
	// Steps are what the worker read and answered in the requests that the story tells.
	Steps []Step `json:"steps,omitempty"`
}

// Step is a moment of a lane, in a word or two: "read 3".
type Step struct {
	At   time.Duration `json:"at_ns"`
	Text string        `json:"text"`
	// Last is set on the step that ends a request.
	Last bool `json:"last,omitempty"`
}

// Span is a stretch of a lane.
type Span struct {
	From  time.Duration `json:"from_ns"`
	To    time.Duration `json:"to_ns"`
	State State         `json:"state"`
}

// State is what a worker is doing.
type State string

// The states.
const (
	Waiting State = "waiting"
	Holding State = "holding"
	Working State = "working" // on a request, under a strategy with no lock
	Frozen  State = "frozen"
	Dead    State = "dead"
)

// Ownership is a stretch in which a lock's key existed in Redis.
type Ownership struct {
	// Worker set the key. It may have no lane.
	Worker   string          `json:"worker"`
	From     time.Duration   `json:"from_ns"`
	To       time.Duration   `json:"to_ns"`
	Renewals []time.Duration `json:"renewals_ns,omitempty"`
	// End is "delete", "expire" or "lost", or empty if the key outlasts the timeline.
	End string `json:"end,omitempty"`
	// EndedBy is the worker that deleted the key.
	EndedBy string `json:"ended_by,omitempty"`
}

// Level is the stock from a moment on.
type Level struct {
	At   time.Duration `json:"at_ns"`
	Left int64         `json:"left"`
	// Again is set when the sale that left it was of an item already sold.
	Again bool `json:"again,omitempty"`
}

// Mark is a moment to point at: a violation if Broke is set, and otherwise a fault.
type Mark struct {
	At time.Duration `json:"at_ns"`
	// Who is a worker, a server or a node.
	Who string `json:"who,omitempty"`
	// Fault is the fault's name, such as "pause".
	Fault string `json:"fault,omitempty"`
	// Note says what the fault did: "froze for 15 s".
	Note  string           `json:"note,omitempty"`
	Broke checker.Property `json:"broke,omitempty"`
}
