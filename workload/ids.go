package workload

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"

	"go.yaml.in/yaml/v3"
)

// ServerID numbers an application server from 1. Zero is none in particular.
type ServerID int

// AllServers is every server that runs the workload.
const AllServers ServerID = -1

func (s ServerID) String() string {
	if s == AllServers {
		return "all"
	}
	return "s" + strconv.Itoa(int(s))
}

// MarshalText is the inverse of UnmarshalText.
func (s ServerID) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads s2, 2 or "all".
func (s *ServerID) UnmarshalText(text []byte) error {
	n, ok := numbered(string(text), "s")
	if string(text) == "all" {
		n = int(AllServers)
	} else if !ok {
		return fmt.Errorf("want a server such as s2, or all, not %s", quote(text))
	}
	*s = ServerID(n)
	return nil
}

// WorkerID names a worker by its server and its number there, from 1. The zero
// value is none in particular.
type WorkerID struct {
	Server ServerID
	Number int
}

func (w WorkerID) String() string {
	if w.Number == 0 {
		return w.Server.String()
	}
	return w.Server.String() + ".w" + strconv.Itoa(w.Number)
}

// MarshalYAML is the inverse of UnmarshalYAML.
func (w WorkerID) MarshalYAML() (any, error) { return w.String(), nil }

// UnmarshalYAML reads s2.w1.
func (w *WorkerID) UnmarshalYAML(node *yaml.Node) error {
	first, second, _ := strings.Cut(node.Value, ".")
	server, serverOK := numbered(first, "s")
	number, numberOK := numbered(second, "w")
	if !serverOK || !numberOK {
		return fmt.Errorf("want a worker such as s2.w1, not %s", quote([]byte(node.Value)))
	}
	*w = WorkerID{ServerID(server), number}
	return nil
}

// NodeID numbers a lock node from 1.
type NodeID int

// StoreNode is the node that holds the stock.
const StoreNode NodeID = 0

func (n NodeID) String() string {
	if n == StoreNode {
		return string(Store)
	}
	return "n" + strconv.Itoa(int(n))
}

// Nodes selects Redis nodes: by one of the constants, or as a list such as "n1,n3".
type Nodes string

// The selections that do not name nodes.
const (
	AllNodes Nodes = "all" // every lock node
	Majority Nodes = "majority"
	Minority Nodes = "minority" // as many as can be lost while a majority is left
	AnyNode  Nodes = "random"
	Store    Nodes = "store"
)

// UnmarshalYAML reads a selection, a node, or a list of nodes.
func (n *Nodes) UnmarshalYAML(node *yaml.Node) error {
	text := node.Value
	if node.Kind == yaml.SequenceNode {
		names := make([]string, len(node.Content))
		for i, item := range node.Content {
			names[i] = item.Value
		}
		text = strings.Join(names, ",")
	}
	*n = Nodes(text)
	if _, ok := n.listed(); !ok && *n != AllNodes && *n != Majority && *n != Minority && *n != AnyNode {
		return fmt.Errorf("want all, majority, minority, random, store or lock nodes such as [n1, n2], not %s", quote([]byte(text)))
	}
	return nil
}

func (n Nodes) listed() (nodes []NodeID, ok bool) {
	for name := range strings.SplitSeq(string(n), ",") {
		name = strings.TrimSpace(name)
		number, ok := numbered(name, "n")
		if !ok && name != string(Store) {
			return nil, false
		}
		nodes = append(nodes, NodeID(number))
	}
	return nodes, true
}

// Pick returns the selected nodes that exist among the store and lockNodes lock nodes.
func (n Nodes) Pick(lockNodes int, random *rand.Rand) []NodeID {
	first, last := 1, lockNodes
	switch {
	case lockNodes > 0 && n == AnyNode:
		first = 1 + random.IntN(lockNodes)
		last = first
	case lockNodes > 0 && n == Majority:
		last = lockNodes/2 + 1
	case n == Minority:
		last = (lockNodes - 1) / 2
	}
	listed, isList := n.listed()
	var picked []NodeID
	for _, node := range listed {
		if int(node) <= lockNodes {
			picked = append(picked, node)
		}
	}
	for node := first; node <= last && !isList; node++ {
		picked = append(picked, NodeID(node))
	}
	return picked
}

func numbered(text, prefix string) (int, bool) {
	n, err := strconv.Atoi(strings.TrimPrefix(text, prefix))
	if err != nil || n < 1 {
		return 0, false
	}
	return n, true
}

// HasStore reports whether the selection includes the store.
func (n Nodes) HasStore() bool {
	listed, _ := n.listed()
	return slices.Contains(listed, StoreNode)
}
