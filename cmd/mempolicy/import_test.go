package main

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mempolicy/mempolicy/agent/serve"
)

func TestAGrownLogNeverBringsBackWhatWasErased(t *testing.T) {
	const start = `{"episode": "ida", "role": "user", "content": "The safe opens with 4417.", "time": "2030-01-01"}
{"episode": "ida", "role": "user", "content": "I keep bees. ", "time": "2030-01-02"}
`
	const more = `{"episode": "ida", "role": "assistant", "content": "Sweet.", "time": "2030-01-03"`
	withKey := strings.ReplaceAll(start, `"role"`, `"app": "x", "role"`)
	withIDs := strings.NewReplacer(`"2030-01-01"`, `"2030-01-01", "id": "a"`, `"2030-01-02"`, `"2030-01-02", "id": "b"`).Replace(start)
	for name, logs := range map[string][2]string{
		"a key that means nothing":     {start, start + more + `, "latency": 3}`},
		"a key that changes the read":  {start, start + more + `, "thread_id": 3}`},
		"the same, with their own ids": {withIDs, withIDs + more + `, "id": "c", "thread_id": 3}`},
		"a key on every line":          {start, withKey + more + `}`},
		"a key that is gone":           {withKey, start + more + `}`},
		"times that were not read":     {strings.ReplaceAll(withKey, `"time"`, `"when"`), withKey + more + `}`},
	} {
		t.Chdir(t.TempDir())
		transcript := func(erase bool) (texts []string) {
			m := orPanic(serve.Open(defaultDatabase, serve.Options{}))
			defer m.Close()
			for i, message := range orPanic(m.Export(t.Context(), "ida")).Transcript {
				if texts = append(texts, strings.TrimSpace(message.Text)); erase && i == 0 {
					if err := m.Forget(t.Context(), "ida", message.ID); err != nil {
						t.Fatal(err)
					}
				}
			}
			return texts
		}
		writeText(t, "log.jsonl", logs[0])
		mustRun(t, "import", "log.jsonl", "--policy", "fifo")
		transcript(true)
		writeText(t, "log.jsonl", logs[1])
		if got := mustRun(t, "import", "log.jsonl", "--dry-run"); !strings.Contains(got, `would add 1 of 3 messages, the first from the assistant: "Sweet."`) {
			t.Errorf("%s: the dry run says %q", name, got)
		}
		mustRun(t, "import", "log.jsonl")
		if got, want := transcript(false), []string{"I keep bees.", "Sweet."}; !slices.Equal(got, want) {
			t.Errorf("%s: the transcript is %q, want %q", name, got, want)
		}
	}
}

func TestImportAndLabelSayWhatTheyUnderstood(t *testing.T) {
	t.Chdir(t.TempDir())
	writeText(t, "log.csv", "user,role,text,date\nida,user,I row.,02/01/2030\nida,bot,Nice.,03/01/2030\noz,user,I ski.,04/01/2030\n")
	writeText(t, "undated.jsonl", `{"episode": "ida", "text": "I row."}`+"\n"+`{"episode": "IDA", "text": "I ski."}`)
	for _, command := range []string{"import", "label"} {
		const want = "users: 2; messages: 3 (user 2, assistant 1); dates: 2030-01-02 to 2030-01-04"
		if got := mustRun(t, command, "log.csv", "--dates", "day-first", "--dry-run"); !strings.Contains(got, want) {
			t.Errorf("%s printed %q, want %q", command, got, want)
		}
		if _, stderr, err := executeWithStdin(newRootCommand(), "", command, "undated.jsonl", "--dry-run"); err != nil || !strings.Contains(stderr, "has no times") || !strings.Contains(stderr, "look alike") {
			t.Errorf("%s of a log without times gave %q, %v", command, stderr, err)
		}
	}
	mustRun(t, "label", "undated.jsonl", "--dry-run", "--out", "labelled.jsonl")
	if exists(defaultDatabase) || exists("labelled.jsonl") {
		t.Error("a dry run wrote a file")
	}
}

func TestAnExportMaySpellItsDatesAsALogDoes(t *testing.T) {
	t.Chdir(t.TempDir())
	write := func(when string) {
		const message = `{"id": "a", "text": "I row.", "time": WHEN, "expires": ""}`
		writeText(t, "x.json", strings.ReplaceAll(`{"entries": [`+message+`], "transcript": [`+message+`], "history": [{"left": "May"}]}`, "WHEN", when))
	}
	for i, when := range []string{`"2024-03-15"`, `"2024-03-15 01:00:00+01:00"`, `"15 March 2024"`, `"15/03/2024"`, `20240315`, `1710460800000`} {
		write(when)
		scope := string(rune('a' + i))
		mustRun(t, "import", "x.json", "--scope", scope)
		if got := entriesIn(t, defaultDatabase, scope); len(got) != 1 || !got[0].Time.Equal(time.Date(2024, 3, 15, 0, 0, 0, 0, time.UTC)) {
			t.Errorf("%s gave %v", when, got)
		}
	}
	for when, want := range map[string]string{`"01/02/2024"`: `"01/02/2024" could be 2 January or 1 February`, `true`: `"true" is not a date`} {
		write(when)
		wantFailure(t, "x.json: entries, item 1: time "+want, "import", "x.json", "--scope", "z")
	}
}
