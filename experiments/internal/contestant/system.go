package contestant

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"
)

// A route is one of the calls that a contestant answers.
type route struct{ name, method, path string }

var (
	observeRoute = route{"observe", "POST", "/observe"}
	recallRoute  = route{"recall", "POST", "/recall"}
	entriesRoute = route{"entries", "GET", "/entries"}
	deleteRoute  = route{"delete", "DELETE", ""}
)

// A system is the way to a contestant. It is for one goroutine.
type system interface {
	// begin starts an empty memory, to which the later calls go.
	begin(ctx context.Context, terms Terms) error
	// call returns the JSON of the answer.
	call(ctx context.Context, r route, body any) ([]byte, error)
	close()
}

// Terms are the conditions of an episode.
type Terms struct {
	Memory  int    `json:"memory"`
	Context int    `json:"context"`
	Seed    uint64 `json:"seed"`
}

// errNoRoute marks the refusal of a call that a contestant may do without.
var errNoRoute = errors.New("it does not offer this call")

// mostAnswerBytes leaves room for a listing of ten million tokens.
const mostAnswerBytes = 256 << 20

var errTooLong = fmt.Errorf("its answer is over %d MB", mostAnswerBytes>>20)

// A Failure is a contestant's crash, silence or nonsense.
type Failure struct{ error }

func (f Failure) Unwrap() error { return f.error }

// within gives a call its time, and blames the contestant for any error but an interruption.
func (p *Player) within(ctx context.Context, what string, call func(context.Context) error) error {
	timed, cancel := context.WithTimeout(ctx, time.Duration(p.spec.Timeout*float64(time.Second)))
	defer cancel()
	switch err := call(timed); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case timed.Err() != nil:
		return Failure{fmt.Errorf("%s: no answer in %v s; if it is only slow, raise the policy's timeout", what, p.spec.Timeout)}
	default:
		return Failure{fmt.Errorf("%s: %w", what, err)}
	}
}

// A standIn takes a contestant's place in a dry run. It fills each context with the latest messages.
type standIn struct{ latest []entry }

func (s *standIn) begin(context.Context, Terms) error {
	s.latest = nil
	return nil
}

func (s *standIn) call(_ context.Context, r route, body any) ([]byte, error) {
	const mostKept = 200
	if m, ok := body.(message); ok {
		s.latest = append([]entry{{Text: &m.Text, ID: m.ID}}, s.latest[:min(len(s.latest), mostKept)]...)
	}
	if r != recallRoute {
		return []byte(`{"entries": []}`), nil
	}
	return json.Marshal(map[string]any{"entries": s.latest})
}

func (*standIn) close() {}
