package main

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mempolicy/mempolicy/agent/serve"
	"github.com/mempolicy/mempolicy/env/stream"
	"github.com/mempolicy/mempolicy/internal/base/hash"
	"github.com/mempolicy/mempolicy/internal/base/secrets"
	"github.com/mempolicy/mempolicy/internal/database"
)

func newImportCommand() *cobra.Command {
	var f memoryFlags
	var log logFlags
	var scope string
	var dryRun bool
	cmd := &cobra.Command{
		Use:   "import PATH|KIND:PATH",
		Short: "Fill a served memory from old chat logs, or an exported scope",
		Long: `Pass old messages through the policy, as if they were arriving now with their own times.

PATH is a jsonl stream or, failing that, chat logs as "mempolicy label" reads them: JSON Lines,
CSV, a log of requests, or an export of ChatGPT or Claude. Each episode or user fills the scope
of its name, unless --scope is given. Importing a file again adds only what is new in it,
unless retention has pruned its messages.

PATH may also be what GET /export returned. That fills a new scope with the same entries.`,
		Example: `  mempolicy import chats.jsonl --dry-run
  mempolicy import conversations.json --db memory.db --scope ana
  mempolicy import locomo:locomo10.json --db memory.db --policy policy.json`,
		Args: takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if x, err := readExport(args[0]); err != nil {
				return err
			} else if x != nil {
				return importExport(cmd, &f, cmp.Or(scope, x.Scope), x, dryRun)
			}
			data, kind, err := log.load(args[0], "jsonl", "chats")
			if err != nil {
				return err
			}
			printNotes(cmd.ErrOrStderr(), slices.DeleteFunc(data.Notes, func(note string) bool {
				return strings.Contains(note, "question") || strings.Contains(note, " ids dropped") // an import ignores labels
			}))
			describeLog(cmd, kind, data.Episodes)
			scopes := intoScopes(data.Episodes, scope, kind == "chats")
			if f.options.Redact {
				redact(scopes)
			}
			if dryRun {
				return importScopes(cmd, f.path, scopes, nil)
			}
			return f.with(cmd, func(m *serve.Memory) error { return importScopes(cmd, f.path, scopes, m) })
		},
	}
	f.add(cmd)
	log.add(cmd)
	cmd.Flags().StringVar(&scope, "scope", "", "put every episode in the scope with this `NAME`")
	cmd.Flags().BoolVar(&dryRun, "dry-run", false, "say what was understood and what would be added, and change nothing")
	return cmd
}

// An importedScope is the messages that a log has for one scope.
type importedScope struct {
	name     string
	messages []importedMessage
}

// An importedMessage also has the other ids that an earlier import may have given it, if that read the log another way.
type importedMessage struct {
	serve.Message
	byContent, byContentUndated, byLog string
}

func intoScopes(episodes []*stream.Episode, only string, nameByContent bool) (scopes []*importedScope) {
	for _, episode := range episodes {
		if only == "" || scopes == nil {
			scopes = append(scopes, &importedScope{name: cmp.Or(only, episode.ID)})
		}
		last := scopes[len(scopes)-1]
		last.messages = append(last.messages, messagesOf(episode, only != "", nameByContent)...)
	}
	return scopes
}

// messagesOf qualifies ids and sessions by the episode's if it shares a scope. A message with no time
// takes that of the one before. Chat logs are named by content, since every log would share its positions.
func messagesOf(episode *stream.Episode, shared, nameByContent bool) (messages []importedMessage) {
	var prefix string
	if shared {
		prefix = episode.ID + "/"
	}
	contentID := func(repeats map[uint64]uint64, when time.Time, e stream.Event) string {
		content := hash.String(fmt.Sprint(when.UnixNano(), e.Role, plainSpace(e.Text)))
		repeats[content]++
		return fmt.Sprintf("%s%016x", prefix, hash.Mix(content, repeats[content]-1))
	}
	dated, undated := map[uint64]uint64{}, map[uint64]uint64{}
	var when time.Time
	for _, e := range episode.Events {
		if e.Question != nil || e.Task != nil {
			continue
		}
		when = cmp.Or(e.Time, when)
		m := importedMessage{
			Message:   serve.Message{ID: prefix + e.ID, Text: e.Text, Role: e.Role, Time: when, Session: prefix + strconv.Itoa(e.Session)},
			byContent: contentID(dated, e.Time, e), byContentUndated: contentID(undated, time.Time{}, e), byLog: prefix + e.ID,
		}
		if nameByContent {
			m.ID = m.byContent
		}
		messages = append(messages, m)
	}
	return messages
}

