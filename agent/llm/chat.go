package llm

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/sashabaranov/go-openai"

	"github.com/mempolicy/mempolicy/internal/base/cache"
	"github.com/mempolicy/mempolicy/internal/text"
)

// A Message is one turn of a prompt. Role is "system", "user" or "assistant".
type Message struct{ Role, Content string }

// A Request asks for one reply.
type Request struct {
	// Purpose itemises the usage, and picks the role's settings from [Config.Roles].
	Purpose  string
	Messages []Message
	// MaxTokens limits the reply: 512 if zero. A model that reasons gets room for that too.
	MaxTokens int
	// Temperature above 0 samples. Seed then picks the sample, and is part of the cache's key.
	Temperature float64
	Seed        uint64
	// Schema is an optional JSON Schema for [Client.JSON], for servers that enforce one.
	Schema json.RawMessage
	// Placeholder is the reply in a dry run. Give one that leads on to the calls
	// that a real reply would, so that they are counted too.
	Placeholder string
}

// A Reply is the model's text, without its reasoning, and the tokens that it
// took. A cached reply has the tokens of the first call. Both are also set
// beside a [ReplyError], since an unusable reply is paid for.
type Reply struct {
	Text string
	Tokens
}

// A query is all that decides a reply, and so is the cache's key. It leaves out
// the server's address: a model is the same model on another port.
type query struct {
	Model       string
	Messages    []Message
	MaxTokens   int
	Temperature float64
	Seed        uint64
	JSON        bool
	Schema      json.RawMessage
	Effort      string `json:",omitempty"`
}

// A completion is a reply as it is cached, usable or not: a rerun must fail where the first run did.
type completion struct {
	Text      string
	Truncated bool `json:",omitempty"`
	Refused   bool `json:",omitempty"`
	Tokens    Tokens

	reasoned bool // the model spent tokens on more than its answer
}

// Chat returns the model's reply. If the error's fault is [Truncated], the reply holds what did arrive.
func (c *Client) Chat(ctx context.Context, req Request) (Reply, error) {
	req.Schema = nil
	done, err := c.complete(ctx, req, false)
	if err != nil {
		return Reply{}, err
	}
	reply := Reply{Text: withoutReasoning(done.Text), Tokens: done.Tokens}
	return reply, c.check(req.Purpose, done, reply.Text)
}

// check returns the counted failure of a reply that is refused, cut off or empty.
func (c *Client) check(purpose string, done completion, answer string) error {
	switch {
	case done.Refused:
		return c.fail(purpose, Refused, "the model or its content filter declined")
	case done.Truncated:
		return c.fail(purpose, Truncated, fmt.Sprintf("it was cut off after %d tokens; raise llm.max_tokens or llm.roles.%s.max_tokens",
			done.Tokens.Output, purpose))
	case answer == "":
		return c.fail(purpose, Empty, fmt.Sprintf("the server sent no answer; a reasoning model may need a higher llm.max_tokens or llm.roles.%s.max_tokens", purpose))
	}
	return nil
}

// Reject counts a reply that its caller cannot use as [Invalid], and returns the [ReplyError].
func (c *Client) Reject(purpose, detail string) error { return c.fail(purpose, Invalid, detail) }

func (c *Client) fail(purpose string, fault Fault, detail string) error {
	c.tally().failed(purpose, fault)
	return &ReplyError{Purpose: purpose, Fault: fault, Detail: detail}
}

// complete takes a completion from the cache, or else from the server.
func (c *Client) complete(ctx context.Context, req Request, asJSON bool) (done completion, err error) {
	r, err := c.route(ctx, req.Purpose)
	if err != nil {
		return done, err
	}
	q := &query{
		Model: r.Model, Messages: req.Messages, JSON: asJSON, Schema: req.Schema, Effort: r.ReasoningEffort,
		MaxTokens: cmp.Or(r.MaxTokens, req.MaxTokens, 512), Temperature: valueOr(r.Temperature, req.Temperature),
	}
	if q.Temperature > 0 {
		q.Seed = req.Seed
	}
	encoded, err := json.Marshal(q)
	if err != nil {
		return done, fmt.Errorf("llm %s: %w", r.role, err)
	}
	key := cache.KeyOf(string(encoded))
	release, err := c.inFlight.take(ctx, key)
	if err != nil {
		return done, err
	}
	defer release()

	stored, found, err := c.replies.Get(key)
	if err == nil && !found {
		stored, err = c.fetch(ctx, r, q, key, req.Placeholder)
	}
	if err == nil {
		err = json.Unmarshal(stored, &done)
	}
	if err == nil {
		c.tally().used(r, 1, done.Tokens)
	}
	return done, err
}

// fetch buys a completion and returns it as cached, which is another process's if that came first.
func (c *Client) fetch(ctx context.Context, r *route, q *query, key cache.Key, placeholder string) ([]byte, error) {
	estimate := Tokens{Input: promptTokens(q.Messages), Output: q.MaxTokens}
	if r.ContextTokens > 0 && estimate.Total() > r.ContextTokens {
		return nil, r.failure(0, fmt.Sprintf("about %d prompt tokens and %d for the reply do not fit in %d",
			estimate.Input, estimate.Output, r.ContextTokens), r.shorten()+", or raise "+r.setting("context_tokens"))
	}
	var done completion
	var err error
	if c.config.DryRun {
		estimate.Output = r.limit(q, estimate.Input)
		done = completion{Text: cmp.Or(placeholder, "(dry run)"), Tokens: estimate}
		c.meter.spent(r, estimate, 0)
	} else if done, err = c.ask(ctx, r, q, estimate.Input); err != nil {
		return nil, err
	}
	encoded, err := json.Marshal(done)
	if err != nil {
		return nil, err
	}
	stored, err := c.store(c.replies, cache.Record{Key: key, Value: encoded})
	if err != nil {
		return nil, err
	}
	return stored[0], nil
}

