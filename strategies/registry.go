package strategies

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/lockbench/lockbench/internal/text/words"
)

// MaxNodes is the most lock nodes that a strategy may use.
const MaxNodes = 15

type entry struct {
	rank     int
	strategy Strategy
}

var catalogue []entry

// register adds s to the catalogue, which is shown in order of rank: from the
// first lock that people write to the ones that survive any pause.
func register(rank int, s Strategy) {
	catalogue = append(catalogue, entry{rank, s})
	slices.SortStableFunc(catalogue, func(a, b entry) int { return a.rank - b.rank })
}

// Registry is a list of strategies with distinct names.
type Registry []Strategy

// Builtin returns the part of the catalogue that needs only Redis, and so runs on both engines.
func Builtin() (r Registry) {
	for _, e := range catalogue {
		if e.strategy.Supports(Redis) {
			r = append(r, e.strategy)
		}
	}
	return r
}

// WithSQL returns r followed by the rest of the catalogue, which needs PostgreSQL.
// A strategy of r keeps its name.
func (r Registry) WithSQL() Registry {
	r = slices.Clone(r)
	for _, e := range catalogue {
		if !e.strategy.Supports(Redis) && !slices.Contains(r.Names(), e.strategy.Name) {
			r = append(r, e.strategy)
		}
	}
	return r
}

// With returns r followed by extra, or says what is wrong with one of them.
func (r Registry) With(extra ...Strategy) (Registry, error) {
	r = slices.Clone(r)
	for _, s := range extra {
		err := s.validate()
		if slices.Contains(r.Names(), s.Name) {
			err = errors.New("another strategy has that name")
		}
		if err != nil {
			return nil, fmt.Errorf("strategy %q: %w", s.Name, err)
		}
		r = append(r, s)
	}
	return r, nil
}

// Names lists the strategies' names in order.
func (r Registry) Names() []string {
	names := make([]string, len(r))
	for i, s := range r {
		names[i] = s.Name
	}
	return names
}

// Find returns the named strategy, or an error that suggests the nearest name.
func (r Registry) Find(name string) (Strategy, error) {
	i := slices.IndexFunc(r, func(s Strategy) bool { return s.Name == name })
	if i < 0 {
		return Strategy{}, words.Unknown("strategy", name, r.Names())
	}
	return r[i], nil
}

func (s Strategy) validate() error {
	switch {
	case s.Name == "" || s.Name == "all":
		return errors.New(`it needs a Name other than "all"`)
	case strings.ContainsFunc(s.Name, func(r rune) bool { return r == ',' || unicode.IsControl(r) }):
		return errors.New("its Name cannot hold a comma or a control character")
	case !slices.Contains(Kinds, s.Kind):
		return words.Unknown("kind", string(s.Kind), Kinds)
	case s.Nodes < 0 || s.Nodes > MaxNodes:
		return fmt.Errorf("its Nodes must be from 0 to %d", MaxNodes)
	case s.NewLocker == nil && s.Kind != LockFree:
		return fmt.Errorf("a %s strategy needs NewLocker", s.Kind)
	case s.LocksInDB && s.Nodes != 1:
		return errors.New("with LocksInDB its Nodes must be 1")
	}
	for _, store := range s.Stores {
		if !slices.Contains(Stores, store) {
			return words.Unknown("store", string(store), Stores)
		}
	}
	return nil
}
