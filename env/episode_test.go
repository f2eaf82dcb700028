package env

import (
	"reflect"
	"strings"
	"testing"

	"github.com/mempolicy/mempolicy/env/stream"
	"github.com/mempolicy/mempolicy/policy"
)

func TestALongEpisodeKeepsNoAnalysisAndPlaysTheSame(t *testing.T) {
	if long := prepareEvents(t, stream.Event{Text: strings.Repeat("a ", mostAnalysed/2+1)}); long.docs != nil {
		t.Error("a long episode keeps its analysis")
	}
	kept := driftEpisodes(t)[0]
	bare, config := *kept, smallBudgets
	bare.docs, config.Settings.Parts = nil, true
	want := played(t, new(Env), kept, config, policy.Spec{Rule: "lru"})
	got := played(t, new(Env), &bare, config, policy.Spec{Rule: "lru"})
	if got.Episode = kept; kept.docs == nil || !reflect.DeepEqual(got, want) {
		t.Errorf("without its analysis an episode scores %+v, and with it %+v", got.Score(), want.Score())
	}
}

func TestAnOutcomeOutlastsTheNextEpisode(t *testing.T) {
	episodes, e, fifo := driftEpisodes(t), new(Env), policy.Spec{Rule: "fifo"}
	first := played(t, e, episodes[0], smallBudgets, fifo)
	played(t, e, episodes[1], smallBudgets, fifo)
	if !reflect.DeepEqual(first, played(t, new(Env), episodes[0], smallBudgets, fifo)) {
		t.Error("playing another episode changed an earlier outcome")
	}
}
