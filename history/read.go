package history

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lockbench/lockbench/internal/text/words"
)

// Limits on a history file. The header holds the stock of every key, so it may
// be longer than an event.
const (
	MaxEvents      = 50_000_000
	MaxEventBytes  = 1 << 20
	MaxHeaderBytes = 16 << 20
)

// Decode reads a history and sorts its events. A mistake in the text is a *LineError.
func Decode(r io.Reader) (*History, error) {
	lines := bufio.NewScanner(transform.NewReader(r, unicode.BOMOverride(transform.Nop)))
	lines.Buffer(make([]byte, 1<<16), MaxHeaderBytes)
	var (
		h                  *History
		parser             = newParser()
		number, eventBytes int
	)
	for lines.Scan() {
		number++
		var err error
		switch line := bytes.TrimSpace(lines.Bytes()); {
		case len(line) == 0:
		case h == nil:
			h, err = parser.header(line)
		case len(line) > MaxEventBytes:
			err = fmt.Errorf("an event may be at most %s bytes long", words.Number(MaxEventBytes))
		case len(h.Events) == MaxEvents:
			err = fmt.Errorf("a history may hold at most %s events", words.Number(MaxEvents))
		default:
			if eventBytes += len(line); len(h.Events) == sampleEvents {
				h.Events = append(make([]Event, 0, sampleEvents+expectedEvents(r, eventBytes)), h.Events...)
			}
			h.Events = append(h.Events, Event{Line: int32(number)})
			err = parser.event(line, &h.Events[len(h.Events)-1])
		}
		if err != nil {
			return nil, &LineError{number, err}
		}
	}
	if err := lines.Err(); errors.Is(err, bufio.ErrTooLong) {
		return nil, &LineError{number + 1, fmt.Errorf("the line is longer than %s bytes", words.Number(MaxHeaderBytes))}
	} else if err != nil {
		return nil, err
	}
	if h == nil {
		return nil, &LineError{1, errors.New("the file is empty: " + headerHint)}
	}
	h.Sort()
	return h, nil
}

// sampleEvents is how many events are read before the rest are estimated.
const sampleEvents = 4096

// expectedEvents guesses the number of events in a file from the bytes that its
// first few took. Growing to a large history by steps would need twice the memory.
func expectedEvents(r io.Reader, sampleBytes int) int {
	if file, ok := r.(fs.File); ok {
		if info, err := file.Stat(); err == nil {
			return int(min(1.05*float64(info.Size())/float64(sampleBytes)*sampleEvents, MaxEvents))
		}
	}
	return 0
}
