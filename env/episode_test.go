package env

import (
	"reflect"
	"testing"

	"github.com/mempolicy/mempolicy/policy"
)

func TestAnOutcomeOutlastsTheNextEpisode(t *testing.T) {
	episodes, e, fifo := driftEpisodes(t), new(Env), policy.Spec{Rule: "fifo"}
	first := played(t, e, episodes[0], smallBudgets, fifo)
	played(t, e, episodes[1], smallBudgets, fifo)
	if !reflect.DeepEqual(first, played(t, new(Env), episodes[0], smallBudgets, fifo)) {
		t.Error("playing another episode changed an earlier outcome")
	}
}
