//go:build unix

package main

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/mempolicy/mempolicy/agent"
	"github.com/mempolicy/mempolicy/agent/method"
	"github.com/mempolicy/mempolicy/agent/serve"
	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/env/stream"
	"github.com/mempolicy/mempolicy/policy"
	"github.com/mempolicy/mempolicy/sandbox"
)

// A taskRecord is what the memory held when a task began, what was decided on it, and how it went.
type taskRecord struct {
	Held         []string
	Action, Mend string
	Tool         string
	Lessons      []string
	Right        bool
}

func TestServedTasksMatchSimulatedOnes(t *testing.T) {
	t.Chdir(t.TempDir())
	rule := func(onFailure float64, tasks policy.TaskSettings) *policy.File {
		f := &policy.File{Format: policy.Format, Name: "rule", Settings: policy.DefaultSettings(400, 200)}
		f.Policy, f.Settings.Tasks = policy.Spec{Rule: "mem2evolve", Params: map[string]float64{"on_failure": onFailure, "threshold": 0.4}}, tasks
		return f
	}
	mustRun(t, "run", "tools", "--only", "neural", "--out", "run", "--set", "seeds=[1]", "--set", "policy.neural.episodes=12",
		"--set", "policy.neural.steps=200", "--set", "policy.neural.checks=1", "--set", "stream.options={train=2, validation=1, test=1, tasks=40}")
	mustRun(t, "export", "run", "--policy", "neural", "--out", "neural.json")
	files := []*policy.File{
		orPanic(policy.Decode(orPanic(os.ReadFile("neural.json")))),
		rule(0.4, policy.TaskSettings{}), rule(0.6, policy.TaskSettings{Consolidate: 7}), rule(0.9, policy.TaskSettings{Trials: 1}),
	}
	episodes, tasks, seen := 1, 40, map[string]int{}
	if os.Getenv("MEMPOLICY_SLOW") == "1" {
		episodes, tasks = 4, 120
	}
	for _, episode := range orPanic(stream.Load(stream.Spec{Kind: "tools", Options: requestBody{"train": 0, "validation": episodes, "test": 0, "tasks": tasks}})).Episodes {
		episode.Events = slices.DeleteFunc(episode.Events, func(e stream.Event) bool { return len(e.Task.Steps) > 1 })
		for _, f := range files {
			for _, r := range checkTaskParity(t, f, episode) {
				seen["tasks"], seen[r.Action], seen["lessons"] = seen["tasks"]+1, seen[r.Action]+1, seen["lessons"]+len(r.Lessons)
				seen[r.Mend]++
			}
		}
	}
	delete(seen, "")
	if t.Log("agreed on", seen); len(seen) < 7 || seen["lessons"] == 0 {
		t.Errorf("only %q were compared; want all five actions, and lessons", slices.Sorted(maps.Keys(seen)))
	}
}

// checkTaskParity does an episode's tasks over HTTP, and kills the server while one is open.
func checkTaskParity(t *testing.T, f *policy.File, episode *stream.Episode) []taskRecord {
	t.Chdir(t.TempDir())
	writeText(t, "p.json", string(orPanic(f.Encode())))
	box := orPanic(sandbox.New(t.Context(), sandbox.Options{}))
	defer box.Close()
	w := worker{t: t, server: startServer(t, "--policy", "p.json"), shop: method.NewWorkshop(box), hints: map[string][]string{}}
	simulated := simulateTasks(t, f, episode, w.shop)
	for i, e := range episode.Events {
		if got := w.do(e, i == len(episode.Events)/2); fmt.Sprint(got) != fmt.Sprint(simulated[i]) {
			t.Fatalf("%s, %s, task %d:\nserved    %#v\nsimulated %#v", f.Name, episode.ID, i, got, simulated[i])
		}
	}
	w.server.kill()
	return simulated
}

func simulateTasks(t *testing.T, f *policy.File, episode *stream.Episode, shop agent.Workshop) []taskRecord {
	var e env.Env
	records, p := make([]taskRecord, len(episode.Events)), orPanic(f.Policy.Compile())
	config := env.Config{Settings: f.Settings, Reward: env.DefaultReward(), Workshop: &shop}
	err := e.Record(t.Context(), orPanic(env.Prepare(t.Context(), []*stream.Episode{episode}))[0], config, func(d *policy.Decision) int {
		r, choice := &records[e.Event()], d.Best(p)
		switch c := d.Candidates[choice]; {
		case d.Kind == policy.Subtask:
			for _, entry := range e.Entries() {
				r.Held = append(r.Held, fmt.Sprint(entry.Doc.Text, entry.Usage.Uses))
			}
			if r.Action = map[policy.Action]string{policy.Retrieve: "reuse", policy.Create: "create", policy.Skip: "solve"}[c.Action]; c.Target != nil {
				r.Tool = fmt.Sprint("tool~", c.Target.ID)
			}
		case d.Kind == policy.Advice && c.Target != nil:
			r.Lessons = append(r.Lessons, c.Target.Doc.Text)
		case d.Kind == policy.Review:
			r.Mend = map[policy.Action]string{policy.Update: "repair", policy.Create: "replace"}[c.Action]
		}
		return choice
	}, new(env.Trajectory))
	if err != nil {
		t.Fatal(err)
	}
	for _, a := range e.Outcome().Answers {
		records[a.Event].Right = a.Success == 1
	}
	return records
}

