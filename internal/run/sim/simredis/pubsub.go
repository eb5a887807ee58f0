package simredis

import (
	"slices"
	"strings"

	"github.com/tidwall/match"
)

func init() {
	const subscribing = noScript | notInMulti | whileSubscribed
	register(map[string]command{
		"SUBSCRIBE":     {-2, subscribing, channels.subscribe},
		"PSUBSCRIBE":    {-2, subscribing, patterns.subscribe},
		"SSUBSCRIBE":    {-2, subscribing, shardChannels.subscribe},
		"UNSUBSCRIBE":   {-1, subscribing, channels.unsubscribe},
		"PUNSUBSCRIBE":  {-1, subscribing, patterns.unsubscribe},
		"SUNSUBSCRIBE":  {-1, subscribing, shardChannels.unsubscribe},
		"PUBLISH":       {3, publishes, func(c *call) error { c.Int(c.publish(c.args[1], c.args[2])); return nil }},
		"SPUBLISH":      {3, publishes, func(c *call) error { c.Int(c.deliver(shardChannels, c.args[1], c.args[2])); return nil }},
		"PUBSUB|NUMSUB": {-2, 0, countSubscribers},
	})
}

// subscriptionKind is the prefix of the kind's commands and messages.
type subscriptionKind string

const (
	channels      subscriptionKind = ""
	patterns      subscriptionKind = "p"
	shardChannels subscriptionKind = "s"
)

type subscription struct {
	kind subscriptionKind
	name string
}

func (s *Session) subscribed() bool { return len(s.subscriptions) > 0 }

func (s *Session) subscribedTo(kind subscriptionKind) (names []string) {
	for _, sub := range s.subscriptions {
		if sub.kind == kind {
			names = append(names, sub.name)
		}
	}
	return names
}

func (kind subscriptionKind) subscribe(c *call) error {
	if kind == patterns && slices.ContainsFunc(c.args[1:], lackingPattern) {
		return lacking("PSUBSCRIBE with a [ in its pattern")
	}
	s := c.session
	c.subscribers = including(c.subscribers, s)
	for _, name := range c.args[1:] {
		s.subscriptions = including(s.subscriptions, subscription{kind, name})
		kind.confirm(c, name, true)
	}
	return nil
}

// lackingPattern reports a pattern with a character class, which package match does not have.
func lackingPattern(pattern string) bool { return strings.Contains(pattern, "[") }

func (kind subscriptionKind) unsubscribe(c *call) error {
	s, names := c.session, c.args[1:]
	if len(names) == 0 {
		names = s.subscribedTo(kind)
	}
	if len(names) == 0 {
		kind.confirm(c, "", false)
	}
	for _, name := range names {
		s.subscriptions = without(s.subscriptions, subscription{kind, name})
		kind.confirm(c, name, true)
	}
	if !s.subscribed() {
		c.subscribers = without(c.subscribers, s)
	}
	return nil
}

// confirm counts shard channels apart from the other two kinds, as Redis does.
func (kind subscriptionKind) confirm(c *call, name string, named bool) {
	count := len(c.session.subscribedTo(shardChannels))
	if kind != shardChannels {
		count = len(c.session.subscriptions) - count
	}
	c.Push(3)
	c.Bulk(strings.ToLower(c.args[0]))
	c.bulkOrNull(name, named)
	c.Int(int64(count))
}

// publish reaches the channel's own subscribers first, as Redis does.
func (n *Node) publish(channel, message string) (receivers int64) {
	return n.deliver(channels, channel, message) + n.deliver(patterns, channel, message)
}

func (n *Node) deliver(kind subscriptionKind, channel, message string) (receivers int64) {
	for _, s := range n.subscribers {
		for _, sub := range s.subscriptions {
			w := s.writer()
			switch {
			case sub.kind != kind:
				continue
			case kind == patterns && match.Match(channel, sub.name):
				w.Push(4)
				w.Bulk("pmessage", sub.name)
			case kind != patterns && sub.name == channel:
				w.Push(3)
				w.Bulk(string(kind) + "message")
			default:
				continue
			}
			w.Bulk(channel, message)
			s.send(w.Out)
			receivers++
		}
	}
	return receivers
}

func countSubscribers(c *call) error {
	c.Array(2 * len(c.args[2:]))
	for _, channel := range c.args[2:] {
		var count int64
		for _, s := range c.subscribers {
			if slices.Contains(s.subscriptions, subscription{channels, channel}) {
				count++
			}
		}
		c.Bulk(channel)
		c.Int(count)
	}
	return nil
}
