package simredis

import (
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/txtar"
)

// parseSteps reads a command from each line. "2> " in front names a client other
// than the first, and a script stands between backquotes, with ¶ for a line end.
func parseSteps(text string) (steps []step) {
	for line := range strings.Lines(text) {
		var s step
		if len(line) > 2 && line[1] == '>' {
			s.client, line = int(line[0]-'1'), line[2:]
		}
		for i, part := range strings.Split(line, "`") {
			if i%2 == 1 {
				s.args = append(s.args, strings.ReplaceAll(part, "¶", "\n"))
			} else {
				s.args = append(s.args, strings.Fields(part)...)
			}
		}
		if len(s.args) > 0 && s.args[0] != "#" {
			steps = append(steps, s)
		}
	}
	return steps
}

func TestCommandsGetTheSameReplies(t *testing.T) {
	server := startReal(t)
	cases, err := txtar.ParseFile("testdata/commands.txtar")
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range cases.Files {
		t.Run(c.Name, func(t *testing.T) {
			if server.reference || !strings.HasSuffix(c.Name, "(Redis 8)") {
				compare(t, server, parseSteps(string(c.Data)))
			}
		})
	}
}
