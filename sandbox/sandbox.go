// Package sandbox runs untrusted tools, JSON in and JSON out, inside wazero.
//
// A tool is a WASI module or a JavaScript script. It has no files, network,
// environment or real clock, runs within Limits, and starts every call from the
// same state. The boundary is WebAssembly's, inside this process:
// docs/reference/sandbox.md says what that cannot isolate.
package sandbox

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"unicode/utf8"
)

// A Language says how a tool's code is run.
type Language string

const (
	// WASI is a preview 1 command module that reads stdin and writes stdout.
	WASI Language = "wasi"
	// JavaScript is a script that defines function run(input).
	JavaScript Language = "javascript"
)

// A Tool is untrusted code that maps one JSON value to another.
type Tool struct {
	Language Language
	Code     []byte
}

// Options configure a Sandbox. The zero value is ready to use.
type Options struct {
	Limits Limits
	// EnginePath is the JavaScript engine's file, by default DefaultEnginePath.
	// It is not read until a JavaScript tool runs.
	EnginePath string
	// Log, if set, receives the first 64 KiB of each call's console or stderr,
	// in one Write after the call. Writes never overlap.
	Log io.Writer
}

// A Sandbox runs tools. It is safe for concurrent use.
type Sandbox struct {
	limits Limits
	wasi   *wasiRunner
	js     *jsRunner

	logMu sync.Mutex
	log   io.Writer

	mu     sync.RWMutex // held for reading by each call, so that Close waits for them
	closed bool
}

// New returns a Sandbox, which the caller must Close.
func New(ctx context.Context, opts Options) (*Sandbox, error) {
	limits := opts.Limits.withDefaults()
	if err := limits.validate(); err != nil {
		return nil, err
	}
	wasi, err := newWASIRunner(ctx)
	if err != nil {
		return nil, err
	}
	return &Sandbox{limits: limits, wasi: wasi, js: newJSRunner(opts.EnginePath), log: opts.Log}, nil
}

// Run calls the tool with one JSON value and returns the one it answers,
// without surrounding space. If the tool is at fault, the error wraps a
// Failure; if ctx ends first, it is ctx's error. Run retains no argument.
func (s *Sandbox) Run(ctx context.Context, tool Tool, input []byte) ([]byte, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if s.closed {
		return nil, ErrClosed
	}
	if err := s.admit(ctx, tool, input); err != nil {
		return nil, err
	}
	c := newCall(s.limits, input)
	var err error
	switch tool.Language {
	case WASI:
		err = s.wasi.run(ctx, tool.Code, c)
	case JavaScript:
		err = s.js.run(ctx, tool.Code, c)
	default:
		err = fmt.Errorf("unknown tool language %q; use %q or %q", tool.Language, WASI, JavaScript)
	}
	s.writeLog(c.log.data)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), err)
	}
	output := bytes.TrimSpace(c.output.data)
	if !json.Valid(output) || !utf8.Valid(output) {
		return nil, ErrNotJSON.withf("the tool wrote %.200q; it must write one JSON value in UTF-8", output)
	}
	return output, nil
}

// admit refuses a call that need not start.
func (s *Sandbox) admit(ctx context.Context, tool Tool, input []byte) error {
	switch {
	case len(tool.Code) > s.limits.Code:
		return ErrCodeSize.withf("the tool is over %d bytes", s.limits.Code)
	case len(input) > s.limits.Memory:
		return fmt.Errorf("%w: it is larger than the memory limit of %d bytes", ErrInput, s.limits.Memory)
	case !utf8.Valid(input):
		return fmt.Errorf("%w: it is not UTF-8; save it in that encoding", ErrInput)
	case !json.Valid(input):
		return explainInput(input)
	}
	return ctx.Err()
}

func explainInput(input []byte) error {
	cause := json.Unmarshal(input, new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](cause); ok {
		cause = fmt.Errorf("line %d: %w", 1+bytes.Count(input[:syntax.Offset], []byte("\n")), cause)
	}
	return fmt.Errorf(`%w: %w; give one JSON value, such as {"a": 1} or "text" with its quotes`, ErrInput, cause)
}

func (s *Sandbox) writeLog(text []byte) {
	if s.log == nil || len(text) == 0 {
		return
	}
	s.logMu.Lock()
	defer s.logMu.Unlock()
	_, _ = s.log.Write(text) // a broken log must not change a tool's result
}

// Close waits for running calls, then frees compiled code. Later calls to Run
// return ErrClosed.
func (s *Sandbox) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.closed {
		return nil
	}
	s.closed = true
	return errors.Join(s.wasi.close(), s.js.close())
}
