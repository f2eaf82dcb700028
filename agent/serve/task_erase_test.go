package serve

import (
	"encoding/base64"
	"encoding/json"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/mempolicy/mempolicy/agent"
)

func TestErasingATaskLeavesNothingOfIt(t *testing.T) {
	for name, erase := range map[string]func(f *fixture, tool string) error{
		"task":  func(f *fixture, _ string) error { return f.Forget(t.Context(), "ana", "t1") },
		"tool":  func(f *fixture, tool string) error { return f.ForgetTool(t.Context(), "ana", tool) },
		"scope": func(f *fixture, _ string) error { return f.ForgetScope(t.Context(), "ana") },
	} {
		f := startTasks(t, repairs)
		f.learn(t, dates)
		f.begin(givenNames)
		tool := f.finish(Outcome{TaskID: "t1", Success: true, Tool: toolFor(t, givenNames), Lesson: "Zugzwang helps."}).Tool.Name
		f.begin(moreNames) // which stays open, with a plan that names the tool
		check(t, erase(f, tool))
		f.wantErased(t, "Novak", "Zugzwang")
		if name == "scope" {
			f.wantErased(t, "Varga")
		} else if len(f.held()) != 1 || f.begin(moreNames).Action != "solve" || f.finish(Outcome{TaskID: "t2"}).Next != nil {
			t.Errorf("after erasing the %s, the entries are %q, or its tool is still offered", name, textsOf(f.held()))
		}
	}
}

// wantErased also looks for the texts as an entry's payload stores them.
func (f *fixture) wantErased(t *testing.T, texts ...string) {
	t.Helper()
	f.restart()
	file := f.fileBytes()
	for _, text := range texts {
		for _, form := range storedForms(text) {
			if strings.Contains(file, form) {
				t.Errorf("the file still has %q, as %q", text, form)
			}
		}
	}
}

// storedForms are a text, and its base64 at each of three alignments.
func storedForms(text string) []string {
	forms := []string{text}
	for skip := range 3 {
		forms = append(forms, base64.StdEncoding.EncodeToString([]byte(text[skip:skip+(len(text)-skip)/3*3])))
	}
	return slices.DeleteFunc(forms, func(form string) bool { return len(form) < len(text) }) // shorter ones occur by chance
}

func TestErasingReachesWhatAToolKeepsOfOtherTasks(t *testing.T) {
	f := startTasks(t, repairs)
	f.learn(t, keeping("t1", 0, "Ada Bergstromsdottir", "Hiro Sato"))
	missed := keeping("miss", 1, "Lena Quistgaardsen", "Kofi Mensah")
	f.begin(missed)
	f.finish(Outcome{TaskID: "miss"})
	if file := f.fileBytes(); !slices.ContainsFunc(storedForms("Quistgaardsen")[1:], func(s string) bool { return strings.Contains(file, s) }) {
		t.Fatal("the tool has no note of its miss, so this test shows nothing")
	}
	check(t, f.Forget(t.Context(), "ana", "miss"))
	f.wantErased(t, "Quistgaardsen")

	wider := keeping("wider", 0, "Anne-Marie Roux", "Uma Varga")
	narrow := toolFor(t, Task{Examples: append(slices.Clone(givenNames.Examples), agent.Example{Input: []string{"Anne-Marie Roux"}, Output: "Anne"})})
	check(t, f.Forget(t.Context(), "ana", "t1"))
	f.begin(keeping("first", 0, "Ada Bergstromsdottir", "Hiro Sato"))
	f.finish(Outcome{TaskID: "first", Success: true, Tool: narrow})
	f.begin(wider)
	if r := f.finish(Outcome{TaskID: "wider", Tool: toolFor(t, wider)}); r.Tool == nil || len(must(f.Tools(t.Context(), "ana"))) != 1 {
		t.Fatalf("the tool was not repaired: %+v", r.Trial)
	}
	check(t, f.Forget(t.Context(), "ana", "first"))
	f.wantErased(t, "Bergstromsdottir")
}

func TestAnImportKeepsTasksToolsAndLessons(t *testing.T) {
	f := startTasks(t, repairs)
	f.say("I live in Hull.")
	f.begin(givenNames)
	f.finish(Outcome{TaskID: "t1", Success: true, Tool: toolFor(t, givenNames), Lesson: "Zugzwang helps."})
	f.begin(dates)
	var x Export
	check(t, json.Unmarshal(must(json.Marshal(must(f.Export(t.Context(), "ana")))), &x))
	texts := textsOf(f.held())

	g := startTasks(t, repairs)
	must(g.Import(t.Context(), "ana", &x))
	g.restart()
	wantTexts(t, g.held(), texts...)
	plan := g.begin(moreNames)
	if got := must(g.RunTool(t.Context(), "ana", plan.Tool.Name, []byte(`["Ivo Kral"]`))); string(got) != `"Ivo"` {
		t.Errorf("the imported tool gave %s", got)
	}
	if !g.finish(Outcome{TaskID: "t1"}).Duplicate || g.finish(Outcome{TaskID: dates.ID}).Duplicate {
		t.Error("the finished task is open, or the open one finished")
	}
	check(t, g.Forget(t.Context(), "ana", "t1"))
	g.wantErased(t, "Zugzwang", "Novak")

	x.Tasks[0].Left[0].Details = []byte("{}")
	if _, err := g.Import(t.Context(), "bo", &x); !errors.Is(err, ErrInvalid) || len(must(g.Entries(t.Context(), "bo"))) > 0 {
		t.Errorf("a damaged tool got %v, or part of the export was kept", err)
	}
}

func TestRedactionReachesTasks(t *testing.T) {
	const secret = "ghp_" + "0123456789abcdefghijABCDEFGHIJ012345"
	f := start(t, Options{Redact: true})
	f.begin(Task{ID: "t", Request: "Use " + secret, Examples: []agent.Example{{Input: []string{secret}, Output: secret}}})
	tool := toolFor(t, givenNames)
	tool.Source += " " + secret
	if _, err := f.FinishTask(t.Context(), "ana", Outcome{TaskID: "t", Tool: tool}); !errors.Is(err, ErrInvalid) {
		t.Errorf("a tool with a secret got %v", err)
	}
	if kept := f.finish(Outcome{TaskID: "t", Success: true, Lesson: "Send " + secret}).Lessons; len(kept) != 1 {
		t.Errorf("kept %v", kept)
	}
	f.wantErased(t, secret)
}
