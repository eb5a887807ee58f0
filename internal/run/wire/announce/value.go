package announce

import (
	"slices"
	"strconv"
	"strings"

	"github.com/lockbench/lockbench/internal/run/resp"
)

// value is a resp.Value that can be edited. null is set only for a null of RESP2.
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
		read, rest, _ := resp.Read(stream)
		v := editable(read)
		v.visit(edit)
		out, stream = v.appendTo(out), rest
	}
	return out
}

func editable(read resp.Value) value {
	v := value{kind: read.Kind, text: string(read.Text), null: read.Null && read.Kind != '_'}
	for _, item := range read.Items {
		v.items = append(v.items, editable(item))
	}
	return v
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
