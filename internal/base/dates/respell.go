package dates

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"
)

// Respell rewrites each "time" and "expires" in an object's lists as a time.Time reads it.
// Whatever is not a list of objects is left for the caller's decoder to refuse.
func Respell(object map[string]json.RawMessage, lists ...string) error {
	for _, list := range lists {
		var items []map[string]json.RawMessage
		if json.Unmarshal(object[list], &items) != nil {
			continue
		}
		changed := false
		for i, item := range items {
			for _, key := range slices.Sorted(maps.Keys(item)) {
				isDate := strings.EqualFold(key, "time") || strings.EqualFold(key, "expires")
				if !isDate || new(time.Time).UnmarshalJSON(item[key]) == nil {
					continue
				}
				when, err := fromJSON(item[key])
				if err != nil {
					return fmt.Errorf("%s, item %d: %s %w", list, i+1, key, err)
				}
				if item[key], err = json.Marshal(when); err != nil {
					return fmt.Errorf("%s, item %d: %s has an offset of a day or more", list, i+1, key)
				}
				changed = true
			}
		}
		if changed {
			object[list], _ = json.Marshal(items) // they have just been decoded
		}
	}
	return nil
}

// fromJSON reads a string or a number. A blank string is the zero time.
func fromJSON(value json.RawMessage) (time.Time, error) {
	text := string(value)
	if json.Unmarshal(value, &text) == nil && strings.TrimSpace(text) == "" {
		return time.Time{}, nil
	}
	return Parse(text)
}
