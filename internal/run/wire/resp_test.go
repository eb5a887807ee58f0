package wire_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/lockbench/lockbench/internal/fixture/testenv"
	"github.com/lockbench/lockbench/internal/run/wire"
	"github.com/lockbench/lockbench/internal/run/wire/announce"
)

func TestMain(m *testing.M) {
	testenv.SeedRapid()
	m.Run()
}

// value draws one RESP2 or RESP3 value.
func value(t *rapid.T, depth int) string {
	switch kind := rapid.SampledFrom(strings.Split("$=!+*~>%|", "")[:4+5*min(depth, 1)]).Draw(t, "kind"); kind {
	case "$", "=", "!":
		text := rapid.StringMatching(`[\r\n*$1a]{0,6}`).Draw(t, "text")
		return fmt.Sprintf("%s%d\r\n%s\r\n", kind, len(text), text)
	case "+":
		return rapid.SampledFrom([]string{"+OK", "-ERR 3", ":12", "$-1", "*-1", "_", ",1.5", "#t", "(123"}).Draw(t, "line") + "\r\n"
	default:
		count := rapid.IntRange(0, 3).Draw(t, "count")
		text := fmt.Sprintf("%s%d\r\n", kind, count)
		for range map[string]int{"*": count, "~": count, ">": count, "%": 2 * count, "|": 2*count + 1}[kind] {
			text += value(t, depth-1)
		}
		return text
	}
}

func TestSplitValuesTakesExactlyOneValue(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		want := value(t, 3)
		if size, got, err := wire.SplitValues([]byte(want+"+next\r\n"), false); string(got) != want || size != len(want) || err != nil {
			t.Fatalf("took %q, %v; want %q", got, err, want)
		}
		for end := range len(want) {
			if size, _, err := wire.SplitValues([]byte(want[:end]), false); size != 0 || err != nil {
				t.Fatalf("%q is cut short, and gave %d, %v", want[:end], size, err)
			}
		}
	})
}

func TestCommandsSurviveAnySplitOfTheirBytes(t *testing.T) {
	const stream = "*2\r\n$3\r\nget\r\n$1\r\na\r\n*2\r\n$3\r\nget\r\n$1\r\nb\r\n"
	for cut := range len(stream) {
		s := waiting(t, "")
		for _, part := range []string{stream[:cut], stream[cut:]} {
			if err := s.conn.Write([]byte(part)); err != nil {
				t.Fatal(err)
			}
			s.conn.Flush()
		}
		s.expect(t, "1ms get a, 1ms get b", "2ms +a, 2ms +b")
	}
}

func FuzzFraming(f *testing.F) {
	for _, seed := range []string{"*2\r\n$3\r\nget\r\n$1\r\na\r\n", "%1\r\n+k\r\n~1\r\n#t\r\n", "get 'a b'\r\n", "+ok\n",
		"*2\r\n$1\r\nh\r\n:7\r\n", "%2\r\n+ip\r\n+h\r\n+port\r\n:7\r\n", "-MOVED 1 h:7\r\n",
		"*9223372036854775807\r\n", "*1\r\n$9223372036854775807\r\n"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, stream []byte) {
		size, value, err := wire.SplitValues(stream, false)
		if !slices.Equal(value, stream[:size]) || err != nil && size != 0 {
			t.Errorf("SplitValues gave %d, %q, %v", size, value, err)
		}
		if size > 0 {
			elsewhere := announce.Route(func(string, string) (string, string) { return "127.0.0.1", "1" })
			for _, command := range [][]string{{"cluster", "slots"}, {"cluster", "shards"}, {"cluster", "nodes"}, {"role"}, {"info"}} {
				reply := elsewhere.Reply(command, value)
				if size, _, _ := wire.SplitValues(reply, false); size != len(reply) {
					t.Errorf("as the reply to %s, %q became %q, which is not one value", command, value, reply)
				}
			}
			elsewhere.Event(value)
		}
		wire.FirstString(stream)
		if args, _, _ := wire.NextCommand(stream); args != nil {
			if again, rest, err := wire.NextCommand(wire.AppendCommand(nil, args...)); !slices.Equal(again, args) || len(rest) > 0 || err != nil {
				t.Errorf("%q came back as %q, %v", args, again, err)
			}
		}
	})
}
