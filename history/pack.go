package history

import (
	"bytes"
	"encoding/binary"
	"encoding/gob"
	"math"
	"time"
)

// bodies holds the parts of events that their heads do not. A body is a row of varints: the
// worker if the head had no room for it, and then each of the parts that the head lists.
// Workers and keys are indexes in Names.
type bodies struct {
	Pages   [][]byte
	Names   []string
	Details []*Detail

	nameIndex   map[string]uint64
	detailIndex map[Detail]uint64
}

// bodyPlace is where a body starts, counted over all the pages. Later bodies have higher places.
type bodyPlace uint32

// parts lists the fields of an event that are not zero.
type parts uint8

const (
	hasUntil parts = 1 << iota
	sold
	// Each of the rest is a varint in the body, in this order.
	withKey
	withUntil
	withLeft
	withHold
	withLine
	withDetail
)

const (
	bytesPerPage = 1 << 18
	longestBody  = 7 * binary.MaxVarintLen64
	// maxIndexed bounds the index of details, since each event may have its own.
	maxIndexed = 4096
	// workerInBody stands in a head for a worker whose index does not fit there.
	workerInBody = math.MaxUint8
)

func (b *bodies) pack(e *Event) head {
	switch last := len(b.Pages) - 1; {
	case last < 0:
		b.Pages = [][]byte{make([]byte, 0, 1024)}
	case len(b.Pages[last])+longestBody > bytesPerPage:
		b.Pages = append(b.Pages, make([]byte, 0, bytesPerPage))
	}
	last := len(b.Pages) - 1
	page := b.Pages[last]
	key, worker := b.name(e.Key), b.name(e.Worker)
	h := head{T: e.T, Body: bodyPlace(last*bytesPerPage + len(page)), Type: e.Type, Op: e.Op, Worker: uint8(min(worker, workerInBody))}
	if h.Worker == workerInBody {
		page = binary.AppendUvarint(page, worker)
	}
	add := func(part parts, present bool, number int64) {
		if present {
			h.Has, page = h.Has|part, binary.AppendUvarint(page, uint64(number))
		}
	}
	add(withKey, key != 0, int64(key))
	add(withUntil, e.Until != 0, int64(e.Until-e.T)) // A promise ends soon after it is made, so this is the smaller number.
	add(withLeft, e.Left != 0, e.Left)
	add(withHold, e.Hold != 0, e.Hold)
	add(withLine, e.Line != 0, int64(e.Line))
	if e.Detail != nil {
		add(withDetail, true, int64(b.detail(e.Detail)))
	}
	if len(page) == len(b.Pages[last]) {
		page = append(page, 0) // Even an empty body needs a place of its own.
	}
	if e.HasUntil {
		h.Has |= hasUntil
	}
	if e.Sold {
		h.Has |= sold
	}
	b.Pages[last] = page
	return h
}

func (b *bodies) name(name string) uint64 {
	i, known := b.nameIndex[name]
	if !known {
		if b.nameIndex == nil {
			b.nameIndex = map[string]uint64{}
		}
		i = uint64(len(b.Names))
		b.Names, b.nameIndex[name] = append(b.Names, name), i
	}
	return i
}

func (b *bodies) detail(d *Detail) uint64 {
	i, known := b.detailIndex[*d]
	if !known {
		if b.detailIndex == nil || len(b.detailIndex) == maxIndexed {
			b.detailIndex = map[Detail]uint64{}
		}
		i = uint64(len(b.Details))
		b.Details, b.detailIndex[*d] = append(b.Details, new(*d)), i
	}
	return i
}

// varints is what is left to read of a body.
type varints []byte

func (b *bodies) of(h *head) varints { return b.Pages[h.Body/bytesPerPage][h.Body%bytesPerPage:] }

func (v *varints) next() int64 {
	n, size := binary.Uvarint(*v)
	*v = (*v)[size:]
	return int64(n)
}

func (b *bodies) worker(h *head) string {
	if h.Worker != workerInBody {
		return b.Names[h.Worker]
	}
	body := b.of(h)
	return b.Names[body.next()]
}

func (b *bodies) unpack(h *head, e *Event) {
	body := b.of(h)
	e.T, e.Type, e.Op, e.HasUntil, e.Sold = h.T, h.Type, h.Op, h.Has&hasUntil != 0, h.Has&sold != 0
	e.Worker, e.Key = b.worker(h), b.Names[0]
	if h.Worker == workerInBody {
		body.next()
	}
	if h.Has&withKey != 0 {
		e.Key = b.Names[body.next()]
	}
	if h.Has&withUntil != 0 {
		e.Until = h.T + time.Duration(body.next())
	}
	if h.Has&withLeft != 0 {
		e.Left = body.next()
	}
	if h.Has&withHold != 0 {
		e.Hold = body.next()
	}
	if h.Has&withLine != 0 {
		e.Line = int32(body.next())
	}
	if h.Has&withDetail != 0 {
		e.Detail = b.Details[body.next()]
	}
}

// gobLog is a Log as it passes from a simulator's process to its parent.
type gobLog struct {
	Pages  [][]head
	Length int
	Bodies bodies
}

// GobEncode implements gob.GobEncoder. The bytes are no file format, and may change in any release.
func (l *Log) GobEncode() ([]byte, error) {
	var data bytes.Buffer
	err := gob.NewEncoder(&data).Encode(gobLog{l.pages, l.length, l.bodies})
	return data.Bytes(), err
}

// GobDecode implements gob.GobDecoder.
func (l *Log) GobDecode(data []byte) error {
	var sent gobLog
	err := gob.NewDecoder(bytes.NewReader(data)).Decode(&sent)
	*l = Log{sent.Pages, sent.Length, sent.Bodies}
	return err
}
