package stream

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// writeFixtures writes files by relative path into a new folder.
func writeFixtures(t *testing.T, files map[string]string) string {
	t.Helper()
	dir := t.TempDir()
	for name, content := range files {
		path := filepath.Join(dir, name)
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func writeFixture(t *testing.T, name, content string) string {
	t.Helper()
	return filepath.Join(writeFixtures(t, map[string]string{name: content}), name)
}

func loadFixture(t *testing.T, spec Spec) *Data {
	t.Helper()
	data, err := Load(spec)
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func checkRefused(t *testing.T, spec Spec, want ...string) {
	t.Helper()
	_, err := Load(spec)
	for _, part := range want {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("error = %v, want one with %q", err, part)
		}
	}
}

// checkEvents compares an episode with a line for each event.
func checkEvents(t *testing.T, episode *Episode, want ...string) {
	t.Helper()
	var got []string
	for _, e := range episode.Events {
		when := "-"
		if !e.Time.IsZero() {
			when = e.Time.UTC().Format("2006-01-02T15:04")
		}
		line := fmt.Sprintf("%s %s s%d %s %s", e.ID, e.Role, e.Session, when, e.Text)
		if e.Question != nil {
			line += fmt.Sprintf(" %v", *e.Question)
		}
		got = append(got, line)
	}
	if !slices.Equal(got, want) {
		t.Errorf("episode %s:\n%s\nwant:\n%s", episode.ID, strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func checkNotes(t *testing.T, data *Data, want ...string) {
	t.Helper()
	notes := strings.Join(data.Notes, "\n")
	for _, part := range want {
		if !strings.Contains(notes, part) {
			t.Errorf("the notes lack %q:\n%s", part, notes)
		}
	}
}

func checkRoundTrip(t *testing.T, data *Data) {
	t.Helper()
	var written bytes.Buffer
	if err := WriteJSONL(&written, data.Episodes); err != nil {
		t.Fatal(err)
	}
	again := loadFixture(t, Spec{Kind: "jsonl", Path: writeFixture(t, "again.jsonl", written.String())})
	if again.Hash != data.Hash {
		t.Errorf("the episodes changed on the way through:\n%.2000s", &written)
	}
}
