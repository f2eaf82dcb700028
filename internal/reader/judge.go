package reader

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/agent/llm"
	"github.com/mempolicy/mempolicy/internal/base/schema"
	"github.com/mempolicy/mempolicy/internal/prompt"
)

// ErrNoGold says that a question has nothing to be judged against.
var ErrNoGold = errors.New("the question has no reference answer or rubric to judge by")

// Gold is what an answer is judged against: abstention if the question is
// unanswerable, or else the rubric if there is one, or else the answer.
type Gold struct {
	Answer       string
	Rubric       []string
	Unanswerable bool
	Category     string
}

// Criteria returns the rubric, without its blanks.
func (g Gold) Criteria() []string { return slices.DeleteFunc(slices.Clone(g.Rubric), blank) }

func blank(s string) bool { return strings.TrimSpace(s) == "" }

// Judgeable reports whether there is anything to judge against.
func (g Gold) Judgeable() bool {
	_, references := g.test()
	return len(references) > 0
}

// test returns the prompt to judge with, and a reference for each call of it.
func (g Gold) test() (promptName string, references []string) {
	switch rubric := g.Criteria(); {
	case g.Unanswerable:
		return "judge-abstention", []string{""}
	case len(rubric) > 0:
		return "judge-rubric", rubric
	case !blank(g.Answer):
		return "judge", []string{g.Answer}
	}
	return "", nil
}

// A Verdict is a score from 0 to 1, and the tokens that reaching it took.
// Beside an error, only the tokens mean anything.
type Verdict struct {
	Score float64
	llm.Tokens
}

// A Judge scores answers. It is safe for concurrent use.
type Judge struct {
	client  *llm.Client
	prompts *prompt.Set
}

// NewJudge makes a judge, with the user's prompts where the client's config has any.
func NewJudge(client *llm.Client) (*Judge, error) {
	prompts, err := prompt.Load(Prompts, client.Prompts())
	if err != nil {
		return nil, err
	}
	return &Judge{client, prompts}, nil
}

// Score judges an answer. A rubric's score is the mean over its criteria, each
// worth 1, ½ or 0; an unusable verdict on any of them leaves the answer unscored.
func (j *Judge) Score(ctx context.Context, question, answer string, gold Gold) (Verdict, error) {
	name, references := gold.test()
	if len(references) == 0 {
		return Verdict{}, ErrNoGold
	}
	var verdict Verdict
	total := 0.0
	for _, reference := range references {
		messages, err := j.render(name, question, answer, reference)
		if err != nil {
			return verdict, err
		}
		score, tokens, err := j.grade(ctx, messages, name == "judge-rubric")
		verdict.Input += tokens.Input
		verdict.Output += tokens.Output
		if err != nil {
			return verdict, err
		}
		total += score
	}
	verdict.Score = total / float64(len(references))
	return verdict, nil
}

func (j *Judge) render(name, question, answer, reference string) ([]llm.Message, error) {
	return j.prompts.Render(name, map[string]any{"Question": question, "Answer": answer, "Reference": reference})
}

func (j *Judge) grade(ctx context.Context, messages []llm.Message, allowPartly bool) (float64, llm.Tokens, error) {
	choices := []string{"yes", "no"}
	if allowPartly {
		choices = []string{"yes", "partly", "no"}
	}
	var got struct {
		Verdict any `json:"verdict"`
	}
	reply, err := j.client.JSON(ctx, llm.Request{
		Purpose: JudgeRole, Messages: messages, MaxTokens: 256, Placeholder: `{"verdict":"no"}`,
		Schema: json.RawMessage(schema.Object(schema.OneOf(choices...).As("verdict"))),
	}, &got)
	if err != nil {
		return 0, reply.Tokens, err
	}
	switch word := strings.ToLower(strings.Trim(fmt.Sprint(got.Verdict), " .")); {
	case word == "yes" || word == "true":
		return 1, reply.Tokens, nil
	case word == "no" || word == "false":
		return 0, reply.Tokens, nil
	case word == "partly" && allowPartly:
		return 0.5, reply.Tokens, nil
	default:
		return 0, reply.Tokens, j.client.Reject(JudgeRole, fmt.Sprintf("the verdict %.60q is none of %s", word, strings.Trim(schema.JSON(choices), "[]")))
	}
}
