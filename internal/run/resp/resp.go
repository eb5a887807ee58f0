// Package resp writes and reads the values of RESP2 and RESP3.
package resp

import (
	"bytes"
	"math"
	"strconv"

	"github.com/alicebob/miniredis/v2/fpconv"
	"github.com/tidwall/redcon"
)

// Writer appends values to Out. Each method writes the RESP2 form of its type
// unless RESP3 is set.
type Writer struct {
	Out   []byte
	RESP3 bool
}

// Status writes a simple string.
func (w *Writer) Status(text string) { w.Out = redcon.AppendString(w.Out, text) }

// Error writes an error, whose text starts with its code.
func (w *Writer) Error(text string) { w.Out = redcon.AppendError(w.Out, text) }

// Int writes an integer.
func (w *Writer) Int(n int64) { w.Out = redcon.AppendInt(w.Out, n) }

// Flag writes the integer 1 or 0.
func (w *Writer) Flag(set bool) {
	if set {
		w.Int(1)
	} else {
		w.Int(0)
	}
}

// Bulk writes each text as a bulk string.
func (w *Writer) Bulk(texts ...string) {
	for _, text := range texts {
		w.Out = redcon.AppendBulkString(w.Out, text)
	}
}

// Strings writes an array of bulk strings.
func (w *Writer) Strings(texts ...string) {
	w.Array(len(texts))
	w.Bulk(texts...)
}

// Verbatim writes text that is meant for people. format has three letters.
func (w *Writer) Verbatim(format, text string) {
	if w.RESP3 {
		w.header('=', len(text)+4)
		w.Out = append(w.Out, format+":"+text+"\r\n"...)
	} else {
		w.Bulk(text)
	}
}

// Double writes a floating-point number.
func (w *Writer) Double(f float64) {
	if w.RESP3 {
		w.Out = append(w.Out, ","+FormatDouble(f)+"\r\n"...)
	} else {
		w.Bulk(FormatDouble(f))
	}
}

// FormatDouble writes a whole number in full, and any other with the fewest digits that identify it.
func FormatDouble(f float64) string {
	switch {
	case math.IsNaN(f):
		return "nan"
	case f == math.Trunc(f) && math.Abs(f) <= math.MaxInt64/2:
		return strconv.FormatFloat(f, 'f', 0, 64)
	}
	return fpconv.Dtoa(f)
}

// Bool writes a boolean.
func (w *Writer) Bool(value bool) {
	if value {
		w.either(":1\r\n", "#t\r\n")
	} else {
		w.either(":0\r\n", "#f\r\n")
	}
}

// Null writes a missing string.
func (w *Writer) Null() { w.either("$-1\r\n", "_\r\n") }

// NullArray writes a missing array.
func (w *Writer) NullArray() { w.either("*-1\r\n", "_\r\n") }

// Array starts an array of n values.
func (w *Writer) Array(n int) { w.header('*', n) }

// Map starts a map of n pairs.
func (w *Writer) Map(n int) { w.aggregate('%', n, 2*n) }

// Set starts a set of n values.
func (w *Writer) Set(n int) { w.aggregate('~', n, n) }

// Push starts a message of n values that no command has asked for.
func (w *Writer) Push(n int) { w.aggregate('>', n, n) }

func (w *Writer) either(resp2, resp3 string) {
	if w.RESP3 {
		w.Out = append(w.Out, resp3...)
	} else {
		w.Out = append(w.Out, resp2...)
	}
}

func (w *Writer) aggregate(kind byte, n, values int) {
	if w.RESP3 {
		w.header(kind, n)
	} else {
		w.Array(values)
	}
}

func (w *Writer) header(kind byte, n int) {
	w.Out = append(strconv.AppendInt(append(w.Out, kind), int64(n), 10), '\r', '\n')
}

// Value is one value, with all that it contains.
type Value struct {
	// Kind is the value's first byte.
	Kind byte
	Null bool
	// Text is the content of a value that is not an aggregate.
	Text []byte
	// Items holds a map's keys and values in turn.
	Items []Value
}

// Read reads the first value of well-formed data. ok is false if it is not all there.
func Read(data []byte) (v Value, rest []byte, ok bool) {
	line, rest, ok := bytes.Cut(data, []byte("\r\n"))
	if !ok {
		return v, nil, false
	}
	v = Value{Kind: line[0], Null: line[0] == '_'}
	switch v.Kind {
	case '$', '=', '!', '*', '%', '~', '>':
	default:
		v.Text = line[1:]
		return v, rest, true
	}
	n, _ := strconv.Atoi(string(line[1:]))
	switch {
	case n < 0:
		v.Null = true
		return v, rest, true
	case v.Kind == '$' || v.Kind == '=' || v.Kind == '!':
		if len(rest) < n+2 {
			return v, nil, false
		}
		v.Text = rest[:n]
		return v, rest[n+2:], true
	case v.Kind == '%':
		n *= 2
	}
	v.Items = make([]Value, n)
	for i := 0; i < n && ok; i++ {
		v.Items[i], rest, ok = Read(rest)
	}
	return v, rest, ok
}
