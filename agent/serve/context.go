package serve

import (
	"cmp"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/internal/text"
	"github.com/mempolicy/mempolicy/memory"
)

// contextOf writes entries as dated lines, oldest first. The parts of a message share one.
func contextOf(entries []*memory.Entry) string {
	entries = slices.SortedFunc(slices.Values(entries), oldestFirst)
	var b strings.Builder
	var texts []string
	for i, e := range entries {
		texts = append(texts, strings.TrimSpace(e.Doc.Text))
		if i+1 == len(entries) || !areSiblings(e, entries[i+1]) {
			b.WriteString(contextLine(e, text.Join(texts)))
			texts = texts[:0]
		}
	}
	return b.String()
}

func oldestFirst(a, b *memory.Entry) int {
	return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Event(), b.Event()), cmp.Compare(a.ID, b.ID))
}

func areSiblings(a, b *memory.Entry) bool {
	isPart := func(e *memory.Entry) bool { return e.Form == memory.Part || e.Form == memory.Terse }
	return isPart(a) && isPart(b) && a.Event() == b.Event() && a.Time.Equal(b.Time)
}

// indent keeps a text's own lines from passing for entries.
var indent = strings.NewReplacer("\r\n", "\n  ", "\n", "\n  ", "\r", "\n  ", "\v", "\n  ", "\f", "\n  ",
	"\u0085", "\n  ", "\u2028", "\n  ", "\u2029", "\n  ")

// contextLine labels a text with e's date and role. The agent knows recalled text by this label.
func contextLine(e *memory.Entry, text string) string {
	label := e.Time.Format("2006-01-02 15:04")
	if roleOf(e) != "user" {
		label += ", " + e.Role
	}
	return "[" + label + "] " + indent.Replace(strings.TrimSpace(text)) + "\n"
}
