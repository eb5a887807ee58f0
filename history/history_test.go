package history_test

import (
	"bytes"
	"cmp"
	"fmt"
	"io"
	"slices"
	"strings"
	"testing"
	"time"

	gocmp "github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/fixture/testenv"
)

const (
	header = `{"format":"lockbench-history","version":1,"stock":{"café":100}}`
	clean  = header + `
{"t":10,"worker":"s1.w1","type":"invoke","op":"acquire","key":"café"}
{"t":20,"worker":"s1.w1","type":"ok","op":"acquire","key":"café","hold":3,"until":10000000010}
{"t":60,"worker":"s1.w1","type":"ok","op":"deduct","key":"café","sold":true,"left":99}
{"t":90,"type":"ok","op":"audit","key":"café","left":99}
`
)

var anyEmpty = cmpopts.EquateEmpty()

func TestMain(m *testing.M) {
	testenv.SeedRapid()
	m.Run()
}

func TestFilesAsPeopleSaveThem(t *testing.T) {
	want, err := history.Decode(strings.NewReader(clean))
	if err != nil || want.Events.Len() != 4 || want.Events.At(1).Until != 10000000010 || want.Stock["café"] != 100 {
		t.Fatalf("the clean file gave %+v, %v", want, err)
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	lines := strings.Split(strings.TrimSpace(clean), "\n")
	slices.Reverse(lines[1:])
	for name, text := range map[string]string{
		"CRLF":             strings.ReplaceAll(clean, "\n", "\r\n"),
		"byte-order mark":  "\ufeff" + clean,
		"UTF-16":           utf16,
		"blank lines":      "\n" + strings.ReplaceAll(clean, "\n", "\n \t\n"),
		"no final newline": strings.TrimSpace(clean),
		"spaces":           strings.NewReplacer(":", " : ", ",", ", ").Replace(clean),
		"escapes":          strings.NewReplacer("é", `\u00e9`, `"op"`, `"\u006fp"`).Replace(clean),
		"numbers":          strings.NewReplacer(":100}", ":1e2}", ":99", ":99.0", "10000000010", "1.000000001E+10", `"hold":3`, `"hold":"3"`).Replace(clean),
		"key order":        strings.ReplaceAll(strings.ReplaceAll(clean, `{"t":90,"type":"ok",`, `{`), `"café","left":99}`, `"café","left":99,"type":"ok","t":90}`),
		"nulls and extras": strings.ReplaceAll(clean, `{"t":90,`, `{"worker":null,"until":null,"trace":{"id":[1]},"t":90,`),
		"header's extras":  strings.Replace(clean, `"stock"`, `"clock":"utc","stocks":2,"url":"","stock"`, 1),
		"any order":        strings.Join(lines, "\n"),
	} {
		if got, err := history.Decode(strings.NewReader(text)); err != nil {
			t.Errorf("%s: %v", name, err)
		} else if diff := gocmp.Diff(want, got, anyEmpty); diff != "" {
			t.Errorf("%s:\n%s", name, diff)
		}
	}
}

func TestMistakesNameTheirLineAndCause(t *testing.T) {
	event := func(text string) string { return header + "\n\n" + text }
	for text, want := range map[string]string{
		"":                                       "line 1: the file is empty",
		`{"t":1}`:                                "line 1: this is not a history's header",
		`[` + header + `]`:                       "line 1: want a JSON object",
		strings.Replace(header, ":1,", ":2,", 1): "line 1: the history has version 2",
		strings.Replace(header, "100", "null", 1):                         `line 1: "stock": "café": want a whole number`,
		strings.Replace(header, "100", "-1", 1):                           `line 1: "stock": "café": an initial stock cannot be negative`,
		event(`{"t":1,"type":"ok","op":"aud`):                             "line 3: the line ends in the middle of an object",
		event(`{"t":1,"type":"ok","op":"aquire"}`):                        `line 3: "op": unknown operation "aquire": did you mean "acquire"?`,
		strings.Replace(header, "stock", "stocks", 1):                     `line 1: unknown header field "stocks": did you mean "stock"?`,
		strings.Replace(header, `"stock"`, `"Simulated":true,"stock"`, 1): `line 1: unknown header field "Simulated": did you mean "simulated"?`,
		strings.Replace(header, `"stock"`, `"ttl":-1,"stock"`, 1):         `line 1: "ttl": want zero or more nanoseconds`,
		event(`{"t":1,"type":"info","op":"fault","effect":"stop"}`):       `line 3: "effect": unknown effect "stop": did you mean "stops"?`,
		event(`{"t":1,"type":"info","op":"link","name":"hold"}`):          `line 3: "name": unknown link event "hold": did you mean "held"?`,
		event(`{"t":1.5}`):                  `line 3: "t": want whole nanoseconds`,
		event(`{"t":1e999999999}`):          `line 3: "t": want whole nanoseconds`,
		event(`{"t":1e-999999}`):            `line 3: "t": want whole nanoseconds`,
		event(`{"t":"10"}`):                 `line 3: "t": want whole nanoseconds`,
		event(`{"t":1,"t":2}`):              "line 3: invalid JSON at column 8: duplicate",
		event(`{"t":1}{"t":2}`):             "line 3: text follows the object",
		event("{\"key\":\"caf\xe9\"}"):      "line 3: invalid JSON at column 12: invalid UTF-8",
		event(`{"type":"ok","op":"probe"}`): `line 3: the event lacks "t"`,
		event(`{"t":1,"type":"ok","op":"deduct","worker":"a","key":"k"}`):             `line 3: the event lacks "sold"`,
		event(`{"t":1,"type":"ok","op":"deduct","worker":"a","key":"k","sold":true}`): `line 3: the event lacks "left"`,
		event(strings.Repeat("x", history.MaxEventBytes+1)):                           "line 3: an event may be at most",
	} {
		if _, err := history.Decode(strings.NewReader(text)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%.80q: error %v, want %s", text, err, want)
		}
	}
}

// A long file is parsed in batches, side by side.
func TestALongFileKeepsItsOrderAndGivesItsFirstMistake(t *testing.T) {
	lines := []string{header}
	for i := range 30_000 {
		lines = append(lines, fmt.Sprintf(`{"t":7,"type":"ok","op":"audit","key":"k","left":%d}`, i))
	}
	h, err := history.Decode(strings.NewReader(strings.Join(lines, "\n")))
	if err != nil || h.Events.Len() != len(lines)-1 {
		t.Fatal(err)
	}
	for i, e := range h.Events.All() {
		if e.Left != int64(i) || int(e.Line) != i+2 {
			t.Fatalf("event %d is %+v", i, e)
		}
	}
	lines[20_000], lines[23_000], lines[24_000] = "{}", "[]", strings.Repeat("x", history.MaxEventBytes+1)
	if _, err := history.Decode(strings.NewReader(strings.Join(lines, "\n"))); err == nil || !strings.HasPrefix(err.Error(), "line 20001:") {
		t.Errorf("error %v, want that of line 20001", err)
	}
}

type endless struct{}

func (endless) Read(p []byte) (int, error) { return copy(p, bytes.Repeat([]byte("["), len(p))), nil }

func TestEndlessLineIsRefused(t *testing.T) {
	_, err := history.Decode(io.MultiReader(strings.NewReader(header+"\n"), endless{}))
	if err == nil || !strings.HasPrefix(err.Error(), "line 2: the line is longer than") {
		t.Errorf("error %v", err)
	}
}

func TestWriteThenDecodeGivesTheEventsInStableOrder(t *testing.T) {
	name := rapid.StringN(1, 8, -1)
	events := rapid.SliceOf(rapid.Custom(func(t *rapid.T) history.Event {
		e := history.Event{
			T:      time.Duration(rapid.Int64Range(-3, 3).Draw(t, "t")),
			Worker: name.Draw(t, "worker"), Key: name.Draw(t, "key"), Hold: rapid.Int64Range(0, 9).Draw(t, "hold"),
			Type: history.Type(rapid.IntRange(1, 4).Draw(t, "type")), Op: history.Op(rapid.IntRange(1, int(history.Link)).Draw(t, "op")),
		}
		if e.Op == history.Acquire || e.Op == history.Renew {
			e.HasUntil, e.Until = true, rapid.SampledFrom([]time.Duration{-1, 0, 1<<62 - 1, history.UntilRelease}).Draw(t, "until")
		}
		if e.Sold = e.Op == history.Deduct && e.Type == history.OK && rapid.Bool().Draw(t, "sold"); e.Sold {
			e.Left = rapid.Int64Range(-1<<61, 1<<61).Draw(t, "left")
		}
		if e.Op == history.Link {
			e.Detail = &history.Detail{Name: history.LinkHeld, Server: name.Draw(t, "server"), Node: "n1,n2", For: 5}
		}
		if e.Op == history.Fault {
			e.Detail = &history.Detail{
				Name: name.Draw(t, "name"), Note: rapid.String().Draw(t, "note"), For: 5,
				Effect: rapid.SampledFrom([]history.Effect{"", history.Stops, history.Forgets}).Draw(t, "effect"),
				Absent: rapid.Bool().Draw(t, "absent"), ByChance: rapid.Bool().Draw(t, "by chance"),
			}
		}
		return e
	}))
	rapid.Check(t, func(t *rapid.T) {
		written := events.Draw(t, "events")
		want := &history.History{Stock: rapid.MapOf(name, rapid.Int64Range(0, 99)).Draw(t, "stock"), Events: history.LogOf(written...)}
		want.TTL, want.Handoff = time.Duration(rapid.IntRange(0, 9).Draw(t, "ttl")), time.Duration(rapid.IntRange(0, 9).Draw(t, "handoff"))
		var file bytes.Buffer
		if err := want.Write(&file); err != nil {
			t.Fatalf("wrote %q, %v", file.String(), err)
		}
		got, err := history.Decode(&file)
		slices.SortStableFunc(written, func(a, b history.Event) int { return cmp.Compare(a.T, b.T) })
		want.Events = history.LogOf(written...)
		if diff := gocmp.Diff(want, got, anyEmpty); err != nil || diff != "" {
			t.Fatalf("%v\n%s", err, diff)
		}
	})
}

func FuzzDecode(f *testing.F) {
	f.Add(clean)
	f.Add(header + "\n" + `{"t":1e3,"worker":7,"type":"info","op":"fault","name":"pause","for":5,"hold":"x","until":"release"}`)
	f.Fuzz(func(t *testing.T, text string) {
		h, err := history.Decode(strings.NewReader(text))
		if err != nil {
			return
		}
		var file bytes.Buffer
		if err := h.Write(&file); err != nil {
			t.Fatal(err)
		}
		if again, err := history.Decode(&file); err != nil || again.Events.Len() != h.Events.Len() {
			t.Errorf("what was read cannot be written and read again: %v", err)
		}
	})
}
