package answers

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/mempolicy/mempolicy/agent/llm/llmtest"
	"github.com/mempolicy/mempolicy/experiments/results"
)

func TestARunIsScoredAfterwards(t *testing.T) {
	dir := finish(t, "jsonl", colours(t), []string{none, fifo, hindsight, "name = 'upper-bound'"}, "seeds=[1,2]")
	server := serve(t, readColour)
	got, tables := score(t, dir, Options{})
	g := got.Groups[0]
	nothing, all := g.Policies[0], g.Policies[1]
	for score, want := range map[string]string{
		"f1":     "0.889 kettles=1.000 violins=0.667", // one word of two
		"exact":  "0.667 kettles=1.000 violins=0.000",
		"judged": "1.000 kettles=1.000 violins=1.000",
	} {
		if means(all, score) != want || nothing.Scores[score].Value != 0 || all.Scores[score].Interval == nil {
			t.Errorf("%s: fifo has %s, want %s with an interval; none has %s", score, means(all, score), want, means(nothing, score))
		}
	}
	if d := nothing.Scores["judged"].Difference; g.Baseline != "fifo" || d.Value != -1 || d.Verdict != results.Worse || g.Scores[0].Questions != 24 {
		t.Errorf("against %s, none has %+v on %+v", g.Baseline, d, g.Scores[0])
	}
	for _, words := range []string{"violins (8)", "less fifo", "no contexts: upper-bound", "did not ask them: 8 questions"} {
		if !strings.Contains(tables, words) || strings.Contains(tables, "Do not trust") {
			t.Errorf("want %q and no warning in\n%s", words, tables)
		}
	}
	sent, first := len(server.Requests()), read(t, filepath.Join(dir, "answers", scoresFile))
	if score(t, dir, Options{}); len(server.Requests()) != sent || read(t, filepath.Join(dir, "answers", scoresFile)) != first {
		t.Error("a rerun was not free and identical")
	}
	got, _ = score(t, dir, Options{Only: []string{"hindsight"}, Baseline: "none", Seeds: []uint64{2}, Sample: 2, Scores: []string{"Judged"}})
	if lines := strings.Count(read(t, filepath.Join(dir, "answers", answersFile)), "\n"); lines != 2*8*2 || got.Groups[0].Policies[1].Scores["judged"].Difference.Value != 1 {
		t.Errorf("a part has %d answers and %+v", lines, got.Groups[0].Policies[1])
	}
}

// A sample leaves gaps among questions that have the same text.
func TestItAgreesWithAReaderInTheRunAndSharesItsReplies(t *testing.T) {
	server := serve(t, readColour)
	dir := finish(t, "jsonl", colours(t), []string{none, fifo}, "reward.success=f1", "reward.sample=2", "sweep.budget.memory=[8,64]")
	sent := len(server.Requests())
	got, _ := score(t, dir, Options{Scores: []string{"f1"}})
	inRun, err := results.Read(dir)
	ok(t, err)
	for i, s := range inRun.Policies {
		if p := got.Groups[i/2].Policies[i%2]; p.Name != s.Name || fmt.Sprintf("%.9f", p.Scores["f1"].Value) != fmt.Sprintf("%.9f", s.Test.Success) ||
			p.Success.Value != s.Test.Extras["evidence recall"].Value {
			t.Errorf("%s scored %v in the run, and %+v afterwards", s.Name, s.Test.Success, p)
		}
	}
	if more := len(server.Requests()) - sent; more > 0 {
		t.Errorf("%d prompts differ from the run's", more)
	}
}

func TestACapStopsItAndItResumes(t *testing.T) {
	dir := finish(t, "jsonl", colours(t), []string{none, fifo})
	server := serve(t, readColour)
	var estimate strings.Builder
	ok(t, Score(t.Context(), dir, Options{DryRun: true}, &estimate))
	if _, err := os.Stat(filepath.Join(dir, "answers")); !errors.Is(err, fs.ErrNotExist) || len(server.Requests()) > 0 ||
		!regexp.MustCompile(`reader +40 `).MatchString(estimate.String()) { // with no notes, the kettle's two prompts are one
		t.Errorf("a dry run wrote or sent something, or estimated\n%s", &estimate)
	}
	_, whole := score(t, dir, Options{})
	sent := len(server.Requests())
	server = serve(t, readColour)
	capped, stops := Options{Set: []string{"llm.cap_tokens=4000"}}, 0
	for ; stops < 20; stops++ {
		err := Score(t.Context(), dir, capped, io.Discard)
		if err == nil {
			break
		}
		wantError(t, err, "the same command resumes")
	}
	spending, err := results.ReadSpending(filepath.Join(dir, "answers"))
	ok(t, err)
	if _, resumed := score(t, dir, capped); stops == 0 || resumed != whole || len(server.Requests()) != sent || spending["reader"].Requests != 80 {
		t.Errorf("after %d stops and %d requests, not %d, it spent %+v and printed\n%s", stops, len(server.Requests()), sent, spending, resumed)
	}
}

