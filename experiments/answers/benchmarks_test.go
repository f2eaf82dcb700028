package answers

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/mempolicy/mempolicy/agent/llm/llmtest"
	"github.com/mempolicy/mempolicy/internal/reader"
)

func TestLoCoMosF1DependsOnTheCategory(t *testing.T) {
	for _, tc := range []struct {
		answer string
		gold   reader.Gold
		want   float64
	}{
		{"rowing", reader.Gold{Category: "single-hop", Answer: "rows, maps, teas"}, 0.5},
		{"rowing", reader.Gold{Category: "multi-hop", Answer: "rows, maps, teas"}, 1.0 / 3},
		{"Yes", reader.Gold{Category: "open-domain", Answer: "yes; she owns a boat"}, 1},
		{"It is Not Mentioned.", reader.Gold{Unanswerable: true}, 1},
		{"Unknown", reader.Gold{Unanswerable: true}, 0},
	} {
		if got := locomoF1(tc.answer, tc.gold); got != tc.want {
			t.Errorf("%+v: got %v", tc, got)
		}
	}
}

func TestLongMemEvalIsJudgedByTypeAndAskedOnItsOwnDate(t *testing.T) {
	var instances []string
	for id, kind := range map[string]string{
		"a": "multi-session", "b": "temporal-reasoning", "c": "knowledge-update", "d": "single-session-preference", "e_abs": "multi-session",
	} {
		instances = append(instances, fmt.Sprintf(`{"question_id":%q,"question_type":%q,"question":"How long since the %[1]s trip?","answer":"nine days",
"question_date":"2024/03/10 (Sun) 09:00","haystack_dates":["2024/03/01 (Fri) 18:00"],
"haystack_sessions":[[{"role":"user","content":"My trip ended today.","has_answer":true}]]}`, id, kind))
	}
	path, prompts := filepath.Join(t.TempDir(), "l.json"), t.TempDir()
	write(t, path, "["+strings.Join(instances, ",")+"]")
	for name, text := range map[string]string{"": "No.", "-temporal": "Yes, it is.", "-update": "no", "-preference": "YES", "-abstention": "yes"} {
		write(t, filepath.Join(prompts, "longmemeval"+name+".tmpl"), "{{.Answer}} against {{.Reference}}; say "+text)
	}
	server := serve(t, func(prompt string) llmtest.Response {
		if _, verdict, judging := strings.Cut(prompt, "; say "); judging {
			return says(verdict)
		}
		return says("9")
	})
	dir := finish(t, "longmemeval", path, []string{hindsight}, "reward.success=f1")
	got, tables := score(t, dir, Options{Set: []string{"llm.prompts=" + prompts}})
	const want = "0.600 knowledge-update=0.000 multi-session=0.500 single-session-preference=1.000 temporal-reasoning=1.000"
	if got := means(got.Groups[0].Policies[0], "longmemeval"); got != want || !strings.Contains(tables, "Your prompts replace longmemeval, ") {
		t.Errorf("got %s, want %s, in\n%s", got, want, tables)
	}
	for _, r := range server.Requests() { // of the run, and of the answers afterwards
		if prompt := r.Prompt(); !strings.Contains(prompt, "; say ") && !strings.Contains(prompt, "Today is Sunday 10 March 2024") || r.Fields["response_format"] != nil {
			t.Errorf("sent %v", r.Fields)
		}
	}
}

func TestBEAMScoresOrderForOrderingAndTheRubricElsewhere(t *testing.T) {
	data := t.TempDir()
	write(t, filepath.Join(data, "1", "chat.json"), `[{"turns":[[{"role":"user","id":0,"content":"Dig, then sow, then reap."}]]}]`)
	write(t, filepath.Join(data, "1", "probing_questions", "probing_questions.json"), `{
"event_ordering":[{"question":"In what order?","source_chat_ids":[0],"rubric":["dig","sow","reap"]}],
"summarization":[{"question":"Sum it up.","source_chat_ids":[0],"rubric":["dig","water","half"]}]}`)
	dir := finish(t, "beam", data, []string{hindsight})
	server := serve(t, func(prompt string) llmtest.Response {
		criterion := datum(prompt, "criterion")
		switch first := datum(prompt, "first"); {
		case first != "" && strings.Contains(strings.ToLower(datum(prompt, "second")), first):
			return says("**YES**")
		case first != "":
			return says("NO")
		case criterion == "half":
			return says(`{"score":"0.5","reason":"In part."}`)
		case criterion != "" && strings.Contains(strings.ToLower(datum(prompt, "answer")), criterion):
			return says(`{"score":1.0}`)
		case criterion != "":
			return says(`{"score":0}`)
		}
		return says("1. dig\n2. reap\n3. sow")
	})
	got, tables := score(t, dir, Options{})
	for score, want := range map[string]string{
		"beam":     "0.583 event-ordering=0.667 summarization=0.500", // two pairs of three are in order
		"rubric":   "0.750 event-ordering=1.000 summarization=0.500",
		"ordering": "0.667 event-ordering=0.667",
	} {
		if got := means(got.Groups[0].Policies[0], score); got != want || strings.Contains(tables, "Do not trust") {
			t.Errorf("%s: got %s, want %s, in\n%s", score, got, want, tables)
		}
	}
	if !slices.ContainsFunc(server.Requests(), func(r llmtest.Request) bool { return strings.Contains(r.Prompt(), "from the user\">\nDig") }) {
		t.Error("the reader was not told who spoke")
	}
}
