package remote

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"

	"github.com/mempolicy/mempolicy/agent/serve"
)

type recallInput struct {
	Query     string      `json:"query" jsonschema:"the question or topic, as a string"`
	MaxTokens *int        `json:"max_tokens,omitempty" jsonschema:"a whole number of o200k tokens for the whole context to fit in; by default the policy's budget bounds the entries' text"`
	Filter    filterInput `json:"filter,omitzero" jsonschema:"an object with metadata, from or until, which narrows the search"`
	Scopes    []label     `json:"scopes,omitempty" jsonschema:"a list of other scopes to recall from too, such as a team's"`
}

type filterInput struct {
	Metadata serve.Metadata `json:"metadata,omitzero" jsonschema:"an object of values that an entry's metadata must all have"`
	From     moment         `json:"from,omitempty" jsonschema:"the earliest time wanted, like 2024-03-15T09:30:00Z or in Unix seconds"`
	Until    moment         `json:"until,omitempty" jsonschema:"the first time that is too late, like 2024-03-15T09:30:00Z or in Unix seconds"`
}

var filterSchema = sync.OnceValue(schemaOf[filterInput])

func (f *filterInput) UnmarshalJSON(b []byte) error {
	err := decodeWithin(b, f, filterSchema(), "filter")
	if errors.Is(err, serve.ErrInvalid) { // other memories take a filter's values bare
		return fmt.Errorf(`%w; a whole filter is like {"metadata": {"project": "atlas"}, "from": "2024-03-01"}`, err)
	}
	return err
}

type unboundKey struct{}

// unbound lets a call name scopes beside its own. Without it they are refused, so that an MCP server for one scope reaches no other.
func unbound(ctx context.Context) context.Context { return context.WithValue(ctx, unboundKey{}, true) }

func recall(ctx context.Context, m *serve.Memory, scope string, in recallInput) (serve.Recollection, error) {
	q := serve.Query{Text: in.Query, TextOnly: ctx.Value(countKey{}) == "text"}
	if strings.TrimSpace(q.Text) == "" {
		return serve.Recollection{}, invalid("query is blank; give a question or topic")
	}
	if in.MaxTokens != nil {
		if q.MaxTokens = *in.MaxTokens; q.MaxTokens == 0 {
			return serve.Recollection{}, invalid("max_tokens is 0; use 1 or more, or leave it out")
		}
	}
	if len(in.Scopes) > 0 && ctx.Value(unboundKey{}) == nil {
		return serve.Recollection{}, fmt.Errorf("%w: this connection is for one scope; leave out scopes", serve.ErrForbidden)
	}
	q.Filter = serve.Filter{Metadata: in.Filter.Metadata, From: time.Time(in.Filter.From), Until: time.Time(in.Filter.Until)}
	return m.RecallAcross(ctx, append([]string{scope}, labelTexts(in.Scopes)...), q)
}
