package main

import (
	"encoding/json"
	"strings"
	"testing"
)

func TestNoCommandPrintsWhatATerminalWouldObey(t *testing.T) {
	t.Chdir(t.TempDir())
	const odd = `\u001b[2J\u009b\u202e\u0007\rx`
	writeText(t, "odd.jsonl", strings.ReplaceAll(`{"episode": "eODD\nforged", "id": "mODD", "text": "I keep bees ODD."}
{"episode": "eODD\nforged", "id": "qODD", "question": "What do I keep ODD?", "evidence": ["mODD"], "category": "cODD"}`, "ODD", odd))
	for _, command := range []string{
		"explain fifo --stream jsonl:odd.jsonl --question 1",
		"eval fifo --stream jsonl:odd.jsonl --out run\x1b[2J",
		"import odd.jsonl --scope ana --dry-run",
		"init odd\x1b[2J.toml",
	} {
		stdout, stderr, err := executeWithStdin(newRootCommand(), "", strings.Fields(command)...)
		if shown := stdout + stderr; err != nil || strings.ContainsAny(shown, "\x1b\u009b\u202e\a\r") || strings.Contains(shown, "\nforged") {
			t.Errorf("%q gave %v and %q", command, err, shown)
		}
	}
}

func TestInertJSONKeepsItsMeaning(t *testing.T) {
	const text = "é\t\x1b\x7f\u009b\u200f\r\n"
	var shown strings.Builder
	var read string
	if err := json.NewEncoder(inert{&shown}).Encode(text); err != nil {
		t.Fatal(err)
	}
	if err := json.Unmarshal([]byte(shown.String()), &read); err != nil || read != text || shown.String() != `"é\t\u001b\u007f\u009b\u200f\r\n"`+"\n" {
		t.Errorf("%s was read as %q: %v", shown.String(), read, err)
	}
}
