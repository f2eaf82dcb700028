package tasks

import (
	"cmp"
	"encoding/json"
	"errors"
	"maps"
	"slices"

	"github.com/mempolicy/mempolicy/internal/agent/core"
	"github.com/mempolicy/mempolicy/internal/task"
	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/policy"
)

// ReadAsset parses the payload of a tool, lesson or expert.
func ReadAsset(e *memory.Entry) (*task.Asset, error) {
	asset, err := task.Parse(e.Payload)
	if err != nil {
		return nil, err
	}
	if (e.Kind == memory.Tool) != (asset.Tool != nil) || (e.Kind == memory.Expert) != (len(asset.Crew) > 0) {
		return nil, errors.New("its payload does not suit its kind")
	}
	return asset, nil
}

// Attach gives an entry its parsed payload.
func (d *Desk) Attach(e *memory.Entry, asset *task.Asset) {
	if d.assets == nil {
		d.assets = map[uint64]*task.Asset{}
	}
	d.assets[e.ID] = asset
	policy.DescribeAsset(e, asset)
}

// asset returns an entry's payload, or nil for a fact and for an entry that the agent did not make.
func (d *Desk) asset(e *memory.Entry) *task.Asset { return d.assets[e.ID] }

// setAsset makes asset the payload of an entry.
func (d *Desk) setAsset(e *memory.Entry, asset *task.Asset) {
	if store := &d.Store; len(d.assets) > 2*len(store.Entries()) {
		maps.DeleteFunc(d.assets, func(id uint64, _ *task.Asset) bool { return store.Get(id) == nil })
	}
	e.Payload, _ = json.Marshal(asset) // it holds only text and whole numbers
	d.Attach(e, asset)
}

// findTool returns the latest version of a tool, or nil.
func (d *Desk) findTool(lineage uint64) *memory.Entry {
	for _, e := range slices.Backward(d.Store.Entries()) {
		if asset := d.asset(e); asset != nil && e.Kind == memory.Tool && asset.Lineage == lineage {
			return e
		}
	}
	return nil
}

// compare describes an asset beside the subtask in hand or, for an expert, beside the whole task.
func compare(e *memory.Entry, asset *task.Asset, s *policy.Situation) policy.Offer {
	o := policy.Offer{Entry: e, Asset: asset}
	if e.Kind == memory.Expert {
		o.Like = task.CompareAll(s.Steps, asset.For)
		return o
	}
	o.Like = task.Compare(s.Steps[s.At], asset.For[0])
	for _, miss := range asset.Misses {
		o.Missed = max(o.Missed, task.Compare(s.Steps[s.At], miss).Overall)
	}
	return o
}

// applies reports whether an asset is for this sort of subtask and, as an expert on transformations, for this many.
func applies(e *memory.Entry, asset *task.Asset, s *policy.Situation) bool {
	stated := s.Steps[s.At].Stated()
	return stated == asset.For[0].Stated() && (stated || e.Kind != memory.Expert || len(asset.For) == len(s.Steps))
}

// rank appends to offers[:0] the assets that suit, the most alike first and then the latest.
func (d *Desk) rank(offers []policy.Offer, s *policy.Situation, suits func(*memory.Entry) bool) []policy.Offer {
	offers = offers[:0]
	for _, e := range d.Store.Entries() {
		if e.Kind == memory.Fact || !suits(e) {
			continue
		}
		if asset := d.asset(e); asset != nil && applies(e, asset, s) {
			offers = append(offers, compare(e, asset, s))
		}
	}
	return mostAlikeFirst(offers)
}

func mostAlikeFirst(offers []policy.Offer) []policy.Offer {
	slices.SortFunc(offers, func(x, y policy.Offer) int {
		return cmp.Or(cmp.Compare(y.Like.Overall, x.Like.Overall), cmp.Compare(y.Entry.ID, x.Entry.ID))
	})
	return offers
}

// survey finds the tools and lessons to offer.
func (d *Desk) survey(s *policy.Situation) {
	experts := s.At == 0 && d.crew == nil && d.result.task.assigned == nil && d.Settings.Tasks.Has(policy.Experts)
	s.Tools = d.rank(s.Tools, s, func(e *memory.Entry) bool { return e.Kind == memory.Tool || e.Kind == memory.Expert && experts })
	s.Lessons = d.rank(s.Lessons, s, func(e *memory.Entry) bool { return e.Kind == memory.Experience })
	d.shortlist(s)
}

// shortlist keeps the most alike tools and lessons, and the latest lessons: a quarter of Settings.Hits of each.
func (d *Desk) shortlist(s *policy.Situation) {
	most := max(1, d.Settings.Hits/4)
	if !d.Settings.Allows(policy.Retrieve) {
		most = 0
	}
	s.Tools = s.Tools[:min(most, len(s.Tools))]
	if len(s.Lessons) <= most {
		return
	}
	oldest, counted := d.LastID+1, 0
	for _, e := range slices.Backward(d.Store.Entries()) {
		if e.Kind == memory.Experience && counted < most {
			oldest, counted = e.ID, counted+1
		}
	}
	latest := slices.DeleteFunc(s.Lessons[most:], func(o policy.Offer) bool { return o.Entry.ID < oldest })
	s.Lessons = s.Lessons[:most+len(latest)]
}

// Consolidate merges repeats, and prunes what keeps failing.
func (d *Desk) Consolidate() ([]core.Effect, error) {
	if d.Pending != nil {
		return nil, core.ErrPending
	}
	var effects []core.Effect
	var kept []*memory.Entry
	for _, e := range slices.Backward(slices.Clone(d.Store.Entries())) {
		asset := d.asset(e)
		if asset == nil || e.Pinned {
			continue
		}
		at := slices.IndexFunc(kept, func(heir *memory.Entry) bool {
			return heir.Kind == e.Kind && heir.Role == e.Role && d.asset(heir).Repeats(asset)
		})
		if at < 0 {
			kept = append(kept, e)
			continue
		}
		effects = append(effects, core.Effect{Merged: e.ID})
		d.Merge(e, kept[at])
	}
	for _, e := range kept {
		if u := e.Usage; u.Failures >= 2 && u.Failures > u.Successes {
			effects = append(effects, core.Effect{Removed: e.ID})
			d.Remove(e, core.Forgotten)
		}
	}
	return effects, nil
}
