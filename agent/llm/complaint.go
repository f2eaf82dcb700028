package llm

import (
	"encoding/json"
	"fmt"
	"strings"
	"time"
)

// A complaint is the error in a response's body.
type complaint struct {
	text   string        // with its codes, and its cause if a gateway passed one on
	status int           // the HTTP status that it names, or 0
	pause  time.Duration // that it asks for, or 0
}

// complaintIn finds the error in a body, which servers send as a string or as an
// object, and Gemini inside a list.
func complaintIn(body []byte) (c complaint, found bool) {
	type envelope struct{ Error any }
	var sent envelope
	if list := []envelope{}; json.Unmarshal(body, &sent) != nil && json.Unmarshal(body, &list) == nil && len(list) > 0 {
		sent = list[0]
	}
	object, isObject := sent.Error.(map[string]any)
	if !isObject {
		c.text, _ = sent.Error.(string)
		return c, sent.Error != nil
	}
	if code, _ := object["code"].(float64); 400 <= code && code < 600 {
		c.status = int(code)
	}
	c.pause = retryDelay(object["details"])
	if c.text, _ = object["message"].(string); c.text != "" {
		c.text += tags(object, "param", "code")
		c.addCause(object["metadata"])
	}
	return c, true
}

func tags(object map[string]any, keys ...string) (text string) {
	for _, key := range keys {
		if s, _ := object[key].(string); s != "" {
			text += fmt.Sprintf(" (%s %s)", key, s)
		}
	}
	return text
}

// addCause reads OpenRouter's metadata, beside which its message says only that
// a provider failed. It leaves out flagged_input, which is the user's text.
func (c *complaint) addCause(value any) {
	metadata, _ := value.(map[string]any)
	c.text += tags(metadata, "provider_name", "error_type")
	if reasons := metadata["reasons"]; reasons != nil {
		c.text += fmt.Sprintf(" (the input was flagged for %v)", reasons)
	}
	if metadata["raw"] == nil {
		return
	}
	raw, isText := metadata["raw"].(string)
	if !isText {
		encoded, _ := json.Marshal(metadata["raw"]) // it came from JSON
		raw = string(encoded)
	}
	if cause, _ := complaintIn([]byte(raw)); cause.text != "" {
		raw, c.pause = cause.text, max(c.pause, cause.pause)
	}
	c.text += ": " + raw
}

// retryDelay reads Gemini's RetryInfo. That is rounded down to whole seconds, so one is added.
func retryDelay(details any) time.Duration {
	list, _ := details.([]any)
	for _, detail := range list {
		object, _ := detail.(map[string]any)
		text, _ := object["retryDelay"].(string)
		if delay, err := time.ParseDuration(text); err == nil && delay >= 0 {
			return delay + time.Second
		}
	}
	return 0
}

func filtered(message string) bool {
	return mentions(message, "content_filter", "content_policy_violation", "error_type refusal", "input was flagged", "prompt was flagged")
}

func outOfTokens(message string) bool { return mentions(message, "output limit was reached") }

func tooLong(message string) bool {
	return mentions(message, "context length", "context_length", "context size", "context window",
		"too large to process", "prompt is too long", "maximum input length")
}

func mentions(message string, phrases ...string) bool {
	message = strings.ToLower(message)
	for _, phrase := range phrases {
		if strings.Contains(message, phrase) {
			return true
		}
	}
	return false
}
