package main

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/mempolicy/mempolicy/agent/serve"
	"github.com/mempolicy/mempolicy/env/stream"
	"github.com/mempolicy/mempolicy/internal/base/hash"
)

func newImportCommand() *cobra.Command {
	var f memoryFlags
	var scope string
	var keys map[string]string
	cmd := &cobra.Command{
		Use:   "import PATH|KIND:PATH",
		Short: "Fill a served memory from old chat logs",
		Long: `Pass old messages through the policy, as if they were arriving now with their own times.

PATH is a jsonl stream or, failing that, chat logs as "mempolicy label" reads them. Each
episode or user fills the scope of its name, unless --scope is given. Importing a file
again changes nothing, unless retention has pruned its messages.`,
		Example: `  mempolicy import chats.jsonl --db memory.db --scope ana
  mempolicy import locomo:locomo10.json --db memory.db --policy policy.json`,
		Args: takes(1, 1),
		RunE: func(cmd *cobra.Command, args []string) error {
			data, err := loadImport(args[0], keys)
			if err != nil {
				return err
			}
			for _, note := range data.Notes {
				if !strings.Contains(note, "question") && !strings.Contains(note, "evidence") { // an import ignores labels
					fmt.Fprintln(cmd.ErrOrStderr(), note)
				}
			}
			return f.with(cmd, func(m *serve.Memory) error { return importEpisodes(cmd, m, data.Episodes, scope) })
		},
	}
	f.add(cmd)
	cmd.Flags().StringVar(&scope, "scope", "", "put every episode in the scope with this `NAME`")
	cmd.Flags().StringToStringVar(&keys, "key", nil, keysUsage)
	return cmd
}

// loadImport takes a bare path for a jsonl stream, which keeps its ids, unless that would lose a conversation's keys.
func loadImport(source string, keys map[string]string) (*stream.Data, error) {
	spec, named := logSpec(source, keys)
	var notStream error
	if !named && keys == nil {
		var data *stream.Data
		data, notStream = stream.Load(stream.Spec{Kind: "jsonl", Path: spec.Path})
		if notStream == nil && !slices.ContainsFunc(data.Notes, func(note string) bool { return strings.Contains(note, "passed over") }) {
			return data, nil
		}
	}
	data, err := stream.Load(spec)
	if err != nil && notStream != nil {
		return nil, fmt.Errorf("as a jsonl stream: %w\nas chat logs: %w", notStream, err)
	} else if err != nil {
		return nil, err
	}
	if spec.Kind == "chats" {
		nameByContent(data.Episodes)
	}
	if notStream != nil {
		data.Notes = append(data.Notes, fmt.Sprintf("read as chat logs, whose other keys are passed over, since it is no jsonl stream (%v)", notStream))
	}
	return data, nil
}

// nameByContent replaces ids that are only positions, which every log would share.
func nameByContent(episodes []*stream.Episode) {
	for _, episode := range episodes {
		repeats := map[uint64]uint64{}
		for i := range episode.Events {
			e := &episode.Events[i]
			content := hash.String(fmt.Sprint(e.Time.UnixNano(), e.Role, e.Text))
			e.ID = fmt.Sprintf("%016x", hash.Mix(content, repeats[content]))
			repeats[content]++
		}
	}
}

// messagesOf qualifies ids and sessions by the episode's if it shares a scope.
// A message with no time takes that of the one before.
func messagesOf(episode *stream.Episode, shared bool) (messages []serve.Message) {
	var prefix string
	if shared {
		prefix = episode.ID + "/"
	}
	var when time.Time
	for _, e := range episode.Events {
		if e.Question != nil || e.Task != nil {
			continue
		}
		if !e.Time.IsZero() {
			when = e.Time
		}
		messages = append(messages, serve.Message{ID: prefix + e.ID, Text: e.Text, Role: e.Role, Time: when, Session: prefix + strconv.Itoa(e.Session)})
	}
	return messages
}

func importEpisodes(cmd *cobra.Command, m *serve.Memory, episodes []*stream.Episode, scope string) error {
	var scopes []string
	messages := map[string][]serve.Message{}
	for _, episode := range episodes {
		into := cmp.Or(scope, episode.ID)
		if _, seen := messages[into]; !seen {
			scopes = append(scopes, into)
		}
		messages[into] = append(messages[into], messagesOf(episode, scope != "")...)
	}
	for _, scope := range scopes {
		added, erased, err := importMessages(cmd.Context(), m, scope, messages[scope])
		if err != nil {
			return fmt.Errorf("scope %q: %w", scope, err)
		}
		fmt.Fprintf(cmd.OutOrStdout(), "scope %q: added %d of %d messages\n", scope, added, len(messages[scope]))
		if erased > 0 {
			fmt.Fprintf(cmd.ErrOrStderr(), "scope %q: left out %d whose ids are those of erased messages; if they are new, give them other ids\n", scope, erased)
		}
	}
	return nil
}

func importMessages(ctx context.Context, m *serve.Memory, scope string, messages []serve.Message) (added, erased int, err error) {
	held, err := m.Export(ctx, scope)
	if err != nil {
		return 0, 0, err
	}
	earlier := map[string]serve.Message{}
	for _, message := range held.Transcript {
		earlier[message.ID] = message
	}
	for i, message := range messages {
		// Another log has used this id, as two that number their lines from 0 do.
		if old, taken := earlier[message.ID]; taken && (old.Text != message.Text || !message.Time.IsZero() && !old.Time.Equal(message.Time)) {
			messages[i].ID = fmt.Sprintf("%s~%08x", message.ID, uint32(hash.String(fmt.Sprint(message.Time.Unix(), message.Text))))
		}
	}
	for batch := range slices.Chunk(messages, 1000) {
		observations, err := m.ObserveAll(ctx, scope, batch)
		if err != nil {
			return added, erased, err
		}
		for _, o := range observations {
			if !o.Duplicate {
				added++
			} else if strings.Contains(o.Note, "erased") {
				erased++
			}
		}
	}
	return added, erased, nil
}
