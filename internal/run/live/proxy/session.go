package proxy

import (
	"bufio"
	"context"
	"net"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/tidwall/redcon"

	"github.com/lockbench/lockbench/internal/run/live/proc"
	"github.com/lockbench/lockbench/internal/run/live/queue"
	"github.com/lockbench/lockbench/workload"
)

// session is one client connection, and its connection to the node.
type session struct {
	*Proxy
	toNode, toClient *queue.Queue[parcel]
	// severed is set once traffic has been lost. As in TCP, nothing gets past the gap.
	severed atomic.Bool
	// inMulti and subscribed are the state that the client's commands have put Redis in.
	inMulti, subscribed bool

	mu sync.Mutex
	// awaited holds the flights that Redis has yet to answer.
	awaited []*Flight
}

// parcel is traffic on its way. One with no data closes the connection.
type parcel struct {
	due    time.Duration
	data   []byte
	answer *Flight
}

func (p *Proxy) serve(ctx context.Context, client net.Conn) {
	defer client.Close()
	server, err := p.node.Dial(ctx)
	if err != nil {
		return
	}
	defer server.Close()
	defer context.AfterFunc(ctx, func() { _, _ = client.Close(), server.Close() })()
	s := &session{Proxy: p, toNode: queue.New[parcel](), toClient: queue.New[parcel]()}
	var tasks sync.WaitGroup
	tasks.Go(func() { s.deliver(ctx, s.toNode, server) })
	tasks.Go(func() { s.deliver(ctx, s.toClient, client) })
	tasks.Go(func() {
		if s.readReplies(bufio.NewReader(server)); !s.severed.Load() {
			s.toClient.Put(parcel{})
		}
	})
	s.readCommands(client)
	// What the client has sent still arrives, even if it has been killed.
	s.toNode.Put(parcel{})
	s.toClient.Close()
	tasks.Wait()
}

func (s *session) deliver(ctx context.Context, parcels *queue.Queue[parcel], to net.Conn) {
	defer parcels.Close()
	for p := range parcels.All() {
		if !proc.SleepUntil(p.due, ctx.Done()) || p.answer != nil && !proc.SleepUntil(s.rules.Arrive(p.answer), ctx.Done()) {
			return
		}
		if p.data == nil {
			_ = to.Close()
			return
		}
		_, _ = to.Write(p.data) // The reader of the same connection sees any failure.
	}
}

// cross puts traffic on the link, unless it is lost.
func (s *session) cross(link *queue.Queue[parcel], p parcel, passage Passage) {
	p.due = max(proc.Now(), passage.NotBefore) + passage.Delay
	switch {
	case s.severed.Load():
	case passage.Lost == "":
		link.Put(p)
	case !s.severed.Swap(true) && passage.Lost == workload.Refusing:
		s.toClient.Put(parcel{})
	}
}

// readCommands makes a flight of the whole commands in each read, or after each tag.
func (s *session) readCommands(client net.Conn) {
	var unread []byte
	f := new(Flight)
	for buffer := make([]byte, 16<<10); ; {
		n, err := client.Read(buffer)
		if err != nil {
			return
		}
		for unread = append(unread, buffer[:n]...); len(unread) > 0; {
			complete, args, _, rest, err := redcon.ReadNextCommand(unread, nil)
			if err != nil {
				return
			} else if !complete {
				break
			}
			if len(args) == 2 && string(args[0]) == tagCommand {
				f = s.depart(f)
				if f.Tag, err = parseTag(args[1], s.id); err != nil {
					return
				}
			} else if len(args) > 0 {
				f.add(args, unread[:len(unread)-len(rest)])
			}
			unread = rest
		}
		if len(unread) == 0 {
			f = s.depart(f)
		}
	}
}

func (f *Flight) add(args [][]byte, raw []byte) {
	command := make([]string, len(args))
	for i, arg := range args {
		command[i] = string(arg)
	}
	command[0] = strings.ToLower(command[0])
	f.exempt = (f.exempt || f.Commands == nil) && IsHandshake(command[0])
	f.Commands, f.raw = append(f.Commands, command), append(f.raw, raw...)
}

// IsHandshake reports whether a command, in lower case, only sets up a connection.
func IsHandshake(command string) bool {
	return command == "hello" || command == "auth" || command == "select" || command == "client"
}

// depart sends a flight if it has any commands, and returns the one to fill next.
func (s *session) depart(f *Flight) *Flight {
	if f.Commands == nil {
		return f
	}
	var passage Passage
	if !f.exempt {
		passage = s.rules.Depart(f)
	}
	wasInMulti := s.inMulti
	for _, command := range f.Commands {
		name := command[0]
		s.inMulti = name == "multi" || s.inMulti && name != "exec" && name != "discard"
		s.subscribed = s.subscribed || strings.HasSuffix(name, "subscribe")
	}
	if wasInMulti || s.inMulti || s.subscribed {
		f.WatchKey = ""
	}
	// A subscriber's replies do not pair with its commands.
	if !s.subscribed {
		s.mu.Lock()
		s.awaited = append(s.awaited, f)
		s.mu.Unlock()
	}
	s.cross(s.toNode, parcel{data: f.payload()}, passage)
	return new(Flight)
}

// payload counts the node's keys around a watched flight. Redis runs all that it
// gets in one read before it turns to another client. EXISTS makes it drop the
// key if that has expired, which DBSIZE alone would still count.
func (f *Flight) payload() []byte {
	if f.WatchKey == "" {
		return f.raw
	}
	exists := redcon.AppendBulkString(redcon.AppendBulkString(redcon.AppendArray(nil, 2), "exists"), f.WatchKey)
	count := redcon.AppendBulkString(redcon.AppendArray(nil, 1), "dbsize")
	return slices.Concat(exists, count, f.raw, count)
}

func (s *session) readReplies(server *bufio.Reader) {
	var replies [][]byte
	for {
		reply, err := readReply(server)
		if err != nil {
			return
		}
		s.mu.Lock()
		var f *Flight
		if len(s.awaited) > 0 && reply[0] != '>' {
			f, replies = s.awaited[0], append(replies, reply)
		}
		whole := f != nil && len(replies) == f.replies()
		if whole {
			s.awaited = s.awaited[1:]
		}
		s.mu.Unlock()
		if f == nil {
			s.cross(s.toClient, parcel{data: reply}, s.rules.Return(nil))
		} else if whole {
			s.answer(f, replies)
			replies = nil
		}
	}
}

func (f *Flight) replies() int {
	if f.WatchKey == "" {
		return len(f.Commands)
	}
	return len(f.Commands) + 3
}

func (s *session) answer(f *Flight, replies [][]byte) {
	if last := len(replies) - 1; f.WatchKey != "" {
		f.Won, replies = integer(replies[last]) > integer(replies[1]), replies[2:last]
	}
	p := parcel{data: slices.Concat(replies...)}
	var passage Passage
	if !f.exempt {
		p.answer, passage = f, s.rules.Return(f)
	}
	s.cross(s.toClient, p, passage)
}

func integer(reply []byte) int64 {
	_, value := redcon.ReadNextRESP(reply)
	return value.Int()
}
