// Package journal carries the events of a process's servers to the harness through
// shared memory. An event that has been appended survives SIGKILL, and costs no system
// call. Each server is known by its seat, a number that is unique in the process.
package journal

import (
	"encoding/binary"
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

// Writer is the servers' end. It is safe for concurrent use.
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
func (w *Writer) Append(seat int, e *history.Event, origin time.Duration) {
	w.mu.Lock()
	defer w.mu.Unlock()
	e.T = proc.Now() - origin
	w.record = encode(binary.AppendVarint(w.record[:0], int64(seat)), e)
	w.commit()
}

// Hint adds a hint. The harness sees it before the command that it announces.
func (w *Writer) Hint(seat int, hint *wire.Hint) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.record = encodeHint(binary.AppendVarint(w.record[:0], int64(seat)), hint)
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

// Beat shows that the process is running.
func (w *Writer) Beat() { w.beat.Store(int64(proc.Now())) }

// Reader is the harness's end. It is safe for concurrent use.
type Reader struct {
	shared
	// File is for the Writer's process. It has no name.
	File *os.File

	mu      sync.Mutex
	decoder decoder
	stashed [][]byte
	unread  map[int]*Entries
	closed  bool
}

// Entries are what one server has written, in order of time.
type Entries struct {
	Events []history.Event
	Hints  []*wire.Hint
}

// NewReader makes an empty journal.
func NewReader() (*Reader, error) {
	file, err := os.CreateTemp("", "lockbench-journal-")
	if err != nil {
		return nil, err
	}
	r := &Reader{File: file, decoder: newDecoder(), unread: map[int]*Entries{}}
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

// Follow keeps the entries of a seat for Drain, until Forget. Those of any other seat are dropped.
func (r *Reader) Follow(seat int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.unread[seat] = new(Entries)
}

// Forget undoes Follow.
func (r *Reader) Forget(seat int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.unread, seat)
}

// Stash makes room in the ring, and leaves the work of decoding to Drain.
func (r *Reader) Stash() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stash()
}

func (r *Reader) stash() {
	if r.closed {
		return
	}
	if from, to := r.read.Load(), r.written.Load(); from < to {
		start, size := from%ringSize, to-from
		first := min(size, ringSize-start)
		r.stashed = append(r.stashed, slices.Concat(r.ring[start:start+first], r.ring[:size-first]))
		r.read.Store(to)
	}
}

// Drain replaces the contents of into with the entries of a seat that it has not
// returned before. It reuses their memory.
func (r *Reader) Drain(seat int, into *Entries) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.stash()
	for _, r.decoder.rest = range r.stashed {
		for len(r.decoder.rest) > 0 {
			entries := r.unread[int(r.decoder.number())]
			if entries == nil {
				entries = new(Entries)
			}
			if r.decoder.rest[0] == hintMark {
				entries.Hints = append(entries.Hints, r.decoder.hint())
			} else {
				entries.Events = append(entries.Events, r.decoder.event())
			}
		}
	}
	r.stashed, into.Events, into.Hints = nil, into.Events[:0], into.Hints[:0]
	if entries := r.unread[seat]; entries != nil {
		*into, *entries = *entries, *into
	}
}

// LastBeat is the proc.Now of the latest Beat, or zero.
func (r *Reader) LastBeat() time.Duration {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.closed {
		return 0
	}
	return time.Duration(r.beat.Load())
}

// Close frees the journal, which is empty from then on. It may be repeated.
func (r *Reader) Close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.closed {
		r.closed = true
		_ = proc.Unmap(r.memory)
		_ = r.File.Close()
	}
}
