package experiments_test

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/mempolicy/mempolicy/agent/llm"
	"github.com/mempolicy/mempolicy/agent/llm/llmtest"
	"github.com/mempolicy/mempolicy/env/stream"
	"github.com/mempolicy/mempolicy/experiments"
	"github.com/mempolicy/mempolicy/experiments/results"
)

func init() { stream.Register(stream.Kind{Name: "colours", Load: loadColours}) }

// loadColours makes eight episodes of three facts and a question on each. Every
// text names its episode, and every answer is the colour in its fact.
func loadColours(stream.Spec) (*stream.Data, error) {
	data := new(stream.Data)
	for i := range 8 {
		ep := &stream.Episode{ID: fmt.Sprint("e", i)}
		things := []string{"bicycle", "kettle", "violin"}
		for at, thing := range things {
			ep.Events = append(ep.Events, stream.Event{ID: thing, Text: fmt.Sprintf("%s%d: colour%d%d.", thing, i, i, at)})
		}
		for at, thing := range things {
			gold := &stream.Question{Evidence: []int{at}, Answer: fmt.Sprintf("colour%d%d", i, at)}
			ep.Events = append(ep.Events, stream.Event{ID: "q" + thing, Text: fmt.Sprint(thing, i, "?"), Question: gold})
		}
		data.Episodes = append(data.Episodes, ep)
	}
	return data, nil
}

const readerConfig = `
seeds = [1]
stream.kind = "colours"
agent.parts = false
split = {train = "0-1", validation = "2", test = "3-7"}
reward.success = "f1"
llm.retries = 0
[[policy]]
name = "fifo"
[[policy]]
name = "none"
[[policy]]
name = "hindsight"
`

var askedThing = regexp.MustCompile(`Question: (\w+)\?`)

// readColour answers rightly whenever the notes allow it.
func readColour(r llmtest.Request) llmtest.Response {
	if thing := askedThing.FindStringSubmatch(r.Prompt()); thing != nil {
		if found := regexp.MustCompile(thing[1] + `: (\w+)`).FindStringSubmatch(r.Prompt()); found != nil {
			return llmtest.Response{Content: found[1]}
		}
	}
	return llmtest.Response{Content: "Not mentioned"}
}

// serve sets only the two variables that a user needs, and an empty cache.
func serve(t *testing.T, respond func(llmtest.Request) llmtest.Response) *llmtest.Server {
	server := llmtest.New(t, respond)
	for name, value := range map[string]string{
		"OPENAI_BASE_URL": server.URL, "OPENAI_API_KEY": "sk-secret", "MEMPOLICY_LLM_CACHE": t.TempDir(),
		"MEMPOLICY_MODEL": "", "MEMPOLICY_EMBEDDING_URL": "", "MEMPOLICY_EMBEDDING_MODEL": "",
	} {
		t.Setenv(name, value)
	}
	return server
}

func successes(all *results.Results) (list []float64) {
	for _, s := range all.Policies {
		list = append(list, s.Test.Success)
	}
	return list
}

func TestAReaderScoresARunAndARerunIsFreeAndIdentical(t *testing.T) {
	server := serve(t, readColour)
	all, dir := execute(t, loadText(t, readerConfig, "llm.input_price=2"))
	if got := fmt.Sprint(successes(all)); got != "[1 0 1]" {
		t.Errorf("the successes are %s", got)
	}
	if u := all.Usage[0]; len(all.Usage) != 3 || u.Requests != 15 || u.Model != llmtest.Model || *u.Cost != 2*float64(u.Input)/1e6 {
		t.Errorf("the usage is %+v, want each policy's 15 test questions", all.Usage)
	}
	const sent = 30 // hindsight shows what fifo does
	spending, err := results.ReadSpending(dir)
	ok(t, err)
	_, again := execute(t, loadText(t, readerConfig, "llm.input_price=2"))
	if len(server.Requests()) != sent || spending["reader"].Requests != sent || fileText(t, dir, "results.json") != fileText(t, again, "results.json") {
		t.Errorf("two runs sent %d requests and the first recorded %+v; want %d, and equal results", len(server.Requests()), spending, sent)
	}
	for file, words := range map[string]string{"report.html": "mean seconds", "tables/usage.csv": "reader", "contexts.jsonl": `"answer":"colour30"`} {
		if !strings.Contains(fileText(t, dir, file), words) {
			t.Errorf("%s lacks %q", file, words)
		}
	}
	ok(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() && strings.Contains(fileText(t, path), "sk-secret") {
			t.Errorf("%s holds the key", path)
		}
		return err
	}))
}

