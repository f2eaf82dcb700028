package main

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/mempolicy/mempolicy/agent/serve"
)

func orPanic[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func writeText(t *testing.T, path, text string) {
	t.Helper()
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}

func mustRun(t *testing.T, args ...string) string {
	t.Helper()
	stdout, _, err := executeWithStdin(newRootCommand(), "", args...)
	if err != nil {
		t.Fatalf("%s: %v", args, err)
	}
	return stdout
}

func TestOnlyLoopbackGoesWithoutAToken(t *testing.T) {
	for address, open := range map[string]bool{"127.0.0.1:1": false, "[::1]:1": false, ":1": true, "0.0.0.0:1": true, "192.0.2.1:1": true} {
		_, bare := allowedAddress(address, false)
		if _, err := allowedAddress(address, true); err != nil || (bare != nil) != open {
			t.Errorf("%s gives %v with no token, and %v with one", address, bare, err)
		}
	}
}

func TestImportFillsScopesOnce(t *testing.T) {
	t.Chdir(t.TempDir())
	writeText(t, "chats.jsonl", `{"episode": "ana", "text": "I live in Porto.", "time": "2024-01-20"}
{"id": "bo", "messages": [{"role": "user", "content": "My cat is a Manx."}, {"role": "assistant", "content": "Lovely."}]}`)
	writeText(t, "more.jsonl", `{"episode": "ana", "text": "I play chess.", "time": "2024-02-20"}`)
	for _, step := range [][2]string{
		{"import chats.jsonl --policy fifo", `scope "bo": added 2 of 2`},
		{"import chats.jsonl", `scope "bo": added 0 of 2`},
		{"import more.jsonl", `scope "ana": added 1 of 1`}, // although its line has the same number
		{"import more.jsonl", `scope "ana": added 0 of 1`},
		{"import chats.jsonl --scope all", `scope "all": added 3 of 3`},
	} {
		if got := mustRun(t, strings.Fields(step[0])...); !strings.Contains(got, step[1]) {
			t.Errorf("%s: got %q, want %q", step[0], got, step[1])
		}
	}
	m := orPanic(serve.Open(defaultDatabase, serve.Options{}))
	defer m.Close()
	var got []string
	for _, e := range orPanic(m.Entries(t.Context(), "ana")) {
		got = append(got, e.Time.Format("January ")+e.Text)
	}
	if want := []string{"January I live in Porto.", "February I play chess."}; !slices.Equal(got, want) {
		t.Errorf("ana holds %q, want %q", got, want)
	}
}

func TestBudgetsThatPersistAreAnnounced(t *testing.T) {
	t.Chdir(t.TempDir())
	writeText(t, "chats.jsonl", `{"episode": "ana", "text": "I live in Porto."}`)
	for _, step := range [][3]string{
		{"--memory 777", "memory=777", "keeps these settings"}, {"", "memory=777", "last given"}, {"--policy fifo", "memory=4096", ""},
	} {
		_, log, err := executeWithStdin(newRootCommand(), "", strings.Fields("import chats.jsonl "+step[0])...)
		if err != nil || !strings.Contains(log, step[1]) || !strings.Contains(log, step[2]) {
			t.Errorf("%q logged %s, %v", step[0], log, err)
		}
	}
}
