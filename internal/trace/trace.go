// Package trace explores around a policy's retrieval choices, and records a
// recall whole enough for any other policy to choose again after the store has changed.
package trace

import (
	"bytes"
	"compress/gzip"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/mempolicy/mempolicy/internal/base/hash"
	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/policy"
)

// A Trace holds the decisions of one recall, and their probabilities.
type Trace struct {
	Settings policy.Settings `json:"settings"`
	Now      time.Time       `json:"now"`
	Clock    int             `json:"clock"`
	// Lookup is the choice of whether to search the transcript, and Recall the
	// choice among the hits. Either is nil where there was none to make.
	Lookup     *Offer  `json:"lookup,omitempty"`
	LookupCoin Coin    `json:"lookup_coin,omitzero"`
	Recall     *Offer  `json:"recall,omitempty"`
	Lottery    Lottery `json:"lottery"`
}

// An Offer is what a decision showed the policy.
type Offer struct {
	Hits     []memory.Hit `json:"hits"`
	Features []string     `json:"features"`
	Rows     [][]float32  `json:"rows"` // one for a lookup, and otherwise one for each hit
}

func newOffer(d *policy.Decision, rows int) *Offer {
	o := &Offer{Hits: slices.Clone(d.Hits)}
	for i, h := range d.Hits {
		e := new(memory.Entry)
		e.CopyFrom(h.Entry)
		e.Before, e.After = memory.Cues{}, memory.Cues{} // other messages' words, which may be erased
		o.Hits[i].Entry = e
	}
	for _, f := range d.Kind.Features() {
		o.Features = append(o.Features, f.Name)
	}
	for row := range rows {
		o.Rows = append(o.Rows, slices.Clone(d.Row(row)))
	}
	return o
}

// An Explorer makes the trace of one recall.
type Explorer struct {
	Trace
	Rate float64
	Seed uint64
	Cost func(*memory.Entry) int // against Lottery.Budget
}

// Watch notes the policy's choice, and returns the one to apply.
func (x *Explorer) Watch(d *policy.Decision, choice int) int {
	x.Now, x.Clock = d.Now, d.Clock
	retrieves := d.Candidates[choice].Action == policy.Retrieve
	if d.Kind == policy.Lookup {
		x.Lookup, x.LookupCoin.Probability = newOffer(d, 1), chanceOfTaking(retrieves, x.Rate, 1)
		x.LookupCoin.Taken = toss(x.LookupCoin.Probability, hash.Mix(x.Seed, 0))
		return slices.IndexFunc(d.Candidates, func(c policy.Candidate) bool { return (c.Action == policy.Retrieve) == x.LookupCoin.Taken })
	}
	if x.Recall == nil {
		x.Recall = newOffer(d, len(d.Hits))
		for _, h := range d.Hits {
			x.Lottery.Costs = append(x.Lottery.Costs, x.Cost(h.Entry))
		}
	}
	if retrieves {
		x.Lottery.Picks = append(x.Lottery.Picks, d.Candidates[choice].Row)
	}
	return choice
}

// Context draws the entries to show, once the policy has finished choosing.
func (x *Explorer) Context() (entries []*memory.Entry) {
	x.Lottery.Draw(x.Rate, hash.Mix(x.Seed, 1))
	for _, hit := range x.Lottery.Shown() {
		entries = append(entries, x.Recall.Hits[hit].Entry)
	}
	return entries
}

var compressors = sync.Pool{New: func() any {
	w, _ := gzip.NewWriterLevel(nil, gzip.BestSpeed) // the level is valid
	return w
}}

// Encode returns the trace as it is stored.
func (t *Trace) Encode() ([]byte, error) {
	var b bytes.Buffer
	w := compressors.Get().(*gzip.Writer)
	defer compressors.Put(w)
	w.Reset(&b)
	err := errors.Join(json.NewEncoder(w).Encode(t), w.Close())
	return b.Bytes(), err
}

// Decode reads what Encode wrote.
func Decode(b []byte) (*Trace, error) {
	t := new(Trace)
	r, err := gzip.NewReader(bytes.NewReader(b))
	if err == nil {
		err = json.NewDecoder(r).Decode(t)
	}
	if err != nil {
		return nil, fmt.Errorf("a recall's trace is damaged: %w", err)
	}
	return t, nil
}
