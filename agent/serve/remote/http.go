package remote

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"net/http"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"

	"github.com/mempolicy/mempolicy/agent/serve"
	"github.com/mempolicy/mempolicy/policy"
	"github.com/mempolicy/mempolicy/sandbox"
)

const scopePath = "/v1/scopes/{scope}"

// countKey carries the header by which an experiment says that max_tokens counts the entries' text alone.
type countKey struct{}

// Handler serves m's routes. If token is empty, it answers only requests that
// name a loopback host, and must listen only on a loopback address; otherwise it
// wants the token as a bearer. It never answers a web page.
func Handler(m *serve.Memory, token string) http.Handler {
	if token == "" {
		return HandlerWithTokens(m, nil)
	}
	return HandlerWithTokens(m, map[string]serve.Access{token: {Write: []string{everyScope}}})
}

// HandlerWithTokens is Handler for several tokens, each with its own limits, which hold for MCP too.
// The metrics need a token that may read "*", and swapping the policy one that may write it.
func HandlerWithTokens(m *serve.Memory, tokens map[string]serve.Access) http.Handler {
	mux := http.NewServeMux()
	for pattern, handler := range routes(m) {
		mux.Handle(pattern, handler)
	}
	mux.Handle("/", noRoute(mux))
	return guard(mux, tokens)
}

// noRoute answers in JSON, like every other route, and tells a wrong method from a wrong path.
func noRoute(mux *http.ServeMux) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		var allowed []string
		for _, method := range []string{http.MethodGet, http.MethodPost, http.MethodPut, http.MethodPatch, http.MethodDelete} {
			other := *r
			other.Method = method
			if _, pattern := mux.Handler(&other); pattern != "/" {
				allowed = append(allowed, method)
			}
		}
		if allowed == nil {
			fail(w, http.StatusNotFound, "there is no such route; /openapi.json lists them")
			return
		}
		w.Header().Set("Allow", strings.Join(allowed, ", "))
		fail(w, http.StatusMethodNotAllowed, "this route takes "+strings.Join(allowed, " or ")+"; /openapi.json describes it")
	}
}

func routes(m *serve.Memory) map[string]http.Handler {
	mcp := newMCPHandler(m)
	routes := map[string]http.Handler{
		"GET /healthz":      jsonHandler(func(*http.Request) (any, error) { return finished(m.Check()) }),
		"GET /metrics":      forAll(reading, promhttp.HandlerFor(prometheus.Gatherers{m.Metrics(), prometheus.DefaultGatherer}, promhttp.HandlerOpts{})),
		"GET /openapi.json": jsonHandler(func(*http.Request) (any, error) { return describeAPI(), nil }),
		"GET /v1/policy":    jsonHandler(func(*http.Request) (any, error) { return m.Policy(), nil }),
		"PUT /v1/policy":    forAll(writing, jsonHandler(func(r *http.Request) (any, error) { return swapPolicy(m, r) })),
		"GET /v1/scopes":    listScopes.handler(m),
		"POST /mcp":         http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { mcp.ServeHTTP(w, r.WithContext(unbound(r.Context()))) }),

		"POST " + scopePath + "/mcp": mcp,
	}
	for _, op := range operations {
		routes[op.method+" "+scopePath+op.path] = op.handler(m)
	}
	return routes
}

func (op operation) handler(m *serve.Memory) jsonHandler {
	return func(r *http.Request) (any, error) {
		args, err := op.readArguments(r)
		if err != nil {
			return nil, err
		}
		return op.call(context.WithValue(unbound(r.Context()), countKey{}, r.Header.Get("Mempolicy-Count")), m, r.PathValue("scope"), args)
	}
}

func swapPolicy(m *serve.Memory, r *http.Request) (any, error) {
	body, err := readBody(r, mostUploadBytes)
	if err != nil {
		return nil, err
	}
	f, err := policy.DecodeWithWriter(body)
	if err != nil {
		return nil, invalid("%w", err)
	}
	err = m.SetPolicy(f)
	return m.Policy(), err
}

