package llm

import (
	"strings"
	"sync"
)

// The tokens that a request's own limit gains for reasoning, which counts against it.
const (
	reasoningRoom     = 8192
	highReasoningRoom = 25_000
)

// reasoning is what a route's replies have shown of how its model spends tokens.
type reasoning struct {
	mu      sync.Mutex
	starved bool // a reply was cut off after reasoning
	longest int  // some servers do not hold reasoning to the limit
}

func (s *reasoning) observe(done completion) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if done.reasoned {
		s.starved, s.longest = s.starved || done.Truncated, max(s.longest, done.Tokens.Output)
	}
}

func (s *reasoning) longestReply() int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.longest
}

// limit returns the longest reply to ask for. One that the user set is never raised.
func (r *route) limit(q *query, prompt int) int {
	r.reasoning.mu.Lock()
	defer r.reasoning.mu.Unlock()
	limit := q.MaxTokens
	switch effort := r.ReasoningEffort; {
	case r.MaxTokens > 0, effort == "none", effort == "" && !r.reasoning.starved:
	case effort == "high", effort == "xhigh", effort == "max":
		limit += highReasoningRoom
	default:
		limit += reasoningRoom
	}
	if r.ContextTokens > 0 {
		return min(limit, r.ContextTokens-prompt)
	}
	return limit
}

// withoutReasoning drops a leading think block. Some chat templates open the
// block themselves, so that only its end is in the reply.
func withoutReasoning(s string) string {
	s = strings.TrimSpace(s)
	for _, tag := range []string{"think>", "thinking>"} {
		before, after, closed := strings.Cut(s, "</"+tag)
		switch opened := strings.HasPrefix(s, "<"+tag); {
		case closed && (opened || strings.HasSuffix(before, "\n") || strings.HasPrefix(after, "\n")):
			return strings.TrimSpace(after)
		case opened:
			return ""
		}
	}
	return s
}
