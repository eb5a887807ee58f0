package proxy

import (
	"bufio"
	"errors"
	"io"
	"slices"
	"strconv"
)

// maxBulk is Redis's own default limit on a string.
const maxBulk = 512 << 20

var errNotRESP = errors.New("the traffic is not RESP")

// readReply returns one whole RESP2 or RESP3 value, as it was sent.
func readReply(r *bufio.Reader) ([]byte, error) {
	var raw []byte
	for values := 1; values > 0; values-- {
		line, err := r.ReadBytes('\n')
		if err != nil {
			return nil, err
		} else if len(line) < 3 {
			return nil, errNotRESP
		}
		raw = append(raw, line...)
		size, _ := strconv.Atoi(string(line[1 : len(line)-2]))
		switch kind := line[0]; {
		case size < 0:
		case kind == '*' || kind == '~' || kind == '>':
			values += size
		case kind == '%':
			values += 2 * size
		case kind == '|': // Attributes come before the value that they describe.
			values += 2*size + 1
		case kind == '$' || kind == '=' || kind == '!':
			if size > maxBulk {
				return nil, errNotRESP
			}
			start := len(raw)
			raw = slices.Grow(raw, size+2)[:start+size+2]
			if _, err := io.ReadFull(r, raw[start:]); err != nil {
				return nil, err
			}
		}
	}
	return raw, nil
}
