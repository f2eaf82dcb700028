package experiments_test

import (
	"bytes"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/mempolicy/mempolicy/agent/llm/llmtest"
	"github.com/mempolicy/mempolicy/experiments"
	"github.com/mempolicy/mempolicy/internal/encoder"
	"github.com/mempolicy/mempolicy/internal/encoder/encodertest"
)

const encoderConfig = `
seeds = [1]
stream.kind = "colours"
split = {train = "0-1", validation = "2", test = "3-4"}
agent.embedding = "models/tiny"
[[policy]]
name = "fifo"
`

// besideEncoder sets no server, and returns a config that has the folder of a tiny encoder beside it.
func besideEncoder(t *testing.T) (config, folder string) {
	for _, name := range []string{"OPENAI_BASE_URL", "MEMPOLICY_EMBEDDING_URL", "MEMPOLICY_LLM_CACHE"} {
		t.Setenv(name, "")
	}
	t.Setenv("MEMPOLICY_ENCODERS", t.TempDir())
	t.Setenv("HF_ENDPOINT", llmtest.New(t, nil).URL) // it has no models
	config = filepath.Join(t.TempDir(), "tiny.toml")
	ok(t, os.WriteFile(config, []byte(encoderConfig), 0o644))
	return config, encodertest.New(1).Write(t, filepath.Join(filepath.Dir(config), "models", "tiny"))
}

func loadFile(t *testing.T, path string, overrides ...string) *experiments.Config {
	config, err := experiments.Load(path, overrides...)
	ok(t, err)
	return config
}

// takeCachedTexts counts the vectors on disk, and deletes them.
func takeCachedTexts(t *testing.T) int {
	const record = 28 + 1 + encodertest.Width
	dir := filepath.Join(os.Getenv("MEMPOLICY_ENCODERS"), "vectors")
	files, _ := filepath.Glob(filepath.Join(dir, "*[0-9]"))
	size := 0
	for _, file := range files {
		size += len(fileText(t, file))
	}
	ok(t, os.RemoveAll(dir))
	return size / record
}

func TestAnEncoderInProcessServesRunEvalAndExplain(t *testing.T) {
	path, folder := besideEncoder(t)
	all, dir := execute(t, loadFile(t, path))
	if n := takeCachedTexts(t); len(all.Usage) != 0 || successes(all)[0] != 1 || n != 5*6 {
		t.Errorf("success is %v with the usage %v, and %d texts were encoded; want those of the split's 5 episodes", successes(all), all.Usage, n)
	}
	file := filepath.Join(dir, "policies", "fifo.fold0.seed1.json")
	name, err := encoder.FullName(t.Context(), folder)
	if ok(t, err); !strings.Contains(fileText(t, file), name) {
		t.Errorf("the policy file does not name %s", name)
	}

	server := serve(t, readColour) // a file's encoder stays in process
	config, err := experiments.Evaluation(file, "colours")
	ok(t, err)
	if again, _ := execute(t, config); successes(again)[0] != 1 || takeCachedTexts(t) != 8*6 || len(server.Requests()) != 0 {
		t.Errorf("eval gives %v after %d requests", successes(again), len(server.Requests()))
	}
	text, err := experiments.Explain(t.Context(), config, "kettle5", 3)
	if n := takeCachedTexts(t); err != nil || !strings.Contains(text, "colour51") || n != 6 {
		t.Errorf("explain encoded %d texts, and gives %q, %v", n, text, err)
	}

	// A copy will do for a start or for the file itself, and another model will not.
	learner := []string{"policy.fifo.kind=linucb", "policy.fifo.start=" + file}
	ok(t, os.RemoveAll(folder))
	for _, use := range [][]string{learner, {"policy.fifo.file=" + file}} {
		for seed, want := range map[uint64]string{1: "", 2: "trained with another encoder"} {
			config := loadFile(t, path, append(use, "policy.fifo.embedding=local:"+encodertest.Folder(t, seed))...)
			if _, err := experiments.Prepare(t.Context(), config, experiments.Options{}); want == "" {
				ok(t, err)
			} else {
				wantError(t, err, want)
			}
		}
	}
	encodertest.New(2).Write(t, folder)
	_, err = experiments.Prepare(t.Context(), config, experiments.Options{})
	wantError(t, err, "trained with the encoder "+encoder.ID(name))
}

func TestAServerKeepsTheNamesThatLookLikeFolders(t *testing.T) {
	path, _ := besideEncoder(t)
	server := serve(t, readColour)
	execute(t, loadFile(t, path, "agent.embedding=local:models/tiny", "llm.cache=off"))
	if n := takeCachedTexts(t); len(server.Requests()) != 0 || n != 0 {
		t.Errorf("a local model with the cache off made %d requests and kept %d vectors", len(server.Requests()), n)
	}
	execute(t, loadFile(t, path))
	t.Setenv("OPENAI_BASE_URL", "")
	execute(t, loadFile(t, path, "llm.base_url="+server.URL, "llm.cache=off"))
	if requests := server.Requests(); len(requests) != 2 || requests[0].Model != "models/tiny" || requests[1].Model != "models/tiny" {
		t.Errorf("the requests are %+v", requests)
	}
}

func TestADryRunDownloadsNoPinnedEncoder(t *testing.T) {
	path, _ := besideEncoder(t)
	run, err := experiments.Prepare(t.Context(), loadFile(t, path, "agent.embedding="+encoder.Default, "reward.success=f1"), experiments.Options{DryRun: true})
	ok(t, err)
	var estimate bytes.Buffer
	if ok(t, run.Estimate(t.Context(), &estimate)); !strings.Contains(estimate.String(), "reader") {
		t.Errorf("the estimate is %s", &estimate)
	}
}
