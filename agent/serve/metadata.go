package serve

import (
	"bytes"
	"encoding/json"
	"strconv"
	"strings"
)

// Metadata is a JSON object of the caller's own, which never enters a context. The zero
// value is empty. It is not a map, so that messages and entries can be compared.
type Metadata struct{ object string } // with its keys in order

const mostMetadataBytes = 4096

// MetadataOf encodes values as JSON, in which they may take 4,096 bytes.
func MetadataOf(values map[string]any) (m Metadata, err error) {
	b, err := json.Marshal(values)
	if err != nil {
		return m, refuse(ErrInvalid, "metadata: %w", err)
	}
	return m, m.UnmarshalJSON(b)
}

// Map returns the values as encoding/json reads them, with each number a json.Number.
func (m Metadata) Map() map[string]any {
	values, _ := decodeObject(m.object) // it is valid, or empty
	return values
}

func decodeObject(object string) (values map[string]any, err error) {
	decoder := json.NewDecoder(strings.NewReader(object))
	decoder.UseNumber()
	return values, decoder.Decode(&values)
}

func encodeObject(values map[string]any) Metadata {
	if len(values) == 0 {
		return Metadata{}
	}
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(values) // they have just been decoded
	return Metadata{strings.TrimSpace(b.String())}
}

func (m Metadata) String() string {
	if m.object == "" {
		return "{}"
	}
	return m.object
}

// MarshalJSON implements json.Marshaler.
func (m Metadata) MarshalJSON() ([]byte, error) { return []byte(m.String()), nil }

// UnmarshalJSON implements json.Unmarshaler.
func (m *Metadata) UnmarshalJSON(b []byte) error {
	values, err := decodeObject(string(b))
	if err != nil {
		return refuse(ErrInvalid, `metadata is %.60s; give an object, like {"project": "atlas"}`, b)
	}
	if *m = encodeObject(values); len(m.object) > mostMetadataBytes {
		return refuse(ErrInvalid, "metadata has %d bytes, and the limit is %d; send less", len(m.object), mostMetadataBytes)
	}
	return nil
}

// compare counts the keys of wanted under which m has the same value, and another.
func (m Metadata) compare(wanted map[string]any) (same, other int) {
	held := m.Map()
	for key, value := range wanted {
		if own, has := held[key]; has && equalValues(own, value) {
			same++
		} else if has {
			other++
		}
	}
	return same, other
}

// equalValues takes 1 for 1.0, but tells long whole numbers apart.
func equalValues(a, b any) bool {
	x, xIsNumber := a.(json.Number)
	y, yIsNumber := b.(json.Number)
	if xIsNumber && yIsNumber && strings.ContainsAny(string(x+y), ".eE") {
		first, _ := strconv.ParseFloat(string(x), 64) // out of range, it is infinite
		second, _ := strconv.ParseFloat(string(y), 64)
		return first == second
	}
	return encodeObject(map[string]any{"": a}) == encodeObject(map[string]any{"": b})
}
