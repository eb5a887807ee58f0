package journal

import (
	"encoding/binary"
	"time"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/run/wire"
	"github.com/lockbench/lockbench/workload"
)

const (
	hasUntil = 1 << iota
	sold
	hasDetail
)

// encode covers the fields that a server sets. Those of faults are the harness's own.
func encode(b []byte, e *history.Event) []byte {
	var flags byte
	if e.HasUntil {
		flags |= hasUntil
	}
	if e.Sold {
		flags |= sold
	}
	if e.Detail != nil {
		flags |= hasDetail
	}
	b = append(b, byte(e.Type), byte(e.Op), flags)
	for _, n := range [...]int64{int64(e.T), int64(e.Until), e.Left, e.Hold} {
		b = binary.AppendVarint(b, n)
	}
	b = appendText(appendText(b, e.Worker), e.Key)
	if d := e.Detail; d != nil {
		b = binary.AppendVarint(b, int64(d.For))
		for _, text := range [...]string{d.Name, d.Node, d.Step, d.Note} {
			b = appendText(b, text)
		}
	}
	return b
}

// hintMark starts a hint. An event starts with its type, which is never zero.
const hintMark = 0

func encodeHint(b []byte, hint *wire.Hint) []byte {
	b = append(b, hintMark)
	for _, n := range [...]int{hint.Worker, hint.Request, int(hint.Node)} {
		b = binary.AppendVarint(b, int64(n))
	}
	for _, arg := range hint.Args {
		b = appendText(b, arg)
	}
	return b
}

func appendText(b []byte, text string) []byte {
	return append(binary.AppendVarint(b, int64(len(text))), text...)
}

// maxShared bounds the tables through which equal values share their memory.
const maxShared = 4096

type decoder struct {
	rest    []byte
	texts   map[string]string
	details map[string]*history.Detail
}

func newDecoder() decoder {
	return decoder{texts: map[string]string{}, details: map[string]*history.Detail{}}
}

func (d *decoder) event() history.Event {
	head := d.rest[:3]
	d.rest = d.rest[3:]
	e := history.Event{
		Type: history.Type(head[0]), Op: history.Op(head[1]), HasUntil: head[2]&hasUntil != 0, Sold: head[2]&sold != 0,
		T: time.Duration(d.number()), Until: time.Duration(d.number()), Left: d.number(), Hold: d.number(),
		Worker: d.text(), Key: d.text(),
	}
	if head[2]&hasDetail != 0 {
		e.Detail = d.detail()
	}
	return e
}

func (d *decoder) hint() *wire.Hint {
	d.rest = d.rest[1:]
	hint := &wire.Hint{Worker: int(d.number()), Request: int(d.number()), Node: workload.NodeID(d.number())}
	for i := range hint.Args {
		hint.Args[i] = string(d.bytes())
	}
	return hint
}

func (d *decoder) detail() *history.Detail {
	start := d.rest
	length, name, node, step, note := d.number(), d.bytes(), d.bytes(), d.bytes(), d.bytes()
	return intern(d.details, start[:len(start)-len(d.rest)], func() *history.Detail {
		return &history.Detail{For: time.Duration(length), Name: string(name), Node: string(node), Step: string(step), Note: string(note)}
	})
}

func (d *decoder) number() int64 {
	n, size := binary.Varint(d.rest)
	d.rest = d.rest[size:]
	return n
}

func (d *decoder) bytes() []byte {
	size := d.number()
	b := d.rest[:size]
	d.rest = d.rest[size:]
	return b
}

func (d *decoder) text() string {
	b := d.bytes()
	return intern(d.texts, b, func() string { return string(b) })
}

func intern[V string | *history.Detail](table map[string]V, key []byte, build func() V) V {
	value, ok := table[string(key)]
	if !ok {
		if value = build(); len(table) < maxShared {
			table[string(key)] = value
		}
	}
	return value
}
