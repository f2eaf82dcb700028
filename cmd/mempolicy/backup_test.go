package main

import (
	"encoding/json"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/mempolicy/mempolicy/agent/serve"
)

func entriesIn(t *testing.T, path, scope string) []serve.Entry {
	m := orPanic(serve.Open(path, serve.Options{}))
	defer m.Close()
	return orPanic(m.Entries(t.Context(), scope))
}

func wantFailure(t *testing.T, want string, args ...string) {
	t.Helper()
	if _, _, err := executeWithStdin(newRootCommand(), "", args...); err == nil || !strings.Contains(err.Error(), want) {
		t.Errorf("%s gave %v, want %q", args, err, want)
	}
}

func TestALiveDatabaseIsBackedUpAndAScopeIsMoved(t *testing.T) {
	t.Chdir(t.TempDir())
	live := orPanic(serve.Open("live.db", serve.Options{}))
	defer live.Close()
	orPanic(live.ObserveAll(t.Context(), "ana", []serve.Message{{Text: "I live in Lisbon. I keep bees."}, {Text: "I cannot eat gluten.", Always: true}}))
	held := orPanic(live.Entries(t.Context(), "ana"))
	if got := mustRun(t, "backup", "--db", "live.db", "--out", "backups/a.db"); !strings.Contains(got, "scopes: 1") || len(orPanic(os.ReadDir("backups"))) != 1 {
		t.Errorf("backup printed %q, and should leave one file", got)
	}
	if got := entriesIn(t, "backups/a.db", "ana"); !slices.Equal(got, held) {
		t.Errorf("the backup holds %v, want %v", got, held)
	}
	wantFailure(t, "exists", "backup", "--db", "live.db", "--out", "live.db")

	exported := string(orPanic(json.Marshal(orPanic(live.Export(t.Context(), "ana")))))
	writeText(t, "ana.json", exported)
	writeText(t, "cut.json", exported[:len(exported)/2])
	wantFailure(t, "damaged export", "import", "cut.json")
	if mustRun(t, "import", "ana.json", "--dry-run"); exists(defaultDatabase) {
		t.Error("a dry run made a database")
	}
	mustRun(t, "import", "ana.json", "--scope", "bo")
	wantFailure(t, "has messages already", "import", "ana.json", "--scope", "bo")
	same := func(a, b serve.Entry) bool { return a.Text == b.Text && a.ID == b.ID && a.Always == b.Always }
	if got := entriesIn(t, defaultDatabase, "bo"); !slices.EqualFunc(got, held, same) {
		t.Errorf("the imported scope holds %v, want %v", got, held)
	}
}

func TestARedactedLogIsImportedOnce(t *testing.T) {
	t.Chdir(t.TempDir())
	writeText(t, "chats.jsonl", `{"episode": "ana", "text": "My password is xyzzyplugh."}`)
	mustRun(t, "import", "chats.jsonl", "--redact")
	if got := mustRun(t, "import", "chats.jsonl", "--redact"); !strings.Contains(got, "added 0 of 1") ||
		strings.Contains(string(orPanic(os.ReadFile(defaultDatabase))), "xyzzyplugh") {
		t.Errorf("the password was stored, or a second import gave %s", got)
	}
}
