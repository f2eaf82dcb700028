package remote

import (
	"encoding/json"
	"errors"
	"math"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/mempolicy/mempolicy/agent/serve"
)

var valueSchemas = map[reflect.Type]*jsonschema.Schema{
	reflect.TypeFor[label]():           {Types: []string{"string", "integer"}},
	reflect.TypeFor[moment]():          {Types: []string{"string", "number"}},
	reflect.TypeFor[rating]():          {Types: []string{"boolean", "number"}},
	reflect.TypeFor[staleness]():       {Types: []string{"array", "boolean"}, Items: &jsonschema.Schema{Type: "string"}},
	reflect.TypeFor[json.RawMessage](): {Types: []string{"object", "array", "string", "number", "boolean", "null"}},
	reflect.TypeFor[[]byte]():          {Type: "string", ContentEncoding: "base64"},
	reflect.TypeFor[serve.Sources]():   {Type: "array", Items: &jsonschema.Schema{Type: "string"}},
	reflect.TypeFor[serve.Metadata]():  {Type: "object"},
	reflect.TypeFor[expiry]():          {Types: []string{"string", "number"}},
	reflect.TypeFor[time.Time]():       {Type: "string", Format: "date-time"},
}

func init() {
	valueSchemas[reflect.TypeFor[serve.Removals]()] = &jsonschema.Schema{Type: "array", Items: schemaOf[serve.Removal]()}
}

// A label is a string, or a number as it was written.
type label string

func (l *label) UnmarshalJSON(b []byte) error {
	if b[0] == '"' {
		return json.Unmarshal(b, (*string)(l))
	}
	return json.Unmarshal(b, (*json.Number)(l))
}

func labelTexts(labels []label) (texts []string) {
	if labels != nil {
		texts = []string{}
	}
	for _, l := range labels {
		texts = append(texts, string(l))
	}
	return texts
}

// A moment is an ISO 8601 time, in UTC unless it names its offset, or Unix seconds.
// As in a file of chat logs, the number 20240901 is a day.
type moment time.Time

func (m *moment) UnmarshalJSON(b []byte) error {
	const year3000 = 32_503_680_000 // so that milliseconds are refused
	var seconds float64
	if json.Unmarshal(b, &seconds) == nil {
		t, err := time.UnixMicro(int64(math.Round(seconds*1e6))).UTC(), error(nil)
		if seconds < 0 || seconds >= year3000 {
			err = errors.New("out of range")
		} else if seconds >= 1e7 && seconds < 1e8 {
			t, err = time.Parse("20060102", strconv.FormatFloat(seconds, 'f', -1, 64))
		}
		*m = moment(t)
		return err
	}
	var text string
	if err := json.Unmarshal(b, &text); err != nil {
		return err
	}
	text = strings.Replace(strings.ToUpper(strings.TrimSpace(text)), " ", "T", 1)
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05Z0700", "2006-01-02T15:04:05Z07", "2006-01-02T15:04:05", "2006-01-02T15:04Z07:00", "2006-01-02T15:04", time.DateOnly, "20060102"} {
		if t, err := time.Parse(layout, text); err == nil {
			*m = moment(t)
			return nil
		}
	}
	return errors.New("not a time")
}

// An expiry is a moment, or "never".
type expiry moment

func (e *expiry) UnmarshalJSON(b []byte) error {
	if string(b) == `"never"` {
		return nil
	}
	if seconds, err := strconv.ParseFloat(string(b), 64); err == nil && seconds < 1e9 && (seconds < 2e7 || seconds >= 3e7) {
		return invalid("expires is %s, which looks like a duration; give the time itself, like 2031-03-15T09:30:00Z", b)
	}
	return (*moment)(e).UnmarshalJSON(b)
}

// A rating is true, false or a number.
type rating float64

func (r *rating) UnmarshalJSON(b []byte) error {
	switch string(b) {
	case "true":
		*r = 1
	case "false":
		*r = 0
	default:
		return json.Unmarshal(b, (*float64)(r))
	}
	return nil
}

// staleness is a list of ids, true for some that are not named, or false for none.
type staleness struct {
	ids     []label
	unnamed bool
}

func (s *staleness) UnmarshalJSON(b []byte) error {
	if b[0] == '[' {
		return json.Unmarshal(b, &s.ids)
	}
	err := json.Unmarshal(b, &s.unnamed)
	if !s.unnamed {
		s.ids = []label{}
	}
	return err
}
