package wire

import (
	"crypto/sha1"
	"encoding/hex"
	"strings"

	"github.com/lockbench/lockbench/workload"
)

// scripts knows the Lua scripts that have crossed the link. It also stands in for
// a node's script cache once a fault has flushed that, since a server of the
// user's may not be flushed.
type scripts struct {
	digests, sources map[string]string
	// loaded has an entry for each flushed node: the scripts loaded there since.
	loaded map[workload.NodeID]map[string]bool
}

// textOf returns the script that a command carries in full, or "".
func textOf(c *Command) string {
	switch {
	case (c.Name == "eval" || c.Name == "eval_ro") && len(c.Args) > 1:
		return c.Args[1]
	case c.Name == "script" && len(c.Args) == 3 && strings.EqualFold(c.Args[1], "load"):
		return c.Args[2]
	}
	return ""
}

// digestOf returns the SHA-1 of the script that a command runs or loads, or "".
func (s *scripts) digestOf(c *Command) string {
	source := textOf(c)
	if source == "" {
		if c.runsScript() && len(c.Args) > 1 {
			return strings.ToLower(c.Args[1])
		}
		return ""
	}
	digest, known := s.digests[source]
	if !known {
		if s.digests == nil {
			s.digests, s.sources = map[string]string{}, map[string]string{}
		}
		sum := sha1.Sum([]byte(source))
		digest = hex.EncodeToString(sum[:])
		s.digests[source], s.sources[digest] = digest, source
	}
	return digest
}

// sourceOf returns the script that a command runs, or "" if it is not known.
func (s *scripts) sourceOf(c *Command) string {
	digest := s.digestOf(c) // This may make the map.
	return s.sources[digest]
}

// ForgetScripts makes a node look to this run as if its script cache were empty, whatever
// other runs have loaded there. A lock then sends the same commands as to a fresh node.
func (l *Link) ForgetScripts(node workload.NodeID) { l.scripts.flush(node) }

func (s *scripts) flush(node workload.NodeID) {
	if s.loaded == nil {
		s.loaded = map[workload.NodeID]map[string]bool{}
	}
	s.loaded[node] = map[string]bool{}
}

// admit notes a script that a command loads, and reports false if the command
// needs one that has been flushed.
func (s *scripts) admit(c *Command, node workload.NodeID) bool {
	loaded := s.loaded[node]
	if textOf(c) == "" {
		return loaded == nil || !strings.HasPrefix(c.Name, "evalsha") || loaded[s.digestOf(c)]
	}
	if digest := s.digestOf(c); loaded != nil {
		loaded[digest] = true
	}
	return true
}
