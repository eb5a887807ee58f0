package wire

import (
	"bytes"
	"errors"
	"strconv"
	"strings"

	"github.com/tidwall/redcon"
)

// maxBulk is Redis's own default limit on a string. No count may be higher either.
const maxBulk = 512 << 20

// ErrNotRESP says that traffic is neither RESP2 nor RESP3.
var ErrNotRESP = errors.New("the traffic is not RESP")

// SplitValues is a bufio.SplitFunc for a stream of RESP2 or RESP3 values.
func SplitValues(stream []byte, _ bool) (size int, value []byte, err error) {
	for values := 1; values > 0; values-- {
		lineSize := bytes.IndexByte(stream[size:], '\n') + 1
		if lineSize == 0 {
			return 0, nil, nil
		} else if lineSize < len("_\r\n") || stream[size+lineSize-2] != '\r' {
			return 0, nil, ErrNotRESP
		}
		kind, text := stream[size], stream[size+1:size+lineSize-2]
		if size += lineSize; strings.IndexByte("+-:_#,(", kind) >= 0 {
			continue
		}
		count, err := strconv.Atoi(string(text))
		switch {
		case err != nil || count < -1 || count > maxBulk:
			return 0, nil, ErrNotRESP
		case count == -1: // RESP2's null
		case kind == '*' || kind == '~' || kind == '>':
			values += count
		case kind == '%':
			values += 2 * count
		case kind == '|': // Attributes come before the value that they describe.
			values += 2*count + 1
		case kind != '$' && kind != '=' && kind != '!':
			return 0, nil, ErrNotRESP
		case size+count+2 > len(stream):
			return 0, nil, nil
		default:
			size += count + 2
		}
	}
	return size, stream[:size], nil
}

// NextCommand parses the first command in a stream, and returns what follows it.
// The command is nil if it is empty, or if it has not all arrived. Its arguments share
// one allocation.
func NextCommand(stream []byte) (command []string, rest []byte, err error) {
	if !bytes.HasPrefix(stream, []byte("*")) {
		// An inline command is a line of words. Clients use it at most for PING.
		line, rest, whole := bytes.Cut(stream, []byte("\n"))
		if !whole {
			return nil, stream, nil
		}
		return append(command, strings.Fields(string(line))...), rest, nil
	}
	size, _, err := SplitValues(stream, false)
	if size == 0 {
		return nil, stream, err
	}
	text := string(stream[:size])
	header := func() (kind byte, number int) {
		end := strings.IndexByte(text, '\n')
		number, _ = strconv.Atoi(text[1 : end-1])
		kind, text = text[0], text[end+1:]
		return kind, number
	}
	if _, count := header(); count > 0 {
		command = make([]string, count)
	}
	for i := range command {
		kind, length := header()
		if kind != '$' || length < 0 {
			return nil, stream, ErrNotRESP
		}
		command[i], text = text[:length], text[length+2:]
	}
	return command, stream[size:], nil
}

// AppendCommand appends a command as a client would send it.
func AppendCommand(stream []byte, args ...string) []byte {
	stream = redcon.AppendArray(stream, len(args))
	for _, arg := range args {
		stream = redcon.AppendBulkString(stream, arg)
	}
	return stream
}

// FirstString returns the first element of an array or a push, if that is a string.
// It is the name of a command, or the kind of a pub/sub message.
func FirstString(value []byte) string {
	if len(value) == 0 || value[0] != '*' && value[0] != '>' {
		return ""
	}
	_, elements, _ := bytes.Cut(value, []byte("\n"))
	if !bytes.HasPrefix(elements, []byte("$")) {
		return ""
	}
	_, text, _ := bytes.Cut(elements, []byte("\n"))
	text, _, _ = bytes.Cut(text, []byte("\r"))
	return strings.ToLower(string(text))
}
