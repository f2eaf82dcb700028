package answers

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/mempolicy/mempolicy/agent/llm/llmtest"
	"github.com/mempolicy/mempolicy/experiments"
)

func ok(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantError(t *testing.T, err error, words string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), words) {
		t.Errorf("got %v, want an error with %q", err, words)
	}
}

func write(t *testing.T, path, text string) {
	t.Helper()
	ok(t, os.MkdirAll(filepath.Dir(path), 0o777))
	ok(t, os.WriteFile(path, []byte(text), 0o666))
}

func read(t *testing.T, path string) string {
	t.Helper()
	text, err := os.ReadFile(path)
	ok(t, err)
	return string(text)
}

// serve sets the variables that a user would, and an empty cache.
func serve(t *testing.T, respond func(prompt string) llmtest.Response) *llmtest.Server {
	server := llmtest.New(t, func(r llmtest.Request) llmtest.Response { return respond(r.Prompt()) })
	for name, value := range map[string]string{
		"OPENAI_BASE_URL": server.URL, "OPENAI_API_KEY": "", "MEMPOLICY_LLM_CACHE": t.TempDir(), "MEMPOLICY_MODEL": llmtest.Model,
	} {
		t.Setenv(name, value)
	}
	return server
}

func says(text string) llmtest.Response { return llmtest.Response{Content: text} }

// datum returns the text that a prompt gives under a label.
func datum(prompt, label string) string {
	_, rest, _ := strings.Cut(prompt, `<data name="`+label+"\">\n")
	text, _, _ := strings.Cut(rest, "\n</data>")
	return text
}

// finish runs a config on every episode of the data at path, and returns the run's folder.
func finish(t *testing.T, kind, path string, policies []string, overrides ...string) string {
	t.Helper()
	dir := t.TempDir()
	text := fmt.Sprintf("seeds = [1]\nstream = {kind = %q, path = %q}\nsplit = {train = [], validation = [], test = '0-'}\nllm.retries = 0\n", kind, path)
	for _, keys := range policies {
		text += "[[policy]]\n" + strings.ReplaceAll(keys, ";", "\n") + "\n"
	}
	write(t, filepath.Join(dir, "c.toml"), text)
	config, err := experiments.Load(filepath.Join(dir, "c.toml"), overrides...)
	ok(t, err)
	r, err := experiments.Prepare(t.Context(), config, experiments.Options{Out: filepath.Join(dir, "run")})
	ok(t, err)
	_, err = r.Execute(t.Context())
	ok(t, err)
	return r.Dir()
}

const (
	none      = "name = 'none'; tune = 'none'"
	fifo      = "name = 'fifo'; tune = 'none'"
	hindsight = "name = 'hindsight'"
)

// colours writes eight episodes. Each asks the kettle's colour twice, before and after it changes, and the violin's once.
func colours(t *testing.T) string {
	var b strings.Builder
	for i := range 8 {
		b.WriteString(strings.ReplaceAll(`{"episode":"e#","id":"a","text":"violin#: brown#."}
{"episode":"e#","id":"b","text":"kettle#: red#."}
{"episode":"e#","question":"kettle#?","answer":"red#","evidence":["b"],"category":"kettles"}
{"episode":"e#","id":"c","text":"Repainted the kettle#: green#."}
{"episode":"e#","question":"kettle#?","answer":"green#","evidence":["c"],"category":"kettles"}
{"episode":"e#","question":"violin#?","answer":"brown# wood","evidence":["a"],"category":"violins"}
{"episode":"e#","question":"tuba#?","unanswerable":true}
`, "#", fmt.Sprint(i)))
	}
	path := filepath.Join(t.TempDir(), "colours.jsonl")
	write(t, path, b.String())
	return path
}

var askedThing = regexp.MustCompile(`Question: (\w+)\?`)

// readColour gives the last colour that the notes do, and accepts an answer that holds the reference's first word.
func readColour(prompt string) llmtest.Response {
	thing := askedThing.FindStringSubmatch(prompt)
	if thing == nil {
		first, _, _ := strings.Cut(datum(prompt, "reference"), " ")
		return says(fmt.Sprintf(`{"verdict":%v}`, strings.Contains(datum(prompt, "answer"), first)))
	}
	if found := regexp.MustCompile(thing[1]+`: (\w+)`).FindAllStringSubmatch(prompt, -1); found != nil {
		return says(found[len(found)-1][1])
	}
	return says("Not mentioned")
}

// score returns what scores.json holds, and the tables.
func score(t *testing.T, dir string, o Options) (saved run, tables string) {
	t.Helper()
	var out strings.Builder
	ok(t, Score(t.Context(), dir, o, &out))
	ok(t, json.Unmarshal([]byte(read(t, filepath.Join(dir, "answers", scoresFile))), &saved))
	return saved, out.String()
}

// means lists a policy's mean of a score, and then its mean in each category.
func means(p *entrant, score string) string {
	text := fmt.Sprintf("%.3f", p.Scores[score].Value)
	for _, c := range p.Scores[score].Categories {
		text += fmt.Sprintf(" %s=%.3f", c.Name, c.Value)
	}
	return text
}
