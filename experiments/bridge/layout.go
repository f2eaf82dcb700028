package bridge

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/mempolicy/mempolicy/policy"
)

// A layout pads every decision to one shape.
type layout struct {
	Slots int `json:"slots"` // the most candidates
	Width int `json:"width"` // the most features
}

func newLayout(s policy.Settings) layout {
	hits, newcomers := s.Offered()
	evictions := s.EvictSample + newcomers
	if s.Parts {
		evictions *= 2 // each may be forgotten or updated
	}
	if s.Lookup {
		hits *= 2 // the store's and the transcript's
	}
	l := layout{Slots: max(hits+1, evictions, s.Nearest+2, len(policy.Review.Actions()))}
	for _, k := range policy.Kinds() {
		l.Width = max(l.Width, len(k.Features()))
	}
	return l
}

// append adds one record, in little-endian order:
//
//	reward float64, ended int64, kind int64,
//	actions [Slots]int64, features [Slots][Width]float32, mask [Slots]int8
//
// With no decision it offers a lone skip, since a mask must allow something.
func (l layout) append(b []byte, d *policy.Decision, reward float64, ended bool) ([]byte, error) {
	const head = 24
	size := head + l.Slots*(8+4*l.Width+1)
	b = append(b, make([]byte, size)...)
	record, put := b[len(b)-size:], binary.LittleEndian
	actions, features, mask := record[head:], record[head+8*l.Slots:], record[size-l.Slots:]
	put.PutUint64(record, math.Float64bits(reward))
	if mask[0] = 1; ended {
		record[8] = 1
	}
	if d == nil {
		return b, nil
	}
	if len(d.Candidates) > l.Slots {
		return b, fmt.Errorf("a %s decision has %d candidates, and there is room for %d; raise agent.evict_sample", d.Kind, len(d.Candidates), l.Slots)
	}
	record[16] = byte(d.Kind)
	for slot, c := range d.Candidates {
		actions[8*slot], mask[slot] = byte(c.Action), 1
		row := features[4*l.Width*slot:]
		for i, value := range d.Row(c.Row) {
			put.PutUint32(row[4*i:], math.Float32bits(value))
		}
	}
	return b, nil
}

// A kind names the columns of one kind of decision.
type kind struct {
	Name     string          `json:"name"`
	Features []string        `json:"features"`
	Actions  []policy.Action `json:"actions"` // those that it offers
}

func describeKinds() (kinds []kind) {
	for _, k := range policy.Kinds() {
		described := kind{Name: k.String(), Actions: k.Actions()}
		for _, f := range k.Features() {
			described.Features = append(described.Features, f.Name)
		}
		kinds = append(kinds, described)
	}
	return kinds
}

func actionNames() (names []string) {
	for a := range policy.Create + 1 {
		names = append(names, a.String())
	}
	return names
}
