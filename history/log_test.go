package history_test

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"errors"
	"math"
	"math/rand/v2"
	"reflect"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/lockbench/lockbench/history"
)

// The log is long enough for several pages, and has more details than it keeps an index of.
func TestALogIsAListOfEvents(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	number := func() int64 {
		return []int64{0, 0, 1, -1, math.MaxInt64, math.MinInt64, random.Int64()}[random.IntN(7)]
	}
	event := func() history.Event {
		e := history.Event{
			T: time.Duration(number()), Until: time.Duration(number()), Left: number(), Hold: number(), Line: int32(number()),
			Worker: strconv.Itoa(random.IntN(300)), Key: []string{"", "k"}[random.IntN(2)], HasUntil: number() > 0, Sold: number() > 0,
			Type: history.Type(1 + random.IntN(4)), Op: history.Op(1 + random.IntN(int(history.Link))),
		}
		if number() > 0 {
			e.Detail = &history.Detail{For: time.Duration(number()), Note: e.Key}
		}
		return e
	}
	var (
		log  history.Log
		list []history.Event
	)
	for range 40_000 {
		at, e := max(0, len(list)-random.IntN(5)), event()
		if at < len(list) && random.IntN(10) == 0 {
			log.Set(at, e)
			list[at] = e
		} else {
			log.Insert(at, e)
			list = slices.Insert(list, at, e)
		}
	}
	var (
		pipe bytes.Buffer
		sent history.History
	)
	if err := errors.Join(gob.NewEncoder(&pipe).Encode(&history.History{Events: log}), gob.NewDecoder(&pipe).Decode(&sent)); err != nil {
		t.Fatal(err)
	}
	if !reflect.DeepEqual(log.Unpack(), list) || !reflect.DeepEqual(sent.Events.Unpack(), list) || !log.Equal(sent.Events) {
		t.Error("the log, or its copy, differs from the list")
	}
	if sent.Events.Set(len(list)/2, event()); log.Equal(sent.Events) {
		t.Error("two logs are equal although an event differs")
	}
	log = history.LogOf(list...)
	log.Sort()
	if slices.SortStableFunc(list, func(a, b history.Event) int { return cmp.Compare(a.T, b.T) }); !reflect.DeepEqual(log.Unpack(), list) {
		t.Error("the sort is not stable")
	}
}
