package method

import (
	"context"
	"errors"
	"slices"
	"testing"

	"github.com/mempolicy/mempolicy/agent"
	"github.com/mempolicy/mempolicy/internal/synth"
	"github.com/mempolicy/mempolicy/sandbox"
)

func TestRunnerRunsTheCodeAndNotTheSource(t *testing.T) {
	box, err := sandbox.New(t.Context(), sandbox.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer box.Close()
	second, _, found := synth.Search([]synth.Example{{Input: []string{"x", "yz"}, Output: "yz"}, {Input: []string{"pq", "r"}, Output: "r"}}, synth.Options{})
	if !found {
		t.Fatal("no program gives the second column")
	}
	runner, rows := NewRunner(box), [][]string{{"a", "bc"}, {"ab", "c"}, {"abc"}}
	module := &agent.Tool{Source: "token()", Language: "wasi", Code: second.Compile()}

	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	if _, _, err := runner.Run(cancelled, module, rows); !errors.Is(err, context.Canceled) {
		t.Errorf("a cancelled run gave error %v", err)
	}
	for tool, want := range map[*agent.Tool][]agent.Output{
		module: {{Text: "bc", OK: true}, {Text: "c", OK: true}, {}},
		{Source: "token()", Language: "wasi", Code: []byte("not a module")}: {{}, {}, {}},
	} {
		for range 2 { // the second time from memory
			if got, tokens, err := runner.Run(t.Context(), tool, rows); !slices.Equal(got, want) || tokens != 3*TokensPerEvaluation || err != nil {
				t.Errorf("got %v for %d tokens, error %v; want %v", got, tokens, err, want)
			}
		}
	}
}
