package simredis

import (
	"bufio"
	"bytes"
	"strings"

	"github.com/alicebob/miniredis/v2"
	"github.com/alicebob/miniredis/v2/server"

	"github.com/lockbench/lockbench/internal/run/resp"
)

// values holds the keys' values in a miniredis, which is never told of a TTL.
type values struct {
	*miniredis.RedisDB
	redis  *miniredis.Miniredis
	server *server.Server
	// peer writes its replies to replies.
	peer    *server.Peer
	replies bytes.Buffer
}

func newValues() *values {
	v := &values{redis: miniredis.NewMiniRedis()}
	// Dial is the only way to start miniredis with no listener.
	if conn, err := v.redis.Dial(); err == nil {
		_ = conn.Close()
	}
	v.RedisDB, v.server, v.peer = v.redis.DB(0), v.redis.Server(), server.NewPeer(bufio.NewWriterSize(&v.replies, 256))
	return v
}

// do returns miniredis's reply, which is valid until the next call.
func (v *values) do(resp3 bool, args ...string) []byte {
	v.replies.Reset()
	v.peer.Resp3 = resp3
	v.server.Dispatch(v.peer, args)
	v.peer.Flush()
	return v.replies.Bytes()
}

// ask is do for a reply that the caller will reshape.
func (v *values) ask(args ...string) (resp.Value, error) {
	reply, _, _ := resp.Read(bytes.Clone(v.do(false, args...)))
	if reply.Kind == '-' {
		return reply, errorReply(reply.Text)
	}
	return reply, nil
}

// checkType allows a key that does not exist.
func (n *Node) checkType(key, want string) error {
	if n.exists(key) && n.values.Type(key) != want {
		return errWrongType
	}
	return nil
}

// forward runs a command that writes nothing, and that miniredis answers as Redis does.
func forward(c *call) error {
	c.Out = append(c.Out, c.values.do(c.RESP3, c.args...)...)
	return nil
}

// edit forwards a write to one key. changed says whether a reply that is not an error
// means that the key changed. The keyspace event has the command's name.
func edit(class eventClass, changed func(reply string) bool) func(*call) error {
	return func(c *call) error {
		c.edit(class, strings.ToLower(c.args[0]), changed)
		return nil
	}
}

// editAs is edit for an event with another name.
func editAs(class eventClass, event string, changed func(reply string) bool) func(*call) error {
	return func(c *call) error {
		c.edit(class, event, changed)
		return nil
	}
}

func (c *call) edit(class eventClass, event string, changed func(reply string) bool) bool {
	reply := c.values.do(c.RESP3, c.args...)
	c.Out = append(c.Out, reply...)
	if reply[0] == '-' || !changed(string(reply)) {
		return false
	}
	c.edited(c.args[1], class, event)
	return true
}

func always(string) bool { return true }

// unlessNothing is for a reply that counts or holds what was changed.
func unlessNothing(reply string) bool {
	switch reply {
	case ":0\r\n", ":-1\r\n", "$-1\r\n", "*-1\r\n", "_\r\n", "*0\r\n":
		return false
	}
	return true
}