func TestACapOrAnOutageStopsARunThatThenResumes(t *testing.T) {
	serve(t, readColour)
	_, whole := execute(t, loadText(t, readerConfig))
	for _, stop := range []struct{ setting, message string }{{"llm.cap_tokens=2500", "cap_tokens"}, {"llm.cap_tokens=0", "503"}} {
		var answered atomic.Int64
		server := serve(t, func(r llmtest.Request) llmtest.Response {
			if stop.message == "503" && answered.Add(1)%20 == 0 {
				return llmtest.Error(503, "down")
			}
			return readColour(r)
		})
		dir, stops := t.TempDir(), 0
		for ; stops < 10; stops++ {
			_, err := prepare(t, loadText(t, readerConfig, stop.setting), experiments.Options{Out: dir, Workers: 3}).Execute(t.Context())
			if err == nil {
				break
			}
			wantError(t, err, stop.message)
			wantError(t, err, "the same command resumes")
			if _, err := os.Stat(filepath.Join(dir, "results.json")); !errors.Is(err, fs.ErrNotExist) {
				t.Fatalf("%s: a stopped run has results", stop.message)
			}
		}
		spending, err := results.ReadSpending(dir)
		ok(t, err)
		if stops == 0 || fileText(t, dir, "results.json") != fileText(t, whole, "results.json") || spending["reader"].Requests != 30 {
			t.Errorf("%s: after %d stops and %d requests, the results or the spending %+v differ", stop.message, stops, len(server.Requests()), spending)
		}
	}
}

func TestUnusableRepliesAreCountedAndNotScored(t *testing.T) {
	serve(t, func(r llmtest.Request) llmtest.Response {
		if strings.Contains(r.Prompt(), "kettle3: ") {
			return llmtest.Response{Content: " "}
		}
		return readColour(r)
	})
	all, _ := execute(t, loadText(t, readerConfig))
	if test := all.Policies[0].Test; test.Success != 1 || test.Unscored != 1 || test.Questions != 15 || all.Usage[0].Failures[llm.Empty] != 1 {
		t.Errorf("got %+v and %+v", test, all.Usage[0])
	}
	serve(t, func(llmtest.Request) llmtest.Response { return llmtest.Response{Content: " "} })
	_, err := prepare(t, loadText(t, readerConfig), experiments.Options{}).Execute(t.Context())
	wantError(t, err, "has no score")
}

func TestADryRunCountsTheCallsAndSendsNone(t *testing.T) {
	server := serve(t, readColour)
	config := loadText(t, readerConfig, "llm.output_price=1000", "llm.max_tokens=10")
	estimate := func() string {
		var out strings.Builder
		ok(t, prepare(t, config, experiments.Options{DryRun: true}).Estimate(t.Context(), &out))
		return strings.Join(strings.Fields(out.String()), " ")
	}
	if got := estimate(); !regexp.MustCompile(`reader 30 \d+ 300 0.3000`).MatchString(got) || len(server.Requests()) > 0 {
		t.Errorf("after %d requests the estimate is %q", len(server.Requests()), got)
	}
	execute(t, config)
	if got := estimate(); !strings.Contains(got, "total 0 0 0") {
		t.Errorf("with every reply cached the estimate is %q", got)
	}
}

func TestOnlyWhatDecidesRepliesNamesARun(t *testing.T) {
	serve(t, readColour)
	prompts := t.TempDir()
	ok(t, os.WriteFile(filepath.Join(prompts, "reader.tmpl"), []byte("{{escape .Question}}"), 0o666))
	folder := func(overrides ...string) string {
		run, err := experiments.Prepare(t.Context(), loadText(t, readerConfig, overrides...), experiments.Options{})
		ok(t, err)
		return run.Dir()
	}
	for setting, changes := range map[string]bool{
		"llm.model=other": true, "llm.temperature=1": true, "llm.prompts='" + prompts + "'": true,
		"llm.roles.judge.model=other": false, "llm.cap_tokens=5": false, "llm.input_price=1": false,
	} {
		if (folder(setting) != folder()) != changes || folder(setting, "reward.success=evidence") != folder("reward.success=") {
			t.Errorf("%s: want a change of %v with a reader, and none without", setting, changes)
		}
	}
}

