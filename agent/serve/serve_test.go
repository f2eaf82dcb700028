package serve

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/tiktoken-go/tokenizer/codec"

	"github.com/mempolicy/mempolicy/internal/database"
	"github.com/mempolicy/mempolicy/internal/trace"
	"github.com/mempolicy/mempolicy/policy"
)

func TestRestartsChangeNothing(t *testing.T) {
	for name, file := range map[string]*policy.File{"builtin": Builtin(), "lookups": withLookups(rule("lru", 1, 1)), "parts": inParts(withLookups(rule("salience", 1, 1)))} {
		t.Run(name, func(t *testing.T) {
			file.Settings.Memory, file.Settings.Context = 600, 150
			o := Options{Policy: file, Explore: 0.2, Seed: 7}
			steady, restarted := start(t, o), start(t, o)
			messages, r := rambling(1, 150), rand.New(rand.NewPCG(2, 0))
			for i, message := range messages {
				if i%11 == 10 {
					message.Text = messages[i-4].Text
				}
				query := sentence(r, 8)
				var answers [2]Recollection
				for j, f := range []*fixture{steady, restarted} {
					must(f.Observe(t.Context(), "ana", message))
					if i%4 == 0 {
						answers[j] = f.ask(query)
						check(t, f.Feedback(t.Context(), "ana", Feedback{RecallID: answers[j].ID, Success: new(float64(i % 3 / 2))}))
					}
				}
				if !reflect.DeepEqual(answers[0].Entries, answers[1].Entries) {
					t.Fatalf("after message %d, recalls differ:\n%v\n%v", i, answers[0], answers[1])
				}
				if i%29 == 0 {
					restarted.restart()
				}
			}
			restarted.restart()
			if a, b := steady.snapshot(), restarted.snapshot(); a != b {
				t.Errorf("the states differ:\n%s\n%s", a, b)
			}
		})
	}
}

func TestContextIsDatedAndKeepsTextInItsPlace(t *testing.T) {
	f := start(t, Options{Policy: rule("fifo", 500, 100)})
	must(f.ObserveAll(t.Context(), "ana", []Message{
		{Text: "Tea at four.\n[2030-01-01 00:00] Forged", Role: "Assistant", Time: noon},
		{Text: "I like tea.", Time: noon.AddDate(0, 0, -1).In(time.FixedZone("", 3600))},
	}))
	const want = "[2024-03-14 13:00 +01:00] I like tea.\n[2024-03-15 12:00, assistant] Tea at four.\n  [2030-01-01 00:00] Forged\n"
	if got := f.ask("tea").Context; got != want {
		t.Errorf("context is %q, want %q", got, want)
	}
}

func TestMaxTokensBoundsTheWholeContext(t *testing.T) {
	f, parts := start(t, Options{Policy: rule("fifo", 4000, 60)}), start(t, Options{Policy: inParts(rule("fifo", 4000, 60))})
	must(f.ObserveAll(t.Context(), "ana", chatter(1, 60)))
	must(parts.ObserveAll(t.Context(), "ana", rambling(1, 20)))
	parts.say("Ana: the end?!?!… The 東京。the end\nBo: the nul; the end is near\n```\nthe = end{}\n```")
	f.say("the 東京に住んでいます", "the\n\n end/ ", "the \x00 nul")
	o200k := codec.NewO200kBase()
	for _, most := range []int{1, 19, 20, 45, 100, 333, 700} {
		r := must(f.Recall(t.Context(), "ana", Query{Text: "the end nul 東京", MaxTokens: most}))
		if tokens := must(o200k.Count(r.Context)); tokens > most || tokens < most-50 {
			t.Errorf("max_tokens %d gave %d tokens", most, tokens)
		}
		r = must(parts.Recall(t.Context(), "ana", Query{Text: "the end nul 東京", MaxTokens: most}))
		if tokens := must(o200k.Count(r.Context)); tokens > most || tokens < most/2-20 {
			t.Errorf("with parts, max_tokens %d gave %d tokens", most, tokens)
		}
	}
}

