package llm

import (
	"errors"
	"fmt"
)

// ErrNotConfigured says that no server was named and no key was given.
var ErrNotConfigured = errors.New("no model server is set: set OPENAI_BASE_URL (such as http://127.0.0.1:8080/v1) " +
	"and, if it needs one, OPENAI_API_KEY; or set base_url under [llm]")

// A Fault is why a reply cannot be used.
type Fault string

// The faults of a reply.
const (
	Empty     Fault = "empty"     // no text, or only reasoning
	Truncated Fault = "truncated" // cut off at the token limit
	Refused   Fault = "refused"   // declined by the model or a content filter
	NoJSON    Fault = "no_json"   // holds no JSON of the shape asked for
	Invalid   Fault = "invalid"   // well formed, but rejected by its caller's check
)

// A ReplyError is a reply that arrived and cannot be used. It is the model's
// failure, to be counted; the run goes on.
type ReplyError struct {
	Purpose string
	Fault   Fault
	Detail  string
}

func (e *ReplyError) Error() string {
	return fmt.Sprintf("llm %s: unusable reply (%s): %s", e.Purpose, e.Fault, e.Detail)
}

// Unusable reports whether err is a [ReplyError]. Every other error ends the run.
func Unusable(err error) bool {
	_, ok := errors.AsType[*ReplyError](err)
	return ok
}

// A ServerError is an outage, or a request that the server will not take as it
// is configured. It ends the run.
type ServerError struct {
	Purpose string
	URL     string
	Status  int    // the HTTP status, or 0 if it has no bearing
	Message string // what went wrong, without the key
	Fix     string // the setting to change

	fault Fault // set if it concerns one prompt only, so that a chat can count it and go on
}

func (e *ServerError) Error() string {
	status := ""
	if e.Status != 0 {
		status = fmt.Sprintf("status %d: ", e.Status)
	}
	return fmt.Sprintf("llm %s at %s: %s%s; %s", e.Purpose, e.URL, status, e.Message, e.Fix)
}

// A CapError says that the next request could pass the spending cap, and was not sent.
type CapError struct {
	Setting      string // "cap_tokens" or "cap_cost"
	Limit, Spent float64
}

func (e *CapError) Error() string {
	if e.Spent == 0 {
		return fmt.Sprintf("one request, with its longest reply, could pass llm.%s = %.10g; raise the cap, or lower llm.max_tokens", e.Setting, e.Limit)
	}
	when := "before"
	if e.Spent > e.Limit {
		when = "after"
	}
	return fmt.Sprintf("stopped %s passing llm.%s = %.10g, with %.6g spent; cached replies are free, "+
		"so run again to resume, or raise the cap", when, e.Setting, e.Limit, e.Spent)
}
