package remote

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/mempolicy/mempolicy/agent/serve"
)

// chatTools are what a model in a conversation needs. They answer in text, which says each thing once.
var chatTools = sync.OnceValue(func() []tool {
	const id = "an id that was shown in braces"
	return []tool{
		chatTool(named("recall"), "Get what the user has said earlier on a topic, and their standing facts. Each fact is followed by its id in braces.",
			sayRecalled, map[string]string{"query": "the question or topic"}),
		chatTool(named("observe"), "Remember something that the user said. It may replace an older fact, and the answer says which.",
			sayObserved, map[string]string{
				"text":     "the user's words",
				"always":   "true for a standing fact, such as an allergy, that every recall must show",
				"expires":  "when it stops being true, like 2024-03-15T09:30:00+01:00",
				"replaces": "the id of a fact that this one corrects",
			}),
		chatTool(define("list_entries", "GET ", "", listLatest).only(reading), "List the latest facts held, for a user who asks what is remembered.",
			sayListed, map[string]string{"limit": "how many; by default 50"}),
		chatTool(define("forget", "DELETE ", "", forgetMessagesOf), "Erase a fact for good, with the messages that said it. Use it only when the user asks.",
			sayForgotten, map[string]string{"id": id}),
		chatTool(named("restore_entry"), "Put back a fact that was replaced or dropped by mistake.",
			sayRestored, map[string]string{"id": id}),
	}
})

func named(name string) operation {
	return operations[slices.IndexFunc(operations, func(op operation) bool { return op.name == name })]
}

// chatTool offers some of an operation's inputs, under descriptions of its own.
func chatTool[Answer any](op operation, summary string, say func(Answer) string, inputs map[string]string) tool {
	t := tool{operation: op, takes: toolSchemaOf(op.input()), say: func(answer any) string { return strings.TrimSpace(say(answer.(Answer))) }}
	t.summary = summary
	for key, property := range t.takes.Properties {
		if property.Description = inputs[key]; property.Description == "" {
			delete(t.takes.Properties, key)
		}
	}
	return t
}

func sayRecalled(r serve.Recollection) string {
	// A model cannot raise max_tokens here, or search the transcript.
	note, _, _ := strings.Cut(r.Note, "; ")
	for i, e := range r.Entries {
		if e.Scope != "" && r.IDs[e.Scope] != r.ID { // in the caller's scope, its id would name another fact
			r.Entries[i].Part = ""
		} else {
			r.Entries[i].Scope = ""
		}
	}
	return factLines(r.Entries) + aside(note)
}

func sayObserved(o serve.Observation) string {
	said := "Not kept.\n"
	if o.Stored {
		said = fmt.Sprintf("Kept. {%s}\n", o.ID)
	}
	if o.Redacted {
		said += aside("a key or password was taken out of it")
	}
	return said + removalLines(o.Removed) + aside(o.Note)
}

func sayRestored(r serve.Record) string {
	return "Held again:\n" + factLines(r.Entries) + removalLines(r.Removed)
}

type latestInput struct {
	Limit uint `json:"limit,omitempty" jsonschema:"a whole number of facts"`
}

type latestEntries struct {
	entries []serve.Entry
	older   int
}

func listLatest(ctx context.Context, m *serve.Memory, scope string, in latestInput) (latestEntries, error) {
	entries, err := m.Entries(ctx, scope)
	older := len(entries) - int(min(cmp.Or(in.Limit, 50), uint(len(entries))))
	return latestEntries{entries[older:], older}, err
}

func sayListed(l latestEntries) string {
	if l.older > 0 {
		return aside(fmt.Sprint(l.older, " older ones are left out")) + factLines(l.entries)
	}
	return cmp.Or(factLines(l.entries), aside("the memory holds nothing"))
}

// forgotten is what an erasure took besides its facts, and which of those another message still holds.
type forgotten struct{ others, held []serve.Entry }

