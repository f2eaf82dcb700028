package serve

import (
	"strings"
	"testing"
	"time"
)

func project(name string) Metadata { return must(MetadataOf(map[string]any{"project": name, "n": 1})) }

func TestAStandingFactIsInEveryRecall(t *testing.T) {
	const gluten, metric = "I cannot eat gluten.", "Use metric units."
	f := start(t, Options{Policy: inParts(rule("fifo", 60, 40))})
	f.observe(Message{Text: gluten, Always: true})
	id := f.say(metric)[0]
	must(f.Update(t.Context(), "ana", id, Update{Always: new(true)}))
	must(f.ObserveAll(t.Context(), "ana", chatter(1, 20)))
	f.say(gluten, "Pancakes need a recipe.") // a repeat takes over
	f.restart()
	wantTexts(t, f.ask("recipe").Entries, gluten, metric, "Pancakes need a recipe.")
	wantTexts(t, f.ask("units").Entries, gluten, metric)
	wantTexts(t, must(f.Recall(t.Context(), "ana", Query{Text: "recipe", Filter: Filter{Metadata: project("x")}})).Entries, gluten, metric)

	r := must(f.Recall(t.Context(), "ana", Query{Text: "zebra", MaxTokens: 20}))
	if wantTexts(t, r.Entries, gluten); r.Reason != "cut" || !strings.HasPrefix(r.Note, "1 of the standing facts") {
		t.Errorf("a recall without room for both says %q, %q", r.Reason, r.Note)
	}
	must(f.Pin(t.Context(), "ana", id, false))
	f.restart()
	wantTexts(t, f.ask("zebra").Entries, gluten)

	before := f.snapshot()
	wantError(t, errorOf(f.Observe(t.Context(), "ana", Message{Text: strings.Repeat("honey ", 57), Always: true})), ErrConflict)
	if f.snapshot() != before {
		t.Error("a standing fact that was refused changed the memory")
	}
}

func TestFilters(t *testing.T) {
	const friday, monday, later = "The deadline is Friday.", "The deadline is Monday.", "We missed the deadline."
	for _, p := range []Options{{Policy: replacing()}, {Policy: withLookups(rule("fifo", 500, 200))}} {
		f := start(t, p)
		f.observe(Message{Text: friday, Metadata: project("atlas")})
		f.observe(Message{Text: monday, Metadata: project("borealis")})
		f.observe(Message{Text: monday, Metadata: project("cirrus")})
		f.observe(Message{Text: later, Role: "tool", Time: noon.Add(time.Hour)})
		f.restart()
		ask := func(filter Filter) Recollection {
			return must(f.Recall(t.Context(), "ana", Query{Text: "deadline", Filter: filter}))
		}
		var asFloat Metadata
		check(t, asFloat.UnmarshalJSON([]byte(`{"n": 1.0, "project": "atlas"}`)))
		wantTexts(t, ask(Filter{Metadata: asFloat}).Entries, friday)
		if r := ask(Filter{Metadata: project("borealis")}); len(r.Entries) != 1 || r.Entries[0].Metadata != project("borealis") {
			t.Errorf("the repeat is recalled as %+v", r.Entries)
		}
		wantTexts(t, ask(Filter{From: noon.Add(time.Hour)}).Entries, later)
		if r := ask(Filter{Until: noon}); r.Reason != "filtered" {
			t.Errorf("a range before any entry gives %+v", r)
		}
	}
}

func TestAMessageReplacesNothingThatItsLabelsSetApart(t *testing.T) {
	for name, c := range map[string]struct {
		next Message
		want int
	}{
		"the same project": {Message{Metadata: project("atlas")}, 1},
		"no metadata":      {Message{}, 1},
		"another project":  {Message{Metadata: project("borealis")}, 2},
		"it expires":       {Message{Expires: time.Now().Add(time.Hour)}, 2},
	} {
		f := start(t, Options{Policy: replacing()})
		f.observe(Message{Text: "I live in Lisbon.", Metadata: project("atlas")})
		c.next.Text, c.next.Time = "I moved to Oslo.", noon.AddDate(0, 1, 0)
		if f.observe(c.next); len(f.held()) != c.want {
			t.Errorf("with %s, the memory holds %q", name, textsOf(f.held()))
		}
	}
}

func TestOneProjectsChangeLeavesAnothersFact(t *testing.T) {
	const friday, monday = "The deadline is Friday.", "The deadline is now Monday."
	for name, change := range map[string]func(*fixture){
		"said":      func(f *fixture) { f.observe(Message{Text: monday, Metadata: project("zeus")}) },
		"replaced":  func(f *fixture) { f.observe(Message{Text: monday, Metadata: project("zeus"), Replaces: "z"}) },
		"corrected": func(f *fixture) { must(f.Update(t.Context(), "ana", "z", Update{Text: new(monday)})) },
	} {
		f := start(t, Options{})
		f.observe(Message{ID: "a", Text: friday, Metadata: project("atlas")})
		f.observe(Message{ID: "z", Text: friday, Metadata: project("zeus")})
		change(f)
		held := must(f.Get(t.Context(), "ana", "a")).Entries
		if len(held) != 1 || held[0].Text != friday || held[0].Outdated != 0 || len(f.held()) != 2 {
			t.Errorf("once the change is %s, the memory holds %+v", name, f.held())
		}
	}
}

