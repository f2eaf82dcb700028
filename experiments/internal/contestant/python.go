package contestant

import (
	"bufio"
	"cmp"
	"context"
	_ "embed"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"time"

	"github.com/mempolicy/mempolicy/internal/text"
)

//go:embed host.py
var hostSource string

// A host is a Python process that holds a class. Each request and each answer is a line of JSON.
type host struct {
	spec     *Spec
	analyser text.Analyser
	process  *exec.Cmd // nil until the first episode
	requests io.WriteCloser
	output   io.ReadCloser
	answers  *bufio.Scanner
}

func interpreter() string {
	usual := "python3"
	if runtime.GOOS == "windows" {
		usual = "python"
	}
	return cmp.Or(os.Getenv("MEMPOLICY_PYTHON"), usual)
}

func (h *host) start() (err error) {
	process := exec.Command(interpreter(), "-c", hostSource)
	process.Env = append([]string{"PYTHONHASHSEED=0"}, os.Environ()...) // so that sets keep their order from run to run
	process.Stderr = os.Stderr
	if h.requests, err = process.StdinPipe(); err != nil {
		return err
	}
	if h.output, err = process.StdoutPipe(); err != nil {
		return err
	}
	if err := process.Start(); err != nil {
		return fmt.Errorf("%w; install Python 3.11 or later, or set MEMPOLICY_PYTHON to its path", err)
	}
	h.process, h.answers = process, bufio.NewScanner(h.output)
	h.answers.Buffer(nil, mostAnswerBytes)
	return nil
}

func (h *host) begin(ctx context.Context, terms Terms) error {
	if h.process == nil {
		if err := h.start(); err != nil {
			return err
		}
	}
	source, class, _ := SplitClass(h.spec.Python)
	_, err := h.call(ctx, route{name: "begin"}, map[string]any{"source": source, "name": class, "terms": terms, "options": keepFloats(h.spec.Options)})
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
	defer context.AfterFunc(ctx, h.kill)()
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
			request = h.analyser.Analyse(*line.Count).Tokens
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
	if _, err := h.requests.Write(append(line, '\n')); err == nil && h.answers.Scan() {
		if json.Unmarshal(h.answers.Bytes(), answer) != nil {
			return fmt.Errorf("%s printed %s as it started; set MEMPOLICY_PYTHON to a plain Python", interpreter(), excerpt(h.answers.Bytes()))
		}
		return nil
	}
	if h.close(); errors.Is(h.answers.Err(), bufio.ErrTooLong) {
		return errTooLong
	}
	return fmt.Errorf("its Python process ended (%s)", h.process.ProcessState)
}

// kill also closes the pipes, which a process that the class has forked may hold open.
func (h *host) kill() {
	_, _, _ = h.process.Process.Kill(), h.requests.Close(), h.output.Close() // each may be done already
}

// close gives the process a moment to end by itself.
func (h *host) close() {
	if h.process == nil || h.process.ProcessState != nil {
		return
	}
	_ = h.requests.Close()
	defer time.AfterFunc(5*time.Second, h.kill).Stop()
	_ = h.process.Wait() // how it ends changes no result
}