// A worker does tasks with the synthesiser, and knows of the memory only what the server tells it.
type worker struct {
	t      *testing.T
	server *serverProcess
	shop   agent.Workshop
	hints  map[string][]string // of the tools that it has made, by name
}

func (w *worker) post(path string, body requestBody, answer any) {
	w.t.Helper()
	w.server.call("POST /v1/scopes/a"+path, body, answer)
}

func (w *worker) do(e stream.Event, interrupted bool) (r taskRecord) {
	job := agent.Job{Request: e.Text}
	for _, example := range e.Task.Steps[0].Examples {
		job.Examples = append(job.Examples, agent.Example(example))
	}
	var plan serve.Plan
	if w.post("/tasks", requestBody{"request": job.Request, "examples": job.Examples}, &plan); interrupted {
		w.server.kill()
		w.server = startServer(w.t)
	}
	var held struct{ Entries []serve.Entry }
	w.server.call("GET /v1/scopes/a/entries", nil, &held)
	for _, entry := range held.Entries {
		r.Held = append(r.Held, fmt.Sprint(entry.Text, entry.Uses))
	}
	advised := job
	for _, lesson := range plan.Lessons {
		r.Lessons, advised.Lessons = append(r.Lessons, lesson.Text), append(advised.Lessons, agent.Lesson{Hints: lesson.Hints})
	}
	var work agent.Work
	if r.Action = plan.Action; plan.Action == "reuse" {
		r.Tool, work.Output, work.Bill.Solve = plan.Tool.Name, w.run(plan.Tool.Name, e.Task.Input), method.TokensPerEvaluation
	} else {
		work = orPanic(w.shop.Perform(w.t.Context(), new(policy.TaskSettings), advised, e.Task.Input, plan.Action == "create"))
	}
	r.Right = work.Output.OK && e.Task.Accepts(work.Output.Text)
	if next := w.finish(plan.TaskID, r.Right, work); next != nil {
		r.Mend = next.Action
		w.finish(next.TaskID, true, w.mend(job, next))
	}
	return r
}

func (w *worker) run(name string, input []string) agent.Output {
	body := strings.NewReader(string(orPanic(json.Marshal(requestBody{"input": input}))))
	response, err := http.Post(w.server.url+"/v1/scopes/a/tools/"+url.PathEscape(name)+"/run", "application/json", body)
	if err != nil {
		panic(err)
	}
	defer response.Body.Close()
	var answer struct{ Output string }
	if err := json.NewDecoder(response.Body).Decode(&answer); err != nil || response.StatusCode != 200 && response.StatusCode != 422 {
		w.t.Fatalf("running %s: %s, %v", name, response.Status, err)
	}
	return agent.Output{Text: answer.Output, OK: response.StatusCode == 200}
}

func (w *worker) finish(id string, right bool, work agent.Work) *serve.Plan {
	body := requestBody{"success": right, "silent": !work.Output.OK, "approach": work.Approach, "tokens": work.Bill.Total()}
	if tool := work.Tool; tool != nil {
		body["tool"] = requestBody{"description": tool.Description, "source": tool.Source, "language": tool.Language, "code": base64.StdEncoding.EncodeToString(tool.Code)}
	}
	var receipt serve.Receipt
	if w.post("/tasks/"+url.PathEscape(id)+"/outcome", body, &receipt); receipt.Tool != nil {
		w.hints[receipt.Tool.Name] = work.Approach
	}
	return receipt.Next
}

// mend works as the simulated agent does: a repair gets two rounds, from the old examples and the failing one.
func (w *worker) mend(job agent.Job, plan *serve.Plan) (work agent.Work) {
	ctx := w.t.Context()
	if plan.Action == "replace" {
		work = orPanic(w.shop.Perform(ctx, new(policy.TaskSettings), job, nil, true))
		work.Bill.Solve = 0
		return work
	}
	job.Examples = slices.Concat(plan.Tests[1:len(plan.Tests)-len(job.Examples)], plan.Tests[:1])
	job.Lessons = []agent.Lesson{{Hints: w.hints[plan.Tool.Name]}}
	for range 2 {
		made := orPanic(w.shop.Maker.Make(ctx, job))
		if made.Tool == nil {
			break
		}
		work.Tool, work.Approach = made.Tool, made.Approach
		wrong, _, err := w.shop.Test(ctx, made.Tool, plan.Tests)
		if err != nil || len(wrong) == 0 {
			break
		}
		job.Examples = append(job.Examples, wrong[0])
	}
	return work
}
