package experiments_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"net/http/httptest"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/mempolicy/mempolicy/env/stream"
	"github.com/mempolicy/mempolicy/experiments"
	"github.com/mempolicy/mempolicy/experiments/internal/folder"
	"github.com/mempolicy/mempolicy/experiments/results"
	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/policy"
)

type object = map[string]any

// An outsider is a server that keeps every message, and recalls those that hold the query's word.
type outsider struct {
	sync.Mutex
	url    string
	scopes map[string][]object
	calls  []string // each one's method, path, headers and body
	// twist, if set, may change an answer, or write its own and return nil.
	twist func(call string, w http.ResponseWriter, r *http.Request, answer object) object
}

func newOutsider(t *testing.T) *outsider {
	o := &outsider{scopes: map[string][]object{}}
	server := httptest.NewServer(o)
	t.Cleanup(server.Close)
	o.url = server.URL
	return o
}

func (o *outsider) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	text, _ := io.ReadAll(r.Body)
	var body object
	_ = json.Unmarshal(text, &body)
	scope, call, _ := strings.Cut(strings.TrimPrefix(r.URL.Path, "/v1/scopes/"), "/")
	o.Lock()
	o.calls = append(o.calls, fmt.Sprint(r.Method, " ", r.URL, " ", r.Header, " ", string(text)))
	entries, twist := []object{}, o.twist
	for _, m := range o.scopes[scope] {
		if call == "entries" || call == "recall" && strings.Contains(m["text"].(string), strings.TrimSuffix(body["query"].(string), "?")) {
			entries = append(entries, object{"id": m["id"], "text": m["text"]})
		}
	}
	if call == "observe" {
		o.scopes[scope] = append(o.scopes[scope], body)
	} else if r.Method == http.MethodDelete {
		delete(o.scopes, scope)
	}
	o.Unlock()
	answer := object{"entries": entries}
	if twist != nil {
		answer = twist(call, w, r, answer)
	}
	if answer != nil {
		_ = json.NewEncoder(w).Encode(answer)
	}
}

// on twists the answers to one call.
func (o *outsider) on(only string, twist func(w http.ResponseWriter, r *http.Request, answer object) object) {
	o.Lock()
	defer o.Unlock()
	o.twist = func(call string, w http.ResponseWriter, r *http.Request, answer object) object {
		if call != only {
			return answer
		}
		return twist(w, r, answer)
	}
}

// edit twists the entries of one call's answers.
func (o *outsider) edit(call string, edit func(entries []object) []object) {
	o.on(call, func(_ http.ResponseWriter, _ *http.Request, answer object) object {
		return object{"entries": edit(answer["entries"].([]object))}
	})
}

func (o *outsider) count(call string) (n int) {
	o.Lock()
	defer o.Unlock()
	for _, line := range o.calls {
		if path.Base(strings.Fields(line)[1]) == call {
			n++
		}
	}
	return n
}

// contestConfig has five test episodes of three messages and three questions.
const contestConfig = `
seeds = [1]
stream.kind = "colours"
split = {train = "0-1", validation = "2", test = "3-7"}
[[policy]]
name = "other"
%s
[[policy]]
name = "fifo"
`

func (o *outsider) config(t *testing.T, overrides ...string) *experiments.Config {
	return loadText(t, fmt.Sprintf(contestConfig, fmt.Sprintf("url = %q", o.url)), overrides...)
}

func costs(t *testing.T, dir string) folder.Contestant {
	return readList[folder.Contestant](t, dir, folder.ContestantsFile)[0]
}

func readList[T any](t *testing.T, dir, name string) (list []T) {
	text, err := os.ReadFile(filepath.Join(dir, name))
	ok(t, cmp.Or(err, json.Unmarshal(text, &list)))
	return list
}

var factTokens = memory.Analyse("kettle3: colour31.").Tokens