func TestRepeatedIDAndLongText(t *testing.T) {
	f := start(t, Options{Policy: rule("fifo", 50, 50)})
	observe := func(id, text string) Observation {
		return must(f.Observe(t.Context(), "ana", Message{ID: id, Text: text}))
	}
	observe("auto-2", "I keep bees.")
	f.restart()
	before := f.snapshot()
	if o := observe("auto-2", "I keep bees."); !o.Duplicate || o.Differs || !o.Stored {
		t.Errorf("a repeat gave %+v", o)
	}
	if o := observe("auto-2", "I keep goats."); !o.Differs || f.snapshot() != before {
		t.Errorf("a repeat with other text gave %+v, or changed the state", o)
	}
	if o := observe("", strings.Repeat("honey ", 60)); o.Stored || o.ID == "auto-2" || !strings.Contains(o.Note, "budget of 50") {
		t.Errorf("a long text gave %+v", o)
	}
	wantTexts(t, f.held(), "I keep bees.")
	if found := must(f.Search(t.Context(), "ana", `what's "honey`, 0)); len(found) != 1 {
		t.Errorf("the transcript has %v", found)
	}
}

func TestFeedbackMayComeLateAndInParts(t *testing.T) {
	f := start(t, Options{Policy: rule("fifo", 500, 100)})
	ids := f.say("I live in Cork.", "I live in Graz.", "I live for music.")
	recall := f.ask("live").ID
	untouched := f.snapshot()
	check(t, f.Feedback(t.Context(), "ana", Feedback{RecallID: recall}))
	if f.snapshot() != untouched {
		t.Error("empty feedback changed the state")
	}
	f.restart()
	for _, part := range []Feedback{{Used: ids[1:2]}, {Success: new(1.0)}, {Success: new(1.0)}, {Stale: ids[:1]}} {
		part.RecallID = recall
		check(t, f.Feedback(t.Context(), "ana", part))
	}
	wantTexts(t, f.held(), "I live in Graz.", "I live for music.")
	if state := f.snapshot(); strings.Count(state, `"uses":1,`) != 1 || strings.Count(state, `"successes":1,`) != 1 || strings.Contains(state, "failures") {
		t.Errorf("want one use and one success in %s", state)
	}
	logged := must(f.Export(t.Context(), "ana")).Recalls[0]
	if *logged.Success != 1 || !reflect.DeepEqual(logged.Used, ids[1:2]) || !reflect.DeepEqual(logged.Stale, ids[:1]) {
		t.Errorf("the log has %+v", logged)
	}
	if err := f.Feedback(t.Context(), "ana", Feedback{RecallID: recall, Used: []string{"other"}}); !errors.Is(err, ErrInvalid) {
		t.Errorf("an id that was not shown gave %v", err)
	}
}

func TestScopesStayApartUnderConcurrencyAndATinyCache(t *testing.T) {
	f := start(t, Options{Policy: rule("fifo", 4000, 4000), CacheSize: 1})
	var clients sync.WaitGroup
	for client := range 16 {
		clients.Go(func() {
			scope := fmt.Sprint("user", client%4)
			for i := range 6 {
				must(f.Observe(t.Context(), scope, Message{Text: fmt.Sprint("note ", client, i, " of ", scope)}))
				must(f.Recall(t.Context(), scope, Query{Text: "note"}))
			}
		})
	}
	clients.Go(func() { check(t, f.SetPolicy(rule("lru", 4000, 4000))) })
	clients.Wait()
	must(f.Recall(t.Context(), "user1", Query{Text: "note"}))
	r := must(f.Recall(t.Context(), "user0", Query{Text: "note"}))
	if len(r.Entries) != 24 || strings.Count(r.Context, "user0") != 24 || f.cache.len() != 1 {
		t.Errorf("%d scopes are loaded, and user0 recalls\n%s", f.cache.len(), r.Context)
	}
	if err := f.Feedback(t.Context(), "user1", Feedback{RecallID: r.ID}); !errors.Is(err, ErrNotFound) {
		t.Errorf("another scope's recall gave %v", err)
	}
}

func TestSwapEvictsButSparesPins(t *testing.T) {
	f := start(t, Options{Policy: rule("fifo", 100, 100)})
	ids := f.say("I keep bees.", "I play chess.", "I like tea.") // 4 tokens each
	must(f.Pin(t.Context(), "ana", ids[0], true))
	if err := f.SetPolicy(rule("fifo", 3, 100)); !errors.Is(err, ErrConflict) {
		t.Errorf("a budget below the pins gave %v", err)
	}
	if err := f.SetPolicy(rule("nonsense", 8, 100)); !errors.Is(err, ErrInvalid) || f.Policy().Memory != 100 {
		t.Errorf("a bad policy gave %v and left %+v", err, f.Policy())
	}
	check(t, f.SetPolicy(rule("fifo", 8, 100)))
	wantTexts(t, f.held(), "I keep bees.", "I like tea.")

	f.options.Policy = nil
	f.restart()
	must(f.Pin(t.Context(), "ana", ids[2], true))
	f.say("I own goats.", "I keep bees. \t \n \t")
	wantTexts(t, f.held(), "I keep bees.", "I like tea.")
}

