package answers

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/mempolicy/mempolicy/experiments/results"
	"github.com/mempolicy/mempolicy/internal/reader"
	"github.com/mempolicy/mempolicy/internal/text"
)

// A note is the entries that are shown under one date.
type note struct {
	at    int // of the latest message that it comes from, or -1
	parts []string
	// single says that it comes from that message alone.
	single bool
}

// notesOf lays out a context for the reader, in the order of the conversation,
// with the parts of a message together. Entries without sources keep their own order.
func (ep *episode) notesOf(c *results.Context) ([]reader.Entry, error) {
	var notes []note
	for _, entry := range ep.entriesOf(c) {
		n := note{at: -1, single: len(entry.Sources) == 1}
		for _, id := range entry.Sources {
			at, known := ep.turns[id]
			if !known || at < 0 {
				return nil, fmt.Errorf("its source %q is not the id of exactly one message", id)
			}
			n.at = max(n.at, at)
		}
		if n.parts = []string{entry.Text}; entry.Text == "" && n.at >= 0 {
			n.parts[0] = ep.Events[ep.turns[entry.Sources[0]]].Text
		}
		if i := slices.IndexFunc(notes, func(other note) bool { return n.single && other.single && other.at == n.at }); i >= 0 {
			notes[i].parts = append(notes[i].parts, n.parts...)
		} else {
			notes = append(notes, n)
		}
	}
	slices.SortStableFunc(notes, func(a, b note) int { return a.at - b.at })
	entries := make([]reader.Entry, len(notes))
	for i, n := range notes {
		if n.at >= 0 {
			message := &ep.Events[n.at]
			sortParts(n.parts, message.Text)
			if entries[i].Time = message.Time; n.single {
				entries[i].Role = message.Role
			}
		}
		entries[i].Text = text.Join(n.parts)
	}
	return entries, nil
}

// entriesOf takes a context that has only sources for whole turns. Exact repeats were one entry.
func (ep *episode) entriesOf(c *results.Context) (entries []results.ContextEntry) {
	if c.Entries != nil {
		return c.Entries
	}
	byText := map[string]int{}
	for _, id := range c.Sources {
		said := ep.Events[max(ep.turns[id], 0)].Text // notesOf refuses an unknown id
		if _, seen := byText[said]; !seen {
			byText[said], entries = len(entries), append(entries, results.ContextEntry{})
		}
		entries[byText[said]].Sources = append(entries[byText[said]].Sources, id)
	}
	return entries
}

// sortParts puts parts in the order of their message. A terse or rewritten part
// is no substring of it, so a part's place is the median of its words' places,
// among the words that the message has once.
func sortParts(parts []string, message string) {
	if len(parts) < 2 {
		return
	}
	places := map[string][]int{}
	for i, word := range words(message) {
		places[word] = append(places[word], i)
	}
	place := func(part string) int {
		var unique, first []int
		for _, word := range words(part) {
			if found := places[word]; len(found) == 1 {
				unique = append(unique, found[0])
			} else if found != nil {
				first = append(first, found[0])
			}
		}
		if unique == nil {
			return slices.Max(append(first, 0))
		}
		slices.Sort(unique)
		return unique[len(unique)/2]
	}
	slices.SortStableFunc(parts, func(a, b string) int { return cmp.Compare(place(a), place(b)) })
}

func words(s string) []string {
	return strings.FieldsFunc(strings.ToLower(s), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsNumber(r) })
}
