package workload

import (
	"bytes"
	"slices"

	"github.com/lockbench/lockbench/internal/run/fault"
	"github.com/lockbench/lockbench/internal/run/refusal"
	"github.com/lockbench/lockbench/internal/text/words"
)

// Fault is one entry of a scenario's faults: what happens, when, and to whom.
type Fault struct {
	Do Action `yaml:"do"`

	// At is the time of the fault, or from which its Step and Every count.
	At Span `yaml:"at,omitempty"`
	// Every repeats the fault at random, with this mean interval.
	Every Span `yaml:"every,omitempty"`
	// Step makes the fault wait for a worker, or one of its commands, to get there.
	Step Step `yaml:"step,omitempty"`
	// Command picks the n-th command that a call sends to a node, resends included.
	Command Count `yaml:"command,omitempty"`
	When    Phase `yaml:"when,omitempty"`
	// Nth lets the first n-1 calls that reach the step pass.
	Nth Count `yaml:"nth,omitempty"`
	// Chance repeats the fault, with this probability at each matching step.
	Chance Share `yaml:"chance,omitempty"`
	// Times limits a repeating fault.
	Times Count `yaml:"times,omitempty"`
	// Follow counts only once the fault above has fired, and only on its key.
	Follow bool `yaml:"follow,omitempty"`
	// After delays the fault from its trigger.
	After Span `yaml:"after,omitempty"`
	// Optional lets a run reach a verdict even if the fault never fires.
	Optional bool `yaml:"optional,omitempty"`

	Server ServerID `yaml:"server,omitempty"`
	Worker WorkerID `yaml:"worker,omitempty"`
	Key    string   `yaml:"key,omitempty"`
	Nodes  Nodes    `yaml:"nodes,omitempty"`

	For     Span      `yaml:"for,omitempty"`
	Restart Span      `yaml:"restart,omitempty"`
	Delay   Span      `yaml:"delay,omitempty"`
	Jitter  Span      `yaml:"jitter,omitempty"`
	Lag     Span      `yaml:"lag,omitempty"`
	By      Span      `yaml:"by,omitempty"`
	Mode    Mode      `yaml:"mode,omitempty"`
	Error   ErrorCode `yaml:"error,omitempty"`
}

// Action is the name of a fault, such as "pause".
type Action string

// UnmarshalText reads an action's name.
func (a *Action) UnmarshalText(text []byte) error {
	return oneOf((*string)(a), "fault", text, fault.Names())
}

// ErrorCode is the first word of an error that a Redis node answers with, such as BUSY.
type ErrorCode string

// UnmarshalText reads a code in either case.
func (c *ErrorCode) UnmarshalText(text []byte) error {
	return oneOf((*refusal.Code)(c), "error", bytes.ToUpper(text), refusal.Codes)
}

// Step is a place in a request.
type Step string

// The steps of a worker, and the calls whose commands cross the wire.
const (
	BeforeAcquire Step = "before-acquire"
	Acquired      Step = "acquired"
	AfterRead     Step = "after-read"
	AfterCheck    Step = "after-check" // the holder of a lock that can warn it has found no warning
	BeforeWrite   Step = "before-write"
	BeforeRelease Step = "before-release"

	Acquire Step = "acquire"
	Renew   Step = "renew"
	Release Step = "release"
	Read    Step = "read"
	Write   Step = "write"

	AnyLock  Step = "lock"  // acquire, renew or release
	AnyStore Step = "store" // read or write
)

var (
	workerSteps = []Step{BeforeAcquire, Acquired, AfterRead, AfterCheck, BeforeWrite, BeforeRelease}
	wireSteps   = []Step{Acquire, Renew, Release, Read, Write, AnyLock, AnyStore}
)

// OnWire reports whether s is reached by commands and not by the worker itself.
func (s Step) OnWire() bool { return slices.Contains(wireSteps, s) }

// OnStore reports whether the commands of s go to the store.
func (s Step) OnStore() bool { return s == Read || s == Write || s == AnyStore }

// Covers reports whether a fault placed at s can strike at step.
func (s Step) Covers(step Step) bool {
	return s == step || s == AnyStore && step.OnStore() || s == AnyLock && step.OnWire() && !step.OnStore()
}

// UnmarshalText reads a step's name.
func (s *Step) UnmarshalText(text []byte) error {
	return oneOf(s, "step", text, slices.Concat(workerSteps, wireSteps))
}

// Phase is a moment in the life of a command.
type Phase string

// The phases.
const (
	Send     Phase = "send"     // before it leaves the server
	Executed Phase = "executed" // Redis has run it
	Won      Phase = "won"      // Redis has run it, and it created a key; or PostgreSQL, and it took a lock or committed a change
	Reply    Phase = "reply"    // its reply has reached the server
)

// UnmarshalText reads a phase's name.
func (p *Phase) UnmarshalText(text []byte) error {
	return oneOf(p, "moment", text, []Phase{Send, Executed, Won, Reply})
}

// Mode is how traffic is lost.
type Mode string

// The modes.
const (
	Silent   Mode = "silent"   // the client waits for its timeout
	Refusing Mode = "refusing" // the connection is reset at once
)

// UnmarshalText reads a mode's name.
func (m *Mode) UnmarshalText(text []byte) error {
	return oneOf(m, "mode", text, []Mode{Silent, Refusing})
}

func oneOf[S ~string](into *S, what string, text []byte, valid []S) error {
	if !slices.Contains(valid, S(text)) {
		return words.Unknown(what, string(text), valid)
	}
	*into = S(text)
	return nil
}

func (f *Fault) kind() *fault.Kind { return fault.Named(string(f.Do)) }

// Place returns the step and phase that trigger f, with their defaults filled
// in. The step is empty for a fault that time alone triggers.
func (f *Fault) Place() (Step, Phase) {
	step, kind := f.Step, f.kind()
	switch {
	case step != "":
	case kind.Inline:
		step = AfterRead
	case kind.Strike.Victim() == fault.ACommand && f.Nodes == Store:
		step = AnyStore
	case kind.Strike.Victim() == fault.ACommand:
		step = AnyLock
	}
	switch {
	case !step.OnWire() || f.When != "":
		return step, f.When
	case kind.OnReply:
		return step, Executed
	}
	return step, Send
}

// Repeats reports whether f can fire more than once.
func (f *Fault) Repeats() bool { return f.Every != "" || f.Chance > 0 }
