package execlock

import (
	"bufio"
	"bytes"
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
}

type request struct {
	ID     int64  `json:"id"`
	Op     string `json:"op"`
	Worker string `json:"worker"`
	Key    string `json:"key"`
	TTL    int64  `json:"ttl_ms,omitempty"`
	Wait   *int64 `json:"wait_ms,omitempty"`
}

// waitMillis rounds up, so that only a wait of zero means one attempt.
func waitMillis(wait time.Duration) int64 {
	if wait == strategies.Forever {
		return -1
	}
	return int64(math.Ceil(float64(wait) / float64(time.Millisecond)))
}

// reply is an answer or a renewal. Fields that it does not name are ignored.
type reply struct {
	ID      *int64   `json:"id"`
	OK      *bool    `json:"ok"`
	Error   *string  `json:"error"`
	Renewed *int64   `json:"renewed"`
	Valid   *float64 `json:"valid_ms"`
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
	case r.ID == nil && r.Renewed == nil:
		return errors.New(`it has neither "id" nor "renewed"`)
	case r.ID != nil && r.Renewed != nil:
		return errors.New(`it has both "id" and "renewed"`)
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
	switch {
	case err != nil:
	case hello.Name == "":
		err = errors.New(`the first line must be a hello, such as {"hello":"my-lock 1.0","kind":"fixed"}`)
	case hello.Kind != strategies.Fixed && hello.Kind != strategies.Renewing:
		err = errors.New(`"kind" must be "fixed" or "renewing"`)
	}
	return hello, err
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