// store caches records and returns the values kept. A dry run keeps them in memory only.
func (c *Client) store(in *cache.Cache, records ...cache.Record) ([][]byte, error) {
	if c.config.DryRun {
		return in.Hold(records...), nil
	}
	return in.Put(records...)
}

// ask sends a query until the server takes it, and the model has had room to reason.
func (c *Client) ask(ctx context.Context, r *route, q *query, prompt int) (completion, error) {
	for {
		limit := r.limit(q, prompt)
		fields := r.dialect.fields(q, limit)
		done, err := c.buy(ctx, r, q, fields, Tokens{Input: prompt, Output: limit})
		if note := r.dialect.adapt(err, fields, r.Temperature != nil); note != "" {
			c.meter.note(r.role + ": " + note)
			continue
		}
		if err != nil {
			return done, err
		}
		if done.Truncated && r.limit(q, prompt) > limit {
			c.meter.note(r.role + ": the model ran out of tokens while reasoning, so it was given more; reasoning_effort or max_tokens bounds that")
			continue
		}
		return done, r.checkPrompt(done.Tokens.Input, prompt)
	}
}

// buy pays for one completion, which should take no more than the tokens given.
func (c *Client) buy(ctx context.Context, r *route, q *query, fields map[string]any, most Tokens) (completion, error) {
	release, err := c.meter.reserve(ctx, r, most)
	if err != nil {
		return completion{}, err
	}
	defer release()
	request := openai.ChatCompletionRequest{Model: q.Model}
	for _, m := range q.Messages { // go-openai drops empty content, which servers require
		request.Messages = append(request.Messages, openai.ChatCompletionMessage{Role: m.Role, Content: cmp.Or(m.Content, " ")})
	}
	var resp openai.ChatCompletionResponse
	call := func(ctx context.Context, api *openai.Client) (err error) {
		if resp, err = api.CreateChatCompletion(ctx, request); err == nil && len(resp.Choices) == 0 {
			return errors.New("it has no choices")
		} else if err == nil && slices.Contains([]openai.FinishReason{"error", "abort"}, resp.Choices[0].FinishReason) {
			return errors.New("the server broke off its reply")
		}
		return err
	}
	took, err := c.send(ctx, r, fields, call)
	var done completion
	// An error reports no usage and may be billed all the same, so it counts in full.
	switch e, _ := errors.AsType[*ServerError](err); {
	case err == nil:
		done = r.completionOf(resp, most.Input)
	case e != nil && e.fault == Refused:
		done = completion{Refused: true, Tokens: Tokens{Input: most.Input}}
	case e != nil && e.fault == Truncated:
		done = completion{Truncated: true, Tokens: most, reasoned: true}
	default:
		return done, err
	}
	r.reasoning.observe(done)
	c.meter.spent(r, done.Tokens, took)
	return done, nil
}

func (r *route) completionOf(resp openai.ChatCompletionResponse, promptEstimate int) completion {
	choice := resp.Choices[0]
	content := choice.Message.Content
	for _, part := range choice.Message.MultiContent {
		content += part.Text
	}
	done := completion{
		Text:      r.redact(content),
		Truncated: choice.FinishReason == openai.FinishReasonLength,
		Refused:   choice.FinishReason == openai.FinishReasonContentFilter || choice.Message.Refusal != "",
		Tokens:    Tokens{Input: resp.Usage.PromptTokens, Output: resp.Usage.CompletionTokens},
	}
	if u := resp.Usage; u.PromptTokens > 0 { // Gemini's thinking is only in the total, and is priced as output
		done.Tokens.Output = max(u.CompletionTokens, u.TotalTokens-u.PromptTokens)
	}
	details := resp.Usage.CompletionTokensDetails
	done.reasoned = done.Tokens.Output > resp.Usage.CompletionTokens || details != nil && details.ReasoningTokens > 0 ||
		choice.Message.ReasoningContent != "" || withoutReasoning(content) != strings.TrimSpace(content) || content == ""
	// A server that reports no usage must not slip under the cap.
	if done.Tokens.Input <= 0 {
		done.Tokens.Input = promptEstimate
	}
	if done.Tokens.Output <= 0 {
		done.Tokens.Output = countTokens(choice.Message.ReasoningContent + content)
	}
	return done
}

// checkPrompt catches a server that drops part of a long prompt and answers
// anyway. Tokenisers differ, but few need a quarter fewer tokens than o200k.
func (r *route) checkPrompt(counted, sent int) error {
	if !valueOr(r.CheckPrompt, true) || counted >= sent*3/4-32 {
		return nil
	}
	return r.failure(0, fmt.Sprintf("the server read %d tokens of a prompt of about %d, so it truncated the prompt", counted, sent),
		"give the server a longer context (OLLAMA_CONTEXT_LENGTH, --ctx-size) or "+r.shorten()+
			"; if it only counts differently, set "+r.setting("check_prompt")+" to false")
}

func promptTokens(messages []Message) int {
	const perMessage = 4 // the role and delimiters of a typical chat template
	n := 0
	for _, m := range messages {
		n += perMessage + countTokens(m.Content)
	}
	return n
}

func countTokens(s string) int { return text.Analyse(s).Tokens }
