package serve

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mempolicy/mempolicy/internal/faults"
	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/policy"
)

func inParts(f *policy.File) *policy.File {
	f.Settings.Parts = true
	return f
}

// wordForWord has parts that are never shortened, and that only their own words find.
func wordForWord(memory int) *policy.File {
	f := inParts(rule("fifo", memory, 100))
	f.Settings.Verbatim, f.Settings.Search = true, policy.BM25
	return f
}

// changeOneFact counts the cases whose other fact is not recalled, and the rest whose outdated one has gone or is linked.
func changeOneFact(t *testing.T, cases []faults.TwoFacts) (lost, replaced int) {
	f := start(t, Options{})
	for i, c := range cases {
		scope := fmt.Sprint(i)
		must(f.ObserveAll(t.Context(), scope, []Message{
			{Text: c.Message, Time: noon}, {Text: "Thanks, noted.", Role: "assistant", Time: noon}, {Text: c.Change, Time: noon.AddDate(0, 1, 0)},
		}))
		held := must(f.Entries(t.Context(), scope))
		if !strings.Contains(must(f.Recall(t.Context(), scope, Query{Text: c.Question})).Context, c.Answer) {
			lost++
			t.Logf("%s: %q, then %q, does not recall %q from %q", c.Kind, c.Message, c.Change, c.Answer, textsOf(held))
		} else if !slices.ContainsFunc(held, func(e Entry) bool { return e.ID == "auto-1" && strings.Contains(e.Text, c.Outdated) && e.Outdated == 0 }) {
			replaced++
		}
	}
	t.Logf("the other fact is recalled in %d of %d cases, and in %d of those the outdated one has gone or is linked", len(cases)-lost, len(cases), replaced)
	return lost, replaced
}

func TestAChangeSparesTheOtherFactOfAMessage(t *testing.T) {
	if lost, replaced := changeOneFact(t, faults.TwoFactCases); lost > 0 || replaced < len(faults.TwoFactCases)/2 { // never noticing a change would lose nothing too
		t.Error("a fact was lost, or too few changes were noticed")
	}
	// These were model-written without sight of the project. They gate nothing, so that nothing is fitted to them.
	var blind []faults.TwoFacts
	for line := range bytes.Lines(must(os.ReadFile("testdata/two-facts.jsonl"))) {
		blind = append(blind, faults.TwoFacts{})
		if err := json.Unmarshal(line, &blind[len(blind)-1]); err != nil {
			t.Fatal(err)
		}
	}
	changeOneFact(t, blind)
}

func TestAnAnswerComesFromInsideALongPaste(t *testing.T) {
	facts := [][3]string{
		{"The spare key to the archive is kept by Ingrid Solheim.", "Who keeps the spare key to the archive?", "Ingrid Solheim"},
		{"Refunds above 400 euros need a second signature.", "Which refunds need a second signature?", "400 euros"},
		{"The CacheWarmer job restarts nightly at 03:15.", "When does the cache warmer run?", "03:15"},
	}
	for _, role := range []string{"user", "tool"} {
		for _, gap := range []string{" ", "\n"} {
			r, lines := rand.New(rand.NewPCG(1, 0)), make([]string, 240)
			for i := range lines {
				lines[i] = "The " + sentence(r, 6+r.IntN(12)) + "."
			}
			lines[3], lines[120], lines[236] = facts[0][0], facts[1][0], facts[2][0]
			paste, f := strings.Join(lines, gap), start(t, Options{})
			if o := must(f.Observe(t.Context(), "ana", Message{ID: "paste", Text: paste, Role: role})); !o.Stored || o.Note != "" || memory.Analyse(paste).Tokens < 5000 {
				t.Errorf("a paste of %d tokens gave %+v", memory.Analyse(paste).Tokens, o)
			}
			for _, fact := range facts {
				if got := f.ask(fact[1]).Context; !strings.Contains(got, fact[2]) {
					t.Errorf("from a %s's paste with %q between sentences, %q recalls %q", role, gap, fact[1], got)
				}
			}
		}
	}
}

const twoFacts = "I live in Hull. I keep bees."

func TestPartsAreShownTogetherAndInOrder(t *testing.T) {
	f := start(t, Options{Policy: wordForWord(500)})
	ids := f.say("I live in Hull. It rains. I keep many bees.", "My bees swarmed.")
	r := f.ask("many bees in Hull")
	if want := "[2024-03-15 12:00] I live in Hull. I keep many bees.\n[2024-03-15 12:00] My bees swarmed.\n"; r.Context != want {
		t.Errorf("the context is %q, want %q", r.Context, want)
	}
	for _, e := range r.Entries {
		if !slices.Contains(ids, e.ID) || !slices.Equal(e.Sources.IDs(), []string{e.ID}) || e.Part == "" {
			t.Errorf("an entry is %+v", e)
		}
	}
}

