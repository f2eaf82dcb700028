// Package reader answers a question from a context with a model, and has a model
// judge the answer.
//
// A reply that cannot be used comes back as an error for which [llm.Unusable]
// is true, beside the tokens that it took. It is a failure to count, not a score.
package reader

import (
	"context"
	"embed"
	"fmt"
	"hash/crc32"
	"slices"
	"time"

	"github.com/mempolicy/mempolicy/agent/llm"
	"github.com/mempolicy/mempolicy/internal/prompt"
)

// The purposes of this package's requests, which are also their roles in a config.
const (
	ReaderRole = "reader"
	JudgeRole  = "judge"
)

// Prompts holds the built-in prompts of the reader and the judge.
//
//go:embed prompts
var Prompts embed.FS

func init() {
	prompt.Register(prompt.Use{Name: ReaderRole, Files: Prompts, Roles: []string{ReaderRole}})
	prompt.Register(prompt.Use{Name: JudgeRole, Files: Prompts, Roles: []string{JudgeRole}})
}

// An Entry is a piece of context. Its Time and Role are zero if unknown.
type Entry struct {
	Text string
	Time time.Time
	Role string
}

// A Question is all that the reader sees. It has no place for a gold label.
type Question struct {
	Text    string
	Time    time.Time // when it is asked, or zero
	Context []Entry
	Seed    uint64 // picks the sample, if the config sets a temperature
	// InFull asks for a complete reply, in place of a few words.
	InFull bool
}

// A Reader answers questions. It is safe for concurrent use.
type Reader struct {
	client  *llm.Client
	prompts *prompt.Set
}

// New makes a reader, with the user's prompts where the client's config has any.
func New(client *llm.Client) (*Reader, error) {
	prompts, err := prompt.Load(Prompts, client.Prompts())
	if err != nil {
		return nil, err
	}
	return &Reader{client, prompts}, nil
}

// Answer shows the model the context, oldest entry first, and asks the question.
func (r *Reader) Answer(ctx context.Context, q Question) (llm.Reply, error) {
	type note struct{ Date, Role, Text string }
	var notes []note
	for _, e := range slices.SortedStableFunc(slices.Values(q.Context), func(a, b Entry) int { return a.Time.Compare(b.Time) }) {
		notes = append(notes, note{date(e.Time), e.Role, e.Text})
	}
	name, limit := "reader", 512
	if q.InFull {
		limit = 1024
		if r.prompts.Replaces("reader-full") || !r.prompts.Replaces("reader") { // a user's only prompt for the reader is never passed over
			name = "reader-full"
		}
	}
	messages, err := r.prompts.Render(name, map[string]any{"Entries": notes, "Question": q.Text, "Date": date(q.Time)})
	if err != nil {
		return llm.Reply{}, err
	}
	// Different placeholders keep a dry run from taking the judge's calls for repeats.
	return r.client.Chat(ctx, llm.Request{
		Purpose: ReaderRole, Messages: messages, MaxTokens: limit, Seed: q.Seed, Placeholder: placeholder(messages),
	})
}

func date(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.Format("Monday 2 January 2006")
}

func placeholder(messages []llm.Message) string {
	return fmt.Sprintf("(dry run %08x)", crc32.ChecksumIEEE([]byte(messages[len(messages)-1].Content)))
}
