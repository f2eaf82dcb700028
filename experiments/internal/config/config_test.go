package config

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/mempolicy/mempolicy/configs"
	"github.com/mempolicy/mempolicy/env/stream"
)

const base = "stream.kind = 'drift'\npolicy = [{name = 'fifo'}, {name = 'b.1', kind = 'linucb'}]\n"

// checkAll expands a document, and returns the config at its last point.
func checkAll(d *Document, overrides ...string) (c *Config, err error) {
	for _, assignment := range overrides {
		if err := d.Set(assignment); err != nil {
			return nil, err
		}
	}
	points, err := d.Sweep()
	for _, point := range points {
		if c, err = d.At(point); err != nil {
			return nil, err
		}
		for _, p := range c.Policies {
			candidates, err := d.Search(p.Name)
			if err == nil {
				_, err = d.At(point, candidates[0])
			}
			if err != nil {
				return nil, err
			}
		}
	}
	return c, err
}

func parse(t *testing.T, text string) *Document {
	t.Helper()
	d, err := Parse("my.toml", []byte(text), "")
	if err != nil {
		t.Fatal(err)
	}
	return d
}

func TestMistakesAreNamed(t *testing.T) {
	for assignment, want := range map[string]string{
		"seed=1":                               `unknown key "seed"; did you mean "seeds"?`,
		"budget.memroy=1":                      `[budget]: unknown key "memroy"; did you mean "memory"?`,
		"budget.memory=0":                      "memory is 0",
		"budget.memory=4k":                     "use a whole number",
		"reward.token_cost=nan":                "reward.token_cost is NaN",
		"seeds=[]":                             "seeds is empty",
		"seeds=[1,1]":                          "1 twice",
		"policy=[]":                            "there is no policy",
		"policy={name='fifo'}":                 "double brackets",
		"policy=[{name='lru'},{name='lru'}]":   `two policies are called "lru"`,
		"policy=[{name='fiffo'}]":              `did you mean "fifo"?`,
		"policy=[{name='mine', knid='fifo'}]":  `did you mean "kind"?`,
		"policy.b.1.epsodes=3":                 `policy "b.1": unknown key "epsodes"; did you mean "episodes"?`,
		"policy.b.1.token_cots=3":              `did you mean "token_cost"?`,
		"policy.b.1.start=b.1":                 "itself",
		"policy.b.1.start=gone.json":           "gone.json does not exist",
		"policy.fifo.start=b.1":                "only a learner has a start",
		"policy.fifo.forget=lruu":              `did you mean "lru"?`,
		"policy.fofo.cutoff=1":                 `did you mean "fifo"?`,
		"only=['lru']":                         "only: unknown policy",
		"agent.without=['updte']":              `did you mean "update"?`,
		"agent.without_features=['word']":      `did you mean "words"?`,
		"protocol=transfer":                    "two or more [[streams]]",
		"split={folds=5, test='1-'}":           "folds cannot go with",
		"sweep.budget.memory=[]":               "the list is empty",
		"sweep.budget.memory=[8, 8]":           "8 is listed twice",
		"sweep.budget.memory=[8, -1]":          "at budget.memory=-1",
		"sweep.budget.memory={from=1, to=9}":   "needs steps",
		"search.budget.memory=[1, 2]":          "move it to [sweep]",
		"search.policy.nobody.episodes=[1, 2]": `unknown name in policy "nobody"`,
	} {
		_, err := checkAll(parse(t, base), assignment)
		if err == nil || !strings.HasPrefix(err.Error(), "my.toml") || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want the file's name and %q", assignment, err, want)
		}
	}
}

func TestOverrides(t *testing.T) {
	d := parse(t, "\ufeff"+strings.ReplaceAll(base+"agent.without = ['update']\nsweep.budget.memory = [1, 2]", "\n", "\r\n"))
	c, err := checkAll(d, "budget.memory=7", "policy.b.1.without=['skip']", "policy.b.1.lookup=true", "policy.fifo.lookup=1", "split.test=1-", "split.test=")
	if err != nil {
		t.Fatal(err)
	}
	fifo, bandit := c.Policies[0], c.Policies[1]
	got := fmt.Sprintf("%v %v %v %v %v %v %v", c.Streams[0].Budget, c.Streams[0].Split.Test, fifo.Agent.Without, fifo.Agent.Lookup, fifo.Options, bandit.Agent.Without, bandit.Agent.Lookup)
	if want := "{7 1024} <nil> [update] false map[lookup:1] [skip] true"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
}

