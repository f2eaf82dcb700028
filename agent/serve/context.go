package serve

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"github.com/mempolicy/mempolicy/internal/text"
	"github.com/mempolicy/mempolicy/memory"
)

// A datedLine is a line of a context.
type datedLine struct {
	time time.Time
	text string
}

// linesOf writes entries as dated lines, oldest first. The parts of a message share one.
func linesOf(entries []*memory.Entry) (lines []datedLine) {
	entries = slices.SortedFunc(slices.Values(entries), oldestFirst)
	var texts []string
	for i, e := range entries {
		texts = append(texts, strings.TrimSpace(e.Doc.Text))
		if i+1 == len(entries) || !areSiblings(e, entries[i+1]) {
			lines, texts = append(lines, datedLine{e.Time, contextLine(e, text.Join(texts))}), texts[:0]
		}
	}
	return lines
}

// contextOf joins the lines of one scope or several, oldest first.
func contextOf(lines []datedLine) string {
	slices.SortStableFunc(lines, func(a, b datedLine) int { return a.time.Compare(b.time) })
	var b strings.Builder
	for _, line := range lines {
		b.WriteString(line.text)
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

// contextLine labels a text with e's role and its date, as its sender had it. The agent knows recalled text by this label.
func contextLine(e *memory.Entry, text string) string {
	label := e.Time.Format("2006-01-02 15:04")
	if _, offset := e.Time.Zone(); offset != 0 {
		label += e.Time.Format(" -07:00")
	}
	if roleOf(e) != "user" {
		label += ", " + e.Role
	}
	return "[" + label + "] " + indent.Replace(strings.TrimSpace(text)) + "\n"
}
