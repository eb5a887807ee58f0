// Package simredis is the simulator's Redis: miniredis, called directly, on a
// clock that the caller owns.
//
// It runs expiry, scripts, transactions, pub/sub and blocking pops itself.
// miniredis scans every key on every command, builds a Lua state for every
// script, and wakes subscribers and blocked clients in an order that does not replay.
//
// Nothing here is safe for concurrent use.
package simredis

import (
	"bufio"
	"bytes"
	"strings"
	"time"

	"github.com/alicebob/miniredis/v2"
	"github.com/alicebob/miniredis/v2/server"
	"github.com/tidwall/redcon"
)

// Clock is the time that a node lives in.
type Clock interface {
	Now() time.Duration
	After(d time.Duration, do func())
}

// Node is one Redis server.
type Node struct {
	// Changes collects what happens to keys, until the caller empties it.
	Changes []Change
	// Unsupported names the first command or library that the simulator lacked.
	Unsupported string
	// Replicate keeps the log of writes that Failover needs.
	Replicate bool

	clock Clock
	// skew is how far the node's clock is ahead, and ms its reading in Unix milliseconds.
	skew time.Duration
	ms   int64

	redis  *miniredis.Miniredis
	db     *miniredis.RedisDB
	server *server.Server
	// Every peer writes its replies to replies, through writer.
	replies bytes.Buffer
	writer  *bufio.Writer
	// internal is the peer of scripts and of replication.
	internal *server.Peer

	keys        map[string]int64
	expiries    expiryQueue
	log         []loggedWrite
	scripts     map[string]*script
	subscribers []*Session
	blocked     []*Session
	// life counts restarts and failovers. A session belongs to one life.
	life int
}

// NewNode returns an empty node.
func NewNode(clock Clock) *Node {
	n := &Node{clock: clock}
	n.Reset(clock)
	return n
}

// Reset makes n as good as new, which is cheaper than a new node.
func (n *Node) Reset(clock Clock) {
	n.clock, n.skew, n.Changes, n.Unsupported, n.Replicate = clock, 0, nil, "", false
	if n.redis == nil {
		n.redis = miniredis.NewMiniRedis()
		// Dial is the only way to start miniredis with no listener.
		if conn, err := n.redis.Dial(); err == nil {
			_ = conn.Close()
		}
		n.server, n.db = n.redis.Server(), n.redis.DB(0)
		n.writer = bufio.NewWriterSize(&n.replies, 256)
		n.internal = server.NewPeer(n.writer)
	}
	n.wipe()
}

func (n *Node) wipe() {
	n.redis.FlushAll()
	n.redis.Seed(1)
	n.keys, n.scripts = map[string]int64{}, map[string]*script{}
	n.expiries, n.log, n.subscribers, n.blocked, n.ms = nil, nil, nil, nil, 0
	n.life++
}

// lacking lists what miniredis accepts but the simulator cannot do faithfully.
var lacking = map[string]bool{
	"WAIT": true, "SWAPDB": true, "MOVE": true, "PUBSUB": true, "CLUSTER": true, "HELLO": true,
	"HEXPIRE": true, "HEXPIREAT": true, "HSETEX": true, "XREAD": true, "XREADGROUP": true,
	"SELECT": true, "FLUSHALL": true, "FLUSHDB": true, "BLMPOP": true, "BZMPOP": true,
}

// run appends the reply to one data command. args[0] is in upper case.
func (n *Node) run(out []byte, peer *server.Peer, args []string) []byte {
	switch name := args[0]; {
	case lacking[name]:
		return n.lack(out, name)
	case name == "PUBLISH" && len(args) == 3:
		return redcon.AppendInt(out, n.publish(args[1], args[2]))
	case name == "DELIFEQ" && len(args) == 3:
		return n.run(out, peer, []string{"DELEX", args[1], "IFEQ", args[2]})
	case ttlReaders[name] && len(args) == 2:
		return redcon.AppendInt(out, n.readTTL(name, args[1]))
	case blockingPops[name]:
		return n.tryPop(out, args)
	case len(args) > 3 && ttlSetters[name]:
		return n.expireIf(out, peer, args)
	}
	reply := n.dispatch(peer, args)
	if reply[0] == '-' && isUnsupported(reply) {
		return n.lack(out, strings.Join(append(args[:1:1], optionsOf(args)...), " "))
	} else if bytes.HasPrefix(reply, []byte("-ERR invalid expire time")) {
		return redcon.AppendError(out, "ERR invalid expire time in '"+strings.ToLower(args[0])+"' command")
	}
	out = append(out, reply...)
	if !unchanged(args, reply) {
		n.settle(args)
	}
	return out
}

// dispatch returns miniredis's reply, which is valid until the next call.
func (n *Node) dispatch(peer *server.Peer, args []string) []byte {
	n.replies.Reset()
	n.server.Dispatch(peer, args)
	_ = n.writer.Flush() // A bytes.Buffer cannot fail.
	return n.replies.Bytes()
}

// unchanged recognises the commonest commands that write nothing.
func unchanged(args []string, reply []byte) bool {
	switch args[0] {
	case "GET", "MGET", "EXISTS", "HEXISTS", "HMGET", "GETRANGE":
		return true
	case "SET":
		return reply[0] == '$' && !hasOption(args, "GET")
	}
	return false
}

// isUnsupported counts a syntax error too, since that is miniredis's answer to
// an option that it does not know, such as SET's IFEQ.
func isUnsupported(reply []byte) bool {
	for _, prefix := range []string{"-ERR unknown command", "-ERR unknown subcommand", "-ERR syntax error", "-ERR unsupported"} {
		if bytes.HasPrefix(reply, []byte(prefix)) {
			return true
		}
	}
	return false
}

// optionsOf picks the arguments that look like keywords and not like data.
func optionsOf(args []string) (options []string) {
	for _, arg := range args[1:] {
		if arg = strings.ToUpper(arg); len(arg) <= 8 && arg != "" && strings.Trim(arg, "ABCDEFGHIJKLMNOPQRSTUVWXYZ") == "" {
			options = append(options, arg)
		}
	}
	return options
}

func hasOption(args []string, option string) bool {
	for _, arg := range args[min(3, len(args)):] {
		if strings.EqualFold(arg, option) {
			return true
		}
	}
	return false
}

func (n *Node) lack(out []byte, what string) []byte {
	if n.Unsupported == "" {
		n.Unsupported = what
	}
	return redcon.AppendError(out, "ERR the simulator lacks "+what)
}

// Get reads a string directly, as an auditor would.
func (n *Node) Get(key string) (string, error) {
	n.Tick()
	return n.db.Get(key)
}

// Set writes a string directly.
func (n *Node) Set(key, value string) {
	n.Tick()
	n.run(nil, n.internal, []string{"SET", key, value})
}