func TestAServerIsScoredLikeARuleThatShowsTheSame(t *testing.T) {
	o := newOutsider(t)
	all, dir := execute(t, o.config(t))
	other, fifo := all.Policies[0], all.Policies[1]
	if other.Role != results.ContestantRole || other.Test.Success != 1 || other.Test.Return != fifo.Test.Return || other.Versus == nil {
		t.Errorf("got %+v beside %+v", other, fifo)
	}
	if c := costs(t, dir); *c.Held < 3*factTokens || c.Seconds == 0 || len(o.scopes) > 0 {
		t.Errorf("it held %d tokens in %v s, and %d scopes are left", *c.Held, c.Seconds, len(o.scopes))
	}
	if line := jsonLines[object](t, dir, "contexts.jsonl")[0]; fmt.Sprint(line["sources"]) != "[bicycle]" {
		t.Errorf("the first context is %v", line)
	}
	if _, again := execute(t, o.config(t)); fileText(t, dir, "results.json") != fileText(t, again, "results.json") {
		t.Error("two runs differ")
	}
}

func init() {
	stream.Register(stream.Kind{Name: "secrets", Load: func(spec stream.Spec) (*stream.Data, error) {
		data, err := loadColours(spec)
		for _, ep := range data.Episodes {
			ep.ID = "secret" + ep.ID
			for i := range ep.Events {
				e := &ep.Events[i]
				if e.ID = "secret" + e.ID; e.Question != nil {
					e.Question.Answer, e.Question.Category, e.Question.Rubric, e.Question.Feedback = "secret", "secret", []string{"secret"}, true
				}
			}
		}
		return data, err
	}})
}

func TestNoLabelOrIDOfTheDataReachesAContestant(t *testing.T) {
	o := newOutsider(t)
	execute(t, o.config(t, "stream.kind=secrets"))
	scopes, ids, shapes := map[string]bool{}, map[any]bool{}, map[string]bool{}
	for _, line := range o.calls {
		if strings.Contains(line, "secret") {
			t.Errorf("it was sent %s", line)
		}
		var body object
		if at := strings.Index(line, "{"); at >= 0 {
			ok(t, json.Unmarshal([]byte(line[at:]), &body))
		}
		scopes[strings.Split(strings.Fields(line)[1], "/")[3]], shapes[fmt.Sprint(slices.Sorted(maps.Keys(body)))] = true, true
		if body["id"] != nil {
			ids[body["id"]] = true
		}
	}
	if got := fmt.Sprint(slices.Sorted(maps.Keys(shapes))); got != "[[] [id role session text time] [max_tokens query]]" || len(scopes) != 5 || len(ids) != 15 {
		t.Errorf("it was sent the keys %s, in %d scopes with %d ids", got, len(scopes), len(ids))
	}
}

func TestAContextIsCutToTheBudgetAndSpendingIsCharged(t *testing.T) {
	o := newOutsider(t)
	o.twist = func(call string, _ http.ResponseWriter, _ *http.Request, answer object) object {
		if entries := answer["entries"].([]object); call == "recall" {
			answer["entries"] = slices.Concat([]object{{"text": strings.Repeat("long ", 50)}}, entries, entries)
		}
		answer["spent"] = map[string]int{"observe": 100, "recall": 7}[call]
		return answer
	}
	plain, _ := execute(t, newOutsider(t).config(t))
	all, dir := execute(t, o.config(t, fmt.Sprint("budget.context=", factTokens+2)))
	got, want := all.Policies[0].Test, plain.Policies[0].Test
	if got.Success != 1 || math.Abs(got.Tokens-want.Tokens-107) > 1e-9 || math.Abs(want.Return-got.Return-0.0107) > 1e-9 || got.Spent["write"] != 100 {
		t.Errorf("got %+v, and without spending %+v", got, want)
	}
	if c := costs(t, dir); c.Cut != 1 || c.Spent != 107 {
		t.Errorf("its costs are %+v", c)
	}
}

func TestNamingASourceEarnsNothingWithoutItsText(t *testing.T) {
	o := newOutsider(t)
	o.edit("recall", func(entries []object) []object {
		return []object{{"text": "nothing", "sources": []any{entries[0]["id"]}}, {"text": "", "id": entries[0]["id"]}}
	})
	if all, _ := execute(t, o.config(t)); all.Policies[0].Test.Success != 0 || all.Policies[0].Test.Unmeasured {
		t.Errorf("got %+v", all.Policies[0].Test)
	}
}