func TestAnUnusableReplyDropsItsQuestionForEveryPolicy(t *testing.T) {
	dir := finish(t, "jsonl", colours(t), []string{none, fifo})
	serve(t, func(prompt string) llmtest.Response {
		if strings.Contains(prompt, "brown3.") {
			return llmtest.Response{Status: 400, Body: `{"error":{"message":"Filtered.","code":"content_filter"}}`}
		}
		if strings.Contains(prompt, "brown4.") {
			return llmtest.Response{Content: "brown4", Finish: "length"}
		}
		if askedThing.MatchString(prompt) {
			return readColour(prompt)
		}
		return says(`{"verdict":"yes"}`)
	})
	got, tables := score(t, dir, Options{})
	if g := got.Groups[0]; g.Scores[0].Dropped != 1 || g.Policies[0].Scores["f1"].Categories[1].Questions != 7 || g.Policies[1].Unusable != 1 ||
		means(g.Policies[1], "f1") != "0.899 kettles=1.000 violins=0.667" || !strings.Contains(tables, "Do not trust the score judged") ||
		!strings.Contains(tables, "1 answer cut off") {
		t.Errorf("got\n%s", tables)
	}
	serve(t, func(string) llmtest.Response { return says(" ") })
	wantError(t, Score(t.Context(), dir, Options{}, io.Discard), "no question has a score")
}

func TestTheRankCorrelationWithSuccess(t *testing.T) {
	policies := []string{none, fifo, hindsight}
	for i := range 3 {
		policies = append(policies, fmt.Sprintf("name = 'none%d'; kind = 'none'; tune = 'none'", i))
	}
	dir := finish(t, "jsonl", colours(t), policies)
	serve(t, func(prompt string) llmtest.Response { // it does better with nothing to read
		if thing := askedThing.FindStringSubmatch(prompt)[1]; strings.Contains(prompt, "no notes") {
			return says("red" + thing[len(thing)-1:])
		}
		return says("confused")
	})
	got, tables := score(t, dir, Options{Scores: []string{"f1"}})
	if a := got.Groups[0].Scores[0].Agreement; a.Policies != 6 || !strings.Contains(tables, "-1.00 [-1.00, -1.00]") {
		t.Errorf("got %+v in\n%s", a, tables)
	}
}

func TestMistakesAreNamedBeforeAnyCall(t *testing.T) {
	data := colours(t)
	dir := finish(t, "jsonl", data, []string{fifo})
	server := serve(t, readColour)
	changed, pasted := filepath.Join(t.TempDir(), "changed.jsonl"), t.TempDir()
	write(t, changed, strings.ReplaceAll(read(t, data), "wood", "oak"))
	write(t, filepath.Join(pasted, "longmemeval.tmpl"), "Is {} right?")
	for words, o := range map[string]Options{
		`did you mean "bleu1"`: {Scores: []string{"bleu"}},
		"the score ordering":   {Scores: []string{"ordering"}},
		`did you mean "fifo"`:  {Baseline: "fifi"},
		"seeds [7]":            {Seeds: []uint64{7}},
		"the run is finished":  {Set: []string{"budget.context=9"}},
		`did you mean "model"`: {Set: []string{"llm.modle=x"}},
		"--changed-data":       {Set: []string{"stream.path=" + changed}},
		"never filled in":      {Set: []string{"llm.prompts=" + pasted}},
	} {
		wantError(t, Score(t.Context(), dir, o, io.Discard), words)
	}
	contexts := filepath.Join(dir, "contexts.jsonl")
	whole := read(t, contexts)
	_, shorter, _ := strings.Cut(whole, "\n")
	for words, text := range map[string]string{"its 3 questions": shorter, `source "z"`: strings.ReplaceAll(whole, `"a"`, `"z"`), "not valid JSON": whole + "{"} {
		write(t, contexts, text)
		wantError(t, Score(t.Context(), dir, Options{}, io.Discard), words)
	}
	ok(t, os.Remove(contexts))
	if wantError(t, Score(t.Context(), dir, Options{}, io.Discard), "contexts=true"); len(server.Requests()) > 0 {
		t.Errorf("%d requests were sent", len(server.Requests()))
	}
	write(t, contexts, whole)
	if _, tables := score(t, dir, Options{Set: []string{"stream.path=" + changed}, ChangedData: true}); !strings.Contains(tables, "The data is changed") {
		t.Errorf("got\n%s", tables)
	}
}
