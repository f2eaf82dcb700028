package serve

import (
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mempolicy/mempolicy/agent"
	"github.com/mempolicy/mempolicy/agent/method"
	"github.com/mempolicy/mempolicy/sandbox"
)

// keeping is the task of keeping the first word of some names, or the last.
func keeping(id string, word int, names ...string) Task {
	task := Task{ID: id, Request: "Shorten the name."}
	for _, name := range names {
		task.Examples = append(task.Examples, agent.Example{Input: []string{name}, Output: strings.Fields(name)[word]})
	}
	return task
}

var (
	givenNames = keeping("t1", 0, "Ada Berg", "Hiro Sato", "Rosa Novak")
	moreNames  = keeping("t2", 0, "Omar Itoh", "Uma Varga")
	surnames   = keeping("t3", 1, "Lena Quist", "Kofi Mensah")
	dates      = Task{ID: "t4", Request: "Keep the year.", Examples: []agent.Example{{Input: []string{"2031-03-04"}, Output: "2031"}, {Input: []string{"1999-12-31"}, Output: "1999"}}}
)

// toolFor has the synthesiser write a module, which needs no JavaScript engine.
func toolFor(t *testing.T, task Task) *NewTool {
	made := must(method.NewSynthesiser().Make(t.Context(), agent.Job{Examples: task.Examples})).Tool
	return &NewTool{Tool: Tool{Name: "cut", Language: sandbox.WASI, Description: made.Description, Code: made.Code}, Source: made.Source}
}

const (
	repairs  = 0.4
	replaces = 0.6
)

func startTasks(t *testing.T, onFailure float64) *fixture {
	f := rule("mem2evolve", 400, 200)
	f.Policy.Params = map[string]float64{"on_failure": onFailure, "threshold": 0.6}
	return start(t, Options{Policy: f})
}

func (f *fixture) begin(task Task) Plan     { return must(f.BeginTask(f.t.Context(), "ana", task)) }
func (f *fixture) finish(o Outcome) Receipt { return must(f.FinishTask(f.t.Context(), "ana", o)) }

// learn does a task with a new tool, and returns its name.
func (f *fixture) learn(t *testing.T, task Task) string {
	t.Helper()
	r := f.finish(Outcome{TaskID: f.begin(task).TaskID, Success: true, Tool: toolFor(t, task)})
	if r.Tool == nil || !r.Trial.Passed {
		t.Fatalf("the tool was not kept: %+v", r.Trial)
	}
	return r.Tool.Name
}

func TestAToolIsCreatedOnceAndThenReusedAcrossRestarts(t *testing.T) {
	for name, f := range map[string]*fixture{"a task rule": startTasks(t, repairs), "the built-in policy": start(t, Options{})} {
		f.say("I live in Hull.")
		if plan := f.begin(givenNames); plan.Action != "create" || plan.Tool != nil {
			t.Fatalf("%s: an empty memory gave %+v", name, plan)
		}
		f.restart()
		kept := f.finish(Outcome{TaskID: "t1", Success: true, Tool: toolFor(t, givenNames), Lesson: "Split at the space."})
		f.restart()
		plan := f.begin(moreNames)
		if plan.Action != "reuse" || !reflect.DeepEqual(plan.Tool, kept.Tool) || plan.Tool.Source != "" || len(kept.Lessons) != 1 {
			t.Fatalf("%s: kept %+v, and then planned %+v", name, kept, plan)
		}
		if got := must(f.RunTool(t.Context(), "ana", plan.Tool.Name, []byte(`["Ivo Kral"]`))); string(got) != `"Ivo"` {
			t.Errorf("%s: the tool gave %s", name, got)
		}
		if _, err := f.RunTool(t.Context(), "bo", plan.Tool.Name, []byte(`["Ivo Kral"]`)); !errors.Is(err, ErrNotFound) {
			t.Errorf("%s: another scope ran it: %v", name, err)
		}
		if listed := must(f.Tools(t.Context(), "ana")); len(listed) != 1 || listed[0].Name != plan.Tool.Name || listed[0].Code != nil {
			t.Errorf("%s: the tools are %+v", name, listed)
		}
		if got := f.ask("Split at the space in Hull?").Context; strings.Contains(got, "Split") || !strings.Contains(got, "Hull") {
			t.Errorf("%s: a recall gave %q", name, got)
		}
		if x := must(f.Export(t.Context(), "ana")); len(x.Transcript) != 1 || len(x.Tasks) != 2 || !*x.Tasks[0].Success || x.Tasks[1].Success != nil || len(x.Tasks[0].Left) != 2 {
			t.Errorf("%s: the export is %+v", name, x)
		}
	}
}