func TestDoubtfulSourcesGetAWarning(t *testing.T) {
	for warning, extra := range map[string]func(held []object) object{
		"names no source for": func([]object) object { return object{"text": "A note."} },
		"Do not trust":        func(held []object) object { return object{"text": "a", "sources": []any{held[0]["id"], held[1]["id"]}} },
	} {
		o := newOutsider(t)
		o.edit("recall", func(entries []object) []object {
			o.Lock()
			defer o.Unlock()
			return append(entries, object{"text": "", "id": entries[0]["id"]}, extra(slices.Collect(maps.Values(o.scopes))[0]))
		})
		if all, _ := execute(t, o.config(t)); len(all.Warnings) != 1 || !strings.Contains(all.Warnings[0], warning) || all.Policies[0].Test.Success != 1 {
			t.Errorf("the warnings are %q, want %q", all.Warnings, warning)
		}
	}
}

func TestWhatAContestantHoldsDecidesItsRole(t *testing.T) {
	for name, test := range map[string]struct {
		twist   func(*outsider)
		warning string
	}{
		"over the budget": {func(*outsider) {}, "since it held"},
		"no listing": {func(o *outsider) {
			o.on("entries", func(w http.ResponseWriter, r *http.Request, _ object) object { http.NotFound(w, r); return nil })
		}, "does not list"},
		"a false listing": {func(o *outsider) { o.edit("entries", func([]object) []object { return nil }) }, "since it held"},
		"over only between questions": {func(o *outsider) {
			o.twist = func(call string, _ http.ResponseWriter, _ *http.Request, answer object) object {
				if entries := answer["entries"].([]object); call == "entries" && len(entries) == 1 {
					return object{"entries": slices.Repeat(entries, 9)}
				}
				return object{"entries": nil}
			}
		}, "since it held"},
	} {
		o := newOutsider(t)
		test.twist(o)
		all, dir := execute(t, o.config(t, fmt.Sprint("budget.memory=", 2*factTokens)))
		if all.Policies[0].Role != policy.ReferenceRole || !strings.Contains(fmt.Sprint(all.Warnings), test.warning) || (costs(t, dir).Held == nil) != (name == "no listing") {
			t.Errorf("%s: the role is %s, with the warnings %q", name, all.Policies[0].Role, all.Warnings)
		}
	}
}

func TestASourcelessTextThatNeverFitsIsNotScoredAsZero(t *testing.T) {
	o := newOutsider(t)
	o.edit("recall", func([]object) []object { return []object{{"text": strings.Repeat("A long summary. ", 500)}} })
	if all, _ := execute(t, o.config(t)); !all.Policies[0].Test.Unmeasured {
		t.Errorf("got %+v", all.Policies[0].Test)
	}
}

func TestWithoutSourcesOnlyAReaderScores(t *testing.T) {
	o := newOutsider(t)
	o.edit("recall", func(entries []object) []object { return []object{{"text": entries[0]["text"], "id": 7}} })
	all, _ := execute(t, o.config(t, "sweep.budget.memory=[100,200]"))
	if s := all.Policies[0]; !s.Test.Unmeasured || s.Versus != nil || !strings.Contains(fmt.Sprint(all.Warnings), "names no sources") {
		t.Errorf("got %+v, with the warnings %q", s, all.Warnings)
	}
	serve(t, readColour)
	all, _ = execute(t, o.config(t, "reward.success=f1"))
	if _, recall := all.Policies[0].Test.Extras["evidence recall"]; recall || all.Policies[0].Test.Success != 1 || all.Usage[0].Requests != 15 {
		t.Errorf("with a reader, got %+v and the usage %+v", all.Policies[0].Test, all.Usage)
	}
}

func TestADryRunEstimatesTheReaderWithoutTheContestant(t *testing.T) {
	o := newOutsider(t)
	serve(t, readColour)
	var estimate strings.Builder
	ok(t, prepare(t, o.config(t, "reward.success=f1", `only=["other"]`), experiments.Options{DryRun: true}).Estimate(t.Context(), &estimate))
	if len(o.calls) > 0 || !strings.Contains(strings.Join(strings.Fields(estimate.String()), " "), "reader 15 ") {
		t.Errorf("it got %d calls, and the estimate is %s", len(o.calls), &estimate)
	}
}

