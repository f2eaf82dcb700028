package stream

import (
	"fmt"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"
)

// givenSpec registers, for one test, a kind that returns these episodes.
func givenSpec(t *testing.T, ask string, episodes ...*Episode) Spec {
	kinds["given"] = Kind{Name: "given", Load: func(Spec) (*Data, error) { return &Data{Episodes: slices.Clone(episodes)}, nil }}
	t.Cleanup(func() { delete(kinds, "given") })
	return Spec{Kind: "given", Ask: ask}
}

func episodeOf(events ...Event) *Episode { return &Episode{ID: "e", Events: events} }

func messageOnDay(day int) Event {
	return Event{ID: fmt.Sprint("m", day), Role: "user", Session: day, Time: time.Date(2020, 1, day, 0, 0, 0, 0, time.UTC)}
}

func questionCiting(id string, evidence, stale []int) Event {
	return Event{ID: id, Role: "user", Question: &Question{Evidence: evidence, Stale: stale}}
}

func TestLoadNamesTheNearestWord(t *testing.T) {
	checkRefused(t, Spec{Kind: "locmo"}, `did you mean "locomo"`)
	checkRefused(t, Spec{Kind: "locomo", Ask: "interleave"}, `did you mean "interleaved"`)
}

func TestLoadChecksWhatAKindReturns(t *testing.T) {
	m, first := messageOnDay(1), []int{0}
	for want, episodes := range map[string][]*Episode{
		"no episodes":       nil,
		"no events":         {episodeOf()},
		"has no id":         {{Events: []Event{m}}},
		"two episodes":      {episodeOf(m), episodeOf(m)},
		"unknown part":      {{ID: "e", Part: "dev", Events: []Event{m}}},
		"unknown role":      {episodeOf(Event{Role: "bot"})},
		"cites position 1":  {episodeOf(questionCiting("q", []int{1}, nil), m)},
		"cites position -1": {episodeOf(m, questionCiting("q", first, []int{-1}))},
		"earlier messages":  {episodeOf(questionCiting("p", nil, nil), questionCiting("q", first, nil))},
		"twice":             {episodeOf(m, questionCiting("q", first, first))},
	} {
		checkRefused(t, givenSpec(t, "", episodes...), want)
	}
}

func TestInterleavingDrawsFromEveryValidPoint(t *testing.T) {
	spec := givenSpec(t, "interleaved", episodeOf(
		messageOnDay(1), messageOnDay(2), questionCiting("early", []int{0}, nil), messageOnDay(3), messageOnDay(4), messageOnDay(5),
		questionCiting("unscored", nil, nil), questionCiting("last", []int{1}, []int{3})))
	cited := map[string]string{"early": "m1", "last": "m2m3"}
	seen := map[string]bool{}
	for spec.Seed = range uint64(40) {
		data := loadFixture(t, spec)
		if loadFixture(t, spec).Hash != data.Hash {
			t.Fatalf("seed %d gives two streams", spec.Seed)
		}
		events := data.Episodes[0].Events
		var message Event
		for _, e := range events {
			if e.Question == nil {
				message = e
				continue
			}
			seen[e.ID+" after "+message.ID] = true
			var ids string
			for _, position := range slices.Concat(e.Question.Evidence, e.Question.Stale) {
				ids += events[position].ID
			}
			moved := e.Time.Equal(message.Time) && e.Session == message.Session && e.Question.Feedback
			if ids != cited[e.ID] || moved != (ids != "") {
				t.Fatalf("seed %d: %+v with %+v cites %q after %+v", spec.Seed, e, e.Question, ids, message)
			}
		}
	}
	want := map[string]bool{
		"early after m1": true, "early after m2": true, "unscored after m5": true,
		"last after m3": true, "last after m4": true, "last after m5": true,
	}
	if !reflect.DeepEqual(seen, want) {
		t.Errorf("places = %v, want %v", seen, want)
	}
}

func TestAskAtEnd(t *testing.T) {
	early := questionCiting("p", []int{0}, nil)
	early.Question.Feedback = true
	steady := episodeOf(messageOnDay(1), early, messageOnDay(2), questionCiting("q", []int{2}, nil))
	checkEvents(t, loadFixture(t, givenSpec(t, "end", steady)).Episodes[0],
		"m1 user s1 2020-01-01T00:00 ",
		"m2 user s2 2020-01-02T00:00 ",
		"p user s2 2020-01-02T00:00  {[0] []   [] false false}",
		"q user s2 2020-01-02T00:00  {[1] []   [] false false}")

	changing := episodeOf(messageOnDay(1), early, messageOnDay(2), questionCiting("q", []int{2}, []int{0}))
	checkRefused(t, givenSpec(t, "end", changing), "labels would be wrong")
	notYet := episodeOf(Event{Question: &Question{Unanswerable: true}}, messageOnDay(1))
	checkRefused(t, givenSpec(t, "end", notYet), "labels would be wrong")
	for _, ask := range []string{"end", "interleaved"} {
		checkRefused(t, givenSpec(t, ask, episodeOf(Event{Task: &Task{}})), "holds tasks")
	}

	spec := dyknowSpec(t, 0, map[string]any{"late": 0})
	want := loadFixture(t, spec).Hash
	if spec.Ask = "end"; loadFixture(t, spec).Hash != want {
		t.Error("asking at the end changed a stream that does so already")
	}
}

// The walk reaches fields added later, so that none is left out of the hash.
func TestHashCoversEveryField(t *testing.T) {
	episodes := make([]*Episode, 1)
	hashes := map[string]bool{}
	var change func(v reflect.Value, path string)
	change = func(v reflect.Value, path string) {
		switch {
		case v.Type() == reflect.TypeFor[time.Time]():
			v.Set(reflect.ValueOf(time.Unix(1, 0)))
		case v.Kind() == reflect.Struct:
			for field, value := range v.Fields() {
				change(value, path+"."+field.Name)
			}
			return
		case v.Kind() == reflect.Pointer:
			v.Set(reflect.New(v.Type().Elem()))
			change(v.Elem(), path)
			return
		case v.Kind() == reflect.Slice:
			v.Set(reflect.MakeSlice(v.Type(), 1, 1))
			hashes[contentHash(episodes)] = true
			change(v.Index(0), path)
			return
		case v.Kind() == reflect.Func: // a quest's Version stands for its world
			return
		case v.Kind() == reflect.String:
			v.SetString("x")
		case v.Kind() == reflect.Bool:
			v.SetBool(true)
		default:
			v.Set(reflect.ValueOf(1).Convert(v.Type()))
		}
		hash := contentHash(episodes)
		if hashes[hash] {
			t.Errorf("the hash leaves out %s", path)
		}
		hashes[hash] = true
	}
	episodes[0] = &Episode{}
	hashes[contentHash(episodes)] = true
	change(reflect.ValueOf(episodes[0]).Elem(), "Episode")

	if contentHash([]*Episode{episodeOf(Event{ID: "ab"})}) == contentHash([]*Episode{episodeOf(Event{ID: "a", Text: "b"})}) {
		t.Error("the hash runs fields together")
	}
}

func BenchmarkContentHash(b *testing.B) {
	const turns, size = 100_000, 1000
	episodes := []*Episode{episodeOf(slices.Repeat([]Event{{Text: strings.Repeat("x", size)}}, turns)...)}
	b.SetBytes(turns * size)
	for b.Loop() {
		contentHash(episodes)
	}
}
