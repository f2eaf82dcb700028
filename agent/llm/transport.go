package llm

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/sashabaranov/go-openai"
)

const (
	longestBody    = 256 << 20
	longestBackoff = 30 * time.Second
	longestWait    = 10 * time.Minute // a server that asks for more is out of service
)

// An exchange is the HTTPDoer of one attempt. It sends the fields that go-openai
// would drop or refuse, and keeps the parts of the response that it hides.
type exchange struct {
	http      *http.Client
	fields    map[string]any
	status    int // 0 unless the whole response arrived
	header    http.Header
	complaint string        // the server's error message
	pause     time.Duration // that the message asks for
}

func (x *exchange) Do(req *http.Request) (*http.Response, error) {
	if err := x.addFields(req); err != nil {
		return nil, err
	}
	resp, err := x.http.Do(req)
	if err != nil {
		return nil, err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, longestBody))
	if err != nil {
		return nil, err
	}
	x.status, x.header = resp.StatusCode, resp.Header
	if c, found := complaintIn(body); found || x.status >= 300 {
		x.complaint, x.pause = cmp.Or(c.text, string(body), resp.Status), c.pause
		if x.status < 300 { // gateways wrap errors in a 200
			x.status = cmp.Or(c.status, x.status)
		}
		return nil, errors.New(x.complaint)
	}
	resp.Body = io.NopCloser(bytes.NewReader(body))
	return resp, nil
}

func (x *exchange) addFields(req *http.Request) error {
	if len(x.fields) == 0 {
		return nil
	}
	var body map[string]any
	if err := json.NewDecoder(req.Body).Decode(&body); err != nil {
		return err
	}
	maps.Copy(body, x.fields)
	encoded, err := json.Marshal(body)
	req.GetBody = func() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(encoded)), nil }
	req.Body, req.ContentLength = io.NopCloser(bytes.NewReader(encoded)), int64(len(encoded))
	return err
}

// transient reports whether the same request may succeed later.
func (x *exchange) transient() bool {
	if mentions(x.complaint, "insufficient_quota") || x.status != http.StatusTooManyRequests && tooLong(x.complaint) {
		return false
	}
	return x.status < 300 || x.status == http.StatusRequestTimeout || x.status == http.StatusTooManyRequests ||
		x.status >= 500 && x.status != http.StatusNotImplemented
}

// fault returns why the model gave no reply to this one prompt, where a server
// says so with an error, or else "".
func (x *exchange) fault() Fault {
	switch {
	case x.status != http.StatusBadRequest && x.status != http.StatusForbidden:
	case filtered(x.complaint):
		return Refused
	case outOfTokens(x.complaint):
		return Truncated
	}
	return ""
}

// wait returns the pause after a failed attempt, counted from 0.
func (x *exchange) wait(attempt int) time.Duration {
	if n, err := strconv.ParseFloat(x.header.Get("Retry-After-Ms"), 64); err == nil && n >= 0 {
		return time.Duration(min(n, 1e12) * float64(time.Millisecond))
	}
	if n, err := strconv.ParseFloat(x.header.Get("Retry-After"), 64); err == nil && n >= 0 {
		return time.Duration(min(n, 1e9) * float64(time.Second))
	}
	if at, err := http.ParseTime(x.header.Get("Retry-After")); err == nil {
		return max(0, time.Until(at))
	}
	first := time.Second / 2
	if x.status == http.StatusTooManyRequests { // so that the default retries outlast a limit by the minute
		first = 4 * time.Second
	}
	return cmp.Or(x.pause, min(longestBackoff, first<<min(attempt, 10)))
}