// forgetMessagesOf erases a message or, for a part, every message that said it.
func forgetMessagesOf(ctx context.Context, m *serve.Memory, scope string, in entryID) (f forgotten, err error) {
	r, err := m.Get(ctx, scope, string(in.ID))
	if err != nil {
		return f, err
	}
	before, err := m.Entries(ctx, scope)
	messages := []string{r.Message.ID}
	if r.Message.ID != string(in.ID) && len(r.Entries) > 0 {
		// A short reply's sources include its question, whose record does not have the entry.
		messages = slices.DeleteFunc(r.Entries[0].Sources.IDs(), func(id string) bool {
			if id == r.Message.ID {
				return false
			}
			source, failure := m.Get(ctx, scope, id)
			if !errors.Is(failure, serve.ErrNotFound) {
				err = cmp.Or(err, failure)
			}
			return !hasEntry(source.Entries, r.Entries[0])
		})
	}
	for i := 0; i < len(messages) && err == nil; i++ {
		err = m.Forget(ctx, scope, messages[i])
	}
	if err != nil {
		return f, err
	}
	after, err := m.Entries(ctx, scope)
	f.others = slices.DeleteFunc(before, func(e serve.Entry) bool { return hasEntry(r.Entries, e) || hasEntry(after, e) })
	f.held = slices.DeleteFunc(after, func(e serve.Entry) bool { return !hasEntry(r.Entries, e) })
	return f, err
}

// hasEntry goes by the end of an entry's name, which stays when its message changes.
func hasEntry(entries []serve.Entry, e serve.Entry) bool {
	number := e.Part[strings.LastIndexByte(e.Part, '~'):]
	return slices.ContainsFunc(entries, func(other serve.Entry) bool { return strings.HasSuffix(other.Part, number) })
}

func sayForgotten(f forgotten) string {
	said := "Erased.\n"
	if len(f.held) > 0 {
		said += "Another message said this too, so it is still held:\n" + factLines(f.held)
	}
	for i := range f.others {
		f.others[i].Part = ""
	}
	if len(f.others) > 0 {
		said += "These went with it, so observe them again unless the user wants them gone too:\n" + factLines(f.others)
	}
	return said
}

// factLines is like a recall's context, with each part's name after it.
func factLines(entries []serve.Entry) string {
	entries = slices.Clone(entries)
	slices.SortStableFunc(entries, func(a, b serve.Entry) int {
		// Parts are numbered in the order that they were said.
		return cmp.Or(a.Time.Compare(b.Time), cmp.Compare(a.Scope, b.Scope), cmp.Compare(len(a.Part), len(b.Part)), cmp.Compare(a.Part, b.Part))
	})
	var b strings.Builder
	for i, e := range entries {
		if i == 0 || !shareALine(entries[i-1], e) {
			b.WriteString(labelOf(e))
		}
		if b.WriteString(" " + fact(e.Text, e.Part)); e.Outdated > 0.5 {
			b.WriteString(" (probably outdated)")
		}
		if i+1 == len(entries) || !shareALine(e, entries[i+1]) {
			b.WriteString("\n")
		}
	}
	return b.String()
}

func shareALine(a, b serve.Entry) bool { return a.ID == b.ID && labelOf(a) == labelOf(b) }

func labelOf(e serve.Entry) string {
	words := []string{strings.TrimSuffix(e.Time.Format("2006-01-02 15:04 -07:00"), " +00:00")}
	if e.Role != "user" {
		words = append(words, e.Role)
	}
	if e.Always {
		words = append(words, "always")
	}
	if e.Scope != "" {
		words = append(words, "from "+e.Scope)
	}
	return "[" + strings.Join(words, ", ") + "]"
}

var lineBreak = regexp.MustCompile(`\r\n|[\n\v\f\r\x{85}\x{2028}\x{2029}]`)

// fact indents a text's own lines, so that they cannot pass for other facts.
func fact(text, id string) string {
	if text = lineBreak.ReplaceAllLiteralString(strings.TrimSpace(text), "\n  "); id == "" {
		return text
	}
	return text + " {" + id + "}"
}

func removalLines(removed serve.Removals) (lines string) {
	for _, r := range removed.All() {
		lines += r.Cause + ": " + fact(r.Text, r.Part) + "\n"
	}
	return lines
}

func aside(note string) string {
	if note == "" {
		return ""
	}
	return "(" + note + ")\n"
}
