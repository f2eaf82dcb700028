package plan

import (
	"fmt"
	"slices"

	"github.com/mempolicy/mempolicy/internal/base/hash"
)

// checkHeldOut refuses streams of which one tests what another trains on.
func checkHeldOut(all, tested []*Part) error {
	for _, held := range tested {
		for _, other := range all {
			if err := checkApart(held, other); err != nil {
				return err
			}
		}
	}
	return nil
}

func checkApart(held, other *Part) error {
	trained := slices.Concat(other.Train, other.Validation)
	if other == held || len(trained) == 0 {
		return nil
	}
	ours, theirs := held.fingerprints(), other.fingerprints()
	if path := held.Spec.Path; path != "" && path == other.Spec.Path && !slices.Equal(ours, theirs) {
		return fmt.Errorf("%s and %s deal one data set into different episodes, so what one tests the other may train on; give them the same seed and options",
			held.Name, other.Name)
	}
	seen := map[uint64]bool{}
	for _, at := range trained {
		seen[theirs[at]] = true
	}
	for _, at := range held.Test {
		if seen[ours[at]] {
			return fmt.Errorf("%s and %s have the same data, and one tests episode %d, which the other trains on; make the splits distinct",
				held.Name, other.Name, at)
		}
	}
	return nil
}

// fingerprints hash each episode's id, messages and tasks, wherever its questions are placed.
func (d *Data) fingerprints() []uint64 {
	if d.prints == nil {
		d.prints = make([]uint64, len(d.Episodes))
		for i, ep := range d.Episodes {
			d.prints[i] = hash.String(ep.ID)
			for _, e := range ep.Events {
				if e.Task != nil && e.Task.Quest != nil {
					d.prints[i] = hash.Mix(d.prints[i], e.Task.Quest.Version^hash.String(e.ID))
				} else if e.Task != nil {
					d.prints[i] = hash.Mix(d.prints[i], hash.String(fmt.Sprint(e.Task.Steps, e.Task.Input)))
				} else if e.Question == nil {
					d.prints[i] = hash.Mix(d.prints[i], hash.String(e.Text))
				}
			}
		}
	}
	return d.prints
}
