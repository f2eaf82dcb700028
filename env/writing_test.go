package env

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mempolicy/mempolicy/agent/llm"
	"github.com/mempolicy/mempolicy/agent/llm/llmtest"
	"github.com/mempolicy/mempolicy/env/stream"
	"github.com/mempolicy/mempolicy/policy"
)

var fifo = policy.Spec{Rule: "fifo"}

// scripted gives each reply in turn, at 1,000 tokens a call.
func scripted(t *testing.T, replies ...string) *llmtest.Server {
	var responses []llmtest.Response
	for _, r := range replies {
		responses = append(responses, llmtest.Response{Content: r, Tokens: llm.Tokens{Input: 900, Output: 100}})
	}
	return llmtest.Script(t, responses[0], responses[1:]...)
}

func writtenBy(server *llmtest.Server, kind string) Config {
	return Config{Settings: policy.DefaultSettings(300, 80), Writer: policy.WriterSpec{Kind: kind}, Reward: DefaultReward(), LLM: server.Client()}
}

func heldTexts(e *Env) (texts []string) {
	for _, entry := range e.Entries() {
		texts = append(texts, entry.Doc.Text)
	}
	return texts
}

// movingEpisode has two sessions, and so two batches.
func movingEpisode(t *testing.T) *Episode {
	return preparedEvents(t,
		stream.Event{Text: "I live in Oslo with a dog."}, stream.Event{Text: "I moved to Rome, and the dog stayed.", Session: 1},
		stream.Event{Text: "Where do I live: Rome?", Question: &stream.Question{Evidence: []int{1}, Stale: []int{0}}})
}

func TestMem0AddsUpdatesAndDeletesAndPays(t *testing.T) {
	server := scripted(t,
		`{"facts":["Lives in Oslo","Has a dog"]}`, `{"facts":["Lives in Rome","No dog"]}`,
		`{"operations":[{"op":"UPDATE","id":1,"text":"Lives in Rome"},{"op":"delete","id":2},{"op":"delete","id":7},{"op":"add","text":"Likes pasta"}]}`)
	var e Env
	config := writtenBy(server, policy.Mem0)
	o := played(t, &e, movingEpisode(t), config, fifo)
	if got := heldTexts(&e); !slices.Equal(got, []string{"Lives in Rome", "Likes pasta"}) {
		t.Errorf("the memory holds %q", got)
	}
	if a := o.Answers[0]; o.Spent.Write != 3000 || a.Tokens != 3000+o.Spent.Context || a.Success != 1 || o.Spent.Context == 0 {
		t.Errorf("got %+v and %+v; want three calls paid for, and the credit of a paraphrase", a, o.Spent)
	}
	if failures := config.LLM.Usage()["writer"].Failures; failures[llm.Invalid] != 1 {
		t.Errorf("the failures are %v, want one for the note that does not exist", failures)
	}
}

func TestARewrittenEntryIsScoredByItsWords(t *testing.T) {
	const first, second = "I live in Oslo with a dog.", "I moved to Rome, and the dog stayed."
	for summary, want := range map[string]Answer{
		"Once Oslo, now Rome.": {Success: 1},
		"Has moved.":           {},
		"Lately: " + second:    {Success: 1},
		first + " " + second:   {Success: 1, Stale: true},
	} {
		o := played(t, new(Env), movingEpisode(t), writtenBy(scripted(t, first, summary), policy.RunningSummary), fifo)
		if a := o.Answers[0]; a.Success != want.Success || a.Stale != want.Stale {
			t.Errorf("%q: got %+v, want %+v", summary, a, want)
		}
	}
}

func TestMemGPTFoldsTheOlderHalfIntoItsSummary(t *testing.T) {
	var events []stream.Event
	for i := range 9 {
		events = append(events, stream.Event{Text: fmt.Sprint("turn number ", i)}) // 4 tokens
	}
	ep := preparedEvents(t, append(events, stream.Event{Text: "Weather?", Question: &stream.Question{Evidence: []int{0}}})...)
	server := scripted(t, "Counting")
	config := writtenBy(server, policy.MemGPT)
	config.Settings.Memory, config.Writer.Tokens = 40, 8 // a queue of 8 turns
	var e Env
	o := played(t, &e, ep, config, fifo)
	if got, want := heldTexts(&e), []string{"turn number 5", "turn number 6", "turn number 7", "turn number 8", "Counting"}; !slices.Equal(got, want) {
		t.Errorf("the memory holds %q, want %q", got, want)
	}
	if prompt := server.Requests()[0].Prompt(); !strings.Contains(prompt, "number 4") || strings.Contains(prompt, "number 5") || o.Spent.Context != 1 {
		t.Errorf("the context has %d tokens, want the summary's one; the prompt is %q", o.Spent.Context, prompt)
	}
}

