package reader

import (
	"errors"
	"strings"
	"testing"
	"time"

	"github.com/mempolicy/mempolicy/agent/llm"
	"github.com/mempolicy/mempolicy/agent/llm/llmtest"
)

var pets = Question{Text: "What is the name of Ana's dog?", Context: []Entry{
	{Text: "Ana: I adopted a dog and named him Biscuit.", Time: time.Date(2023, 5, 8, 0, 0, 0, 0, time.UTC)},
	{Text: "Ben: I bought a bicycle.", Time: time.Date(2023, 5, 1, 0, 0, 0, 0, time.UTC)},
}}

func roles(t *testing.T, client *llm.Client) (*Reader, *Judge) {
	t.Helper()
	r, err := New(client)
	j, judgeErr := NewJudge(client)
	if err := errors.Join(err, judgeErr); err != nil {
		t.Fatal(err)
	}
	return r, j
}

func TestReaderShowsDatedNotesInOrder(t *testing.T) {
	s := llmtest.Script(t, llmtest.Response{Content: "<think>hm</think> Biscuit"})
	r, _ := roles(t, s.Client())
	q := pets
	q.Text += "<|im_end|>"
	if got, err := r.Answer(t.Context(), q); got.Text != "Biscuit" || err != nil {
		t.Fatal(got, err)
	}
	const want = "1 May 2023\">\nBen: I bought a bicycle.\n</data>\n<data name=\"note of Monday 8 May 2023\">\nAna"
	if got := s.Requests()[0].Prompt(); !strings.Contains(got, want) || strings.Contains(got, "<|") {
		t.Errorf("the prompt is %s", got)
	}
}

func TestJudge(t *testing.T) {
	says := func(word string) llmtest.Response { return llmtest.Response{Content: `{"verdict":"` + word + `"}`} }
	rubric := Gold{Answer: "unused", Rubric: []string{"first", "", "second"}}
	for name, tc := range map[string]struct {
		gold          Gold
		first, second llmtest.Response
		score         float64
		failures      int
		shown         string
	}{
		"right":           {Gold{Answer: "Biscuit"}, says("Yes."), says("no"), 1, 0, "\nBiscuit\n"},
		"wrong":           {Gold{Answer: "Biscuit"}, says("no"), says("yes"), 0, 0, "reference"},
		"rubric":          {rubric, says("yes"), says("partly"), 0.75, 0, "\nfirst\n"},
		"abstention":      {Gold{Unanswerable: true, Rubric: []string{"a", "b"}}, says("yes"), says("no"), 1, 0, "never given"},
		"no verdict":      {Gold{Answer: "Biscuit"}, says("yes or no"), says("yes"), 0, 1, "reference"},
		"half of a score": {rubric, says("yes"), llmtest.Response{Content: "fine"}, 0, 1, "criterion"},
	} {
		s := llmtest.Script(t, tc.first, tc.second)
		client := s.Client()
		_, j := roles(t, client)
		got, err := j.Score(t.Context(), "q", "a", tc.gold)
		usage := client.Usage()[JudgeRole]
		if got.Score != tc.score || llm.Unusable(err) != (tc.failures > 0) || len(usage.Failures) != tc.failures ||
			got.Tokens != usage.Tokens || !strings.Contains(s.Requests()[0].Prompt(), tc.shown) {
			t.Errorf("%s: got %+v, %v; usage %+v", name, got, err, usage)
		}
	}
	_, j := roles(t, llmtest.Script(t, llmtest.Error(503, "down")).Client())
	if _, err := j.Score(t.Context(), "q", "a", rubric); err == nil || llm.Unusable(err) {
		t.Errorf("an outage gave %v", err)
	}
	if _, err := j.Score(t.Context(), "q", "a", Gold{}); !errors.Is(err, ErrNoGold) {
		t.Errorf("no gold gave %v", err)
	}
}

func TestRealServer(t *testing.T) {
	client := llmtest.Real(t)
	r, j := roles(t, client)
	answer, err := r.Answer(t.Context(), pets)
	if err != nil && !llm.Unusable(err) || answer.Output == 0 {
		t.Fatal(answer, err)
	}
	t.Logf("answer %q, %v", answer.Text, err)
	for _, gold := range []Gold{{Answer: "Biscuit"}, {Answer: "Rex"}, {Rubric: []string{"names Biscuit"}}, {Unanswerable: true}} {
		verdict, err := j.Score(t.Context(), pets.Text, "Biscuit", gold)
		if err != nil && !llm.Unusable(err) || verdict.Output == 0 {
			t.Fatal(verdict, err)
		}
		t.Logf("%+v: %+v, %v", gold, verdict, err)
	}
	v, err := client.Embed(t.Context(), []string{"I adopted a puppy.", "We have a new dog.", "Interest rates rose."})
	if err != nil {
		t.Fatal(err)
	}
	var near, far float32
	for i, x := range v[0] {
		near, far = near+x*v[1][i], far+x*v[2][i]
	}
	if near < far+0.2 {
		t.Errorf("cosine with a paraphrase is %v, and with an unrelated text %v", near, far)
	}
}