var errTooLarge = errors.New("the request is too large")

func readBody(r *http.Request, most int64) (body []byte, err error) {
	if r.ContentLength <= most {
		body, err = io.ReadAll(io.LimitReader(r.Body, most+1))
	}
	switch {
	case r.ContentLength > most || int64(len(body)) > most:
		return nil, fmt.Errorf("%w: its body may have %d bytes; send less at a time", errTooLarge, most)
	case err != nil:
		return nil, invalid("the body did not arrive whole: %w", err)
	case !utf8.Valid(body):
		return nil, invalid("the body is not UTF-8; send it in that encoding")
	}
	return bytes.TrimSpace(bytes.TrimPrefix(body, []byte("\ufeff"))), nil
}

func parseArguments(object []byte) (arguments, error) {
	args := arguments{}
	if len(object) == 0 || string(object) == "null" {
		return args, nil
	}
	err := json.Unmarshal(object, &args)
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return nil, invalid("the body is not JSON at byte %d: %w", syntax.Offset, err)
	} else if err != nil {
		return nil, invalid(`the body is %.40s; send one object, like {"text": "..."} or {"messages": [...]}`, object)
	}
	return args, nil
}

// readArguments takes the body's values, or for a GET the query's, and the path's.
func (op operation) readArguments(r *http.Request) (arguments, error) {
	body, err := readBody(r, op.mostBytes)
	if err != nil {
		return nil, err
	}
	args, err := parseArguments(body)
	if err != nil {
		return nil, err
	}
	set := func(key, value string) {
		args[key], _ = json.Marshal(value) // a string cannot fail
		if n, err := strconv.Atoi(value); err == nil && op.input().Properties[key] != nil && op.input().Properties[key].Type == "integer" {
			args[key] = strconv.AppendInt(nil, int64(n), 10)
		}
	}
	for key, values := range r.URL.Query() {
		if op.method != http.MethodGet {
			return nil, invalid("%.40q is in the URL; put it in the JSON body", key)
		}
		set(key, values[0])
	}
	for _, key := range op.input().PropertyOrder {
		if op.inPath(key) {
			set(key, r.PathValue(key))
		}
	}
	return args, nil
}

func (op operation) inPath(key string) bool { return strings.Contains(op.path, "{"+key+"}") }

// A jsonHandler answers with a value, or an error and the status that suits it.
type jsonHandler func(*http.Request) (any, error)

func (h jsonHandler) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	answer, err := h(r)
	if err != nil {
		status := statusOf(err)
		if status == http.StatusInternalServerError || errors.Is(err, serve.ErrDisk) {
			slog.Error("request failed", "route", r.Pattern, "error", err)
		}
		fail(w, status, err.Error())
		return
	}
	send(w, http.StatusOK, answer)
}

func statusOf(err error) int {
	_, toolFailed := errors.AsType[sandbox.Failure](err)
	switch {
	case errors.Is(err, serve.ErrInvalid), errors.Is(err, sandbox.ErrInput):
		return http.StatusBadRequest
	case errors.Is(err, serve.ErrForbidden):
		return http.StatusForbidden
	case errors.Is(err, serve.ErrNotFound):
		return http.StatusNotFound
	case errors.Is(err, serve.ErrConflict):
		return http.StatusConflict
	case errors.Is(err, errTooLarge):
		return http.StatusRequestEntityTooLarge
	case toolFailed:
		return http.StatusUnprocessableEntity
	case errors.Is(err, serve.ErrClosed), errors.Is(err, serve.ErrWriter), errors.Is(err, sandbox.ErrNoEngine), errors.Is(err, context.Canceled),
		errors.Is(err, serve.ErrDisk), errors.Is(err, serve.ErrLingers):
		return http.StatusServiceUnavailable
	}
	return http.StatusInternalServerError
}

type failure struct {
	Error string `json:"error"`
}

func fail(w http.ResponseWriter, status int, message string) { send(w, status, failure{message}) }

func send(w http.ResponseWriter, status int, answer any) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_ = json.NewEncoder(w).Encode(answer) // the client has gone
}