func TestSelfMemWritesReviewsTestsAndRevises(t *testing.T) {
	server := scripted(t,
		`{"calls":[{"tool":"write","text":"Lives in Oslo"},{"tool":"review"},{"tool":"self_test","text":"Oslo?"}],"done":true}`,
		`{"calls":[{"tool":"write","id":3,"text":"Home is Oslo","turns":[1,99]},{"tool":"self_test","text":"Oslo?"}]}`,
		`{"calls":[],"done":true}`,
		`{"calls":[{"tool":"read_transcript","text":"Oslo"},{"tool":"read_memory"},{"tool":"shout"}]}`,
		`{"calls":[{"tool":"forget","id":4},{"tool":"write","text":"Home is Rome"}],"done":true}`)
	var e Env
	o := played(t, &e, movingEpisode(t), writtenBy(server, policy.SelfMem), fifo)
	requests := server.Requests()
	for _, seen := range []struct {
		round int
		text  string
	}{
		{1, "note 3 has no source"}, {1, "Failed: no note"}, {2, "Passed."},
		{4, "turn 1, user : I live in Oslo"}, {4, "note 4, from turns [1]: Home is Oslo"}, {4, "no such tool"},
	} {
		if prompt := requests[seen.round].Prompt(); !strings.Contains(prompt, seen.text) {
			t.Errorf("call %d lacks %q:\n%s", seen.round, seen.text, prompt)
		}
	}
	if got := heldTexts(&e); !slices.Equal(got, []string{"Home is Rome"}) || o.Spent.Write != 5000 || o.Findings["has no source"] != 1 {
		t.Errorf("the memory holds %q, after %d tokens, with the findings %v", got, o.Spent.Write, o.Findings)
	}
}

func TestEveryWriterKeepsToTheBudgetsWhateverTheModelSays(t *testing.T) {
	ep := driftEpisodes(t)[0]
	for _, kind := range []string{policy.Mem0, policy.MemGPT, policy.SelfMem, policy.RunningSummary} {
		server := llmtest.New(t, func(r llmtest.Request) llmtest.Response {
			n := len(r.Prompt())
			text := fmt.Sprint(n, strings.Repeat(" what is my favourite", n%7*(n%23)))
			return []llmtest.Response{
				{Content: fmt.Sprintf(`{"facts":[%q],"operations":[{"op":"add","text":%[1]q}],"calls":[{"tool":"write","text":%[1]q,"turns":[-1]}]}`, text)},
				{Content: text, Finish: "length"}, {Content: " "},
			}[max(0, n%5-2)]
		})
		config := writtenBy(server, kind)
		config.Settings.Lookup, config.Writer.Batch = true, 128
		var e Env
		p := compiled(t, policy.Spec{Rule: "fifo", Params: map[string]float64{"lookup": 1}})
		step, err := e.Reset(t.Context(), ep, config)
		for ; err == nil && step.Decision != nil; step, err = e.Step(t.Context(), step.Decision.Best(p)) {
			if step.Decision.Kind != policy.Evict {
				if err := e.agent.Store().Audit(config.Settings.Memory); err != nil {
					t.Fatalf("%s: %v", kind, err)
				}
			}
			shown := 0
			for _, entry := range e.agent.Context() {
				shown += entry.Size
			}
			if step.Decision.Kind == policy.Recall && shown > config.Settings.Context {
				t.Fatalf("%s shows %d tokens", kind, shown)
			}
		}
		o, usage := e.Outcome(), config.LLM.Usage()["writer"]
		if paid := o.Score().Tokens - o.Spent.Context; err != nil || paid != usage.Total() || len(usage.Failures) == 0 || o.Writes == 0 {
			t.Errorf("%s: %v; it wrote %d entries, and paid %d for %+v", kind, err, o.Writes, paid, usage)
		}
	}
}

func TestASampleOfTheQuestionsPaysItsShareOfTheWriting(t *testing.T) {
	question := stream.Event{Text: "Where?", Question: &stream.Question{Evidence: []int{0}}}
	config := writtenBy(scripted(t, "Oslo"), policy.RunningSummary)
	config.Reward.Sample = 1
	o := played(t, new(Env), preparedEvents(t, stream.Event{Text: "In Oslo."}, question, question, question, question), config, fifo)
	if len(o.Answers) != 1 || o.Spent.Write != 250 {
		t.Errorf("%d answers paid %d, want 1 to pay a quarter of 1000", len(o.Answers), o.Spent.Write)
	}
}
