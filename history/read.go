package history

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/lockbench/lockbench/internal/words"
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
		h      *History
		events eventList
		parser = newParser()
		number int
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
		case events.count == MaxEvents:
			err = fmt.Errorf("a history may hold at most %s events", words.Number(MaxEvents))
		default:
			err = parser.event(line, events.add(number))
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
	h.Events = events.join()
	h.Sort()
	return h, nil
}

// eventList collects events in blocks. Growing one slice instead would copy a
// large history many times over.
type eventList struct {
	blocks [][]Event
	count  int
}

const blockSize = 4096

func (l *eventList) add(line int) *Event {
	if l.count%blockSize == 0 {
		l.blocks = append(l.blocks, make([]Event, blockSize))
	}
	e := &l.blocks[l.count/blockSize][l.count%blockSize]
	e.Line = int32(line)
	l.count++
	return e
}

func (l *eventList) join() []Event {
	events := make([]Event, l.count)
	for i, block := range l.blocks {
		copy(events[i*blockSize:], block)
		l.blocks[i] = nil
	}
	return events
}
