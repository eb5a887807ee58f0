package announce

import (
	"bytes"
	"slices"
	"strconv"
	"strings"
)

// value is a RESP2 or RESP3 value. A null of RESP2 is kept as a line of kind '$' or '*'.
type value struct {
	kind  byte
	text  string
	items []value
	null  bool
}

const (
	bulkKinds      = "$=!"
	aggregateKinds = "*~>%"
)

// rewrite calls edit on a whole value and on each value inside it.
func rewrite(stream []byte, edit func(*value)) []byte {
	var out []byte
	for len(stream) > 0 {
		var v value
		v, stream = parse(stream)
		v.visit(edit)
		out = v.appendTo(out)
	}
	return out
}

func parse(stream []byte) (v value, rest []byte) {
	line, rest, _ := bytes.Cut(stream, []byte("\r\n"))
	v = value{kind: line[0], text: string(line[1:])}
	count, _ := strconv.Atoi(v.text)
	switch {
	case !v.isOneOf(bulkKinds + aggregateKinds):
	case count < 0:
		v.text, v.null = "", true
	case v.isOneOf(bulkKinds):
		v.text, rest = string(rest[:count]), rest[count+2:]
	default:
		v.text, v.items = "", make([]value, count*v.itemsPerEntry())
		for i := range v.items {
			v.items[i], rest = parse(rest)
		}
	}
	return v, rest
}

func (v *value) appendTo(out []byte) []byte {
	out = append(out, v.kind)
	switch {
	case v.null:
		out = append(out, "-1"...)
	case v.isOneOf(bulkKinds):
		out = append(out, strconv.Itoa(len(v.text))+"\r\n"+v.text...)
	case v.isOneOf(aggregateKinds):
		out = append(out, strconv.Itoa(len(v.items)/v.itemsPerEntry())...)
	default:
		out = append(out, v.text...)
	}
	out = append(out, "\r\n"...)
	for i := range v.items {
		out = v.items[i].appendTo(out)
	}
	return out
}

func (v *value) visit(edit func(*value)) {
	edit(v)
	for i := range v.items {
		v.items[i].visit(edit)
	}
}

func (v *value) itemsPerEntry() int {
	if v.kind == '%' {
		return 2
	}
	return 1
}

func (v *value) isOneOf(kinds string) bool { return strings.IndexByte(kinds, v.kind) >= 0 }

// isString is also true of a null.
func (v *value) isString() bool { return v.isOneOf("$+_") }

func (v *value) isNumber() bool {
	_, err := strconv.ParseUint(v.text, 10, 16)
	return err == nil
}

// field returns the value of a name in a map, or in an array of names and values, or nil.
func (v *value) field(name string) *value {
	for pair := range slices.Chunk(v.items, 2) {
		if len(pair) == 2 && pair[0].text == name {
			return &pair[1]
		}
	}
	return nil
}

// set changes those of the named fields that v has.
func (v *value) set(text string, names ...string) {
	for _, name := range names {
		if field := v.field(name); field != nil {
			field.text = text
		}
	}
}
