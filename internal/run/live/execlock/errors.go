package execlock

import (
	"fmt"
	"strings"

	"github.com/lockbench/lockbench/internal/text/words"
)

// ProtocolError says how an adapter broke the protocol. It is a mistake in the
// adapter, and says nothing about its lock.
type ProtocolError struct {
	// Line counts the adapter's standard output from 1, and Text is its start.
	// Line is zero when the mistake is a silence.
	Line    int
	Text    string
	Problem string
}

func (e *ProtocolError) Error() string {
	message := "the adapter broke the protocol: " + e.Problem
	if e.Line > 0 {
		message += fmt.Sprintf(", on line %d of its output", e.Line)
	}
	if e.Text != "" {
		message += ": " + e.Text
	}
	return message
}

// ExitError says that an adapter ended by itself.
type ExitError struct {
	// Status is as the system puts it: "exit status 1", "signal: killed".
	Status string
	// Stderr is the end of its standard error, on one line.
	Stderr string
}

func (e *ExitError) Error() string {
	message := "the adapter exited (" + e.Status + ")"
	if e.Stderr != "" {
		message += ": " + e.Stderr
	}
	return message
}

// censor makes an adapter's text fit to show.
type censor struct{ passwords *strings.Replacer }

func (c censor) line(text string) string {
	return strings.Join(strings.Fields(words.Printable(c.passwords.Replace(text))), " ")
}

func (c censor) head(text string) string { return words.Clip(c.line(text), 200) }

func (c censor) tail(text string) string { return words.ClipStart(c.line(text), 1000) }