func TestAFailingServerStopsTheRunWhichThenResumes(t *testing.T) {
	say := func(status int, text string) func(http.ResponseWriter, *http.Request) {
		return func(w http.ResponseWriter, _ *http.Request) { http.Error(w, text, status) }
	}
	for words, fail := range map[string]func(http.ResponseWriter, *http.Request){
		`answered 500, "out of memory"`: say(500, "out of memory"),
		"token_env":                     say(401, ""),
		`it answered "<html>"`:          say(200, "<html>"),
		`it answered "{}"`:              say(200, "{}"),
		"give a list":                   say(200, `{"entries": 3}`),
		"its entry 1 is":                say(200, `{"entries": [{"memory": "a"}]}`),
		`names the source "D1:3"`:       say(200, `{"entries": [{"text": "a", "sources": ["D1:3"]}]}`),
		"give a number of tokens":       say(200, `{"entries": [], "spent": -5}`),
		"did not answer":                func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) },
		"no answer in 1 s":              func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
	} {
		o, out := newOutsider(t), experiments.Options{Out: t.TempDir(), Workers: 1}
		o.on("recall", func(w http.ResponseWriter, r *http.Request, answer object) object {
			if o.count("recall") != 8 {
				return answer
			}
			fail(w, r)
			return nil
		})
		config := o.config(t)
		if strings.HasPrefix(words, "no answer") {
			config = o.config(t, "policy.other.timeout=1")
		}
		_, err := prepare(t, config, out).Execute(t.Context())
		for _, want := range []string{`policy "other", fold 0: episode "e5": recalling for question 2`, words, "the same command resumes"} {
			wantError(t, err, want)
		}
		if _, err := os.Stat(filepath.Join(out.Out, "results.json")); err == nil || len(o.scopes) > 0 {
			t.Errorf("%s: the failed run left results or a scope", words)
		}
		all, err := prepare(t, o.config(t), out).Execute(t.Context())
		ok(t, err)
		if all.Policies[0].Test.Success != 1 || o.count("observe") != 18 { // only the third episode is heard twice
			t.Errorf("%s: after %d messages, the success is %v", words, o.count("observe"), all.Policies[0].Test.Success)
		}
	}
}

func TestAContestantPlaysEachSeedUnlessDeterministicAndAgainForANewVersion(t *testing.T) {
	o, out := newOutsider(t), experiments.Options{Out: t.TempDir()}
	execute(t, o.config(t, "seeds=[1,2]"))
	for _, step := range []struct{ version, messages int }{{1, 45}, {1, 45}, {2, 60}} {
		config := o.config(t, "seeds=[1,2]", "policy.other.deterministic=true", fmt.Sprint("policy.other.version=", step.version))
		all, err := prepare(t, config, out).Execute(t.Context())
		if ok(t, err); o.count("observe") != step.messages || all.Policies[0].Test.Seeds != 2 {
			t.Errorf("at version %d it has heard %d messages, want %d", step.version, o.count("observe"), step.messages)
		}
	}
}

func TestAMisconfiguredContestantIsRefusedBeforeAnythingRuns(t *testing.T) {
	for override, words := range map[string]string{
		"policy.other.url=localhost:80":                                  "write it like http://",
		"policy.other.url=http://ana:pw@localhost":                       "token_env",
		"policy.other.python=a.py:A":                                     "keep one or the other",
		"policy.other.timout=3":                                          `did you mean "timeout"`,
		"policy.other.timeout=0":                                         "timeout is 0",
		"policy.fifo.forget=other":                                       "cannot be a start or a part",
		"search.policy.other.version=[1,2]":                              "move policy.other.version from [search]",
		`stream={kind="tools", options={train=2, validation=1, test=5}}`: "has tasks",
		`policy=[{python="absent.py:A"}]`:                                "absent.py: no such file",
		`policy=[{python="absent.py"}]`:                                  "FILE.py:CLASS",
		`policy=[{name="a", ulr="http://a.test/"}]`:                      `did you mean "url"`,
	} {
		_, err := experiments.Prepare(t.Context(), newOutsider(t).config(t, override), experiments.Options{Out: t.TempDir()})
		wantError(t, err, words)
	}
}
