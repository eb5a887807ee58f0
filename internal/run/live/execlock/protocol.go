package execlock

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"reflect"
	"time"

	"github.com/lockbench/lockbench/strategies"
)

// MaxLine is the longest line that an adapter may write, in bytes.
const MaxLine = 64 << 10

// maxValid bounds valid_ms far below the point where a time would overflow.
const maxValid = 365 * 24 * time.Hour

// Hello is how an adapter introduces itself.
type Hello struct {
	// Name is the lock library and its version, in the adapter's words.
	Name string          `json:"hello"`
	Kind strategies.Kind `json:"kind"`
	// Protocol and Nodes are zero if the adapter does not say.
	Protocol int64 `json:"protocol"`
	Nodes    int64 `json:"nodes"`
}

// hostingProtocol is the first version of the protocol with open, close and ping.
const hostingProtocol = 2

// Hosts reports whether the adapter can host many servers at once.
func (h Hello) Hosts() bool { return h.Protocol >= hostingProtocol }

func (h Hello) validate() error {
	switch {
	case h.Name == "":
		return errors.New(`the first line must be a hello, such as {"hello":"my-lock 1.0","kind":"fixed"}`)
	case h.Kind != strategies.Fixed && h.Kind != strategies.Renewing && h.Kind != strategies.Fenced:
		return errors.New(`"kind" must be "fixed", "renewing" or "fenced"`)
	case h.Protocol < 0 || h.Protocol > hostingProtocol:
		return fmt.Errorf(`"protocol" must be 1 or %d`, hostingProtocol)
	case h.Nodes < 0 || h.Nodes > strategies.MaxNodes:
		return fmt.Errorf(`"nodes" must be from 1 to %d`, strategies.MaxNodes)
	}
	return nil
}

type request struct {
	ID       int64    `json:"id"`
	Op       string   `json:"op"`
	Server   string   `json:"server,omitempty"`
	Redis    []string `json:"redis,omitempty"`
	Worker   string   `json:"worker,omitempty"`
	Key      string   `json:"key,omitempty"`
	TTL      int64    `json:"ttl_ms,omitempty"`
	Wait     *int64   `json:"wait_ms,omitempty"`
	Topology string   `json:"topology,omitempty"`
	Master   string   `json:"master,omitempty"`
}

// waitMillis rounds up, so that only a wait of zero means one attempt.
func waitMillis(wait time.Duration) int64 {
	if wait == strategies.Forever {
		return -1
	}
	return int64(math.Ceil(float64(wait) / float64(time.Millisecond)))
}

// reply is an answer, or news of a lock: that it has been renewed or lost. Fields that it does not name are ignored.
type reply struct {
	ID      *int64   `json:"id"`
	OK      *bool    `json:"ok"`
	Error   *string  `json:"error"`
	Renewed *int64   `json:"renewed"`
	Lost    *int64   `json:"lost"`
	Valid   *float64 `json:"valid_ms"`
	Token   *int64   `json:"token"`
}

func (r reply) granted() bool { return r.Error == nil && r.OK != nil && *r.OK }

// validFor is valid_ms. A lock that had already expired is valid for no time.
func (r reply) validFor() time.Duration {
	return time.Duration(max(*r.Valid, 0) * float64(time.Millisecond))
}

func (r reply) validate() error {
	switch {
	case r.Valid != nil && *r.Valid > float64(maxValid.Milliseconds()):
		return errors.New(`"valid_ms" is over a year: it is the time left, not a date`)
	case r.ID == nil && r.Renewed == nil && r.Lost == nil:
		return errors.New(`it has none of "id", "renewed" and "lost"`)
	case r.ID != nil && r.Renewed != nil || r.Lost != nil && cmp.Or(r.ID, r.Renewed) != nil:
		return errors.New(`it has more than one of "id", "renewed" and "lost"`)
	case r.Renewed != nil && r.Valid == nil:
		return errors.New(`a renewal needs "valid_ms"`)
	case r.ID != nil && r.OK == nil && r.Error == nil:
		return errors.New(`an answer needs "ok" or "error"`)
	case r.Error != nil && r.OK != nil && *r.OK:
		return errors.New(`it has both "ok":true and "error"`)
	}
	return nil
}

// lineReader reads an adapter's standard output. Its methods return io.EOF at
// the end, and otherwise say how the current line breaks the protocol.
type lineReader struct {
	scanner *bufio.Scanner
	number  int
}

func newLineReader(r io.Reader) *lineReader {
	scanner := bufio.NewScanner(r)
	scanner.Buffer(nil, MaxLine+len("\n"))
	return &lineReader{scanner: scanner}
}

func (l *lineReader) hello() (Hello, error) {
	hello, err := decodeNext[Hello](l)
	if err != nil {
		return hello, err
	}
	return hello, hello.validate()
}

func (l *lineReader) reply() (reply, error) {
	r, err := decodeNext[reply](l)
	if err != nil {
		return r, err
	}
	return r, r.validate()
}

// decodeNext skips blank lines.
func decodeNext[M Hello | reply](l *lineReader) (message M, err error) {
	for l.number++; l.scanner.Scan(); l.number++ {
		if line := bytes.TrimSpace(l.scanner.Bytes()); len(line) > 0 {
			err := json.Unmarshal(line, &message)
			return message, explainJSON(err)
		}
	}
	if errors.Is(l.scanner.Err(), bufio.ErrTooLong) {
		return message, fmt.Errorf("it is longer than %d KiB", MaxLine>>10)
	}
	return message, io.EOF
}

var jsonTypes = map[reflect.Kind]string{
	reflect.Bool: "true or false", reflect.Int64: "a whole number", reflect.Float64: "a number", reflect.String: "a string",
}

func explainJSON(err error) error {
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field != "" {
		return fmt.Errorf("%q must be %s", wrong.Field, jsonTypes[wrong.Type.Kind()])
	} else if err != nil {
		return errors.New("it is not a JSON object (logs belong on standard error)")
	}
	return nil
}