func TestAMessageThatExpiresCannotReplaceOneThatLasts(t *testing.T) {
	f := start(t, Options{})
	f.observe(Message{ID: "diet", Text: "I cannot eat gluten.", Always: true})
	brief := Message{Text: "I can eat anything this week.", Replaces: "diet", Expires: time.Now().Add(time.Hour)}
	wantError(t, errorOf(f.Observe(t.Context(), "ana", brief)), ErrConflict)
	wantTexts(t, f.held(), "I cannot eat gluten.")
}

func TestExpiry(t *testing.T) {
	f := start(t, Options{Policy: withLookups(rule("fifo", 500, 200))})
	soon := time.Now().Add(time.Hour)
	id := f.observe(Message{Text: "The door code is 1234.", Expires: soon, Always: true}).ID
	f.observe(Message{Text: "The door is green.", Expires: soon})
	f.say("The door is green.") // which is now said for good
	if o := f.observe(Message{Text: "The door was red.", Expires: noon}); o.Stored || !strings.Contains(o.Note, "expired") {
		t.Errorf("an expired message gives %+v", o)
	}
	wantTexts(t, f.ask("door").Entries, "The door code is 1234.", "The door is green.")
	f.restart()
	f.now = func() time.Time { return soon.Add(time.Second) }
	wantTexts(t, f.ask("door code").Entries, "The door is green.")
	if r := must(f.Get(t.Context(), "ana", id)); len(r.Entries) > 0 || r.History[0].Cause != "expired" {
		t.Errorf("the record is %+v", r)
	}
	wantError(t, errorOf(f.Restore(t.Context(), "ana", id)), ErrConflict)
	must(f.Update(t.Context(), "ana", id, Update{Expires: new(time.Time)}))
	if r := must(f.Restore(t.Context(), "ana", id)); !r.Entries[0].Always {
		t.Errorf("it came back as %+v", r.Entries)
	}
	must(f.Update(t.Context(), "ana", id, Update{Expires: &noon}))
	wantTexts(t, f.held(), "The door is green.")
}

func TestAContextHasTheSendersDate(t *testing.T) {
	f := start(t, Options{Policy: replacing()})
	f.observe(Message{Text: "I live in Osaka.", Time: time.Date(2024, 3, 10, 7, 30, 0, 0, time.FixedZone("JST", 9*3600))})
	f.restart()
	context := f.ask("Osaka").Context
	if context != "[2024-03-10 07:30 +09:00] I live in Osaka.\n" {
		t.Errorf("the context is %q", context)
	}
	if o := f.observe(Message{Text: context}); o.Stored {
		t.Errorf("the context was taken for news: %q", textsOf(f.held()))
	}
}

func TestRedactionComesBeforeStorage(t *testing.T) {
	key := "ghp_" + "x7Kq2mZp9RtB4vLw8YcN3sHd6JfG1aUe5oXi"
	f := start(t, Options{Policy: rule("fifo", 500, 200), Redact: true, Explore: 0.1})
	metadata := must(MetadataOf(map[string]any{"auth": map[string]any{"password": "xyzzyplugh"}, "tags": []string{key, "deploy"}}))
	message := Message{ID: "m", Text: "Deploy with " + key + " today.", Metadata: metadata}
	if o := f.observe(message); !o.Redacted || f.observe(message).Differs || f.observe(Message{Text: "I keep bees."}).Redacted {
		t.Errorf("the first answer is %+v, or a retry differs, or plain text was redacted", o)
	}
	if e := f.ask("Deploy " + key).Entries[0]; e.Text != "Deploy with [redacted] today." ||
		e.Metadata.String() != `{"auth":{"password":"[redacted]"},"tags":["[redacted]","deploy"]}` {
		t.Errorf("the entry is %+v", e)
	}
	must(f.Update(t.Context(), "ana", "m", Update{Text: new(secret), Metadata: &metadata}))
	if bytes := f.fileBytes(); strings.Contains(bytes, key[4:]) || strings.Contains(bytes, "xyzzyplugh") {
		t.Error("a secret is in the file")
	}
}

func TestLinksHoldForStandingFactsAndOutlastExpiry(t *testing.T) {
	const old, recent = "My rent is 900 a month with the garage included.", "My rent has gone up to 950 now."
	linking := inParts(rule("fifo", 500, 200))
	linking.Settings.LinkChanges = true
	f := start(t, Options{Policy: linking})
	id := f.observe(Message{Text: old, Always: true}).ID
	next := f.observe(Message{Text: recent, Time: noon.AddDate(0, 1, 0)}).ID
	wantTexts(t, f.ask("zebra").Entries, old, recent)
	must(f.Pin(t.Context(), "ana", id, false))
	must(f.Update(t.Context(), "ana", next, Update{Expires: &noon}))
	wantTexts(t, f.held(), old)
}
