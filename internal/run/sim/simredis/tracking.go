package simredis

import (
	"maps"
	"slices"
	"strings"
)

func init() {
	register(map[string]command{
		"CLIENT|TRACKING": {-3, noScript, clientTracking},
		"CLIENT|CACHING":  {3, noScript, clientCaching},
		"CLIENT|GETREDIR": {2, noScript, func(c *call) error { c.Int(c.session.redirection()); return nil }},
	})
}

// tracking is a session's part in client-side caching: the node tells it when a key
// that it has read changes or, with BCAST, when any key with one of its prefixes does.
type tracking struct {
	on, broadcast, optIn, optOut, noLoop bool
	// redirect is the ID of the session that gets the invalidations, or 0 for this one.
	redirect int64
	prefixes []string
	// caching says that CLIENT CACHING has reversed the default for the next command.
	caching bool
	// pending holds keys that the running command has invalidated for its own session.
	pending []string
}

func clientTracking(c *call) error {
	next, err := c.trackingOptions()
	if err != nil {
		return err
	}
	s := c.session
	switch strings.ToUpper(c.args[2]) {
	case "OFF":
		s.stopTracking()
		return c.ok()
	case "ON":
	default:
		return errSyntax
	}
	if err := s.tracking.checkChange(next); err != nil {
		return err
	}
	if next.broadcast && len(next.prefixes) == 0 {
		next.prefixes = []string{""}
	}
	next.prefixes = slices.Compact(slices.Sorted(slices.Values(append(next.prefixes, s.tracking.prefixes...))))
	next.on, next.caching, next.pending = true, s.tracking.caching, s.tracking.pending
	s.tracking, c.trackers = next, including(c.trackers, s)
	return c.ok()
}

func (c *call) trackingOptions() (t tracking, err error) {
	switches := map[string]*bool{"BCAST": &t.broadcast, "OPTIN": &t.optIn, "OPTOUT": &t.optOut, "NOLOOP": &t.noLoop}
	for i := 3; i < len(c.args); i++ {
		switch option := strings.ToUpper(c.args[i]); {
		case switches[option] != nil:
			*switches[option] = true
		case option == "PREFIX" && i+1 < len(c.args):
			i++
			t.prefixes = append(t.prefixes, c.args[i])
		case option == "REDIRECT" && i+1 < len(c.args):
			if i++; t.redirect != 0 {
				return t, errorReply("ERR A client can only redirect to a single other client")
			} else if t.redirect, err = parseInt(c.args[i]); err != nil {
				return t, err
			} else if c.sessions[t.redirect] == nil {
				return t, errorReply("ERR The client ID you want redirect to does not exist")
			}
		default:
			return t, errSyntax
		}
	}
	return t, nil
}

func (t *tracking) checkChange(next tracking) error {
	const restart = " before disabling tracking for this client, and then re-enabling it with a different mode."
	switch {
	case !next.broadcast && len(next.prefixes) > 0:
		return errorReply("ERR PREFIX option requires BCAST mode to be enabled")
	case t.on && t.broadcast != next.broadcast:
		return errorReply("ERR You can't switch BCAST mode on/off" + restart)
	case next.broadcast && (next.optIn || next.optOut):
		return errorReply("ERR OPTIN and OPTOUT are not compatible with BCAST")
	case next.optIn && next.optOut:
		return errorReply("ERR You can't specify both OPTIN mode and OPTOUT mode")
	case next.optIn && t.optOut || next.optOut && t.optIn:
		return errorReply("ERR You can't switch OPTIN/OPTOUT mode" + restart)
	}
	for i, prefix := range next.prefixes {
		for _, other := range slices.Concat(t.prefixes, next.prefixes[i+1:]) {
			if strings.HasPrefix(prefix, other) || strings.HasPrefix(other, prefix) {
				return lacking("CLIENT TRACKING with prefixes that overlap")
			}
		}
	}
	return nil
}