func TestAToolThatFailsItsTestsIsNotKept(t *testing.T) {
	f := startTasks(t, repairs)
	broken := toolFor(t, givenNames)
	broken.Code = broken.Code[:40]
	for want, c := range map[string]struct {
		task Task
		tool *NewTool
	}{
		`["Ada Berg"] should give "Ada", but gave "Berg"`: {givenNames, toolFor(t, surnames)},
		"too few tests": {keeping("one", 0, "Ada Berg"), toolFor(t, givenNames)},
		"too few":       {Task{ID: "stated", Request: "Give Ada Berg's first name."}, toolFor(t, givenNames)},
		"gave nothing":  {moreNames, broken},
	} {
		id := f.begin(c.task).TaskID
		tried := must(f.TryTool(t.Context(), "ana", id, *c.tool, nil))
		if r := f.finish(Outcome{TaskID: id, Success: true, Tool: c.tool}); r.Tool != nil || *r.Trial != tried || tried.Passed || !strings.Contains(tried.Failure, want) {
			t.Errorf("tried %+v, and then got %+v; want %s", tried, r.Trial, want)
		}
	}
	wantTexts(t, f.held())
}

func TestTryingADraftChangesNothing(t *testing.T) {
	f := startTasks(t, repairs)
	f.begin(givenNames)
	before := f.snapshot()
	if trial := must(f.TryTool(t.Context(), "ana", "t1", *toolFor(t, givenNames), []string{"Ivo Kral"})); !trial.Passed || *trial.Output != "Ivo" || f.snapshot() != before {
		t.Errorf("got %+v, or the memory changed", trial)
	}
}

func TestATaskInWordsGetsLessonsAndAToolWithItsOwnTests(t *testing.T) {
	f := startTasks(t, repairs)
	tool := toolFor(t, givenNames)
	tool.Tests = givenNames.Examples[:1]
	f.begin(Task{ID: "a", Request: "Greet the 3 new customers by first name."})
	kept := f.finish(Outcome{TaskID: "a", Success: true, Tool: tool, Lesson: "Titles come before names."})
	if plan := f.begin(Task{Request: "Book a flight to Oslo."}); plan.Tool != nil || len(plan.Lessons) != 0 {
		t.Errorf("an unlike task got %+v", plan)
	}
	plan := f.begin(Task{ID: "b", Request: "Greet the 7 new customers by first name."})
	if plan.Action != "reuse" || !reflect.DeepEqual(plan.Lessons, kept.Lessons) || len(plan.Lessons) != 1 {
		t.Fatalf("a like task got %+v", plan)
	}
	if next := f.finish(Outcome{TaskID: "b"}).Next; next == nil || next.Action != "repair" || !reflect.DeepEqual(next.Tests, tool.Tests) {
		t.Fatalf("after a failure, next is %+v", next)
	}
	other := toolFor(t, surnames)
	other.Tests = surnames.Examples
	if r := f.finish(Outcome{TaskID: "b~mend", Tool: other}); r.Trial.Passed || r.Tool != nil {
		t.Errorf("a repair that breaks the old tests got %+v", r)
	}
}

func TestAFailedToolIsMendedInASecondOutcomeOrTheFirst(t *testing.T) {
	for _, atOnce := range []bool{false, true} {
		f := startTasks(t, replaces)
		old := f.learn(t, givenNames)
		if plan := f.begin(surnames); plan.Action != "reuse" {
			t.Fatalf("got %+v", plan)
		}
		o := Outcome{TaskID: "t3", Lesson: "See which name is wanted."}
		if !atOnce {
			first := f.finish(o)
			f.restart()
			if again := f.finish(o); first.Next == nil || first.Next.Action != "replace" || !again.Duplicate || !reflect.DeepEqual(again.Next, first.Next) {
				t.Fatalf("got %+v, and on a retry %+v", first, again)
			}
			o = Outcome{TaskID: first.Next.TaskID}
		}
		o.Tool = toolFor(t, surnames)
		r := f.finish(o)
		if tools := must(f.Tools(t.Context(), "ana")); r.Next != nil || len(r.Lessons) != 1 || len(tools) != 1 || tools[0].Name != r.Tool.Name || r.Tool.Name == old {
			t.Errorf("got %+v, and the tools are %+v", r, tools)
		}
		if again := f.finish(o); !again.Duplicate || again.Next != nil || !reflect.DeepEqual(again.Tool, r.Tool) {
			t.Errorf("a retry got %+v", again)
		}
	}
}

func TestRetriesOfATaskChangeNothing(t *testing.T) {
	f := startTasks(t, repairs)
	f.learn(t, givenNames)
	first := f.begin(moreNames)
	f.finish(Outcome{TaskID: "t2", Success: true})
	before := f.snapshot()
	f.restart()
	again := f.begin(moreNames)
	if first.Duplicate = true; !reflect.DeepEqual(again, first) || !f.finish(Outcome{TaskID: "t2", Lesson: "Other."}).Duplicate || f.snapshot() != before {
		t.Errorf("got %+v after %+v, or the memory changed", again, first)
	}
}

