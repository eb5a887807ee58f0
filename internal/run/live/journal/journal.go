// Package journal carries a server's events to the harness through shared
// memory. An event that has been appended survives SIGKILL, and costs no system call.
package journal

import (
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"
	"unsafe"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/run/live/proc"
	"github.com/lockbench/lockbench/internal/run/wire"
)

const (
	ringSize   = 2 << 20
	headerSize = 4096
)

// header starts the shared memory. A ring of bytes follows it.
type header struct {
	// written and read count bytes. written only ever covers whole events.
	written, read atomic.Int64
	beat          atomic.Int64
}

type shared struct {
	*header
	memory, ring []byte
}

func share(file *os.File) (shared, error) {
	memory, err := proc.Map(file, headerSize+ringSize)
	if err != nil {
		return shared{}, err
	}
	return shared{(*header)(unsafe.Pointer(&memory[0])), memory, memory[headerSize:]}, nil
}

// Writer is the server's end. It is safe for concurrent use.
type Writer struct {
	shared
	mu     sync.Mutex
	record []byte
}

// NewWriter opens the file of a Reader.
func NewWriter(file *os.File) (*Writer, error) {
	s, err := share(file)
	return &Writer{shared: s}, err
}

// Append adds an event that happens now, on a clock that starts at origin. It
// waits while the ring is full.
func (w *Writer) Append(e *history.Event, origin time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	e.T = proc.Now() - origin
	w.record = encode(w.record[:0], e)
	w.commit()
}

// Hint adds a hint. The harness sees it before the command that it announces.
func (w *Writer) Hint(hint *wire.Hint) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.record = encodeHint(w.record[:0], hint)
	w.commit()
}

func (w *Writer) commit() {
	from := w.written.Load()
	to := from + int64(len(w.record))
	for to-w.read.Load() > ringSize {
		time.Sleep(time.Millisecond)
	}
	n := copy(w.ring[from%ringSize:], w.record)
	copy(w.ring, w.record[n:])
	w.written.Store(to)
}

// Beat shows that the server is running.
func (w *Writer) Beat() { w.beat.Store(int64(proc.Now())) }

// Reader is the harness's end.
type Reader struct {
	shared
	// File is for the Writer's process. It has no name.
	File *os.File
	// Hints collects the hints that Drain comes across, until the caller empties it.
	Hints   []*wire.Hint
	decoder decoder
	stashed [][]byte
}

// NewReader makes an empty journal.
func NewReader() (*Reader, error) {
	file, err := os.CreateTemp("", "lockbench-journal-")
	if err != nil {
		return nil, err
	}
	r := &Reader{File: file, decoder: newDecoder()}
	if err = os.Remove(file.Name()); err == nil {
		err = file.Truncate(headerSize + ringSize)
	}
	if err == nil {
		r.shared, err = share(file)
	}
	if err != nil {
		_ = file.Close()
		return nil, err
	}
	return r, nil
}

// Stash makes room in the ring, and leaves the work of decoding to Drain.
func (r *Reader) Stash() {
	from, to := r.read.Load(), r.written.Load()
	start, size := from%ringSize, to-from
	first := min(size, ringSize-start)
	r.stashed = append(r.stashed, slices.Concat(r.ring[start:start+first], r.ring[:size-first]))
	r.read.Store(to)
}

// Drain appends the events that it has not returned before, in order of time.
func (r *Reader) Drain(events []history.Event) []history.Event {
	r.Stash()
	for _, r.decoder.rest = range r.stashed {
		for len(r.decoder.rest) > 0 {
			if r.decoder.rest[0] == hintMark {
				r.Hints = append(r.Hints, r.decoder.hint())
			} else {
				events = append(events, r.decoder.event())
			}
		}
	}
	r.stashed = nil
	return events
}

// LastBeat is the proc.Now of the latest Beat.
func (r *Reader) LastBeat() time.Duration { return time.Duration(r.beat.Load()) }

// Close frees the journal. No method may be called afterwards.
func (r *Reader) Close() {
	_ = proc.Unmap(r.memory)
	_ = r.File.Close()
}
