package pair

import (
	"bytes"
	"math"
	"testing"

	"github.com/mempolicy/mempolicy/internal/text"
)

func TestTheWeightsAreSmallAndFitTheFeatures(t *testing.T) {
	vector := make([]float32, 384)
	vector[0] = 1
	older, newer := text.Analyse("The ferry is at six.").WithVector(vector), text.Analyse("The ferry is at nine now.").WithVector(vector)
	if len(models()) != 3 {
		t.Errorf("there are %d models, want one for words and one for each pinned encoder", len(models()))
	}
	for name, load := range models() {
		m := load()
		file, _ := weights.ReadFile("weights/" + name + ".gob")
		if again, err := m.Encode(); err != nil || len(file) > 400_000 || !bytes.HasSuffix(again, file[len(file)/2:]) {
			t.Errorf("%s has %d bytes, or changes when it is written again: %v", name, len(file), err)
		}
		if For("encoder@"+name, older, newer) != m {
			t.Errorf("%s is not chosen by its name", name)
		}
		if v := m.Judge(older, newer); math.Abs(float64(v[Resembles]+v[Repeats]+v.Outdates()-1)) > 1e-5 || m.Link >= m.Sure {
			t.Errorf("%s gives %v, with the thresholds %v and %v", name, v, m.Link, m.Sure)
		}
		if For("encoder@"+name, text.Analyse(older.Text), newer) != wordsAlone() {
			t.Errorf("%s is chosen for a text without a vector", name)
		}
	}
}

func TestEachRelationIsTold(t *testing.T) {
	older := text.Analyse("My kayak is stored in shed 4.")
	for newer, want := range map[string]Relation{
		"My kayak is stored in shed 9 now.":       Replaces,
		"I sold my kayak.":                        Withdraws,
		"my kayak's stored in shed 4":             Repeats,
		"My brother's kayak is stored in shed 7.": Resembles,
	} {
		d := text.Analyse(newer)
		// Most pairs merely resemble each other, so that relation can be the likeliest of a pair that is linked.
		v := wordsAlone().Judge(older, d)
		isLinked, isLikeliest := v.Outdates() >= wordsAlone().Link, v[want] >= max(v[Repeats], v[Replaces], v[Withdraws])
		if isLinked != (want == Replaces || want == Withdraws) || !isLikeliest || wordsAlone().Judge(older, d) != v {
			t.Errorf("%q gets %v, or something else when asked again; want relation %d", newer, v, want)
		}
	}
	if v := wordsAlone().Judge(text.Analyse("Ana: My rent is 5."), text.Analyse("Bo: My rent is now 6.")); v.Outdates() != 0 {
		t.Errorf("one speaker outdates another: %v", v)
	}
}

func TestSaysNoMore(t *testing.T) {
	for _, c := range []struct {
		older, newer string
		relation     Relation
		want         bool
	}{
		{"I live in Hull.", "I live in Bath now.", Replaces, true},
		{"I live in Hull with my beagle.", "I live in Bath now.", Replaces, false},
		{"The tasting is Monday 3pm.", "The tasting is on Friday.", Replaces, false},
		{"I have a kayak.", "I sold the kayak.", Withdraws, true},
		{"I have a kayak and a tent.", "I sold the kayak.", Withdraws, false},
	} {
		var v Verdict
		if v[c.relation] = 1; SaysNoMore(text.Analyse(c.older), text.Analyse(c.newer), v) != c.want {
			t.Errorf("after %q, want %v for %q", c.newer, c.want, c.older)
		}
	}
}