func TestOpenTasksFinishInAnyOrderOrNever(t *testing.T) {
	f := startTasks(t, replaces)
	f.learn(t, givenNames)
	const tasks = 12
	var group sync.WaitGroup
	for i := range tasks {
		group.Go(func() { f.begin(keeping(fmt.Sprint("n", i), 1, "Lena Quist", fmt.Sprintf("Kofi Mensa%c", 'a'+i))) })
	}
	group.Wait()
	if uses := f.held()[0].Uses; uses != 0 {
		t.Errorf("tasks without an outcome counted %d uses", uses)
	}
	// Both fail with the same tool, and the first to bring another replaces it.
	a, b := f.finish(Outcome{TaskID: "n7"}).Next, f.finish(Outcome{TaskID: "n2", Lesson: "Look twice."}).Next
	won, lost := f.finish(Outcome{TaskID: a.TaskID, Tool: toolFor(t, surnames)}), f.finish(Outcome{TaskID: b.TaskID, Tool: toolFor(t, surnames)})
	if won.Tool == nil || lost.Tool != nil || len(lost.Lessons) != 1 {
		t.Errorf("the first got %+v, and the second %+v", won, lost)
	}
	for i := range tasks - 1 {
		group.Go(func() {
			if r := f.finish(Outcome{TaskID: fmt.Sprint("n", i)}); r.Next != nil {
				t.Errorf("a tool that has gone is to be mended: %+v", r.Next)
			}
		})
	}
	group.Wait()
	f.options.MaxAge = time.Hour
	f.restart()
	check(t, f.prune(time.Now().Add(2*time.Hour)))
	if _, err := f.FinishTask(t.Context(), "ana", Outcome{TaskID: fmt.Sprint("n", tasks-1)}); !errors.Is(err, ErrNotFound) {
		t.Errorf("a pruned task got %v", err)
	}
	if left := must(f.Export(t.Context(), "ana")).Tasks; len(left) != 2 {
		t.Errorf("left are %+v; want the two tasks that entries come from", left)
	}
}

func TestBadTasksAndOutcomesAreRefusedAndChangeNothing(t *testing.T) {
	f := startTasks(t, repairs)
	message := f.say("I live in Hull.")[0]
	f.begin(givenNames)
	before, ctx := f.snapshot(), t.Context()
	begin := func(task Task) error { _, err := f.BeginTask(ctx, "ana", task); return err }
	finish := func(o Outcome) error { _, err := f.FinishTask(ctx, "ana", o); return err }
	withTool := func(change func(*NewTool)) error {
		tool := toolFor(t, givenNames)
		change(tool)
		return finish(Outcome{TaskID: "t1", Tool: tool})
	}
	for want, err := range map[string]error{
		"no request and no examples":   begin(Task{Request: " "}),
		"has no input":                 begin(Task{Examples: []agent.Example{{Output: "x"}}}),
		"at most 64":                   begin(Task{Examples: slices.Repeat(givenNames.Examples, 22)}),
		"at most 65536 bytes":          begin(Task{Request: strings.Repeat("x", 1<<17)}),
		"ends in ~mend":                begin(Task{ID: "a~mend", Request: "x"}),
		`"t1" already names`:           begin(Task{ID: "t1", Request: "x"}),
		"a message or another task":    begin(Task{ID: message, Request: "x"}),
		"has no task":                  finish(Outcome{TaskID: message}),
		"has not asked":                finish(Outcome{TaskID: "t1~mend"}),
		"cannot be edited":             func() error { _, err := f.Update(ctx, "ana", "t1", Update{Always: new(true)}); return err }(),
		"tokens is -1":                 finish(Outcome{TaskID: "t1", Tokens: -1}),
		"approach is":                  finish(Outcome{TaskID: "t1", Approach: []string{""}}),
		"no description":               withTool(func(tool *NewTool) { tool.Description = "" }),
		"name is":                      withTool(func(tool *NewTool) { tool.Name = "a/b" }),
		"a task's tool may have 65536": withTool(func(tool *NewTool) { tool.Code = make([]byte, 1<<17) }),
		"language":                     withTool(func(tool *NewTool) { tool.Language = "python" }),
	} {
		if err == nil || !strings.Contains(err.Error(), want) || !errors.Is(err, ErrInvalid) && !errors.Is(err, ErrConflict) && !errors.Is(err, ErrNotFound) {
			t.Errorf("got %v, want a refusal with %q", err, want)
		}
	}
	if f.snapshot() != before || f.finish(Outcome{TaskID: "t1"}).Duplicate {
		t.Error("a refused call changed the memory, or closed the task")
	}
}

func TestARequestsToolsShareOneTimeLimit(t *testing.T) {
	f := startTasks(t, repairs)
	r, tool := f.newRunner(), must(f.checkTool(toolFor(t, givenNames)))
	for _, want := range []agent.Output{{Text: "Ivo", OK: true}, {Text: sandbox.ErrTime.Error()}} {
		if got, _, err := r.Run(t.Context(), tool, [][]string{{"Ivo Kral"}}); err != nil || got[0] != want || r.left >= sandbox.DefaultLimits().Time {
			t.Errorf("got %v and %v with %v left, want %v", got, err, r.left, want)
		}
		r.left = 0
	}
}