func TestSplits(t *testing.T) {
	plain, marked := make([]stream.Part, 10), []stream.Part{stream.Train, stream.Train, stream.Validation, stream.Test}
	for _, test := range []struct {
		split string
		parts []stream.Part
		want  string
	}{
		{"", plain, "[{[0 1 2 3 4 5] [6] [7 8 9]}]"},
		{"train='0-3', test='8-'", plain, "[{[0 1 2] [3] [8 9]}]"},
		{"test=[0, '2-7'], validation=9", plain, "[{[1 8] [9] [0 2 3 4 5 6 7]}]"},
		{"episodes='0-4', train='0-2'", plain, "[{[0 1] [2] [3 4]}]"},
		{"episodes='4-', folds=2", plain, "[{[7 8] [9] [4 5 6]} {[4 5] [6] [7 8 9]}]"},
		{"", make([]stream.Part, 26), "16] [8 17] [18 "},
		{"", marked, "[{[0 1] [2] [3]}]"},
		{"train=0", marked, "[{[0] [2] [3]}]"},
		{"train='0-5', test='5-'", plain, "episode 5 is in both train and test"},
		{"test='5-10'", plain, "the stream has 10 episodes"},
		{"test='last'", plain, "use positions from 0"},
		{"folds=11", plain, "no more folds than episodes"},
		{"folds=2", marked, "holds its own test episodes back"},
		{"train='2-3'", marked, "which the stream keeps for validation"},
	} {
		c, err := checkAll(parse(t, base+"split = {"+test.split+"}"))
		if err != nil {
			t.Fatal(err)
		}
		if got := fmt.Sprint(c.Streams[0].Split.Apply(test.parts, false)); !strings.Contains(got, test.want) {
			t.Errorf("%s: got %s, want %s", test.split, got, test.want)
		}
	}
}

func TestSweepPoints(t *testing.T) {
	points := func(table string) []Point {
		all, err := parse(t, base+"[sweep]\n"+table).Sweep()
		if err != nil {
			t.Fatal(err)
		}
		return all
	}
	got := fmt.Sprint(points("'a.b' = {from = 1, to = 100, log = true, steps = 3}\nc.d = ['x', 'y']"))
	if want := "[a.b=1, c.d=x a.b=1, c.d=y a.b=10, c.d=x a.b=10, c.d=y a.b=100, c.d=x a.b=100, c.d=y]"; got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	const random = "samples = 400\na = {from = 0.001, to = 10, log = true}\n"
	drawn := points(random)
	if !reflect.DeepEqual(drawn, points(random)) || reflect.DeepEqual(drawn, points(random+"seed = 1")) {
		t.Error("the seed does not decide the samples")
	}
	if low := len(slices.DeleteFunc(drawn, func(p Point) bool { return p[0].Value.(float64) > 0.1 })); low < 160 || low > 240 {
		t.Errorf("%d of 400 samples are in the lower half of a log range", low)
	}
}

func TestPathsAreBesideTheFileAndThenUnderTheDataFolder(t *testing.T) {
	beside, data := t.TempDir(), t.TempDir()
	t.Setenv("MEMPOLICY_DATA", data)
	for _, path := range []string{filepath.Join(beside, "both"), filepath.Join(data, "both"), filepath.Join(data, "one")} {
		if err := os.Mkdir(path, 0o777); err != nil {
			t.Fatal(err)
		}
	}
	for _, test := range [][3]string{{beside, "both", beside}, {beside, "one", data}, {"", "both", data}, {"", "neither", data}} {
		d, _ := Parse("my.toml", []byte(base+"stream.path = '"+test[1]+"'"), test[0])
		if c, err := d.At(); err != nil || c.Streams[0].Spec.Path != filepath.Join(test[2], test[1]) {
			t.Errorf("%q: got %+v, %v", test, c, err)
		}
	}
}

func TestEmbeddedConfigsAreValid(t *testing.T) {
	for _, name := range configs.Names() {
		d, err := Open(name)
		if err == nil {
			_, err = checkAll(d)
		}
		if err != nil {
			t.Error(err)
		}
	}
}

func TestDeepNestingIsRefusedBeforeParsing(t *testing.T) {
	for _, level := range []string{"a.", `"a" . `, "x={", "x=["} {
		if _, err := Parse("deep", []byte(strings.Repeat(level, 1000)), ""); err == nil || !strings.Contains(err.Error(), "over 64 deep") {
			t.Errorf("%s: got %v", level, err)
		}
	}
}
