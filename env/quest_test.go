package env_test

import (
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/mempolicy/mempolicy/agent/llm"
	"github.com/mempolicy/mempolicy/agent/llm/llmtest"
	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/env/stream"
	"github.com/mempolicy/mempolicy/internal/world/house"
	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/policy"
)

// mugErrands is an episode in one room, with the mug at a place for each task. It has moved for good wherever that changes.
func mugErrands(t *testing.T, places ...string) *env.Episode {
	t.Helper()
	episode := &stream.Episode{ID: "mugs"}
	for i, at := range places {
		l := &house.Layout{Goal: "put a mug in sofa."}
		for _, name := range []string{"bed 1", "cart 1", "desk 1", "ottoman 1", "shelf 1", "sofa 1"} {
			if l.Places = append(l.Places, house.Place{Name: name}); name == at {
				l.Places[len(l.Places)-1].Things = []string{"mug 1"}
			}
		}
		q := &stream.Quest{Open: l.Open, Limit: 20, Luck: uint64(i)}
		if at != places[0] {
			q.Outdated = []stream.Sighting{{Thing: "mug", Place: places[0]}}
		}
		episode.Events = append(episode.Events, stream.Event{Text: l.Goal, Task: &stream.Task{Quest: q}})
	}
	prepared, err := env.Prepare(t.Context(), []*stream.Episode{episode})
	if err != nil {
		t.Fatal(err)
	}
	return prepared[0]
}

func worldConfig(context int) env.Config {
	return env.Config{Settings: policy.DefaultSettings(512, context), Reward: env.DefaultReward()}
}

func worldRule(t *testing.T, name string) policy.Policy {
	t.Helper()
	p, err := (&policy.Spec{Rule: name}).Compile()
	if err != nil {
		t.Fatal(err)
	}
	return p
}

func playWorld(t *testing.T, ep *env.Episode, config env.Config, rule string) []env.Answer {
	t.Helper()
	o, err := new(env.Env).Play(t.Context(), ep, config, worldRule(t, rule))
	if err != nil {
		t.Fatal(err)
	}
	return o.Answers
}

func TestALessonSavesTheSearchUntilItIsOutdated(t *testing.T) {
	answers := playWorld(t, mugErrands(t, "desk 1", "desk 1", "bed 1"), worldConfig(256), "remem-style")
	// Going, taking, going and putting are four steps.
	if a := answers[1]; a.Steps != 4 || a.Stale || a.Success != 1 || !slices.Equal(a.Sources[:1], []int{0}) {
		t.Errorf("with a true lesson: %+v", a)
	}
	if a := answers[2]; a.Steps <= 4 || !a.Stale || math.Abs(a.Reward-(1-0.5-0.1*float64(a.Tokens)/1000)) > 1e-9 {
		t.Errorf("with an outdated lesson: %+v", a)
	}
	shuffled := worldConfig(256)
	shuffled.Settings.Tasks.Shuffle = true
	if a := playWorld(t, mugErrands(t, "desk 1", "desk 1"), shuffled, "exp-rag")[1]; a.Steps <= 4 || len(a.Entries) == 0 {
		t.Errorf("with a shuffled lesson: %+v", a)
	}
}

func TestForgettingCostsSteps(t *testing.T) {
	ep, steps := mugErrands(t, slices.Repeat([]string{"desk 1"}, 60)...), map[string]int{}
	for name, context := range map[string]int{"window": 36, "folding": 36, "whole": 2000} {
		config := worldConfig(context)
		config.Settings.Verbatim, config.Settings.Tasks.Without = name != "folding", []policy.Faculty{policy.TaskLessons}
		for _, a := range playWorld(t, ep, config, "fifo") {
			steps[name] += a.Steps
		}
	}
	if steps["whole"] > steps["folding"] || steps["folding"] >= steps["window"] {
		t.Errorf("the steps are %v", steps)
	}
}

