package serve

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mempolicy/mempolicy/memory"
)

func wantRemovals(t *testing.T, removals []Removal, want ...string) {
	t.Helper()
	var got []string
	for _, r := range removals {
		got = append(got, r.Cause+": "+r.Text)
	}
	if !slices.Equal(got, want) {
		t.Errorf("the removals are %q, want %q", got, want)
	}
}

func TestAReplacementIsNamedAndCanBeUndone(t *testing.T) {
	f := start(t, Options{Policy: replacing()})
	old := f.say("I live in Lisbon. I keep bees.")[0]
	move := Message{ID: "move", Text: "I moved to Oslo.", Time: noon.AddDate(0, 1, 0)}
	for range 2 { // a retry is told too
		wantRemovals(t, f.observe(move).Removed.All(), "replaced: I live in Lisbon.")
	}
	f.restart()
	history := must(f.Get(t.Context(), "ana", "move")).History
	wantRemovals(t, history, "replaced: I live in Lisbon.")
	r := must(f.Restore(t.Context(), "ana", history[0].Part))
	if wantTexts(t, r.Entries, "I live in Lisbon."); r.Entries[0].Part != history[0].Part || r.Entries[0].Pinned || !r.History[0].Restored {
		t.Errorf("the record is %+v", r)
	}
	f.restart()
	wantTexts(t, f.held(), "I live in Lisbon.", "I keep bees.", "I moved to Oslo.")
	wantError(t, errorOf(f.Restore(t.Context(), "ana", old)), ErrConflict)
}

func TestWhatIsDroppedIsNamedAndARestoredEntryIsSpared(t *testing.T) {
	f := start(t, Options{Policy: rule("fifo", 9, 100)})
	ids := f.say("I keep bees.", "I play chess.")
	wantRemovals(t, f.observe(Message{Text: "I own goats."}).Removed.All(), "dropped: I keep bees.")
	wantRemovals(t, must(f.Restore(t.Context(), "ana", ids[0])).Removed.All(), "dropped: I play chess.")
	wantTexts(t, f.held(), "I keep bees.", "I own goats.")
}

func TestCorrectionsKeepTheIDAndAreUndoneOneByOne(t *testing.T) {
	f := start(t, Options{Policy: inParts(rule("fifo", 500, 200))})
	id := f.observe(Message{Text: "I live in Hull. I keep bees.", Metadata: project("atlas")}).ID
	late := f.ask("Hull")
	correct := func(id, text string) Record { return must(f.Update(t.Context(), "ana", id, Update{Text: &text})) }
	correct(f.held()[0].Part, "I live in Bath.")
	check(t, f.Feedback(t.Context(), "ana", Feedback{RecallID: late.ID, Stale: []string{f.held()[0].Part}}))
	if got := f.ask("Bath bees").Context; got != "[2024-03-15 12:00] I live in Bath. I keep bees.\n" {
		t.Errorf("the context is %q", got)
	}
	correct(id, "I am a nomad.")
	correct(id, "I am a sailor.")
	f.restart()
	r := correct(id, "I am a sailor.") // a retry
	if wantTexts(t, r.Entries, "I am a sailor."); r.Entries[0].ID != id || r.Entries[0].Metadata != project("atlas") || len(r.History) != 4 {
		t.Errorf("the record is %+v", r)
	}
	for _, want := range [][]string{{"I am a nomad."}, {"I live in Bath.", "I keep bees."}, {"I live in Hull.", "I keep bees."}} {
		wantTexts(t, must(f.Restore(t.Context(), "ana", id)).Entries, want...)
	}
	wantError(t, errorOf(f.Restore(t.Context(), "ana", id)), ErrConflict)
}

func TestAnExplicitReplacementInheritsAndIsUndoneWhole(t *testing.T) {
	f := start(t, Options{Policy: replacing()})
	observations := must(f.ObserveAll(t.Context(), "ana", []Message{{ID: "a", Text: "I am vegan.", Always: true}, {Text: "Fish is fine now.", Replaces: "a"}}))
	wantRemovals(t, observations[1].Removed.All(), "corrected: I am vegan.")
	wantTexts(t, f.ask("zebra").Entries, "Fish is fine now.")
	wantRemovals(t, must(f.Restore(t.Context(), "ana", "a")).Removed.All(), "undone: Fish is fine now.")
	wantTexts(t, f.ask("zebra").Entries, "I am vegan.")
}

