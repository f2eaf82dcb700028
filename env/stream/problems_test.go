package stream

import (
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
)

type settings = map[string]any

func TestTasksReadTheLayoutsOfPublishedSets(t *testing.T) {
	for name, c := range map[string]struct {
		file    string
		options settings
		want    Task
	}{
		"GSM8K": {`{"question": "How many?", "answer": "2 * 600 = 1200\n#### 1,200"}`, nil,
			Task{Steps: []Step{{Problem: "How many?"}}, Output: "1,200", Match: Number}},
		"AIME": {"\ufeff" + `{"ID": "I-1", "Problem": "Find n.", "Solution": "It is 73.", "Answer": 73.0}` + "\r\n\r\n", nil,
			Task{Steps: []Step{{Problem: "Find n."}}, Output: "73", Match: Number}},
		"HotpotQA": {`[{"question": "Where?", "answer": "Porto", "type": "bridge", "context": [["Ana", ["She moved.", " To Porto."]], ["Bo", ["He stayed."]]]}]`,
			settings{"category": "type"},
			Task{Steps: []Step{{Problem: "Where?", Context: "Ana\n\nShe moved.\nTo Porto.\n\nBo\nHe stayed."}}, Output: "Porto", Family: "bridge", Match: Words}},
		"columns": {`{"q": "Where?", "gold": {"text": ["Porto", "Oporto"]}, "docs": {"title": ["Ana", "Bo"], "body": ["Moved.", "Stayed."]}}`,
			settings{"prompt": "q", "answer": "gold.text", "context": "docs", "match": "exact"},
			Task{Steps: []Step{{Problem: "Where?", Context: "body: Moved.\ntitle: Ana\n\nbody: Stayed.\ntitle: Bo"}}, Output: "Porto", Also: []string{"Oporto"}, Match: Exact}},
	} {
		got := loadFixture(t, Spec{Kind: "tasks", Path: writeFixture(t, "a.json", c.file), Options: c.options}).Episodes[0].Events[0].Task
		if len(got.Also) == 0 {
			got.Also = nil
		}
		if !reflect.DeepEqual(*got, c.want) {
			t.Errorf("%s: got %#v, want %#v", name, *got, c.want)
		}
	}
}

func TestTasksAreLimitedShuffledAndCutIntoEpisodes(t *testing.T) {
	var file strings.Builder
	for _, prompt := range "abcdefg" {
		file.WriteString(`{"prompt": "` + string(prompt) + `", "answer": 1}` + "\n")
	}
	load := func(seed uint64, options settings) (order, hash string) {
		data := loadFixture(t, Spec{Kind: "tasks", Path: writeFixture(t, "a.jsonl", file.String()), Seed: seed, Options: options})
		for _, episode := range data.Episodes {
			for _, event := range episode.Events {
				order += event.Text
			}
			order += "|"
		}
		return order, data.Hash
	}
	order, byNumber := load(0, settings{"tasks": 2, "limit": 5})
	if _, byWords := load(0, settings{"tasks": 2, "limit": 5, "match": "words"}); order != "ab|cd|e|" || byNumber == byWords {
		t.Errorf("the episodes are %s, with the hashes %s and %s", order, byNumber, byWords)
	}
	one, _ := load(1, settings{"shuffle": true})
	again, _ := load(1, settings{"shuffle": true})
	if two, _ := load(2, settings{"shuffle": true}); one != again || one == two {
		t.Errorf("seeds 1, 1 and 2 give %s, %s and %s", one, again, two)
	}
}

