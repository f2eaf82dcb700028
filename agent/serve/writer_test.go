package serve

import (
	"encoding/json"
	"errors"
	"regexp"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mempolicy/mempolicy/agent/llm"
	"github.com/mempolicy/mempolicy/agent/llm/llmtest"
	"github.com/mempolicy/mempolicy/policy"
)

var ownFact = regexp.MustCompile(`My \w+ is \w+`)

// noteTaker is a model that keeps each "My … is …" in its prompt, as a summary or as Mem0's facts.
func noteTaker(r llmtest.Request) llmtest.Response {
	facts := slices.Compact(slices.Sorted(slices.Values(ownFact.FindAllString(r.Prompt(), -1))))
	if !strings.Contains(r.Prompt(), "JSON") {
		return llmtest.Response{Content: strings.Join(facts, "; ")}
	}
	var operations []map[string]any
	for _, fact := range facts {
		operations = append(operations, map[string]any{"op": "add", "id": 0, "text": fact})
	}
	return llmtest.Response{Content: string(must(json.Marshal(map[string]any{"facts": facts, "operations": operations})))}
}

func withWriter(kind string, server *llmtest.Server) Options {
	f := rule("fifo", 200, 100)
	f.Writer.Kind = kind
	return Options{Policy: f, LLM: server.Client(func(c *llm.Config) { c.Cache = "off" })}
}

func TestAWriterCarriesOnAfterARestartAndForgetsWhatIsErased(t *testing.T) {
	for _, kind := range []string{policy.Mem0, policy.RunningSummary} {
		t.Run(kind, func(t *testing.T) {
			server := llmtest.New(t, noteTaker)
			f := start(t, withWriter(kind, server))
			ids := f.say("Hello! My dog is Rex.", secret, "Lovely weather.")
			f.restart()
			r := f.ask("dog password")
			if !strings.Contains(r.Context, "My dog is Rex") || !strings.Contains(r.Context, "xyzzyplugh") || !slices.Contains(r.Entries[0].Sources.IDs(), r.Entries[0].ID) {
				t.Fatalf("it recalls %+v", r)
			}
			calls := len(server.Requests())
			if f.restart(); f.ask("dog password").Context != r.Context || len(server.Requests()) != calls {
				t.Error("what the recall had written was not saved")
			}

			unread := f.say("My pin is qwopzxcv.", "My cat is Tom.")[0]
			check(t, f.Forget(t.Context(), "ana", ids[1]))
			check(t, f.Forget(t.Context(), "ana", unread))
			after := f.ask("cat password pin").Context
			everything := f.fileBytes() + f.snapshot() + after
			for _, request := range server.Requests()[calls:] {
				everything += request.Prompt()
			}
			if strings.Contains(everything, "xyzzyplugh") || strings.Contains(everything, "qwopzxcv") || !strings.Contains(after, "Tom") {
				t.Errorf("an erased text is in the file or a prompt, or the cat is not in %q", after)
			}
		})
	}
}

func TestAnOutageOfTheModelChangesNothing(t *testing.T) {
	var down atomic.Bool
	f := start(t, withWriter(policy.Mem0, llmtest.New(t, func(r llmtest.Request) llmtest.Response {
		if down.Load() {
			return llmtest.Error(500, "down")
		}
		return noteTaker(r)
	})))
	f.say("My dog is Rex.")
	before, next := f.snapshot(), Message{ID: "next", Text: "My cat is Tom.", Time: noon.AddDate(0, 0, 1)}
	down.Store(true)
	if _, err := f.Observe(t.Context(), "ana", next); !errors.Is(err, ErrWriter) || f.snapshot() != before {
		t.Errorf("got %v, or the state changed", err)
	}
	down.Store(false)
	must(f.Observe(t.Context(), "ana", next))
	if got := f.ask("dog cat").Context; !strings.Contains(got, "Rex") || !strings.Contains(got, "Tom") {
		t.Errorf("after a retry, it recalls %q", got)
	}
}

func TestAWriterSwappedInSparesPinsAndReadsOnlyWhatIsNew(t *testing.T) {
	server := llmtest.New(t, noteTaker)
	o := withWriter(policy.RunningSummary, server)
	f := start(t, Options{Policy: rule("fifo", 200, 100), LLM: o.LLM})
	must(f.Pin(t.Context(), "ana", f.say("My dog is Rex.")[0], true))
	check(t, f.SetPolicy(o.Policy))
	cat := f.say("My cat is Tom.")[0]
	f.ask("cat")
	wantTexts(t, f.held(), "My dog is Rex.", "My cat is Tom")
	if _, err := f.Pin(t.Context(), "ana", cat, false); !errors.Is(err, ErrConflict) {
		t.Errorf("unpinning the summary gave %v", err)
	}
	if r := must(f.Recall(t.Context(), "ana", Query{Text: "cat", MaxTokens: 10})); r.Context != "" {
		t.Errorf("10 tokens hold %q", r.Context)
	}
}

func TestAWriterNeedsAModelAndNoExploration(t *testing.T) {
	o := withWriter(policy.Mem0, llmtest.New(t, noteTaker))
	for want, options := range map[string]Options{"--model": {}, "exploration": {LLM: o.LLM, Explore: 0.1}} {
		if err := start(t, options).SetPolicy(o.Policy); !errors.Is(err, ErrInvalid) || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}