func TestMistakesAboutModelsAreNamed(t *testing.T) {
	serve(t, readColour)
	for settings, words := range map[string]string{
		"llm.api_key=sk-secret":                     "OPENAI_API_KEY",
		"llm.roles.jugde.model=x":                   `did you mean "judge"`,
		"llm.roles.judge.modle=x":                   `did you mean "model"`,
		"reward.success=judge":                      `did you mean "judged"`,
		"sweep.llm.model=['a','b']":                 "cannot be swept",
		"policy.none.kind=upper-bound":              "leave it out",
		"policy.none.kind=rag":                      "set lookup = true",
		"policy.none.writer=mem1":                   `did you mean "mem0"`,
		"policy.none.writer=full-context":           "keeps to no budget",
		"agent.embedding=a policy.none.kind=memgpt": "not embedded",
	} {
		_, err := experiments.Prepare(t.Context(), loadText(t, readerConfig, strings.Fields(settings)...), experiments.Options{})
		if wantError(t, err, words); strings.Contains(err.Error(), "sk-secret") {
			t.Errorf("%v shows the key", err)
		}
	}
	t.Setenv("OPENAI_BASE_URL", "")
	t.Setenv("OPENAI_API_KEY", "")
	_, err := experiments.Prepare(t.Context(), loadText(t, readerConfig), experiments.Options{})
	wantError(t, err, "OPENAI_BASE_URL")
}

// The reader is right only when it is shown nothing, which no label could teach.
func TestALearnerTrainsOnTheReadersScore(t *testing.T) {
	serve(t, func(r llmtest.Request) llmtest.Response {
		thing := askedThing.FindStringSubmatch(r.Prompt())[1]
		if !strings.Contains(r.Prompt(), "no notes") {
			return llmtest.Response{Content: "confused"}
		}
		return llmtest.Response{Content: fmt.Sprint("colour", thing[len(thing)-1:], strings.IndexByte("bkv", thing[0]))}
	})
	learner := []string{"only=['none']", "policy.none.kind=linucb", "policy.none.episodes=40", "policy.none.batch=6"}
	onRecall, _ := execute(t, loadText(t, readerConfig, learner...))
	onAnswers, _ := execute(t, loadText(t, readerConfig, append(learner, "policy.none.success=f1")...))
	if a, b := successes(onRecall)[0], successes(onAnswers)[0]; a != 0 || b != 1 {
		t.Errorf("trained on recall it scores %v, and on the answers %v; want 0 and 1", a, b)
	}
}

func TestEmbeddingsAreFetchedOnceAndTravelInThePolicyFile(t *testing.T) {
	server := serve(t, func(llmtest.Request) llmtest.Response { return llmtest.Response{} })
	all, dir := execute(t, loadText(t, readerConfig, "reward.success=", "agent.embedding=mini", "seeds=[1,2]"))
	if u := all.Usage; len(u) != 1 || u[0].Requests != 48 || len(server.Requests()) != 1 || server.Requests()[0].Model != "mini" {
		t.Errorf("the usage is %+v in %d requests, want 48 texts in one", u, len(server.Requests()))
	}
	config, err := experiments.Evaluation(filepath.Join(dir, "policies", "fifo.fold0.seed1.json"), "colours")
	ok(t, err)
	if again, _ := execute(t, config); again.Usage[0].Model != "mini" || successes(again)[0] != 1 {
		t.Errorf("eval gives %+v", again)
	}
	_, err = experiments.Explain(t.Context(), config, "1", 3)
	ok(t, err)
	t.Setenv("MEMPOLICY_EMBEDDING_MODEL", "other")
	_, err = experiments.Prepare(t.Context(), config, experiments.Options{})
	wantError(t, err, "needs the model mini")
}
