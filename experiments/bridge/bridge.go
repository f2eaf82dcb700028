// Package bridge lets another process play an experiment's episodes, and be
// scored in its report. The Python package is its client.
//
// A request is one line of JSON. Its answer is one line of JSON and, after a
// step that succeeded, one binary record for each move (see layout.append).
// The answer to a request for credit is followed by its own (see session.credit).
package bridge

import (
	"bufio"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
)

// protocol rises whenever the Python package needs more of the program. Earlier clients are still served.
const protocol = 2

// A request has one of its fields set. The first opens.
type request struct {
	Open    *opening `json:"open"`
	Step    []move   `json:"step"`
	Texts   *int     `json:"texts"`  // of the decision in this environment
	Credit  *int     `json:"credit"` // of the episode that last ended in this environment
	Network *network `json:"network"`
	// Submit ends a point of the entrant's sweep, and may have Curves. The reply has the next point's setup, if any.
	Submit bool    `json:"submit"`
	Curves []curve `json:"curves"`
}

type reply struct {
	Error      string   `json:"error,omitempty"`
	Setup      *setup   `json:"setup,omitempty"`
	Endings    []ending `json:"endings,omitempty"`
	Texts      *texts   `json:"texts,omitempty"`
	Validation *float64 `json:"validation,omitempty"`
}

// Serve answers requests until in ends. A request that fails gets an error, and the session goes on.
func Serve(ctx context.Context, in io.Reader, out io.Writer) error {
	requests, w := json.NewDecoder(in), bufio.NewWriterSize(out, 1<<16)
	replies, s := json.NewEncoder(w), new(session)
	for {
		var r request
		if err := requests.Decode(&r); errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("the request is not understood (%w); this command is for the Python package, so see docs/reference/python.md", err)
		}
		s.records = s.records[:0]
		answer, err := s.handle(ctx, &r)
		if err != nil {
			answer, s.records = reply{Error: err.Error()}, s.records[:0]
		}
		if err := replies.Encode(answer); err != nil {
			return err
		}
		_, _ = w.Write(s.records) // Flush reports a failure
		if err := w.Flush(); err != nil {
			return err
		}
	}
}

func (s *session) handle(ctx context.Context, r *request) (answer reply, err error) {
	switch {
	case r.Open != nil && s.arena == nil:
		answer.Setup, err = s.open(ctx, r.Open)
	case r.Open != nil || s.arena == nil:
		err = errors.New("a session opens once, with its first request")
	case r.Texts != nil:
		answer.Texts, err = s.texts(*r.Texts)
	case r.Credit != nil:
		err = s.credit(ctx, *r.Credit)
	case r.Network != nil:
		answer.Validation, err = s.takeNetwork(ctx, r.Network)
	case r.Submit:
		if err = s.entrant.submit(r.Curves); err == nil && len(s.entrant.points) > 0 {
			answer.Setup, err = s.enter(ctx, s.entrant, len(s.games))
		}
	default:
		answer.Endings, err = s.step(ctx, r.Step)
	}
	return answer, err
}
