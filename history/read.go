package history

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"runtime"
	"sync"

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
	lines := &lineReader{scanner: bufio.NewScanner(transform.NewReader(bufio.NewReaderSize(r, 1<<16), unicode.BOMOverride(transform.Nop)))}
	lines.scanner.Buffer(make([]byte, 1<<16), MaxHeaderBytes)
	lines.scanner.Split(lines.split)
	text, err := lines.next()
	if errors.Is(err, io.EOF) {
		return nil, &LineError{1, errors.New("the file is empty: " + headerHint)}
	} else if err != nil {
		return nil, err
	}
	h, err := newParser().header(text)
	if err != nil {
		return nil, &LineError{lines.number, err}
	}
	if err := readEvents(lines, &h.Events); err != nil {
		return nil, err
	}
	h.Events.Sort()
	return h, nil
}

// lineReader counts the lines of a file, and passes over the blank ones.
type lineReader struct {
	scanner *bufio.Scanner
	number  int
	// searched is how much of an unfinished line is known to hold no line feed.
	searched int
}

// split is bufio.ScanLines, which by itself would search a long line again after every read.
func (r *lineReader) split(data []byte, atEOF bool) (advance int, line []byte, err error) {
	if r.searched == 0 || atEOF || bytes.IndexByte(data[r.searched:], '\n') >= 0 {
		advance, line, err = bufio.ScanLines(data, atEOF)
	}
	if r.searched = 0; advance == 0 {
		r.searched = len(data)
	}
	return advance, line, err
}

// next returns io.EOF at the end. The text lasts until the next call.
func (r *lineReader) next() ([]byte, error) {
	for r.scanner.Scan() {
		r.number++
		if text := bytes.TrimSpace(r.scanner.Bytes()); len(text) > 0 {
			return text, nil
		}
	}
	switch err := r.scanner.Err(); {
	case err == nil:
		return nil, io.EOF
	case errors.Is(err, bufio.ErrTooLong):
		return nil, &LineError{r.number + 1, fmt.Errorf("the line is longer than %s bytes", words.Number(MaxHeaderBytes))}
	default:
		return nil, err
	}
}

// readEvents parses batches of lines on all cores, and adds their events to the log in the
// order of the file. The mistake that it reports is therefore the file's first.
func readEvents(lines *lineReader, log *Log) error {
	// Adding events to the log takes one core, and more than a few others could not keep it busier.
	batches := make([]batch, 2*min(runtime.GOMAXPROCS(0), 4))
	for turn, ended := 0, false; ; turn++ {
		b := &batches[turn%len(batches)]
		if err := b.addTo(log); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if !ended {
			ended = b.fill(lines)
			b.parsing.Go(b.parse)
		}
	}
}

// batch is some lines in a row, and the events that they hold.
type batch struct {
	parser  *parser
	parsing sync.WaitGroup
	// text holds the lines, each with a line feed after it.
	text []byte
	// events has one for each line. Until they are parsed, they have only their Line.
	events []Event
	// err follows the events. It is io.EOF at the end of the file.
	err error
}

// fill replaces the batch's lines with the next ones, and reports whether no more can be read.
func (b *batch) fill(lines *lineReader) (ended bool) {
	const size = 128 << 10
	b.text, b.events = b.text[:0], b.events[:0]
	for len(b.text) < size && b.err == nil {
		var text []byte
		if text, b.err = lines.next(); len(text) > MaxEventBytes {
			b.err = &LineError{lines.number, fmt.Errorf("an event may be at most %s bytes long", words.Number(MaxEventBytes))}
		} else if b.err == nil {
			b.text, b.events = append(append(b.text, text...), '\n'), append(b.events, Event{Line: int32(lines.number)})
		}
	}
	return b.err != nil
}

func (b *batch) parse() {
	if b.parser == nil {
		b.parser = newParser()
	}
	rest := b.text
	for i := range b.events {
		end := bytes.IndexByte(rest, '\n')
		if err := b.parser.event(rest[:end], &b.events[i]); err != nil {
			b.events, b.err = b.events[:i], &LineError{int(b.events[i].Line), err}
			return
		}
		rest = rest[end+1:]
	}
}

// addTo waits until the batch has been parsed.
func (b *batch) addTo(log *Log) error {
	b.parsing.Wait()
	for i := range b.events {
		if log.Len() == MaxEvents {
			return &LineError{int(b.events[i].Line), fmt.Errorf("a history may hold at most %s events", words.Number(MaxEvents))}
		}
		log.Append(b.events[i])
	}
	return b.err
}