func clientCaching(c *call) error {
	t := &c.session.tracking
	switch answer := strings.ToUpper(c.args[2]); {
	case !t.on:
		return errorReply("ERR CLIENT CACHING can be called only when the client is in tracking mode with OPTIN or OPTOUT mode enabled")
	case answer == "YES" && !t.optIn:
		return errorReply("ERR CLIENT CACHING YES is only valid when tracking is enabled in OPTIN mode.")
	case answer == "NO" && !t.optOut:
		return errorReply("ERR CLIENT CACHING NO is only valid when tracking is enabled in OPTOUT mode.")
	case answer != "YES" && answer != "NO":
		return errSyntax
	}
	t.caching = true
	return c.ok()
}

func (s *Session) redirection() int64 {
	if !s.tracking.on {
		return -1
	}
	return s.tracking.redirect
}

// stopTracking leaves the session among the readers of its keys, as Redis does.
func (s *Session) stopTracking() {
	s.tracking = tracking{pending: s.tracking.pending}
	s.node.trackers = without(s.node.trackers, s)
}

// track remembers that the session, or a script of its, has read keys.
func (s *Session) track(keys []string) {
	if t := &s.tracking; t.on && !t.broadcast && (!t.optIn || t.caching) && (!t.optOut || !t.caching) {
		for _, key := range keys {
			s.node.readers[key] = including(s.node.readers[key], s)
		}
	}
}

// invalidate tells a key's readers that it has changed. Each is told once for each read.
func (n *Node) invalidate(key string) {
	for _, s := range n.readers[key] {
		switch t := &s.tracking; {
		case !t.on || t.broadcast || t.noLoop && s == n.current:
		case s == n.current:
			t.pending = append(t.pending, key)
		default:
			s.sendInvalidation(key)
		}
	}
	delete(n.readers, key)
	if slices.ContainsFunc(n.trackers, func(s *Session) bool { return s.tracking.broadcast }) {
		// With BCAST, Redis does not count a script's writes as its caller's own.
		if n.broadcasts[key] = n.current; n.inScript {
			n.broadcasts[key] = nil
		}
	}
}

// endTrackedCommand runs after each reply. CLIENT CACHING lasts through a transaction
// and through other CLIENT commands.
func (s *Session) endTrackedCommand(args []string) {
	t := &s.tracking
	for _, key := range t.pending {
		s.sendInvalidation(key)
	}
	t.pending = nil
	if t.caching && !s.transaction.open {
		t.caching = args[0] == "CLIENT" && len(args) > 1 && commands["CLIENT|"+strings.ToUpper(args[1])] != nil && !strings.EqualFold(args[1], "SETINFO")
	}
}

// broadcast sends each session in BCAST mode one message for each of its prefixes.
func (n *Node) broadcast() {
	if len(n.broadcasts) == 0 {
		return
	}
	changed := slices.Sorted(maps.Keys(n.broadcasts))
	for _, s := range n.trackers {
		for _, prefix := range s.tracking.prefixes {
			keys := slices.DeleteFunc(slices.Clone(changed), func(key string) bool {
				return !strings.HasPrefix(key, prefix) || s.tracking.noLoop && n.broadcasts[key] == s
			})
			if len(keys) > 0 {
				s.sendInvalidation(keys...)
			}
		}
	}
	clear(n.broadcasts)
}

func (s *Session) sendInvalidation(keys ...string) {
	to, redirect := s, s.tracking.redirect
	if redirect != 0 {
		to = s.node.sessions[redirect]
	}
	if to == nil {
		if w := s.writer(); s.resp3 {
			w.Push(2)
			w.Bulk("tracking-redir-broken")
			w.Int(redirect)
			s.send(w.Out)
		}
		return
	}
	w := to.writer()
	switch {
	case to.resp3:
		w.Push(2)
		w.Bulk("invalidate")
	case redirect != 0 && to.subscribed():
		w.Push(3)
		w.Bulk("message", "__redis__:invalidate")
	default:
		return // RESP2 has no way to send it.
	}
	w.Strings(keys...)
	to.send(w.Out)
}
