package answers

import (
	"encoding/json"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/mempolicy/mempolicy/env/stream"
	"github.com/mempolicy/mempolicy/experiments/results"
)

func indexed(events ...stream.Event) *episode {
	ep := &episode{Episode: &stream.Episode{Events: events}, turns: map[string]int{}}
	ep.index()
	return ep
}

func TestHowAContextIsShown(t *testing.T) {
	day := func(n int) time.Time { return time.Date(2024, 1, n, 0, 0, 0, 0, time.UTC) }
	ep := indexed(
		stream.Event{ID: "a", Time: day(1), Text: "Ana: I sold the boat. The weather was awful. I am buying a van."},
		stream.Event{ID: "b", Time: day(2), Text: "Thanks!"}, stream.Event{ID: "c", Time: day(3), Text: "Thanks!"},
	)
	for line, want := range map[string]string{
		`{"sources":["b","a","c"]}`: `1 "Ana: I sold the boat. The weather was awful. I am buying a van." 3 "Thanks!" `,
		`{"entries":[{"sources":["a"],"text":"Ana: buying van"},{"sources":["b"]},{"sources":["a"],"text":"Ana: sold boat"}]}`: `1 "Ana: sold boat; buying van" 2 "Thanks!" `,
		`{"entries":[{"sources":["b","a"],"text":"A summary"},{"sources":["b"]}]}`:                                             `2 "A summary" 2 "Thanks!" `,
		`{"entries":[{"text":"Best"},{"text":"Another"}]}`:                                                                     `0 "Best" 0 "Another" `,
	} {
		var c results.Context
		ok(t, json.Unmarshal([]byte(line), &c))
		notes, err := ep.notesOf(&c)
		ok(t, err)
		got := ""
		for _, n := range notes {
			got += fmt.Sprintf("%d %q ", n.Time.Day()*(n.Time.Year()/2024), n.Text)
		}
		if got != want {
			t.Errorf("%s\n got %s\nwant %s", line, got, want)
		}
	}
}

func TestALineThatFitsTwoQuestionsIsGivenNeither(t *testing.T) {
	ep := indexed(stream.Event{Text: "who"}, stream.Event{Text: "who"}, stream.Event{Text: "why"}, stream.Event{Text: "who"})
	ep.played = []int{0, 1, 2, 3}
	if got, _ := ep.place([]results.Context{{Question: "who"}, {Question: "why"}, {Question: "who"}}); !slices.Equal(got, []int{-1, 2, 3}) {
		t.Errorf("got %v", got)
	}
}
