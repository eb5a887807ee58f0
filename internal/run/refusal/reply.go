package refusal

import (
	"bytes"
	"regexp"
)

// Redis 6.2 wraps an error from inside a script, and a refused EXEC wraps its cause.
const wrapping = `^(?:ERR Error running script .*@user_script: ?\d+: -?|EXECABORT Transaction discarded because of: -?)?`

var redirecting = regexp.MustCompile(wrapping + `(?:MOVED|ASK|TRYAGAIN|CLUSTERDOWN|READONLY|LOADING|MASTERDOWN)\b`)

// refused matches an error's line, after the byte that gives its type.
var refused = regexp.MustCompile(wrapping +
	`(?:(?:NOPERM|NOAUTH|WRONGPASS|OOM|READONLY|MISCONF|NOREPLICAS|LOADING|MASTERDOWN|CLUSTERDOWN|MOVED|CROSSSLOT)\b` +
	// A lock's script may well answer a waiter with one of these two words.
	`|BUSY \w+ is busy|DENIED \w+ is running` +
	`|(?:ERR )?(?:ACL failure in script|The user executing the script can't` +
	`|unknown command|Unknown (?:\w+ )?command called from|\w+ command not allowed\.|command .{1,40} is (?:disabled|not allowed)` +
	`|max number of clients))`)

// Of reports whether a reply, in RESP, says that the server would not serve the
// client: it lacks a permission or a command, or it is in no state to work. It is
// false for the errors that any lock must expect, such as NOSCRIPT and WRONGTYPE,
// and for a script's own errors.
func Of(reply []byte) bool { return isError(reply, refused) }

// Redirects reports whether a reply tells the client to try another server, or to try
// again. A lock must expect that where servers change their roles or their slots.
func Redirects(reply []byte) bool { return isError(reply, redirecting) }

func isError(reply []byte, pattern *regexp.Regexp) bool {
	if len(reply) == 0 || reply[0] != '-' {
		return false
	}
	line, _, _ := bytes.Cut(reply[1:], []byte("\r\n"))
	return pattern.Match(line)
}
