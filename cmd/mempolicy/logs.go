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

	"github.com/mempolicy/mempolicy/env/stream"
	"github.com/mempolicy/mempolicy/experiments"
)

const keysUsage = "where the log keeps a user, role, text, time or session, as `user=account_id`"

// logSpec reads KIND:PATH, or a bare path of chat logs. named says which it was.
func logSpec(source string, keys map[string]string) (spec stream.Spec, named bool) {
	spec = stream.Spec{Kind: "chats", Path: source, Options: map[string]any{}}
	for option, key := range keys {
		spec.Options[option] = key
	}
	kind, path, _ := strings.Cut(source, ":")
	if exists(source) || !isKind(kind) {
		return spec, false
	}
	spec.Kind, spec.Path = kind, locate(kind, path)
	return spec, true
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