func TestForgetReachesHistoryMetadataAndCorrections(t *testing.T) {
	f := start(t, Options{Policy: inParts(rule("fifo", 20, 200)), MaxAge: time.Hour})
	f.say("I keep bees.")
	id := f.observe(Message{Text: secret, Metadata: project("quuxfrob")}).ID
	f.say("I play chess.")
	must(f.Update(t.Context(), "ana", id, Update{Text: new("It is plover9.")}))
	f.ask("plover9")
	must(f.ObserveAll(t.Context(), "ana", chatter(1, 9))) // which drops them all, with their neighbours' words
	traces := []string{"xyzzyplugh", "quuxfrob", "plover9", fmt.Sprint(memory.Analyse("xyzzyplugh").Terms[0].ID)}
	for _, trace := range traces {
		if !strings.Contains(f.fileBytes(), trace) {
			t.Fatalf("%q is not in the file to begin with", trace)
		}
	}
	check(t, f.Forget(t.Context(), "ana", id))
	for _, trace := range traces {
		if strings.Contains(f.fileBytes(), trace) {
			t.Errorf("%q is still in the file", trace)
		}
	}
	wantError(t, errorOf(f.Restore(t.Context(), "ana", id)), ErrNotFound)
	check(t, f.prune(time.Now().Add(2*time.Hour)))
	if x := must(f.Export(t.Context(), "ana")); len(x.History) > 0 || len(x.Transcript) > len(x.Entries) {
		t.Errorf("retention has left %+v", x)
	}
}

// tamper does one random thing that a caller can, and lets it be refused.
func (f *fixture) tamper(r *rand.Rand, messages []Message, step int) {
	ctx, m, id := f.t.Context(), messages[step], fmt.Sprint(r.IntN(step+1))
	if held := f.held(); len(held) > 0 && r.IntN(2) == 0 {
		id = held[r.IntN(len(held))].Part
	}
	m.ID, m.Metadata = fmt.Sprint(step), project(fmt.Sprint(r.IntN(2)))
	var err error
	switch r.IntN(12) {
	case 0:
		m.Always = true
	case 1:
		m.Replaces = id
	case 2:
		_, err = f.Update(ctx, "ana", id, Update{Text: new(sentence(r, 4))})
	case 3:
		_, err = f.Update(ctx, "ana", id, Update{Always: new(r.IntN(3) == 0)})
	case 4, 5, 6:
		_, err = f.Restore(ctx, "ana", id)
	case 7:
		err = f.Forget(ctx, "ana", id)
	}
	for _, err := range []error{err, errorOf(f.Observe(ctx, "ana", m))} {
		if err != nil && !errors.Is(err, ErrNotFound) && !errors.Is(err, ErrConflict) && !errors.Is(err, ErrInvalid) {
			f.t.Fatalf("step %d: %v", step, err)
		}
	}
}

func TestEditsKeepTheBudgetAndSurviveARestartAndAnImport(t *testing.T) {
	f, r, messages := start(t, Options{Policy: inParts(rule("salience", 400, 100))}), rand.New(rand.NewPCG(1, 0)), rambling(1, 120)
	described := func(scope string) (lines []string) {
		texts := textsOf(f.held())
		for _, e := range must(f.Entries(t.Context(), scope)) {
			// An import merges entries that shortening has left with one text.
			if e.Part = ""; !slices.Contains(texts[slices.Index(texts, e.Text)+1:], e.Text) {
				lines = append(lines, string(must(json.Marshal(e))))
			}
		}
		return slices.Sorted(slices.Values(lines))
	}
	for step := range messages {
		f.tamper(r, messages, step)
		must(withScope(t.Context(), f.Memory, "ana", func(s *scope) (int, error) { return 0, s.agent.Store().Audit(400) }))
		if step%30 < 29 {
			continue
		}
		snapshot, held := f.snapshot(), described("ana")
		if f.restart(); f.snapshot() != snapshot || !slices.Equal(described("ana"), held) {
			t.Fatalf("a restart after step %d changed the memory", step)
		}
		var x Export
		check(t, json.Unmarshal(must(json.Marshal(must(f.Export(t.Context(), "ana")))), &x))
		copyName := fmt.Sprint("copy", step)
		wantRemovals(t, must(f.Import(t.Context(), copyName, &x)))
		if got := described(copyName); !slices.Equal(got, held) {
			t.Fatalf("the copy holds\n%s\nand the original\n%s", strings.Join(got, "\n"), strings.Join(held, "\n"))
		}
		wantError(t, errorOf(f.Import(t.Context(), copyName, &x)), ErrConflict)
	}
}
