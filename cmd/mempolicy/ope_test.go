package main

import (
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/mempolicy/mempolicy/agent/serve"
	"github.com/mempolicy/mempolicy/env/stream"
	"github.com/mempolicy/mempolicy/policy"
	"github.com/mempolicy/mempolicy/train/ope"
)

// goldFeedback is what a user who knew the labels would say.
func goldFeedback(episode *stream.Episode, q *stream.Question, r serve.Recollection) serve.Feedback {
	f := serve.Feedback{RecallID: r.ID, Used: []string{}}
	for _, e := range r.Entries {
		isIt := func(at int) bool { return slices.Contains(e.Sources.IDs(), episode.Events[at].ID) }
		if slices.ContainsFunc(q.Evidence, isIt) {
			f.Used = append(f.Used, e.Part)
		} else if slices.ContainsFunc(q.Stale, isIt) {
			f.Stale = append(f.Stale, e.Part)
		}
	}
	missed := slices.DeleteFunc(slices.Clone(q.Evidence), func(at int) bool {
		return slices.ContainsFunc(r.Entries, func(e serve.Entry) bool { return slices.Contains(e.Sources.IDs(), episode.Events[at].ID) })
	})
	f.Success = new(1 - float64(len(missed))/float64(len(q.Evidence)))
	return f
}

// noisyFeedback says only right or wrong, and is mistaken one time in ten.
func noisyFeedback(gold serve.Feedback, rng *rand.Rand) serve.Feedback {
	f := serve.Feedback{RecallID: gold.RecallID, Success: new(0.0)}
	if right := rng.Float64() < *gold.Success && gold.Stale == nil; right != (rng.IntN(10) == 0) {
		*f.Success = 1
	}
	return f
}

// serveDrift logs drift's training episodes in the default database, with
// feedback on every recall, or noisy feedback on a tenth.
func serveDrift(t *testing.T, logger *policy.File, explore float64, users int, noisy bool) {
	m := orPanic(serve.Open(defaultDatabase, serve.Options{Policy: logger, Explore: explore}))
	defer m.Close()
	rng := rand.New(rand.NewPCG(1, 0))
	for _, episode := range orPanic(stream.Load(stream.Spec{Kind: "drift", Options: map[string]any{"train": users, "validation": 0, "test": 0}})).Episodes {
		var unsent []serve.Message
		for _, e := range episode.Events {
			if e.Question == nil {
				unsent = append(unsent, serve.Message{ID: e.ID, Text: e.Text, Role: e.Role, Time: e.Time, Session: fmt.Sprint(e.Session)})
				continue
			} else if noisy && rng.IntN(10) > 0 { // a recall with no feedback changes nothing, and labels nothing
				continue
			}
			orPanic(m.ObserveAll(t.Context(), episode.ID, unsent))
			unsent = nil
			f := goldFeedback(episode, e.Question, orPanic(m.Recall(t.Context(), episode.ID, serve.Query{Text: e.Text})))
			if noisy {
				f = noisyFeedback(f, rng)
			}
			if err := m.Feedback(t.Context(), episode.ID, f); err != nil {
				t.Fatal(err)
			}
		}
	}
}

func loggingRule(name string) *policy.File {
	f := &policy.File{Format: policy.Format, Name: name, Role: policy.RuleRole, Settings: policy.DefaultSettings(512, 64), Policy: policy.Spec{Rule: name}}
	f.Settings.Search, f.Settings.Seed = policy.Wide, 1
	return f
}

func TestOPEReadsAServedLog(t *testing.T) {
	t.Chdir(t.TempDir())
	serveDrift(t, loggingRule("novelty"), 0, 1, false)
	if _, _, err := executeWithStdin(newRootCommand(), "", "ope", "fifo"); err == nil || !strings.Contains(err.Error(), "--explore") {
		t.Errorf("a log with no exploration gave %v", err)
	}
	t.Chdir(t.TempDir())
	logger := loggingRule("novelty")
	serveDrift(t, logger, 0.2, 3, false)
	var r ope.Report
	if err := json.Unmarshal([]byte(mustRun(t, "ope", "fifo", "--cutoff", "0.9", "--json")), &r); err != nil {
		t.Fatal(err)
	}
	if logged, ips := r.Estimates[0].Success, r.Estimates[1].Success; r.Recalls != 180 || r.Scopes != 3 || ips.Value >= logged.High || ips.Value <= 0 {
		t.Errorf("a policy that shows less than the logger got %+v", r)
	}
	if got := mustRun(t, "eval", "unbounded", "--stream", "served:"+defaultDatabase); !strings.Contains(got, "3 episodes") {
		t.Errorf("the log as a stream gave %s", got)
	}
}

const retraining = `seeds = [1]
stream = {kind = "served", path = "mempolicy.db"}
split.test = "0-4"
budget = {memory = 512, context = 64}
policy = [{name = "neural"}]
`

func TestAPolicyRetrainedFromALogBeatsItsLogger(t *testing.T) {
	if os.Getenv("MEMPOLICY_SLOW") == "" {
		t.Skip("MEMPOLICY_SLOW is not set")
	}
	for _, logger := range []string{"novelty", "zep-style"} {
		for _, noisy := range []bool{false, true} {
			t.Run(fmt.Sprint(logger, ",noisy=", noisy), func(t *testing.T) {
				t.Chdir(t.TempDir())
				writeText(t, "logger.json", string(orPanic(loggingRule(logger).Encode())))
				serveDrift(t, loggingRule(logger), 0.2, 100, noisy)
				writeText(t, "retrain.toml", retraining)
				mustRun(t, "run", "retrain.toml", "--out", "run")
				mustRun(t, "export", "run", "--policy", "neural", "--out", "retrained.json")
				before, after := returnOnDriftsTests(t, "logger"), returnOnDriftsTests(t, "retrained")
				if t.Logf("return %.3f, and %.3f after retraining", before, after); after <= before && !noisy {
					t.Error("retraining did not help")
				}
			})
		}
	}
}

func returnOnDriftsTests(t *testing.T, name string) float64 {
	mustRun(t, "eval", name+".json", "--stream", "drift", "--episodes", "60-", "--out", name)
	var results struct {
		Policies []struct{ Test struct{ Return float64 } }
	}
	if err := json.Unmarshal(orPanic(os.ReadFile(name+"/results.json")), &results); err != nil {
		t.Fatal(err)
	}
	return results.Policies[0].Test.Return
}
