package serve

import (
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mempolicy/mempolicy/internal/trace"
	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/sandbox"
)

const secret = "My password is xyzzyplugh."

func TestForgetLeavesNoTraceInTheFile(t *testing.T) {
	f := start(t, Options{Policy: withLookups(rule("fifo", 20_000, 200)), Explore: 0.1})
	must(f.ObserveAll(t.Context(), "ana", chatter(1, 200)))
	ids := f.say("I keep bees.", secret, "I play chess.")
	must(f.Pin(t.Context(), "ana", ids[1], true))
	f.ask("What is my password?")
	f.ask("Remember: " + secret)
	f.say(secret + " ") // a repeat, and the agent's previous turn

	term := memory.Analyse("xyzzyplugh").Terms[0].ID
	traces := []string{"xyzzyplugh", fmt.Sprint(term), string(binary.LittleEndian.AppendUint32(nil, term))}
	for _, trace := range traces {
		if !strings.Contains(f.fileBytes(), trace) {
			t.Fatalf("%q is not in the file to begin with", trace)
		}
	}
	check(t, f.Forget(t.Context(), "ana", ids[1]))
	for _, trace := range traces {
		if strings.Contains(f.fileBytes()+f.snapshot(), trace) {
			t.Errorf("%q is still in the file or the agent", trace)
		}
	}
	for _, line := range must(f.db.Recalls("ana")) {
		if !line.Erased || line.Trace != nil {
			t.Errorf("recall %d keeps its compressed trace", line.Number)
		}
	}
	check(t, f.Forget(t.Context(), "ana", ids[1]))
	if o := must(f.Observe(t.Context(), "ana", Message{ID: ids[1], Text: secret})); o.Stored {
		t.Error("a retry brought it back")
	}
	before := f.snapshot()
	f.restart()
	if f.snapshot() != before || len(f.held()) != 202 {
		t.Errorf("%d entries are left, or a restart changed them", len(f.held()))
	}
	wantTexts(t, f.ask("xyzzyplugh").Entries)
}

func TestForgetTakesAMessageOutOfEveryPart(t *testing.T) {
	f := start(t, Options{Policy: inParts(withLookups(rule("fifo", 500, 200))), Explore: 0.1})
	first := f.say("I keep bees. I play chess.")[0]
	id := f.say("I keep bees. " + secret + " Is the xyzzyplugh door locked?")[0]
	reply := must(f.Observe(t.Context(), "ana", Message{Text: "Shall I lock the xyzzyplugh gate?", Role: "assistant", Time: noon})).ID
	f.say("Yes please.", "I own goats.")
	if held := f.held(); !slices.Equal(held[1].Sources.IDs(), []string{first, id}) || len(held[len(held)-2].Sources.IDs()) != 2 {
		t.Fatalf("the repeat and the short reply should have two sources each: %+v", held)
	}
	f.ask("bees")
	f.ask("please")
	f.restart()
	check(t, f.Forget(t.Context(), "ana", id))
	check(t, f.Forget(t.Context(), "ana", reply))
	term := memory.Analyse("xyzzyplugh").Terms[0].ID
	for _, trace := range []string{"xyzzyplugh", fmt.Sprint(term), string(binary.LittleEndian.AppendUint32(nil, term))} {
		if strings.Contains(f.fileBytes()+f.snapshot(), trace) {
			t.Errorf("%q is still in the file or the agent", trace)
		}
	}
	if x := must(f.Export(t.Context(), "ana")); len(x.Recalls) > 0 {
		t.Errorf("the log keeps %+v", x.Recalls)
	}
	f.restart()
	if wantTexts(t, f.held(), "I play chess.", "I keep bees.", "Yes please.", "I own goats."); f.held()[1].ID != first {
		t.Errorf("the repeat now comes from %q", f.held()[1].ID)
	}
}

func TestForgetTakesAMessageOutOfShortenedAndMergedEntries(t *testing.T) {
	f := start(t, Options{Policy: inParts(rule("fifo", 24, 200)), MaxAge: time.Minute})
	ids := f.say("I keep the bees in a garden. Hello!", "I keep the bees in a garden behind xyzzyplugh.", "Goats eat hay. Cats chase mice.")
	merged := func(e Entry) bool {
		return slices.Equal(e.Sources.IDs(), ids[:2]) && strings.Contains(e.Text, "xyzzyplugh")
	}
	if f.restart(); !slices.ContainsFunc(f.held(), merged) {
		t.Fatalf("nothing was merged: %+v", f.held())
	}
	check(t, f.prune(time.Now().Add(time.Hour)))
	check(t, f.Forget(t.Context(), "ana", ids[1]))
	if r := f.ask("bees"); strings.Contains(f.fileBytes(), "xyzzyplugh") || !strings.Contains(r.Context, "bees in a garden") || r.Entries[0].ID != ids[0] {
		t.Errorf("the text is still in the file, or the first message's fact is not in %+v", r)
	}
}

func TestForgetSparesRecallsThatNeverSawTheText(t *testing.T) {
	f := start(t, Options{Policy: rule("fifo", 500, 100), Explore: 0.01})
	f.say("I keep bees.", "Lovely.")
	f.ask("bees")
	check(t, f.Forget(t.Context(), "ana", f.say(secret)[0]))
	line := must(f.db.Recall("ana", 1))
	if line.Query != "bees" || must(trace.Decode(line.Trace)).Recall == nil {
		t.Errorf("the log has %+v", line)
	}
}

func TestForgetScopeLeavesTheOthers(t *testing.T) {
	f := start(t, Options{Policy: rule("fifo", 300, 100)})
	for i, message := range chatter(1, 150) { // interleaved, so that the scopes share pages
		must(f.Observe(t.Context(), "ana", message))
		message.Text += strings.Repeat(" xyzzyplugh", 1+i%7)
		must(f.Observe(t.Context(), "bartholomew", message))
	}
	must(f.Recall(t.Context(), "bartholomew", Query{Text: secret}))
	check(t, f.AddTool(t.Context(), "bartholomew", Tool{Name: "t", Language: sandbox.JavaScript, Code: []byte(secret)}))
	before := f.snapshot()
	check(t, f.ForgetScope(t.Context(), "bartholomew"))
	if bytes := f.fileBytes(); strings.Contains(bytes, "xyzzyplugh") || strings.Contains(bytes, "bartholomew") {
		t.Error("the scope is still in the file")
	}
	wantTexts(t, must(f.Entries(t.Context(), "bartholomew")))
	if f.restart(); f.snapshot() != before {
		t.Error("the other scope changed")
	}
}
