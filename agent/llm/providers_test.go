package llm_test

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/mempolicy/mempolicy/agent/llm"
	"github.com/mempolicy/mempolicy/agent/llm/llmtest"
)

// The responses here have the shapes that each provider documents.

func reply(content, finish, usage string) response {
	return response{Body: fmt.Sprintf(`{"choices":[{"message":{"content":%q},"finish_reason":%q}],"usage":{"prompt_tokens":5,%s}}`, content, finish, usage)}
}

var outputLimit = llmtest.Error(400, "Could not finish the message because max_tokens or model output limit was reached.")

func TestThinkingThatIsOnlyInTheTotalCountsAgainstTheCap(t *testing.T) {
	s := llmtest.Script(t, reply("x", "stop", `"completion_tokens":1,"total_tokens":400`))
	c := s.Client(func(c *llm.Config) { c.CapTokens = 1000 })
	var calls sync.WaitGroup
	failures := make([]error, 10)
	for i := range failures {
		calls.Go(func() { _, failures[i] = c.Chat(t.Context(), ask(strconv.Itoa(i))) })
	}
	calls.Wait()
	err := errors.Join(failures...)
	_, capped := errors.AsType[*llm.CapError](err)
	if spent := c.Spending()["reader"].Tokens; !capped || spent != (llm.Tokens{Input: 10, Output: 790}) {
		t.Errorf("spent %+v and got %v; want two calls of 400, since a third would pass 1,000", spent, err)
	}
}

func TestAnErrorAboutOnePromptIsCountedAndCached(t *testing.T) {
	const azure = `{"error":{"message":"Filtered.","param":"prompt","code":"content_filter","status":400}}`
	for name, tc := range map[string]struct {
		response
		fault llm.Fault
	}{
		"Azure":                    {response{Status: 400, Body: azure}, llm.Refused},
		"Azure through OpenRouter": {response{Status: 400, Body: fmt.Sprintf(`{"error":{"code":400,"message":"Failed","metadata":{"raw":%q}}}`, azure)}, llm.Refused},
		"OpenRouter's moderation":  {response{Status: 403, Body: `{"error":{"code":403,"message":"No.","metadata":{"reasons":["violence"],"flagged_input":"q"}}}`}, llm.Refused},
		"OpenRouter, in a 200":     {response{Body: `{"error":{"code":403,"message":"No.","metadata":{"error_type":"content_policy_violation"}}}`}, llm.Refused},
		"OpenAI's output limit":    {outputLimit, llm.Truncated},
		"a key without permission": {llmtest.Error(403, "This key may not use the model."), ""},
	} {
		t.Run(name, func(t *testing.T) {
			s, dir := llmtest.Script(t, tc.response), t.TempDir()
			for range 2 {
				c := s.Client(func(c *llm.Config) { c.Cache, c.MaxTokens = dir, 5 })
				_, err := c.Chat(t.Context(), ask("q"))
				if e, unusable := errors.AsType[*llm.ReplyError](err); err == nil || unusable != (tc.fault != "") || unusable && e.Fault != tc.fault {
					t.Fatalf("got %v, want the fault %q", err, tc.fault)
				}
			}
			if cached := len(s.Requests()) == 1; cached != (tc.fault != "") {
				t.Errorf("two runs sent %d requests", len(s.Requests()))
			}
		})
	}
}

func limits(s *llmtest.Server) (sent []any) {
	for _, r := range s.Requests() {
		sent = append(sent, r.Fields["max_tokens"])
	}
	return sent
}

func TestAModelThatRunsOutWhileReasoningGetsRoom(t *testing.T) {
	const raised = "[5 8197 8197]"
	for name, tc := range map[string]struct {
		starved response
		want    string
	}{
		"OpenAI's error": {outputLimit, raised},
		"OpenAI's reply": {reply("Os", "length", `"completion_tokens":5,"completion_tokens_details":{"reasoning_tokens":4}`), raised},
		"Gemini":         {reply("Os", "length", `"completion_tokens":1,"total_tokens":10`), raised},
		"a think block":  {reply("<think>The user", "length", `"completion_tokens":5`), raised},
		"only wordy":     {reply("Well, as I was", "length", `"completion_tokens":5,"total_tokens":10`), "[5 5]"},
	} {
		s := llmtest.New(t, func(r llmtest.Request) response {
			if r.Fields["max_tokens"] == 5.0 {
				return tc.starved
			}
			return ok
		})
		c := s.Client()
		for _, prompt := range []string{"a", "b", "a"} {
			if _, err := c.Chat(t.Context(), ask(prompt)); (err == nil) != (tc.want == raised) {
				t.Errorf("%s: got %v", name, err)
			}
		}
		if got := fmt.Sprint(limits(s)); got != tc.want || c.Spending()["reader"].Requests != len(s.Requests()) {
			t.Errorf("%s: the limits were %s, want %s; spent %+v", name, got, tc.want, c.Spending())
		}
	}
}