// send makes a call until it succeeds or cannot, and returns the time that the
// last attempt took. It keeps its slot while it waits, so that a server that
// asks for a pause is not sent other requests in this one's place.
func (c *Client) send(ctx context.Context, r *route, fields map[string]any,
	call func(context.Context, *openai.Client) error,
) (time.Duration, error) {
	select {
	case c.slots <- struct{}{}:
		defer func() { <-c.slots }()
	case <-ctx.Done():
		return 0, ctx.Err()
	}
	for attempt := 0; ; attempt++ {
		x := &exchange{http: c.http, fields: fields}
		config := openai.DefaultConfig(r.key)
		config.BaseURL, config.HTTPClient = r.BaseURL, x
		limited, cancel := context.WithTimeout(ctx, time.Duration(c.config.Timeout*float64(time.Second)))
		start := time.Now()
		err := call(limited, openai.NewClientWithConfig(config))
		cancel()
		switch wait := x.wait(attempt); {
		case err == nil:
			return time.Since(start), nil
		case ctx.Err() != nil:
			return 0, ctx.Err()
		case !x.transient() || attempt == *c.config.Retries:
			return 0, c.explain(r, x, err, attempt+1)
		case wait > longestWait:
			return 0, r.failure(x.status, err.Error(), fmt.Sprintf("it asks for a pause of %v: run again then", wait.Round(time.Second)))
		default:
			c.meter.retried(r.role)
			if err := c.sleep(ctx, wait); err != nil {
				return 0, err
			}
		}
	}
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return ctx.Err()
	}
}

// explain names the setting that mends a failed call.
func (c *Client) explain(r *route, x *exchange, err error, attempts int) error {
	message := err.Error()
	if x.complaint == "" && x.status != 0 {
		message = "the response is not that of an OpenAI-compatible server: " + message
	}
	var fix string
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		message, fix = fmt.Sprintf("no reply in %v seconds", c.config.Timeout), "raise llm.timeout or lower llm.concurrency"
	case x.fault() == Refused:
		fix = "use a server or a model without this content filter"
	case x.status == http.StatusUnauthorized || x.status == http.StatusForbidden:
		fix = "check the key in " + r.KeyEnv
		if r.KeyEnv == "" {
			fix = fmt.Sprintf("a role with its own server is sent no key unless llm.roles.%s.key_env names one", r.role)
		}
	case mentions(message, "insufficient_quota") || x.status == http.StatusPaymentRequired:
		fix = "add credit to the account, then run again to resume"
	case x.status == http.StatusTooManyRequests:
		fix = "lower llm.concurrency or raise llm.retries"
	case tooLong(message) && r.role == Embedding:
		fix = "lower llm.embed_chars or llm.embed_batch"
	case tooLong(message):
		fix = fmt.Sprintf("%s, lower %s, or give the server a longer context", r.shorten(), r.setting("max_tokens"))
	case x.transient():
		fix = fmt.Sprintf("check that the server is up at %s or OPENAI_BASE_URL, or raise llm.retries", r.setting("base_url"))
	case r.ReasoningEffort != "" && mentions(message, "reasoning", "thinking"):
		fix = "change or remove " + r.setting("reasoning_effort")
	case mentions(message, "max_tokens", "max_completion_tokens"):
		fix = "change " + r.setting("max_tokens")
	case mentions(message, "temperature"):
		fix = "change " + r.setting("temperature")
	default:
		fix = fmt.Sprintf("check %s, and %s, which usually ends in /v1", r.setting("model"), r.setting("base_url"))
	}
	if attempts > 1 {
		fix = fmt.Sprintf("gave up after %d attempts: %s", attempts, fix)
	}
	e := r.failure(x.status, message, fix)
	e.fault = x.fault()
	return e
}

// failure builds every ServerError. It keeps text only, since a wrapped error could hold the key.
func (r *route) failure(status int, message, fix string) *ServerError {
	if status < 300 {
		status = 0
	}
	return &ServerError{Purpose: r.role, URL: r.BaseURL, Status: status, Message: excerpt(r.redact(message), 400), Fix: fix}
}

// redact removes the key from what a server sent. A short key is a placeholder
// for a server that wants none, such as "none", and is also an ordinary word.
func (r *route) redact(s string) string {
	if len(r.key) < 8 {
		return s
	}
	return strings.ReplaceAll(s, r.key, "[key]")
}

// excerpt returns the start of s, on one line.
func excerpt(s string, chars int) string {
	s = strings.Join(strings.Fields(s), " ")
	if short := cut(s, chars); short != s {
		return short + "…"
	}
	return s
}

// cut returns at most the first n characters of s.
func cut(s string, n int) string {
	for at := range s {
		if n == 0 {
			return s[:at]
		}
		n--
	}
	return s
}
