package file

import (
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mempolicy/mempolicy/internal/policy/contract"
	"github.com/mempolicy/mempolicy/internal/policy/feature"
	"github.com/mempolicy/mempolicy/memory"
)

// smallScorer gives forget the score 3·relu(2·(user − 0.5)) + 1, plus 4 for the word "tea".
func smallScorer() *Scorer {
	words := NewWordWeights()
	words[memory.Analyse("tea").Keys[0]] = 4
	return &Scorer{
		Features: []string{"form.user"}, Mean: []float32{0.5}, Scale: []float32{2}, Actions: contract.Evict.Actions(), Words: words,
		Layers: []Layer{{Weights: []float32{1}, Bias: []float32{0}}, {Weights: []float32{0, 3}, Bias: []float32{0, 1}}},
	}
}

func smallFile(t testing.TB) (*File, string) {
	t.Helper()
	f := &File{
		Format: Format, Name: "mine", Role: LearnedRole, Origin: Origin{Kind: "linucb", Seed: 1<<63 + 1}, Settings: contract.DefaultSettings(4096, 512),
		Policy: Spec{Model: Model{"evict": smallScorer()}, Retrieve: &Spec{Rule: "fifo", Params: map[string]float64{"cutoff": 0.35}}},
	}
	f.Settings.Without = []contract.Action{contract.Update}
	b, err := f.Encode()
	if err != nil {
		t.Fatal(err)
	}
	return f, string(b)
}

func TestAModelScoresByItsFormula(t *testing.T) {
	var entries []*memory.Entry
	for _, m := range [][2]string{{"user", "car"}, {"assistant", "car"}, {"assistant", "tea"}, {"user", "tea in a cup"}} {
		e := &memory.Entry{Role: m[0], Doc: memory.Analyse(m[1]), Sources: []int{1}}
		feature.Describe(e)
		entries = append(entries, e)
	}
	p, err := Model{"evict": smallScorer()}.Compile()
	if err != nil {
		t.Fatal(err)
	}
	got := new(feature.Builder).Evict(new(feature.State), entries).Scores(p)
	if want := []float32{4, 1, 1 + 4, 4 + 4.0/2}; !slices.Equal(got, want) {
		t.Errorf("the scores are %v, want %v", got, want)
	}
}

func TestAPolicyFileRoundTrips(t *testing.T) {
	want, encoded := smallFile(t)
	for _, saved := range []string{encoded, "\ufeff" + strings.ReplaceAll(encoded, ",", ",\r\n")} {
		if got, err := Decode([]byte(saved)); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("%q does not decode to what was encoded (error: %v)", saved, err)
		}
	}
}

func TestEachDamageToAPolicyFileIsNamed(t *testing.T) {
	_, good := smallFile(t)
	for _, c := range []struct{ old, with, want string }{
		{good, "", "not a valid policy file"},
		{good, good[:40], "line 1, column 40"},
		{good, good + "}", "line 2, column 1"},
		{good, `{"format": 1, "policies": []}`, "not a policy file"},
		{good, `[1]`, "not a valid policy file"},
		{`"format":1`, `"format":3`, "upgrade mempolicy"},
		{`"name"`, `"namez"`, `"namez"`},
		{`"memory":4096`, `"memory":0`, "settings: memory is 0; use a value from 1"},
		{`"memory":4096`, `"memory":"big"`, "memory"},
		{`"bm25"`, `"bm52"`, `did you mean "bm25"?`},
		{`["update"]`, `["updat"]`, `did you mean "update"?`},
		{`"evict":`, `"evikt":`, `did you mean "evict"?`},
		{`"form.user"`, `"form.mood"`, `model.evict: it needs the feature "form.mood"`},
		{`"mean":[0.5]`, `"mean":[]`, "1 features, 0 means and 1 scales"},
		{`"weights":[0,3]`, `"weights":[0]`, "layer 1 has 1 weights for 1 inputs and 2 outputs"},
		{`"weights":[0,3]`, `"weights":[0,1e99]`, "1e99"},
		{`["skip","forget","update"]`, `["forget","skip"]`, "needs one for each of [skip forget update]"},
		{`"rule":"fifo"`, `"rule":"fiffo"`, `did you mean "fifo"?`},
		{`"rule":"fifo",`, ``, `needs either "rule" or "model"`},
		{`"cutoff":0.35`, `"cutoff":7`, "cutoff is 7; use a value from 0 to 1"},
		{`"rule":"fifo",`, strings.Repeat(`"rule":"fifo","retrieve":{`, 40) + `"rule":"fifo"` + strings.Repeat("}", 40) + ",", "nested over 8 deep"},
		{`"cutoff"`, `"cutof"`, `did you mean "cutoff"?`},
	} {
		if _, err := Decode([]byte(strings.Replace(good, c.old, c.with, 1))); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %.40q: got %v, want %q", c.with, err, c.want)
		}
	}
}

func TestTaskSettingsTravelInThePolicyFile(t *testing.T) {
	f := File{Format: Format, Settings: contract.DefaultSettings(512, 256), Policy: Spec{Rule: "mem2evolve"}}
	f.Settings.Tasks = contract.TaskSettings{HeldBack: 1, Repairs: 3, Trials: 2, Consolidate: 10, Without: []contract.Faculty{contract.Experts}}
	text, _ := f.Encode()
	if got, err := Decode(text); err != nil || !reflect.DeepEqual(got.Settings, f.Settings) {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestModelFallsBackOnARuleForWhatItNeverSaw(t *testing.T) {
	trainedOn := func(k contract.Kind) contract.Policy {
		scorer := &Scorer{Actions: k.Actions(), Layers: []Layer{{Bias: make([]float32, len(k.Actions()))}}}
		p, err := (&Spec{Model: Model{k.String(): scorer}}).Compile()
		if err != nil {
			t.Fatal(err)
		}
		return p
	}
	decision := func(k contract.Kind, other contract.Action) *contract.Decision {
		d := new(contract.Decision)
		contract.Begin(d, k, time.Time{}, 0, 0)
		contract.AddRow(d, nil, nil)
		d.Candidates = []contract.Candidate{{Action: contract.Skip}, {Action: other}}
		return d
	}
	if decision(contract.Subtask, contract.Create).Best(trainedOn(contract.Recall)) != 1 || decision(contract.Subtask, contract.Create).Best(trainedOn(contract.Subtask)) != 0 {
		t.Error("only the model of facts should be overruled into creating a tool")
	}
	if decision(contract.Recall, contract.Retrieve).Best(trainedOn(contract.Subtask)) != 1 || decision(contract.Recall, contract.Retrieve).Best(trainedOn(contract.Recall)) != 0 {
		t.Error("only the model of tasks should be overruled into retrieving a fact")
	}
}