func TestFeedbackNamesAPartOrAMessage(t *testing.T) {
	f := start(t, Options{Policy: wordForWord(500)})
	id := f.say(twoFacts + " My son is Tom.")[0]
	r := f.ask("Hull bees")
	hull := f.held()[0].Part
	f.restart()
	check(t, f.Feedback(t.Context(), "ana", Feedback{RecallID: r.ID, Used: []string{id}, Stale: []string{hull}}))
	if wantTexts(t, f.held(), "I keep bees.", "My son is Tom."); f.held()[0].Uses != 1 || f.held()[1].Uses != 0 {
		t.Errorf("only what was recalled was used, but the entries are %+v", f.held())
	}
	if logged := must(f.Export(t.Context(), "ana")).Recalls[0]; fmt.Sprint(logged.Shown, logged.Used, logged.Stale) != fmt.Sprintf("[%s] [%[1]s] [%s]", id, hull) {
		t.Errorf("the log has %+v", logged)
	}
	check(t, f.Feedback(t.Context(), "ana", Feedback{RecallID: r.ID, Stale: []string{id}}))
	wantTexts(t, f.held(), "My son is Tom.")
}

func TestPinsTakeAMessageOrAPart(t *testing.T) {
	f := start(t, Options{Policy: wordForWord(14)})
	id := f.say(twoFacts)[0]
	if e := must(f.Pin(t.Context(), "ana", id, true)); e.Text != twoFacts || e.Tokens != 9 || !e.Pinned || e.ID != id {
		t.Errorf("pinning a message gave %+v", e)
	}
	f.restart()
	f.say("Goats eat hay.", "Cats chase mice.")
	wantTexts(t, f.held(), "I live in Hull.", "I keep bees.", "Cats chase mice.")
	hull := f.held()[0].Part
	must(f.Pin(t.Context(), "ana", hull, false))
	f.say("Owls hunt voles.")
	if held := f.held(); held[0].Text != "I keep bees." {
		t.Errorf("after unpinning one part, the entries are %q", textsOf(held))
	}
	if err := f.Forget(t.Context(), "ana", f.held()[0].Part); !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), id) {
		t.Errorf("erasing a part gave %v", err)
	}
}

func TestRecalledTextDoesNotPileUp(t *testing.T) {
	f := start(t, Options{})
	f.say("I live in Hull and I keep bees.", "My son Tom plays chess; he is nine.")
	want := textsOf(f.held())
	for round, role := range slices.Repeat([]string{"user", "assistant", "system", "tool"}, 3) {
		r := f.ask("Hull bees Tom chess nine")
		echo := r.Context
		if round >= 8 {
			echo = strings.Join(textsOf(r.Entries), "\n")
		}
		must(f.Observe(t.Context(), "ana", Message{Text: echo, Role: role, Time: noon.Add(time.Duration(round) * time.Hour)}))
		if got := textsOf(f.held()); len(got) != len(want) {
			t.Fatalf("after the %s said %q, the entries are %q, want %q", role, echo, got, want)
		}
	}
}

func TestNewsWithADateIsNotTakenForRecalledText(t *testing.T) {
	stamp := func(after time.Duration, layout string) string { return noon.Add(after).Format(layout) }
	for name, news := range map[string]string{
		"a log's line":          stamp(-time.Hour, "[2006-01-02 15:04:05] ") + "the pump is off",
		"a new function word":   stamp(-time.Hour, "[2006-01-02 15:04] ") + "the pump is not on",
		"later than all before": stamp(time.Hour, "[2006-01-02 15:04] ") + "the pump is off",
	} {
		f := start(t, Options{})
		must(f.Observe(t.Context(), "ana", Message{Text: "The pump is on. The fan is off.", Time: noon}))
		if !must(f.Observe(t.Context(), "ana", Message{Text: news, Time: noon.Add(time.Hour)})).Stored {
			t.Errorf("%s: %q is not stored", name, news)
		}
	}
}

func TestTheTranscriptFindsAnIdentifierByItsPieces(t *testing.T) {
	f := start(t, Options{Policy: rule("none", 500, 100)})
	f.say("Restart CacheWarmer first.", "Set max_retry_count to 3.", "It is a cold day.")
	for query, want := range map[string]string{"cache warmer": "auto-1", "retry count": "auto-2", "CacheWarmer": "auto-1"} {
		if found := must(f.Search(t.Context(), "ana", query, 0)); len(found) != 1 || found[0].ID != want {
			t.Errorf("%q finds %v", query, found)
		}
	}
}