func TestTasksRefuseWhatCannotBeScored(t *testing.T) {
	const good = `{"question": "Why?", "answer": "So.", "more": {"answer": 1}}` + "\n"
	for _, c := range []struct {
		file    string
		options settings
		want    string
	}{
		{good + `{"question": "Why?", "answer": " "}`, nil, `a.jsonl:2: there is no answer under the key "answer"`},
		{`{"input": "Why?", "answer": 1}`, nil, `set the option prompt to the right one of "answer, input"`},
		{good + `{"question": "Why?"} {}`, nil, "a.jsonl:2: {"},
		{good, settings{"answer": "more"}, `such as "more.text"`},
		{good, settings{"context": "Answer"}, "would be shown"},
		{good, settings{"context": "more", "answer": "more.answer"}, "would be shown"},
		{good, settings{"context": "passages"}, `no task has the key "passages"`},
		{good, settings{"match": "number"}, "is not a number"},
		{good, settings{"match": "word"}, `did you mean "words"`},
		{good, settings{"tasks": 0}, "tasks is 0"},
		{"", nil, "empty"},
	} {
		checkRefused(t, Spec{Kind: "tasks", Path: writeFixture(t, "a.jsonl", c.file), Options: c.options}, c.want)
	}
}

func TestMatches(t *testing.T) {
	for _, c := range []struct {
		match        Match
		want         string
		right, wrong []string
	}{
		{Number, "1,200", []string{"1200", "$1,200.00", "2 × 600 = 1200.", "01200"}, []string{"1.200", "-1200", "1200 or 7", "12,00", "many", ""}},
		{Number, "-0.5", []string{"-1/2", "−.5", "it fell to -$0.50"}, []string{"0.5", "0-0.5", "-1/0"}},
		{Number, "010", []string{"10", `\boxed{10}`, "80/08"}, []string{"8"}},
		{Words, "The Hague", []string{"hague.", "the  HAGUE"}, []string{"in The Hague", ""}},
		{Choice, "B", []string{"B", "b", "(b)", "B.", "**B**", "B) A hen", "Option B", "The answer is (B).", "Answer: B", "**Answer:** B", "the answer is B because A fails",
			`So $\boxed{\text{B}}$`, "A. is tempting, but the correct option is B", "The answer is (C)? No, the answer is (B)",
			"Option B is correct.", "B is the best answer", "The answer is B!", "<answer>B</answer>", "I choose B."},
			[]string{"", "A", "Bees", "Vitamin B", "B is incorrect.", "B is correct only for hens", "I choose B or C", "B or C", "(B), (C)", "B, C and D", "The answer is (B) or (C).", "The answer is not (B)", "B. No: the answer is C", "The answer is Both"}},
		{Choice, "A", []string{"A", "The answer is A.", "Answer: A because it fits", "A - a hen"}, []string{"A hen", "The answer is A hen", "The answer is a hen", "an", "The"}},
		{Choice, "I", []string{"I", "I think the answer is (I)"}, []string{"I think so", "I'm unsure", "Answer: I cannot tell", "Answer: I'd guess"}},
		{"", "A", []string{"A"}, []string{"a", "A "}},
	} {
		for _, output := range slices.Concat(c.right, c.wrong) {
			if got := c.match.Agrees(output, c.want); got != slices.Contains(c.right, output) {
				t.Errorf("by %q, %q agrees with %q: %t", c.match, output, c.want, got)
			}
		}
	}
	if task := (Task{Output: "Porto", Also: []string{"Oporto"}}); !task.Accepts("Oporto") || task.Accepts("Lisbon") {
		t.Error("any of the answers, and no other, should be accepted")
	}
}

func TestPublishedGSM8K(t *testing.T) {
	dir := os.Getenv("MEMPOLICY_DATA")
	if dir == "" {
		t.Skip("needs the data: set MEMPOLICY_DATA")
	}
	events := loadFixture(t, Spec{Kind: "tasks", Path: filepath.Join(dir, "gsm8k"), Options: settings{"tasks": 2000}}).Episodes[0].Events
	if len(events) != 1319 || events[0].Task.Match != Number {
		t.Errorf("%d tasks matched by %q, want 1319 by number", len(events), events[0].Task.Match)
	}
}
