package main

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/mempolicy/mempolicy/env/stream"
	"github.com/mempolicy/mempolicy/experiments"
	"github.com/spf13/cobra"
	"golang.org/x/text/unicode/norm"
)

// logFlags are shared by the commands that read chat logs.
type logFlags struct {
	keys  map[string]string
	dates string
}

func (f *logFlags) add(cmd *cobra.Command) {
	cmd.Flags().StringToStringVar(&f.keys, "key", nil, "where the log keeps a user, role, text, time or session, as `user=account_id`")
	cmd.Flags().StringVar(&f.dates, "dates", "", "read dates such as 01/02/2024 in this `ORDER`: day-first or month-first")
}

// load reads KIND:PATH, or a bare path as the first of kinds that can read it, and says which that was.
func (f *logFlags) load(source string, kinds ...string) (*stream.Data, string, error) {
	given := map[string]any{}
	for option, key := range f.keys {
		given[option] = key
	}
	if f.dates != "" {
		given["dates"] = f.dates
	}
	if kind, path, _ := strings.Cut(source, ":"); !exists(source) && isKind(kind) {
		data, err := stream.Load(stream.Spec{Kind: kind, Path: locate(kind, path), Options: given})
		return data, kind, err
	}
	if !exists(source) {
		return nil, "", fmt.Errorf("%s does not exist; give a file or a folder of chat logs, or KIND:PATH", source)
	}
	failures := map[string]error{}
	for _, kind := range kinds {
		spec := stream.Spec{Kind: kind, Path: source, Options: given}
		if kind == "jsonl" {
			if len(given) > 0 {
				continue
			}
			// A stream stays one as it grows, so that its messages keep their scopes and ids.
			spec.Options = map[string]any{"allow_new_keys": true, "drop_bad_ids": true}
		}
		data, err := stream.Load(spec)
		if err == nil {
			return data, kind, nil
		}
		failures[kind] = err
	}
	if err := failures["jsonl"]; err != nil && slices.Contains([]string{".jsonl", ".ndjson"}, strings.ToLower(filepath.Ext(source))) {
		return nil, "", fmt.Errorf("%w\nIf it is meant as a jsonl stream, give jsonl:%s to see its errors as one", failures["chats"], source)
	}
	return nil, "", failures["chats"]
}

// describeLog says what was understood, so that a misreading shows.
func describeLog(cmd *cobra.Command, kind string, episodes []*stream.Episode) {
	byRole, messages := map[string]int{}, 0
	var times []time.Time
	for _, episode := range episodes {
		for _, e := range episode.Events {
			if e.Question != nil || e.Task != nil {
				continue
			}
			byRole[cmp.Or(e.Role, "user")]++
			if messages++; !e.Time.IsZero() {
				times = append(times, e.Time)
			}
		}
	}
	var roles []string
	for _, role := range []string{"user", "assistant", "system", "tool"} {
		if byRole[role] > 0 {
			roles = append(roles, fmt.Sprintf("%s %d", role, byRole[role]))
		}
	}
	span := "none"
	if times != nil {
		span = slices.MinFunc(times, time.Time.Compare).Format(time.DateOnly) + " to " + slices.MaxFunc(times, time.Time.Compare).Format(time.DateOnly)
	}
	fmt.Fprintf(cmd.OutOrStdout(), "read as %s; users: %d; messages: %d (%s); dates: %s\n", kind, len(episodes), messages, strings.Join(roles, ", "), span)
	noteLookAlikes(cmd.ErrOrStderr(), episodes)
	if times == nil {
		fmt.Fprintln(cmd.ErrOrStderr(), "note: the log has no times, so its order stands for them; if it has some, name their key with --key time=KEY")
	} else if len(times) < messages {
		fmt.Fprintf(cmd.ErrOrStderr(), "note: %d of the messages have no time, so their users' messages stay in the log's order\n", messages-len(times))
	}
}

// noteLookAlikes only warns, since to merge two users would show one the other's memory.
func noteLookAlikes(w io.Writer, episodes []*stream.Episode) {
	first := map[string]string{}
	for _, episode := range episodes {
		looks := strings.Trim(strings.ToLower(norm.NFKC.String(episode.ID)), " .")
		if other, taken := first[looks]; taken {
			fmt.Fprintf(w, "note: the users %+q and %+q look alike, and are kept apart; if they are one, give them one id\n", other, episode.ID)
		} else {
			first[looks] = episode.ID
		}
	}
}

func isKind(name string) bool {
	return slices.ContainsFunc(stream.Kinds(), func(k stream.Kind) bool { return k.Name == name })
}

// locate looks among the fetched benchmarks for a path that is not here, or not given.
func locate(kind, path string) string {
	if fetched := filepath.Join(experiments.DataDir(), cmp.Or(path, kind)); !exists(path) && exists(fetched) {
		return fetched
	}
	return path
}

func printNotes(w io.Writer, notes []string) {
	for _, note := range notes {
		fmt.Fprintln(w, "note:", note)
	}
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// typedOptions reads numbers and switches among the values of a KEY=VALUE flag. The rest stays text.
func typedOptions(flag map[string]string) map[string]any {
	table := map[string]any{}
	for key, text := range flag {
		var value any = text
		_ = json.Unmarshal([]byte(text), &value)
		table[key] = value
	}
	return table
}
