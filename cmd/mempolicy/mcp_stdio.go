package main

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// A lineTransport is MCP's stdio transport, which answers a bad line with an error and goes on.
// The SDK's own ends there, and drops the calls that are under way when the input ends.
type lineTransport struct {
	mcp.Connection
	in  io.Reader
	out io.Writer

	mu         sync.Mutex // guards out and unanswered
	unanswered map[jsonrpc.ID]bool
}

const mostLineBytes = mcp.DefaultMaxLineLength

func (t *lineTransport) Connect(ctx context.Context) (_ mcp.Connection, err error) {
	checked, pipe := io.Pipe()
	go func() { pipe.CloseWithError(t.passGoodLines(pipe)) }()
	t.unanswered = map[jsonrpc.ID]bool{}
	t.Connection, err = (&mcp.IOTransport{Reader: checked, Writer: lineWriter{t}, MaxLineLength: -1}).Connect(ctx)
	return t, err
}

func (t *lineTransport) passGoodLines(to io.Writer) error {
	in := bufio.NewReader(t.in)
	for {
		line, err := readLine(in)
		switch text := bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff"))); {
		case len(line) > mostLineBytes:
			t.refuse(nil, jsonrpc.CodeInvalidRequest, fmt.Sprintf("a line may have %d bytes; send less at a time", mostLineBytes))
		case len(text) > 0 && t.admit(text):
			if _, err := to.Write(append(text, '\n')); err != nil {
				return err
			}
		}
		if err != nil {
			return fmt.Errorf("%w: %w", errInputEnded, err)
		}
	}
}

var errInputEnded = errors.New("stdin has ended")

// readLine keeps little more than mostLineBytes of a longer line.
func readLine(in *bufio.Reader) (line []byte, err error) {
	for more := true; more && err == nil; {
		var piece []byte
		if piece, more, err = in.ReadLine(); len(line) <= mostLineBytes {
			line = append(line, piece...)
		}
	}
	return line, err
}

func (t *lineTransport) admit(line []byte) bool {
	if !utf8.Valid(line) || !json.Valid(line) {
		t.refuse(nil, jsonrpc.CodeParseError, "the line is not JSON in UTF-8; send one whole message on each line")
		return false
	}
	if _, err := jsonrpc.DecodeMessage(line); err != nil && line[0] != '[' {
		var request struct{ ID json.RawMessage }
		_ = json.Unmarshal(line, &request) // without an id, the answer has null
		t.refuse(request.ID, jsonrpc.CodeInvalidRequest, err.Error())
		return false
	}
	return true
}

func (t *lineTransport) refuse(id json.RawMessage, code int64, message string) {
	if !isID(id) {
		id = nil
	}
	_ = json.NewEncoder(lineWriter{t}).Encode(map[string]any{ // if the host has gone, stdin ends too
		"jsonrpc": "2.0", "id": id, "error": jsonrpc.Error{Code: code, Message: message},
	})
}

func isID(value json.RawMessage) bool {
	return json.Unmarshal(value, new(string)) == nil || json.Unmarshal(value, new(float64)) == nil
}

func (t *lineTransport) Read(ctx context.Context) (jsonrpc.Message, error) {
	for {
		message, err := t.Connection.Read(ctx)
		switch {
		case err == nil:
			if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() && request.Method != "subscriptions/listen" {
				t.mu.Lock()
				t.unanswered[request.ID] = true
				t.mu.Unlock()
			}
			return message, nil
		case errors.Is(err, errInputEnded):
			t.finishCalls()
			return nil, err
		case errors.Is(err, io.EOF), errors.Is(err, io.ErrClosedPipe), ctx.Err() != nil:
			return nil, err
		}
		t.refuse(nil, jsonrpc.CodeInvalidRequest, err.Error()) // a bad batch
	}
}

func (t *lineTransport) Write(ctx context.Context, message jsonrpc.Message) error {
	err := t.Connection.Write(ctx, message)
	if response, ok := message.(*jsonrpc.Response); ok {
		t.mu.Lock()
		delete(t.unanswered, response.ID)
		t.mu.Unlock()
	}
	return err
}

func (t *lineTransport) finishCalls() {
	const grace = 5 * time.Second
	for start := time.Now(); time.Since(start) < grace; time.Sleep(5 * time.Millisecond) {
		t.mu.Lock()
		left := len(t.unanswered)
		t.mu.Unlock()
		if left == 0 {
			return
		}
	}
}

// A lineWriter keeps the SDK's lines and the refusals apart.
type lineWriter struct{ t *lineTransport }

func (w lineWriter) Write(line []byte) (int, error) {
	w.t.mu.Lock()
	defer w.t.mu.Unlock()
	return w.t.out.Write(line)
}

func (lineWriter) Close() error { return nil }
