package contestant

import (
	"bytes"
	"encoding/json"
	"fmt"
	"time"
)

// A message is all that a contestant learns of an event.
type message struct {
	ID      string     `json:"id"`
	Text    string     `json:"text"`
	Role    string     `json:"role"`
	Time    *time.Time `json:"time"` // null where the stream has none
	Session string     `json:"session"`
}

// A query is all that a contestant learns of a question.
type query struct {
	Query     string `json:"query"`
	MaxTokens int    `json:"max_tokens"`
}

// An entry is an element of a contestant's answer.
type entry struct {
	Text    *string  `json:"text"`
	Sources []string `json:"sources"`
	ID      any      `json:"id"` // an observed id, or one of the contestant's own
}

func excerpt(answer []byte) string { return fmt.Sprintf("%.200q", bytes.TrimSpace(answer)) }

func readEntries(answer []byte) (entries []entry, err error) {
	var object struct{ Entries json.RawMessage }
	if json.Unmarshal(answer, &object) != nil || object.Entries == nil {
		return nil, fmt.Errorf(`it answered %s; answer JSON like {"entries": [{"text": "...", "sources": ["..."]}]}`, excerpt(answer))
	}
	var elements []json.RawMessage
	if json.Unmarshal(object.Entries, &elements) != nil {
		return nil, fmt.Errorf("its entries are %s; give a list", excerpt(object.Entries))
	}
	entries = make([]entry, len(elements))
	for i, element := range elements {
		if json.Unmarshal(element, &entries[i]) != nil || entries[i].Text == nil {
			return nil, fmt.Errorf(`its entry %d is %s; give an object whose "text" is a string, and whose "sources" are a list of ids`, i+1, excerpt(element))
		}
	}
	return entries, nil
}

// readSpent returns the tokens that an answer says were spent. An answer need not be JSON at all.
func readSpent(answer []byte) (int, error) {
	const mostSpent = 1e9
	var object struct{ Spent json.RawMessage }
	var spent float64
	said := json.Unmarshal(answer, &object) == nil && object.Spent != nil
	if said && (json.Unmarshal(object.Spent, &spent) != nil || spent < 0 || spent > mostSpent) {
		return 0, fmt.Errorf("it says that it spent %s; give a number of tokens from 0", excerpt(object.Spent))
	}
	return int(spent), nil
}
