// Package refusal knows the error replies with which a Redis server declines to
// run a command: their texts, the commands that each applies to, and how to tell
// them from a command's own errors. The reference is Redis 8.
package refusal

import "strings"

// Code is the first word of an error reply.
type Code string

// The states in which a healthy server refuses commands for a while.
const (
	Busy     Code = "BUSY"     // A script has run for too long.
	Loading  Code = "LOADING"  // The server is reading its data after a restart.
	OOM      Code = "OOM"      // The server has reached maxmemory.
	ReadOnly Code = "READONLY" // The server has become a replica.
	Misconf  Code = "MISCONF"  // The server could not save its data.
	NoScript Code = "NOSCRIPT" // The script cache was flushed.
)

// Codes lists every Code.
var Codes = []Code{Busy, Loading, OOM, ReadOnly, Misconf, NoScript}

var texts = map[Code]string{
	Busy:     "Redis is busy running a script. You can only call SCRIPT KILL or SHUTDOWN NOSAVE.",
	Loading:  "Redis is loading the dataset in memory",
	OOM:      "command not allowed when used memory > 'maxmemory'.",
	ReadOnly: "You can't write against a read only replica.",
	Misconf: "Redis is configured to save RDB snapshots, but it's currently unable to persist to disk. " +
		"Commands that may modify the data set are disabled, because this instance is configured to report errors during writes " +
		"if RDB snapshotting fails (stop-writes-on-bgsave-error option). Please check the Redis logs for details about the RDB error.",
	NoScript: "No matching script. Please use EVAL.",
}

// Text returns the error in full.
func (c Code) Text() string { return string(c) + " " + texts[c] }

// Reply returns the error as a line of RESP.
func (c Code) Reply() []byte { return []byte("-" + c.Text() + "\r\n") }

// Refuses reports whether a server in this state answers a command with the error.
//
// script is the source of the script that an EVAL or EVALSHA runs. If it is empty,
// the script is refused only where every script would be. NoScript refuses every
// EVALSHA, so the caller must track which scripts have been loaded again.
//
// EXEC is never refused in these words: its error is EXECABORT.
func (c Code) Refuses(args []string, script string) bool {
	if len(args) == 0 {
		return false
	}
	name := strings.ToUpper(args[0])
	switch c {
	case Busy:
		return name != "EXEC" && !allowedWhileBusy.has(name, args)
	case Loading:
		return !allowedWhileLoading.has(name, args)
	case NoScript:
		return name == "EVALSHA" || name == "EVALSHA_RO"
	}
	if name == "EVAL" || name == "EVALSHA" {
		return c.refusesScript(script)
	}
	return c == Misconf && name == "PING" || c == OOM && subscribing.has(name, args) || c.refusesWrite(name, args)
}

func (c Code) refusesWrite(name string, args []string) bool {
	return growingWrites.has(name, args) || c != OOM && otherWrites.has(name, args)
}