func TestCreditInAWorldGoesToWhatSavedSteps(t *testing.T) {
	var trajectory env.Trajectory
	config, rule := worldConfig(256), worldRule(t, "exp-rag")
	err := new(env.Env).Record(t.Context(), mugErrands(t, "desk 1", "desk 1", "bed 1"), config, func(d *policy.Decision) int { return d.Best(rule) }, &trajectory)
	if err != nil {
		t.Fatal(err)
	}
	values, rewards, sparing := map[int]float32{}, 0.0, 0
	for _, b := range trajectory.Blocks {
		for _, c := range trajectory.Choices[b.FirstChoice:][:b.Choices] {
			rewards += float64(c.Reward)
			if options := trajectory.Options[c.FirstOption:]; b.Kind == policy.Advice {
				values[b.Event] += options[c.Taken].Value()
			} else if b.Kind == policy.Draft && options[1].Gain > 0 {
				sparing++
			}
		}
	}
	if values[1] <= 0 || values[2] > -0.5 || sparing == 0 {
		t.Errorf("reading lessons was worth %v, by task, and %d observations spared steps", values, sparing)
	}
	if math.Abs(rewards-trajectory.Score.Reward) > 1e-5 {
		t.Errorf("the choices earned %v, and the tasks %v", rewards, trajectory.Score.Reward)
	}
}

// modelActor plays two errands with a model that gives some replies, and returns the prompts.
func modelActor(t *testing.T, config env.Config, replies ...string) (answers []env.Answer, prompts []string) {
	t.Helper()
	var script []llmtest.Response
	for _, reply := range replies {
		script = append(script, llmtest.Response{Content: reply, Tokens: llm.Tokens{Input: 900, Output: 100}})
	}
	server := llmtest.Script(t, script[0], script[1:]...)
	config.LLM, config.Settings.Tasks.LLM = server.Client(func(c *llm.Config) { c.Cache = "off" }), true
	answers = playWorld(t, mugErrands(t, "desk 1", "desk 1"), config, "exp-rag")
	for _, r := range server.Requests() {
		prompts = append(prompts, r.Prompt())
	}
	return answers, prompts
}

var mugReplies = []string{
	`{"thought": "a desk", "command": "go to desk 1"}`, `{"command": "take mug 1 from desk 1"}`,
	`{"command": "go to sofa 1"}`, `{"command": "put mug 1 in/on sofa 1"}`,
}

func TestReActSeesAContextWithinItsBudget(t *testing.T) {
	const budget = 80
	answers, prompts := modelActor(t, worldConfig(budget), slices.Concat([]string{`{"command": "fly"}`, `{"thought": "stumped"}`}, mugReplies, mugReplies)...)
	if a := answers[0]; a.Steps != 6 || a.Success != 1 || a.Tokens != 6000 || answers[1].Steps != 4 {
		t.Fatalf("a command that fails and a reply without one should each cost a step: %+v", answers)
	}
	if strings.Contains(prompts[0], "mug 1") || !strings.Contains(prompts[1], "> fly\nNothing happens.") || !strings.Contains(prompts[6], "Done in 6 steps: take mug 1 from desk 1") {
		t.Errorf("the prompts are %q", prompts)
	}
	for _, prompt := range prompts {
		tokens := 0
		for _, block := range strings.Split(prompt, `<data name="`)[1:] {
			if name, text, _ := strings.Cut(block, "\">\n"); strings.HasPrefix(name, "note") || strings.HasPrefix(name, "what you remember") {
				text, _, _ = strings.Cut(text, "\n</data>")
				tokens += memory.Analyse(text).Tokens - strings.Count(text, "\n")
			}
		}
		if tokens > budget {
			t.Errorf("%d tokens are remembered in %s", tokens, prompt)
		}
	}
}

func TestReMemThinksRefinesAndActs(t *testing.T) {
	config := worldConfig(256)
	config.Settings.Tasks.Refine = true
	answers, prompts := modelActor(t, config, slices.Concat(mugReplies,
		[]string{`{"thought": "let me see", "action": "think"}`, `{"thought": "no use", "action": "refine", "notes": [1]}`}, mugReplies)...)
	if a := answers[1]; a.Steps != 4 || a.Success != 1 || a.Tokens != 6000 {
		t.Fatalf("thinking and refining should cost tokens and no steps: %+v", a)
	}
	if len(prompts) != 7 { // without the lesson, the last three prompts are the first task's, which the client remembers
		t.Fatalf("the prompts are %q", prompts)
	}
	for i, want := range []bool{true, true, false} {
		if prompt := prompts[4+i]; strings.Contains(prompt, "Done in 4 steps") != want || strings.Contains(prompt, "let me see") != (i > 0) {
			t.Errorf("prompt %d of the second task is %s", i, prompt)
		}
	}
}
