package wire

import (
	"bytes"
	"encoding/binary"
	"errors"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/lockbench/lockbench/workload"
)

// This file frames PostgreSQL's protocol. A command is all that a client sends up to a
// Query or a Sync, and its reply is all that the server sends up to ReadyForQuery.

var (
	errNotSQL = errors.New("the traffic is not PostgreSQL's protocol")
	// errUnframed is for the messages whose answer does not end with ReadyForQuery.
	errUnframed = errors.New("the link carries neither COPY nor a pipeline that uses Flush")
)

// sqlSession is what the link knows of a connection to PostgreSQL.
type sqlSession struct {
	// started is set once the client has sent its first message, which has no type.
	started bool
	name    string
}

func sessionName(process uint32) string { return "session " + strconv.Itoa(int(process)) + "." }

// message is one of the protocol's messages.
type message struct {
	kind byte
	body []byte
}

// nextMessage returns a size of zero if the message has not all arrived.
func nextMessage(stream []byte, typed bool) (m message, size int, err error) {
	if typed && len(stream) > 0 {
		m.kind, size = stream[0], 1
	}
	if len(stream) < size+4 {
		return m, 0, nil
	}
	length := int64(binary.BigEndian.Uint32(stream[size:]))
	if length < 4 || length > maxBulk {
		return m, 0, errNotSQL
	} else if int64(len(stream)-size) < length {
		return m, 0, nil
	}
	m.body = stream[size+4 : size+int(length)]
	return m, size + int(length), nil
}

// next is NextCommand for PostgreSQL. The command's arguments are its verb and its session.
func (s *sqlSession) next(stream []byte) (command *Command, rest []byte, err error) {
	verb := ""
	for rest = stream; command == nil; {
		m, size, err := nextMessage(rest, s.started)
		if size == 0 {
			return nil, stream, err
		}
		switch rest = rest[size:]; m.kind {
		case 0, 'p': // The start of a session or a request to cancel; a password.
			s.started, command = true, &Command{Name: "hello", handshake: true}
		case 'X': // Terminate says no more than the close that follows it.
			return nil, rest, nil
		case 'H', 'd', 'c', 'f':
			return nil, stream, errUnframed
		case 'P': // Parse names its statement first.
			if _, statement, _ := bytes.Cut(m.body, []byte{0}); verb == "" {
				verb = firstWord(statement)
			}
		case 'Q':
			command = &Command{Name: firstWord(m.body)}
		case 'S':
			command = &Command{Name: verb}
		}
	}
	if command.Name == "" {
		command.Name = "execute"
	}
	command.Args, command.raw = []string{command.Name, s.name}, slices.Clone(stream[:len(stream)-len(rest)])
	return command, rest, nil
}

func firstWord(statement []byte) string {
	statement = bytes.TrimSpace(statement)
	length := len(statement) - len(bytes.TrimLeftFunc(statement, unicode.IsLetter))
	return strings.ToLower(string(statement[:length]))
}

// notification is the type of the one message that a server sends unasked, unless it is about to close.
const notification = 'A'

// SplitSQL is a bufio.SplitFunc for what PostgreSQL sends: each value is a whole reply,
// a challenge for a password, a notification, or the server's last words.
func SplitSQL(stream []byte, atEOF bool) (size int, value []byte, err error) {
	const authenticated, lastSASL = "\x00\x00\x00\x00", "\x00\x00\x00\x0c"
	for {
		m, length, err := nextMessage(stream[size:], true)
		if length == 0 && atEOF && size > 0 {
			return size, stream[:size], nil
		} else if length == 0 {
			return 0, nil, err
		}
		size += length
		challenge := m.kind == 'R' && !bytes.HasPrefix(m.body, []byte(authenticated)) && !bytes.HasPrefix(m.body, []byte(lastSASL))
		if m.kind == 'Z' || challenge || m.kind == notification && size == length {
			return size, stream[:size], nil
		}
	}
}

// read takes note of the reply to a command. An acquire has won unless it failed or
// returned false. Any other command has won if it committed a change.
func (s *sqlSession) read(command *Command, reply []byte) {
	const idle = "I"
	var failed, refused, changed, committed bool
	for m, size, _ := nextMessage(reply, true); size > 0; m, size, _ = nextMessage(reply, true) {
		switch reply = reply[size:]; m.kind {
		case 'K':
			if len(m.body) >= 4 {
				s.name = sessionName(binary.BigEndian.Uint32(m.body))
			}
		case 'E':
			failed = true
		case 'D': // A false is one byte long, as text or in binary.
			refused = bytes.HasSuffix(m.body, []byte("\x00\x00\x00\x01f")) || bytes.HasSuffix(m.body, []byte("\x00\x00\x00\x01\x00"))
		case 'C': // The tag ends with the number of rows.
			changed = changed || slices.Contains(changingVerbs, firstWord(m.body)) && !bytes.HasSuffix(m.body, []byte(" 0\x00"))
		case 'Z':
			committed = changed && string(m.body) == idle
		}
	}
	if !failed && (committed || command.Step() == workload.Acquire && !refused) {
		command.Win()
	}
}

var changingVerbs = []string{"commit", "update", "insert", "delete", "merge"}
