package stream

import (
	"path/filepath"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"
)

func checkColourTask(t *testing.T, spec Spec) {
	t.Helper()
	task := loadFixture(t, spec).Episodes[0].Events[0].Task
	if want := "Grass?\n\nA. red\nB. green\nC. blue\n\nAnswer with the letter."; task.Steps[0].Problem != want {
		t.Errorf("the problem is %q, want %q", task.Steps[0].Problem, want)
	}
	for output, want := range map[string]bool{"The answer is (B)": true, "green": true, "A": false, "red": false, "1": false} {
		if task.Accepts(output) != want {
			t.Errorf("%+v accepts %q: %t", task, output, !want)
		}
	}
}

func TestMultipleChoiceInEachLayout(t *testing.T) {
	const colours = `["red", "green", "blue"]`
	spec := func(options settings, fields ...string) Spec {
		return Spec{Kind: "tasks", Options: options, Path: writeFixture(t, "a.jsonl", `{"question": "Grass?", `+strings.Join(fields, "}\n"+`{"question": "Other?", `)+"}")}
	}
	for _, s := range []Spec{
		spec(nil, `"options": ["red", "green", "blue", "N/A"], "answer": "B"`, `"answer": "An open question."`),
		spec(nil, `"options": {"a": "red", "b": "green", "c": "blue"}, "answer": "b"`),
		spec(nil, `"choices": {"text": `+colours+`, "label": ["1", "2", "3"]}, "answer": "2"`, `"choices": {"text": ["x"], "label": ["A"]}, "answer": "A"`),
		spec(nil, `"choices": `+colours+`, "answer": 1`, `"choices": `+colours+`, "answer": 0`),
		spec(settings{"answer_is": "from-1"}, `"choices": `+colours+`, "answer": 2`),
		spec(settings{"choices": "picks"}, `"picks": `+colours+`, "answer": "green"`),
		spec(nil, `"options": ["A. red", "(B) green", "C) blue"], "answer": "B"`),
	} {
		checkColourTask(t, s)
	}
	checkRefused(t, spec(nil, `"choices": `+colours+`, "answer": 2`), `"from-0" or as "from-1"`)
	checkRefused(t, spec(nil, `"options": `+colours+`, "answer": "B"`, `"options": `+colours+`, "answer": "D"`), `task 2, "D", names none of its 3`)
	checkRefused(t, spec(settings{"choices": "picks"}, `"answer": "B"`), `under the key "picks"`)

	if task := loadFixture(t, spec(nil, `"answer": "A"`)).Episodes[0].Events[0].Task; !task.Accepts("The answer is (A)") || task.Accepts("the") {
		t.Errorf("an answer that is a letter is matched by %q", task.Match)
	}
	if task := loadFixture(t, spec(nil, `"options": ["B", "A"], "answer": "A"`, `"options": ["x"], "answer": "A"`)).Episodes[0].Events[0].Task; task.Accepts("B") {
		t.Error("the letter B passes for the text of choice A")
	}
}

func TestMultipleChoiceInATable(t *testing.T) {
	spec := func(columns, cells string) Spec {
		return Spec{Kind: "tasks", Path: writeFixture(t, "a.csv", "question,"+columns+",answer\nGrass?,"+cells+",B\n")}
	}
	for _, cell := range []string{`"[""red"", ""green"", ""blue""]"`, `"['red', ""green"", 'blue']"`, "\"['red' 'green'\n 'blue']\""} {
		checkColourTask(t, spec("options", cell))
	}
	checkColourTask(t, spec("A,B,C,D", "red,green,blue,"))
	checkNotes(t, loadFixture(t, spec("options", "red or green")), `under "options", which the model is not given`)
	if got := choicesIn(`['it\'s', '\\pi\n\xb0']`); len(got) != 2 || got[0].text != "it's" || got[1].text != "\\pi\n°" {
		t.Errorf("escapes were read as %q", got)
	}
}

func TestTasksInParquet(t *testing.T) {
	type row struct {
		Question string   `parquet:"question,optional"`
		Options  []string `parquet:"options,list"`
		Answer   int64    `parquet:"answer"`
	}
	dir, colours := t.TempDir(), []string{"red", "green", "blue"}
	if err := parquet.WriteFile(filepath.Join(dir, "test.parquet"), []row{{"Grass?", colours, 1}, {"Blood?", colours, 0}}); err != nil {
		t.Fatal(err)
	}
	checkColourTask(t, Spec{Kind: "tasks", Path: dir})
	checkRefused(t, Spec{Kind: "tasks", Path: writeFixture(t, "a.parquet", "<html>")}, "cannot be read as Parquet")
}

func TestTasksSayWhatTheModelIsNotGiven(t *testing.T) {
	data := loadFixture(t, Spec{Kind: "tasks", Options: settings{"answer": "Final answer"}, Path: writeFixture(t, "a.jsonl",
		`{"Question": "Sum the sheet.", "Final answer": "4", "file_name": "a.xlsx", "Level": 1}
		{"Question": "2+2?", "Final answer": "4", "file_name": "", "Level": 1}`)})
	checkNotes(t, data, `1 have a value under "file_name", which the model is not given`, `not read: "Level"`)
}

func TestPublishedMMLUPro(t *testing.T) {
	var tasks int
	for _, episode := range loadPublished(t, "tasks", "mmlu-pro").Episodes {
		for _, event := range episode.Events {
			task := event.Task
			if tasks++; !strings.Contains(task.Steps[0].Problem, "\n"+task.Output+". ") {
				t.Fatalf("task %s does not show its answer %s as a choice", event.ID, task.Output)
			}
			for _, letter := range []string{task.Output, letterAt(tasks % 10)} {
				if task.Accepts(letter) != (letter == task.Output) {
					t.Fatalf("task %s, whose answer is %s, misjudges %s", event.ID, task.Output, letter)
				}
			}
		}
	}
	if tasks != 12032 {
		t.Errorf("%d tasks, want 12032", tasks)
	}
}
