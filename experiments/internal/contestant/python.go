package contestant

import (
	"bufio"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/mempolicy/mempolicy/internal/base/pyproc"
	"github.com/mempolicy/mempolicy/internal/text"
)

//go:embed host.py
var hostSource string

// A host is a Python process that holds a class. Each request and each answer is a line of JSON.
type host struct {
	spec    *Spec
	process *pyproc.Process // nil until the first episode
}

func (h *host) begin(ctx context.Context, terms Terms) (err error) {
	if h.process == nil {
		if h.process, err = pyproc.Start(mostAnswerBytes, "-c", hostSource); err != nil {
			return err
		}
	}
	source, class, _ := SplitClass(h.spec.Python)
	_, err = h.call(ctx, route{name: "begin"}, map[string]any{"source": source, "name": class, "terms": terms, "options": keepFloats(h.spec.Options)})
	return err
}

// keepFloats has 1.0 arrive as a float, which plain JSON would write as 1.
func keepFloats(value any) any {
	switch v := value.(type) {
	case float64:
		return json.Number(strconv.FormatFloat(v, 'e', -1, 64))
	case []any:
		list := make([]any, len(v))
		for i := range v {
			list[i] = keepFloats(v[i])
		}
		return list
	case map[string]any:
		table := map[string]any{}
		for key := range v {
			table[key] = keepFloats(v[key])
		}
		return table
	}
	return value
}

func (h *host) call(ctx context.Context, r route, body any) ([]byte, error) {
	defer context.AfterFunc(ctx, h.process.Kill)()
	var request any = map[string]any{"call": r.name, "body": body}
	for {
		var line struct {
			Answer json.RawMessage
			Error  *string
			Count  *string // a text whose tokens the class wants to know before it answers
		}
		if err := h.exchange(request, &line); err != nil {
			return nil, err
		}
		switch {
		case line.Error != nil:
			return nil, errors.New(*line.Error)
		case line.Count != nil:
			request = text.Analyse(*line.Count).Tokens
		case line.Answer == nil:
			return nil, errNoRoute
		default:
			return line.Answer, nil
		}
	}
}

func (h *host) exchange(request, answer any) error {
	line, err := json.Marshal(request)
	if err != nil {
		return err
	}
	if _, err := h.process.Requests.Write(append(line, '\n')); err == nil && h.process.Answers.Scan() {
		if json.Unmarshal(h.process.Answers.Bytes(), answer) != nil {
			return fmt.Errorf("%s printed %s as it started; set MEMPOLICY_PYTHON to a plain Python", h.process.Args[0], excerpt(h.process.Answers.Bytes()))
		}
		return nil
	}
	if h.close(); errors.Is(h.process.Answers.Err(), bufio.ErrTooLong) {
		return errTooLong
	}
	return fmt.Errorf("its Python process ended (%s)", h.process.ProcessState)
}

// close gives the process a moment to end by itself.
func (h *host) close() {
	if h.process == nil || h.process.ProcessState != nil {
		return
	}
	_ = h.process.Requests.Close()
	defer time.AfterFunc(5*time.Second, h.process.Kill).Stop()
	_ = h.process.Wait() // how it ends changes no result
}
