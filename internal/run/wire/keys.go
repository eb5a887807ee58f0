package wire

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/lockbench/lockbench/history"
	"github.com/lockbench/lockbench/internal/run"
	"github.com/lockbench/lockbench/workload"
)

// lockKeys knows which Redis keys belong to the lock of which item.
type lockKeys struct {
	items []string
	// stem is what the lock keys of all items start with. The item's number follows it.
	stem string
	// learnt holds the keys that acquires have created under names of their own making.
	learnt map[string]string
	// shown holds, for each item, the one key whose changes the history records.
	shown map[string]string
	// latest holds, for each item, the first key of the last acquire that won.
	latest map[string]string
}

func newLockKeys(setup *run.Setup) lockKeys {
	stem := strings.TrimSuffix(setup.LockKey(setup.Items[0]), "1")
	return lockKeys{items: setup.Items, stem: stem, learnt: map[string]string{}, shown: map[string]string{}, latest: map[string]string{}}
}

// ItemOf returns the item whose lock a key or a channel belongs to, or "". Locks put
// braces, prefixes and suffixes around the key that they are given, so it may stand
// anywhere in the name. A lock that hashes it is known by what its acquires have created.
func (l *Link) ItemOf(name string) string { return l.keys.itemOf(name) }

// KeyOf returns the key that an item's lock was last seen to create, or else the one that it is given.
func (l *Link) KeyOf(item string) string { return cmp.Or(l.keys.latest[item], l.setup.LockKey(item)) }

func (k *lockKeys) itemOf(name string) string {
	if _, rest, found := strings.Cut(name, k.stem); found {
		digits := rest[:len(rest)-len(strings.TrimLeft(rest, "0123456789"))]
		if number, err := strconv.Atoi(digits); err == nil && 1 <= number && number <= len(k.items) {
			return k.items[number-1]
		}
	}
	return k.learnt[name]
}

// itemIn returns the first item that any of a command's arguments names, or "".
func (k *lockKeys) itemIn(args []string) string {
	for _, arg := range args[1:] {
		if item := k.itemOf(arg); item != "" {
			return item
		}
	}
	return ""
}

func (k *lockKeys) learn(keys []string, item string) {
	if len(keys) > 0 {
		k.latest[item] = keys[0]
	}
	for _, key := range keys {
		if k.itemOf(key) == "" {
			k.learnt[key] = item
		}
	}
}

// KeyChange is something that happened to a key on a node.
type KeyChange struct {
	Key string
	// Name is one of history's names for a change to a key.
	Name      string
	At, Until time.Duration
}

// RecordKeys records what happened to the locks' keys on a node, for an engine that
// can see that. cause is the command that has just run, or nil.
//
// A lock may keep a counter or a queue beside the key that says who holds it. The
// history follows one key for each item: the first that was created, or of several
// that were created together, the first with an expiry.
func (l *Link) RecordKeys(node workload.NodeID, changes []KeyChange, cause *Command) {
	for i, change := range changes {
		item := l.keys.itemOf(change.Key)
		if item == "" {
			continue
		}
		shown, known := l.keys.shown[item]
		if !known {
			expiring := slices.IndexFunc(changes[i:], func(c KeyChange) bool {
				return c.Name == history.KeySet && c.Until != history.UntilRelease && l.keys.itemOf(c.Key) == item
			})
			shown = changes[i+max(0, expiring)].Key
			l.keys.shown[item] = shown
		}
		if change.Key != shown {
			continue
		}
		e := history.Event{T: change.At, Type: history.OK, Op: history.Key, Key: item, Detail: l.detail(change.Name, node, "")}
		if cause != nil && change.Name != history.KeyExpire {
			e.Worker = cause.Sender()
		}
		if change.Name == history.KeySet || change.Name == history.KeyExtend || change.Name == history.KeyRestore {
			e.Until, e.HasUntil = change.Until, true
		}
		l.world.Insert(e)
	}
}
