package agent

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/policy"
)

// A scripted event is a message or, if asks is set, a question with feedback.
type scripted struct {
	Message
	asks   bool
	rating float32
}

var anyEvent = rapid.Custom(func(t *rapid.T) scripted {
	words := rapid.SampledFrom(strings.Fields("I Anna live love hate moved in the Oslo Lima tea 7 now ? . and 北京"))
	e := scripted{asks: rapid.IntRange(0, 3).Draw(t, "kind") == 3, rating: rapid.Float32Range(0, 1).Draw(t, "rating")}
	e.Doc = memory.Analyse(strings.Join(rapid.SliceOfN(words, 0, 12).Draw(t, "words"), " "))
	if rapid.Bool().Draw(t, "is a fact") {
		e.Doc = memory.Analyse(fmt.Sprintf(rapid.SampledFrom([]string{"My rent is %d.", "My rent is now %d.", "The rent went up to %d, and I moved."}).Draw(t, "fact"), rapid.IntRange(1, 3).Draw(t, "rent")))
	}
	e.Role = rapid.SampledFrom([]string{"user", "assistant"}).Draw(t, "role")
	e.Session = rapid.IntRange(0, 1).Draw(t, "session")
	if day := rapid.IntRange(0, 9).Draw(t, "day"); day > 0 {
		e.Time = time.Date(2024, time.May, day, 0, 0, 0, 0, time.UTC)
	}
	return e
})

var anySettings = rapid.Custom(func(t *rapid.T) policy.Settings {
	s := policy.DefaultSettings(rapid.IntRange(5, 60).Draw(t, "memory"), rapid.IntRange(1, 30).Draw(t, "context"))
	s.EvictSample, s.Nearest = rapid.IntRange(0, 3).Draw(t, "sample"), rapid.IntRange(0, 3).Draw(t, "nearest")
	s.Search = rapid.SampledFrom([]policy.Search{policy.BM25, policy.Wide}).Draw(t, "search")
	s.Lookup, s.Seed = rapid.Bool().Draw(t, "lookup"), rapid.Uint64().Draw(t, "seed")
	s.Parts = rapid.Bool().Draw(t, "parts")
	s.LinkChanges = rapid.Bool().Draw(t, "link changes")
	s.Without = rapid.SampledFrom([][]policy.Action{nil, {policy.Forget}, {policy.Update}, {policy.Skip}}).Draw(t, "without")
	return s
})

// play gives a the event, and makes every choice that follows with choose.
func (e scripted) play(t *rapid.T, a *Agent, choose func(*policy.Decision) int) {
	settle := func(err error) {
		for err == nil && a.Pending() != nil {
			_, err = a.Apply(t.Context(), choose(a.Pending()))
		}
		if err != nil {
			t.Fatal(err)
		}
	}
	if !e.asks {
		_, err := a.Observe(e.Message)
		settle(err)
		return
	}
	settle(a.Ask(e.Doc))
	var used []uint64
	tokens := 0
	for _, entry := range a.Context() {
		used, tokens = append(used, entry.ID), tokens+entry.Size
		for _, link := range entry.Arrival.OutdatedBy {
			if link.ID != 0 && !slices.Contains(a.Context(), a.Store().Get(link.ID)) {
				t.Fatalf("entry %d is shown without the newer entry %d", entry.ID, link.ID)
			}
		}
	}
	if distinct := slices.Compact(slices.Sorted(slices.Values(used))); tokens > a.core.Settings.Context || len(distinct) != len(used) {
		t.Fatalf("the context holds entries %v with %d tokens, under a budget of %d", used, tokens, a.core.Settings.Context)
	}
	settle(a.Feedback(used, &e.rating))
}

func agentFor(t *rapid.T, settings policy.Settings, transcript Transcript) *Agent {
	a, err := New(settings, transcript)
	if err != nil {
		t.Fatal(err)
	}
	return a
}

func TestBudgetsHoldAndEditsAddUpUnderRandomActions(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		settings := anySettings.Draw(t, "settings")
		a := agentFor(t, settings, new(memory.Store))
		watched := map[uint64]string{}
		a.Watch(func(c Change) {
			for _, r := range c.Removed {
				delete(watched, r.Entry.ID)
			}
			if e := c.Added; e != nil {
				watched[e.ID] = fmt.Sprint(e.Doc.Text, e.Sources)
			}
		})
		for _, event := range rapid.SliceOfN(anyEvent, 20, 60).Draw(t, "events") {
			event.play(t, a, func(d *policy.Decision) int {
				for _, x := range d.Features {
					if !(-1e6 < x && x < 1e6) {
						t.Fatalf("a %s decision has the feature value %v", d.Kind, x)
					}
				}
				return rapid.IntRange(0, len(d.Candidates)-1).Draw(t, "choice")
			})
			if err := a.Store().Audit(settings.Memory); err != nil {
				t.Fatal(err)
			}
			held := map[uint64]string{}
			for _, e := range a.Store().Entries() {
				held[e.ID] = fmt.Sprint(e.Doc.Text, e.Sources)
			}
			if !maps.Equal(held, watched) {
				t.Fatalf("the memory holds %v, and its edits add up to %v", held, watched)
			}
		}
	})
}

// A witness is everything that a policy could see of one decision.
type witness struct {
	candidates string
	features   []float32
}

// witnessing chooses by the decision's own noise, and notes what it saw.
func witnessing(seen *[]witness) func(*policy.Decision) int {
	return func(d *policy.Decision) int {
		w := witness{fmt.Sprint(d.Kind, d.Clock, d.Now.Unix(), d.Words), slices.Clone(d.Features)}
		for _, c := range d.Candidates {
			w.candidates += fmt.Sprint(" ", c.Action, d.Noise(c))
		}
		*seen = append(*seen, w)
		noise := d.Noise(d.Candidates[0])
		return int(noise * noise * float32(len(d.Candidates)))
	}
}

func TestRestoringASnapshotAtEveryEventChangesNoDecision(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		settings, transcript := anySettings.Draw(t, "settings"), new(memory.Store)
		steady, restored := agentFor(t, settings, new(memory.Store)), agentFor(t, settings, transcript)
		for i, event := range rapid.SliceOfN(anyEvent, 10, 30).Draw(t, "events") {
			var want, got []witness
			event.play(t, steady, witnessing(&want))
			event.play(t, restored, witnessing(&got))
			same := func(a, b witness) bool { return a.candidates == b.candidates && slices.Equal(a.features, b.features) }
			if !slices.EqualFunc(got, want, same) {
				t.Fatalf("event %d leads to\n%v\nafter restoring, and otherwise to\n%v", i, got, want)
			}
			state, err := restored.Snapshot()
			if err != nil {
				t.Fatal(err)
			}
			restored = agentFor(t, settings, transcript)
			if err := restored.Restore(state); err != nil {
				t.Fatal(err)
			}
		}
	})
}