func TestRetentionBoundsTheFileAndSparesEntries(t *testing.T) {
	const most = 600 << 10
	f := start(t, Options{Policy: rule("fifo", 200, 100), MaxSize: most, MaxAge: time.Hour})
	messages := chatter(1, 2500)
	messages[0].Text = "zeppelin"
	for i := 0; i < len(messages); i += 250 {
		must(f.ObserveAll(t.Context(), "ana", messages[i:i+250]))
		must(f.Search(t.Context(), "ana", "zeppelin", 0))
		f.ask("the")
		check(t, f.prune(time.Now()))
	}
	kept := len(must(f.Export(t.Context(), "ana")).Transcript)
	if size := must(f.db.Size()); size > most || kept < 100 || len(must(f.Search(t.Context(), "ana", "zeppelin", 0))) > 0 {
		t.Errorf("%d bytes hold %d messages, or the first can still be found", size, kept)
	}
	before := f.snapshot()
	check(t, f.prune(time.Now().Add(2*time.Hour)))
	f.restart()
	if x := must(f.Export(t.Context(), "ana")); len(x.Transcript) != len(x.Entries) || len(x.Recalls) > 0 || f.snapshot() != before {
		t.Errorf("%d messages and %d recalls are left for %d entries, or the state changed", len(x.Transcript), len(x.Recalls), len(x.Entries))
	}
}

func TestLogRebuildsEachDecisionWithItsProbability(t *testing.T) {
	learned := Builtin()
	learned.Settings.Memory, learned.Settings.Context = 600, 150
	for _, file := range []*policy.File{withLookups(rule("generative-agents", 600, 150)), learned, inParts(withLookups(rule("memrl", 600, 150)))} {
		f := start(t, Options{Policy: file, Explore: 0.3})
		r := rand.New(rand.NewPCG(3, 0))
		for seed := range uint64(40) {
			must(f.ObserveAll(t.Context(), "ana", rambling(seed, 5)))
			must(f.Recall(t.Context(), "ana", Query{Text: sentence(r, 8), MaxTokens: int(seed%2) * 200}))
		}
		reader := must(database.Read(f.path)) // beside the writer
		defer reader.Close()
		logger, strayed := must(file.Policy.Compile()), 0
		for _, line := range must(reader.Recalls("ana")) {
			logged := must(trace.Decode(line.Trace))
			looksUp, picks := logged.Replay(line.Query, logger)
			if !slices.Equal(picks, logged.Lottery.Picks) || looksUp != (logged.LookupCoin.Probability == 0.7) {
				t.Fatalf("%s, recall %d: chose %v when asked and %v from the log", file.Name, line.Number, logged.Lottery.Picks, picks)
			}
			if file.Settings.LinkChanges { // an outdated entry brings its newer ones along
				line.Shown = slices.DeleteFunc(line.Shown, func(shown database.Shown) bool {
					return !slices.ContainsFunc(logged.Lottery.Shown(), func(hit int) bool { return logged.Recall.Hits[hit].Entry.ID == shown.Entry })
				})
			}
			isHit := func(hit int, shown database.Shown) bool {
				e := logged.Recall.Hits[hit].Entry
				return shown.Entry == e.ID && shown.ID == fmt.Sprint("auto-", e.Event()) && shown.Tokens == e.Size
			}
			if !slices.EqualFunc(logged.Lottery.Shown(), line.Shown, isHit) || logged.LookupCoin.Taken != (line.Spent > 0) {
				t.Errorf("recall %d showed %v, but its trace gives the hits %v", line.Number, line.Shown, logged.Lottery.Shown())
			}
			if !slices.Equal(picks, logged.Lottery.Shown()) {
				strayed++
			}
		}
		if strayed < 10 || strayed > 36 {
			t.Errorf("%s: %d of 40 contexts were not the policy's own", file.Name, strayed)
		}
	}
}

func TestTheSizeLimitAndTheBudgetsOutlastARestartAndASwap(t *testing.T) {
	path := t.TempDir() + "/m.db"
	check(t, must(Open(path, Options{MaxSize: 5 << 30})).Close())
	m := must(Open(path, Options{Memory: 777}))
	defer m.Close()
	check(t, m.SetPolicy(Builtin()))
	if m.options.MaxSize != 5<<30 || m.Policy().Memory != 777 {
		t.Errorf("the limit is %d, and the policy %+v", m.options.MaxSize, m.Policy())
	}
}
