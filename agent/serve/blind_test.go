package serve

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mempolicy/mempolicy/internal/policyfile"
	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/policy"
)

// A blindCase is a line of testdata/blind/cases.jsonl, which the README there describes.
type blindCase struct {
	Kind, Language string
	Messages       []struct{ Role, Text string }
	Question       string
	Want, Outdated []string
}

// blindTotals count the cases of each kind, and how they went.
type blindTotals struct {
	changes, current, onlyCurrent, onlyOutdated int
	paraphrases, answered                       int
	lookAlikes, removed, unrecalled             int
	brokenLinks                                 int
}

func (n blindTotals) String() string {
	return fmt.Sprintf(`
changes: of %d, %d return the new value, %d of those with no outdated one; %d return only an outdated one
paraphrases: of %d, %d pass
look-alike facts: of %d, %d are no longer held, and %d more are not recalled
outdated entries returned without a newer one that they are linked to: %d`,
		n.changes, n.current, n.onlyCurrent, n.onlyOutdated, n.paraphrases, n.answered, n.lookAlikes, n.removed, n.unrecalled, n.brokenLinks)
}

// playBlind tells each case to a scope of its own, with a day's small talk before each of the user's messages and at the end.
func playBlind(t *testing.T, file *policy.File, cases []blindCase, filler []string) (n blindTotals) {
	const smallTalk = 8
	f, next := start(t, Options{Policy: file}), 0
	for i, c := range cases {
		name, now := fmt.Sprint(i), noon
		var messages []Message
		chat := func() {
			now = now.Add(24 * time.Hour)
			for range smallTalk {
				messages, next = append(messages, Message{Text: filler[next%len(filler)], Time: now}), next+1
			}
		}
		for _, m := range c.Messages {
			if m.Role == "user" {
				chat()
			}
			messages = append(messages, Message{Text: m.Text, Role: m.Role, Time: now})
		}
		chat()
		must(f.ObserveAll(t.Context(), name, messages))
		must(f.Recall(t.Context(), name, Query{Text: c.Question}))
		must(withScope(t.Context(), f.Memory, name, func(s *scope) (bool, error) {
			n.add(c, s.agent.Context(), s.agent.Store())
			return true, nil
		}))
	}
	return n
}

func (n *blindTotals) add(c blindCase, shown []*memory.Entry, store *memory.Store) {
	count := func(counter *int, holds bool) {
		if holds {
			*counter++
		}
	}
	in := func(entries []*memory.Entry) func(string) bool {
		return func(value string) bool {
			return slices.ContainsFunc(entries, func(e *memory.Entry) bool {
				return strings.Contains(strings.ToLower(e.Doc.Text), strings.ToLower(value))
			})
		}
	}
	wanted := func(entries []*memory.Entry) bool {
		return len(slices.DeleteFunc(slices.Clone(c.Want), in(entries))) == 0
	}
	outdated := slices.ContainsFunc(c.Outdated, in(shown))
	switch c.Kind {
	case "change":
		n.changes++
		count(&n.current, wanted(shown))
		count(&n.onlyCurrent, wanted(shown) && !outdated)
		count(&n.onlyOutdated, !wanted(shown) && outdated)
	case "paraphrase":
		n.paraphrases++
		count(&n.answered, wanted(shown))
	default:
		n.lookAlikes++
		count(&n.removed, !wanted(store.Entries()))
		count(&n.unrecalled, wanted(store.Entries()) && !wanted(shown))
	}
	for _, e := range shown {
		count(&n.brokenLinks, slices.ContainsFunc(e.Arrival.OutdatedBy[:], func(l memory.Link) bool {
			return l.ID != 0 && !slices.Contains(shown, store.Get(l.ID))
		}))
	}
}

func readBlind(t *testing.T, lines []byte) (cases []blindCase) {
	for line := range bytes.Lines(bytes.TrimSpace(lines)) {
		cases = append(cases, blindCase{})
		if json.Unmarshal(line, &cases[len(cases)-1]) != nil {
			t.Fatalf("case %d is damaged", len(cases))
		}
	}
	return cases
}

// TestBlindCases gates nothing and shows no case, so that nothing is fitted to them.
func TestBlindCases(t *testing.T) {
	name := os.Getenv("MEMPOLICY_BLIND")
	if name == "" {
		t.Skip("set MEMPOLICY_BLIND to a built-in policy's name, or to the full path of a policy file")
	}
	file, cases := must(policy.Decode(must(policyfile.Read(name)))), readBlind(t, must(os.ReadFile("testdata/blind/cases.jsonl")))
	filler := strings.Split(strings.TrimSpace(string(must(os.ReadFile("testdata/blind/filler.txt")))), "\n")
	english := func(c blindCase) bool { return c.Language == "en" }
	t.Log("in English:", playBlind(t, file, slices.DeleteFunc(slices.Clone(cases), func(c blindCase) bool { return !english(c) }), filler))
	t.Log("in other languages:", playBlind(t, file, slices.DeleteFunc(cases, english), filler))
}

func TestTheBlindRunnerCountsEachOutcome(t *testing.T) {
	cases := readBlind(t, []byte(`
{"kind":"change","messages":[{"role":"user","text":"The gate code is 11."},{"role":"user","text":"The gate code is 22."}],"question":"gate code","want":["22"],"outdated":["11"]}
{"kind":"change","messages":[{"role":"user","text":"Tern is ill."},{"role":"user","text":"The vet cured Skua."}],"question":"vet","want":["SKUA"],"outdated":["Tern"]}
{"kind":"change","messages":[{"role":"user","text":"I live in Hull."},{"role":"user","text":"Bath at last."}],"question":"live","want":["Bath"],"outdated":["Hull"]}
{"kind":"paraphrase","messages":[{"role":"user","text":"I play the oboe."}],"question":"instrument","want":["oboe"]}
{"kind":"paraphrase","messages":[{"role":"user","text":"I play the oboe."}],"question":"play","want":["oboe"]}
{"kind":"look-alike","messages":[{"role":"user","text":"I like figs."}],"question":"fruit","want":["figs"]}
{"kind":"look-alike","messages":[{"role":"tool","text":"I like figs."}],"question":"like","want":["figs"]}`))
	file := rule("user-fifo", 1000, 100)
	file.Settings.Search = policy.BM25
	want := blindTotals{changes: 3, current: 2, onlyCurrent: 1, onlyOutdated: 1, paraphrases: 2, answered: 1, lookAlikes: 2, removed: 1, unrecalled: 1}
	if got := playBlind(t, file, cases, []string{"Hello there."}); got != want {
		t.Errorf("got %v\nwant %v", got, want)
	}
	var n blindTotals
	alone := &memory.Entry{Doc: memory.Analyse("old"), Arrival: memory.Arrival{OutdatedBy: [2]memory.Link{{ID: 2}}}}
	if n.add(blindCase{}, []*memory.Entry{alone}, new(memory.Store)); n.brokenLinks != 1 {
		t.Error("an entry without its newer one was not counted")
	}
}
