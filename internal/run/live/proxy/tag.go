package proxy

import (
	"encoding/json"
	"time"

	"github.com/tidwall/redcon"

	"github.com/lockbench/lockbench/internal/run/fault"
	"github.com/lockbench/lockbench/workload"
)

// tagCommand is not for Redis: it labels the commands that follow it.
const tagCommand = "lockbench.tag"

// Tag says which call a round trip belongs to, and what faults did to it as it was sent.
type Tag struct {
	// Point has no step for traffic that belongs to no call.
	Point  fault.Point
	Effect fault.Effect
}

// tagText is a Tag without the fields' own rules for text, which are for scenario files.
type tagText struct {
	Step, Item, Lost         string
	Command, Worker, Request int
	Server                   int
	Delay                    int64
}

// Append adds the tag to a stream, in front of its commands.
func (t Tag) Append(stream []byte) []byte {
	pt := t.Point
	text, _ := json.Marshal(tagText{
		string(pt.Step), pt.Item, string(t.Effect.Lost), pt.Command, pt.Worker.Number, pt.Request, int(pt.Worker.Server), int64(t.Effect.Delay),
	})
	return redcon.AppendBulk(redcon.AppendBulkString(redcon.AppendArray(stream, 2), tagCommand), text)
}

func parseTag(text []byte, node workload.NodeID) (Tag, error) {
	var t tagText
	err := json.Unmarshal(text, &t)
	return Tag{
		Point: fault.Point{
			Place:  fault.Place{Step: workload.Step(t.Step), Command: t.Command},
			Worker: workload.WorkerID{Server: workload.ServerID(t.Server), Number: t.Worker}, Request: t.Request, Item: t.Item, Node: node,
		},
		Effect: fault.Effect{Delay: time.Duration(t.Delay), Lost: workload.Mode(t.Lost)},
	}, err
}