// redact comes before messages are compared with those that are stored, or shown.
func redact(scopes []*importedScope) {
	for _, scope := range scopes {
		for i := range scope.messages {
			scope.messages[i].Text = secrets.Redact(scope.messages[i].Text)
		}
	}
}

// plainSpace gives a text as the reader of chat logs does.
func plainSpace(text string) string { return strings.TrimSpace(strings.ReplaceAll(text, "\r\n", "\n")) }

// earlierCopy finds the message among those that a scope has or has erased. If it is new, its id is made one that is free.
func (m *importedMessage) earlierCopy(held map[string]*database.Message) *database.Message {
	if old := cmp.Or(held[m.byContent], held[m.byContentUndated]); old != nil {
		return old
	}
	sameTime := func(old *database.Message) bool { return m.Time.IsZero() || old.Time.Equal(m.Time) }
	switch old := held[m.byLog]; {
	case old == nil:
	case old.Erased && (m.ID == m.byLog || old.Role == m.Role && sameTime(old)), plainSpace(old.Text) == plainSpace(m.Text) && sameTime(old):
		return old
	}
	// Another log has used this id, as two that number their lines from 0 do.
	renamed := fmt.Sprintf("%s~%08x", m.byLog, uint32(hash.String(fmt.Sprint(m.Time.Unix(), m.Text))))
	if held[m.ID] != nil {
		m.ID = renamed
	}
	return held[renamed]
}

// importScopes only says what it would add if m is nil.
func importScopes(cmd *cobra.Command, path string, scopes []*importedScope, m *serve.Memory) error {
	transcript := func(string, int) ([]database.Message, error) { return nil, nil }
	if exists(path) {
		db, err := database.Read(path)
		if err != nil {
			return err
		}
		defer db.Close()
		transcript = db.Transcript
	}
	for _, scope := range scopes {
		lines, err := transcript(scope.name, 0)
		if err != nil {
			return err
		}
		fresh, erased := scope.newMessages(lines)
		if m == nil {
			previewScope(cmd.OutOrStdout(), scope, fresh)
		} else if added, err := observeInBatches(cmd.Context(), m, scope.name, fresh); err != nil {
			return fmt.Errorf("scope %q: %w", scope.name, err)
		} else {
			fmt.Fprintf(cmd.OutOrStdout(), "scope %q: added %d of %d messages\n", scope.name, added, len(scope.messages))
		}
		if erased > 0 {
			fmt.Fprintf(cmd.ErrOrStderr(), "scope %q: left out %d whose ids are those of erased messages; if they are new, give them other ids\n", scope.name, erased)
		}
	}
	return nil
}

func (s *importedScope) newMessages(transcript []database.Message) (fresh []serve.Message, erased int) {
	held := map[string]*database.Message{}
	for i := range transcript {
		held[transcript[i].ID] = &transcript[i]
	}
	for _, message := range s.messages {
		if old := message.earlierCopy(held); old == nil {
			fresh = append(fresh, message.Message)
		} else if old.Erased {
			erased++
		}
	}
	return fresh, erased
}

func previewScope(w io.Writer, scope *importedScope, fresh []serve.Message) {
	fmt.Fprintf(w, "scope %q: would add %d of %d messages", scope.name, len(fresh), len(scope.messages))
	if len(fresh) > 0 {
		fmt.Fprintf(w, ", the first from the %s: %.60q", cmp.Or(fresh[0].Role, "user"), fresh[0].Text)
	}
	fmt.Fprintln(w)
}

func observeInBatches(ctx context.Context, m *serve.Memory, scope string, messages []serve.Message) (added int, err error) {
	for batch := range slices.Chunk(messages, 1000) {
		observations, err := m.ObserveAll(ctx, scope, batch)
		if err != nil {
			return added, err
		}
		for _, o := range observations {
			if !o.Duplicate {
				added++
			}
		}
	}
	return added, nil
}