func TestReasoningEffort(t *testing.T) {
	s, dir := llmtest.Script(t, ok), t.TempDir()
	for _, e := range []llm.Endpoint{
		{}, {ReasoningEffort: "none"}, {ReasoningEffort: "Low"}, {ReasoningEffort: "high"},
		{ReasoningEffort: "low", MaxTokens: 99}, {ReasoningEffort: "medium", ContextTokens: 105},
	} {
		mustChat(t, s.Client(func(c *llm.Config) { c.Cache, c.Roles["reader"] = dir, e }), ask("q"))
	}
	var efforts []any
	for _, r := range s.Requests() {
		efforts = append(efforts, r.Fields["reasoning_effort"])
	}
	if got, want := fmt.Sprint(efforts, limits(s)), "[<nil> none low high low medium] [5 5 8197 25005 99 100]"; got != want {
		t.Errorf("sent %s, want %s", got, want)
	}
	low := func(c *llm.Config) { c.ReasoningEffort = "low" }
	_, err := llmtest.Script(t, llmtest.Error(400, "Unrecognized argument: reasoning_effort")).Client(low).Chat(t.Context(), ask("q"))
	if err == nil || !strings.Contains(err.Error(), "llm.reasoning_effort") {
		t.Errorf("a server that refuses it gave %v", err)
	}
	_, err = s.Client(low, func(c *llm.Config) { c.CapTokens = 8000 }).Chat(t.Context(), ask("q"))
	if err == nil || !strings.Contains(err.Error(), "lower llm.max_tokens") {
		t.Errorf("a cap below one reply gave %v", err)
	}
}

func TestRateLimitsAreWaitedOut(t *testing.T) {
	const s = time.Second
	for name, tc := range map[string]struct {
		response
		want []time.Duration
	}{
		"Azure":   {response{Status: 429, Header: map[string]string{"retry-after-ms": "1500", "Retry-After": "2"}}, []time.Duration{s * 3 / 2}},
		"Gemini":  {response{Status: 429, Body: `[{"error":{"code":429,"message":"Quota.","details":[{"violations":[]},{"retryDelay":"41s"}]}}]`}, []time.Duration{42 * s}},
		"no hint": {llmtest.Error(429, "Slow down."), []time.Duration{4 * s, 8 * s, 16 * s, 30 * s, 30 * s}},
	} {
		rest := append(slices.Repeat([]response{tc.response}, len(tc.want)-1), ok)
		c := llmtest.Script(t, tc.response, rest...).Client(func(c *llm.Config) { c.Retries = nil })
		var pauses []time.Duration
		c.RecordPauses(&pauses)
		if mustChat(t, c, ask("q")); !slices.Equal(pauses, tc.want) {
			t.Errorf("%s: paused %v, want %v", name, pauses, tc.want)
		}
	}
}

func TestOpenRoutersCauseIsShown(t *testing.T) {
	for _, raw := range []string{`"no such deployment"`, `"{\"error\":{\"message\":\"no such deployment\"}}"`, `{"detail":"no such deployment"}`} {
		body := `{"error":{"code":400,"message":"Provider returned error","metadata":{"provider_name":"Acme","raw":` + raw + `}}}`
		_, err := llmtest.Script(t, response{Status: 400, Body: body}).Client().Chat(t.Context(), ask("q"))
		if err == nil || !strings.Contains(err.Error(), "no such deployment") || !strings.Contains(err.Error(), "Acme") {
			t.Errorf("%s: got %v", raw, err)
		}
	}
}

func TestSchemasAreStrictUnlessTheServerObjects(t *testing.T) {
	s := llmtest.Script(t, llmtest.Error(400, "Invalid schema for response_format 'reply': 'minimum' is not permitted."), ok)
	req := ask("n?")
	req.Schema = []byte(`{"type":"object","properties":{"n":{"type":"integer","minimum":1}},"required":["n"],"additionalProperties":false}`)
	if _, err := s.Client().JSON(t.Context(), req, new(struct{ N int })); err != nil {
		t.Fatal(err)
	}
	var strict []any
	for _, r := range s.Requests() {
		strict = append(strict, r.Fields["response_format"].(map[string]any)["json_schema"].(map[string]any)["strict"])
	}
	if fmt.Sprint(strict) != "[true <nil>]" {
		t.Errorf("strict was %v", strict)
	}
}
