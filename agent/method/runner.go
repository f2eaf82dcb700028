package method

import (
	"bytes"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/mempolicy/mempolicy/agent"
	"github.com/mempolicy/mempolicy/internal/base/memo"
	"github.com/mempolicy/mempolicy/sandbox"
)

// A Runner runs tools in a sandbox, with each row as a JSON array of strings. A
// tool keeps no state between calls, so the runner remembers its latest answers.
// It is safe for concurrent use.
type Runner struct {
	box   *sandbox.Sandbox
	calls *memo.Table[key, agent.Output]
}

// NewRunner returns a runner that uses box, and does not close it.
func NewRunner(box *sandbox.Sandbox) *Runner {
	return &Runner{box, memo.New[key, agent.Output](1 << 18)}
}

// NewWorkshop returns the workshop that needs no language model: the synthesiser, and a runner on box.
func NewWorkshop(box *sandbox.Sandbox) agent.Workshop {
	s := NewSynthesiser()
	return agent.Workshop{Maker: s, Solver: s, Runner: NewRunner(box)}
}

// Run implements agent.Runner. A tool that fails gives nothing for that row, and
// so does a module that answers anything but a JSON string. A script, which a
// model wrote, may answer any value but null, and says why it failed.
func (r *Runner) Run(ctx context.Context, tool *agent.Tool, rows [][]string) ([]agent.Output, int, error) {
	outputs, code := make([]agent.Output, len(rows)), sha256.Sum256(tool.Code)
	prefix := appendFields(append(make([]byte, 0, 256), code[:]...), tool.Language)
	for i, row := range rows {
		var err error
		outputs[i], err = r.calls.Get(sha256.Sum256(appendFields(prefix, row...)), func() (agent.Output, error) { return r.call(ctx, tool, row) })
		if errors.Is(err, sandbox.ErrTime) {
			outputs[i].Text = sandbox.ErrTime.Error()
		} else if err != nil {
			return nil, i * TokensPerEvaluation, err
		}
	}
	return outputs, len(rows) * TokensPerEvaluation, nil
}

// call returns a timeout as an error, since it is the one failure that may not repeat.
func (r *Runner) call(ctx context.Context, tool *agent.Tool, row []string) (agent.Output, error) {
	input, err := json.Marshal(append([]string{}, row...))
	if err != nil {
		return agent.Output{}, err
	}
	answer, err := r.box.Run(ctx, sandbox.Tool{Language: sandbox.Language(tool.Language), Code: tool.Code}, input)
	if failure, toolsFault := errors.AsType[sandbox.Failure](err); err != nil && (!toolsFault || failure == sandbox.ErrTime) {
		return agent.Output{}, err
	}
	var output agent.Output
	output.OK = bytes.HasPrefix(answer, []byte(`"`)) && json.Unmarshal(answer, &output.Text) == nil
	switch {
	case output.OK || tool.Language != string(sandbox.JavaScript):
	case err != nil:
		output.Text = fmt.Sprintf("%.300s", err)
	default:
		output = agent.Output{Text: string(answer), OK: string(answer) != "null"}
	}
	return output, nil
}
