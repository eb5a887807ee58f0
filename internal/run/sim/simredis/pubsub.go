package simredis

import (
	"slices"
	"strings"

	"github.com/tidwall/match"
	"github.com/tidwall/redcon"
)

type subscription struct {
	name    string
	pattern bool
}

// Subscribed reports whether the session listens to any channel.
func (s *Session) Subscribed() bool { return len(s.subscriptions) > 0 }

func (s *Session) subscribe(out []byte, args []string) []byte {
	if len(args) == 1 {
		return appendArityError(out, args[0])
	} else if args[0][0] == 'P' && strings.Contains(strings.Join(args, ""), "[") {
		return s.node.lack(out, "PSUBSCRIBE with a [ in its pattern")
	}
	if !slices.Contains(s.node.subscribers, s) {
		s.node.subscribers = append(s.node.subscribers, s)
	}
	for _, name := range args[1:] {
		if sub := (subscription{name, args[0][0] == 'P'}); !slices.Contains(s.subscriptions, sub) {
			s.subscriptions = append(s.subscriptions, sub)
		}
		out = s.confirm(out, args[0], name)
	}
	return out
}

func (s *Session) unsubscribe(out []byte, args []string) []byte {
	pattern, names := args[0][0] == 'P', args[1:]
	for _, sub := range s.subscriptions {
		if len(args) == 1 && sub.pattern == pattern {
			names = append(names, sub.name)
		}
	}
	if len(names) == 0 {
		out = redcon.AppendNull(appendStrings(redcon.AppendArray(out, 3), strings.ToLower(args[0])))
		return redcon.AppendInt(out, int64(len(s.subscriptions)))
	}
	for _, name := range names {
		s.subscriptions = slices.DeleteFunc(s.subscriptions, func(sub subscription) bool { return sub == subscription{name, pattern} })
		out = s.confirm(out, args[0], name)
	}
	return out
}

func (s *Session) confirm(out []byte, command, name string) []byte {
	out = appendStrings(redcon.AppendArray(out, 3), strings.ToLower(command), name)
	return redcon.AppendInt(out, int64(len(s.subscriptions)))
}

// publish reaches the channel's own subscribers first, as Redis does.
func (n *Node) publish(channel, message string) (receivers int64) {
	for _, s := range n.subscribers {
		if slices.Contains(s.subscriptions, subscription{name: channel}) {
			s.push(appendStrings(redcon.AppendArray(nil, 3), "message", channel, message))
			receivers++
		}
	}
	for _, s := range n.subscribers {
		for _, sub := range s.subscriptions {
			if sub.pattern && match.Match(channel, sub.name) {
				s.push(appendStrings(redcon.AppendArray(nil, 4), "pmessage", sub.name, channel, message))
				receivers++
			}
		}
	}
	return receivers
}
