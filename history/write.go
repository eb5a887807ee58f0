package history

import (
	"bufio"
	"encoding/json"
	"io"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
)

// Write writes h as JSON Lines. Equal histories give equal bytes.
func (h *History) Write(w io.Writer) error {
	out := bufio.NewWriterSize(w, 1<<16)
	header := struct {
		Format    string           `json:"format"`
		Version   int              `json:"version"`
		Stock     map[string]int64 `json:"stock,omitempty"`
		Simulated bool             `json:"simulated,omitempty"`
		TTL       int64            `json:"ttl,omitempty"`
		Handoff   int64            `json:"handoff,omitempty"`
	}{Format, Version, h.Stock, h.Simulated, int64(h.TTL), int64(h.Handoff)}
	if err := json.NewEncoder(out).Encode(header); err != nil {
		return err
	}
	for _, e := range h.Events.All() {
		if _, err := out.Write(appendEvent(out.AvailableBuffer(), &e)); err != nil {
			return err
		}
	}
	return out.Flush()
}

func appendEvent(b []byte, e *Event) []byte {
	b = strconv.AppendInt(append(b, `{"t":`...), int64(e.T), 10)
	b = appendText(b, "worker", e.Worker)
	b = appendText(b, "type", e.Type.String())
	b = appendText(b, "op", e.Op.String())
	b = appendText(b, "key", e.Key)
	if e.Hold != 0 {
		b = appendNumber(b, "hold", e.Hold)
	}
	switch {
	case !e.HasUntil:
	case e.Op == Deduct:
		b = appendNumber(b, "due", int64(e.Until))
	case e.Until == UntilRelease:
		b = appendText(b, "until", "release")
	default:
		b = appendNumber(b, "until", int64(e.Until))
	}
	if e.Op == Deduct && e.Type == OK {
		b = strconv.AppendBool(appendName(b, "sold"), e.Sold)
	}
	if needsLeft(e) {
		b = appendNumber(b, "left", e.Left)
	}
	if d := e.Detail; d != nil {
		b = appendText(b, "name", d.Name)
		b = appendText(b, "server", d.Server)
		b = appendText(b, "node", d.Node)
		b = appendText(b, "step", d.Step)
		if d.For != 0 {
			b = appendNumber(b, "for", int64(d.For))
		}
		b = appendText(b, "effect", string(d.Effect))
		b = appendText(b, "note", d.Note)
		if d.Absent {
			b = append(appendName(b, "absent"), "true"...)
		}
		if d.ByChance {
			b = append(appendName(b, "by_chance"), "true"...)
		}
	}
	return append(b, "}\n"...)
}

func needsLeft(e *Event) bool {
	return e.Type == OK && (e.Op == Audit || e.Op == Read || e.Op == Deduct && e.Sold)
}

func appendName(b []byte, name string) []byte {
	return append(append(append(b, `,"`...), name...), `":`...)
}

func appendNumber(b []byte, name string, n int64) []byte {
	return strconv.AppendInt(appendName(b, name), n, 10)
}

func appendText(b []byte, name, text string) []byte {
	if text == "" {
		return b
	}
	// The only error is invalid UTF-8, which AppendQuote has replaced.
	b, _ = jsontext.AppendQuote(appendName(b, name), text)
	return b
}
