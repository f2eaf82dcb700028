package stream

import (
	"bytes"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

const jsonlFixture = `{"episode": "ana", "id": 1, "text": "I live in Köln.", "time": "2024-01-20", "session": "mon", "part": "test"}
{"episode": 7, "text": "<b>Hello</b>", "meta": {"app": "x"}, "evidence": null}
{"episode": "ana", "id": "m2", "role": "assistant", "text": ""}
{"episode": "ana", "id": 3, "text": "I moved to 北京.", "time": "2024-02-21T10:00:00+01:00", "session": "tue"}
{"episode": "ana", "question": "Where?", "evidence": ["3", 3], "stale": 1, "answer": "北京", "category": "home", "rubric": ["city"], "feedback": true}
{"episode": 7, "text": "How many?", "evidence": [0], "answer": 1}
{"episode": 7, "question": "Age?", "unanswerable": true}
`

func jsonlSpec(t *testing.T, content string) Spec {
	return Spec{Kind: "jsonl", Path: writeFixture(t, "log.jsonl", content)}
}

func TestJSONL(t *testing.T) {
	data := loadFixture(t, jsonlSpec(t, jsonlFixture))
	checkEvents(t, data.Episodes[0],
		"1 user s0 2024-01-20T00:00 I live in Köln.",
		"m2 assistant s0 - ",
		"3 user s1 2024-02-21T09:00 I moved to 北京.",
		"q0 user s1 2024-02-21T09:00 Where? {[2] [0] home 北京 [city] false true}")
	checkEvents(t, data.Episodes[1],
		"0 user s0 - <b>Hello</b>",
		"q0 user s0 - How many? {[0] []  1 [] false false}",
		"q1 user s0 - Age? {[] []   [] true false}")
	if data.Episodes[0].Part != Test || data.Episodes[1].Part != "" {
		t.Errorf("parts = %q and %q, want test and none", data.Episodes[0].Part, data.Episodes[1].Part)
	}
	checkRoundTrip(t, data)
}

func TestJSONLAsPeopleSaveIt(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(jsonlFixture)
	if err != nil {
		t.Fatal(err)
	}
	want := loadFixture(t, jsonlSpec(t, jsonlFixture)).Hash
	for name, content := range map[string]string{
		"Windows":     "\ufeff" + strings.ReplaceAll(jsonlFixture, "\n", "\r\n"),
		"float ids":   strings.Replace(jsonlFixture, `"id": 1,`, `"id": 1.0,`, 1),
		"UTF-16":      utf16,
		"blank lines": "\n" + strings.TrimSpace(strings.ReplaceAll(jsonlFixture, "\n", "\n \n")),
		"letter case": strings.NewReplacer(`"evidence"`, `"Evidence"`, "assistant", "Assistant").Replace(jsonlFixture),
		"dates":       strings.NewReplacer("2024-01-20", "20/01/2024", `"2024-02-21T10:00:00+01:00"`, "1708506000").Replace(jsonlFixture),
	} {
		if loadFixture(t, jsonlSpec(t, content)).Hash != want {
			t.Errorf("%s changed the data", name)
		}
	}
}

func TestJSONLConversations(t *testing.T) {
	data := loadFixture(t, jsonlSpec(t, `{"model": "m", "messages": [{"role": "developer", "content": "Be brief."}, `+
		`{"role": "user", "content": [{"type": "text", "text": "Look:"}, {"type": "image_url", "image_url": {"url": "x"}}, {"type": "text", "text": "my cat"}]}, `+
		`{"role": "assistant", "content": null, "tool_calls": [{"id": "c", "function": {"name": "breed", "arguments": "{}"}}]}, `+
		`{"role": "tool", "tool_call_id": "c", "content": "Manx"}]}
{"id": "b", "messages": [{"role": "user", "content": "Hi"}]}
{"episode": "log:1", "question": "Breed?", "evidence": [3]}`))
	checkEvents(t, data.Episodes[0],
		"0 system s0 - Be brief.",
		"1 user s0 - Look:\nmy cat",
		"2 assistant s0 - breed({})",
		"3 tool s0 - Manx",
		"q0 user s0 - Breed? {[3] []   [] false false}")
	checkEvents(t, data.Episodes[1], "0 user s0 - Hi")
	checkNotes(t, data, `"model" passed over`, `"image_url" left out`, "no question to score: 1")
}

func TestJSONLFolder(t *testing.T) {
	files := map[string]string{"b.jsonl": `{"text": "B"}`, "a.JSONL": `{"text": "A"}`, "notes.txt": "x", "._a.jsonl": "\x00"}
	data := loadFixture(t, Spec{Kind: "jsonl", Path: writeFixtures(t, files)})
	if len(data.Episodes) != 2 || data.Episodes[0].ID != "a" || data.Episodes[1].ID != "b" {
		t.Errorf("%d episodes, starting with %q; want a and b", len(data.Episodes), data.Episodes[0].ID)
	}
	files["c.jsonl"] = `{"episode": "a", "text": "C"}`
	checkRefused(t, Spec{Kind: "jsonl", Path: writeFixtures(t, files)}, "c.jsonl:1", "also in", "a.JSONL")
	checkRefused(t, Spec{Kind: "jsonl", Path: t.TempDir()}, "holds no .jsonl")
	checkRefused(t, jsonlSpec(t, "\n"), "log.jsonl", "no episodes")
}

func TestJSONLErrorsNameTheLine(t *testing.T) {
	for line, want := range map[string]string{
		`{"text": "Q", "evidnce": ["a"]}`:                      `did you mean "evidence"`,
		`{"question": "Q", "evidence": ["b"]}`:                 `cites "b", but no message`,
		`{"question": "Q", "stale": ["z"]}`:                    "comes later, on line 4",
		`{"question": "Q", "id": 5, "evidence": [5]}`:          "is the question on line 3",
		`{"question": "Q", "evidence": "a", "stale": "a"}`:     "both evidence and stale",
		`{"question": "Q", "evidence": {"id": 1}}`:             `evidence is {"id": 1}; use a list of ids`,
		`{"question": "Q", "feedback": "yes"}`:                 `feedback is "yes"; use true or false`,
		`{"text": "Q", "evidence": "a", "unanswerable": true}`: "yet has evidence",
		`{"text": "x", "stale": ["a"]}`:                        "belong to questions",
		`{"text": "x", "id": "a"}`:                             `id "a" is already that of line 1`,
		`{"text": "x", "time": "01/02/2024"}`:                  `time "01/02/2024" could be`,
		`{"text": "x", "role": "usr"}`:                         `did you mean "user"`,
		`{"text": "x", "part": "test"}`:                        `already in "train"`,
		`{"text": "x", "Text": "y"}`:                           "twice",
		`{"text": "x", "question": "y"}`:                       "exactly one",
		`{"role": "user"}`:                                     "exactly one",
		`{"text": "x",}`:                                       "not valid JSON at byte 14",
		`["x"]`:                                                "not a JSON object",
		"{\"text\": \"caf\xe9\"}":                              "not UTF-8",
		`{"messages": []}`:                                     "messages is empty",
		`{"messages": [{"role": "user", "contnet": "x"}]}`:     `message 1: it has no "content"`,
		`{"messages": [{"content": "x", "evidense": [0]}]}`:    `"evidense" has no place`,
		`{"id": "log", "messages": [{"content": "x"}]}`:        "has begun already",
		`{"text": "` + strings.Repeat("x", jsonlLineMiB<<20):   "over the limit of 64 MiB",
	} {
		content := `{"id": "a", "text": "A", "part": "train"}` + "\n\n" + line + "\n" + `{"id": "z", "text": "Z"}`
		checkRefused(t, jsonlSpec(t, content), "log.jsonl:3: ", want)
	}
}

func TestWriteJSONLNumbersEventsWithoutIDs(t *testing.T) {
	episode := &Episode{ID: "e", Events: []Event{{Text: "A"}, {Text: "B"}, {Text: "Q", Question: &Question{Evidence: []int{1}}}}}
	var out bytes.Buffer
	if err := WriteJSONL(&out, []*Episode{episode}); err != nil {
		t.Fatal(err)
	}
	checkEvents(t, loadFixture(t, jsonlSpec(t, out.String())).Episodes[0],
		"0 user s0 - A", "1 user s0 - B", "2 user s0 - Q {[1] []   [] false false}")
}

func TestJSONLHoldsTasks(t *testing.T) {
	checkRoundTrip(t, loadFixture(t, Spec{Kind: "tools", Options: settings{"train": 1, "validation": 1, "test": 1, "tasks": 30}}))
	checkRoundTrip(t, loadFixture(t, Spec{Kind: "tasks", Path: writeFixture(t, "t.jsonl", `{"prompt": "2+2?", "context": "Add.", "answer": [4, "four"]}`)}))
	for task, want := range map[string]string{
		`{"output": "a"}`:                                                    "no steps",
		`{"steps": [{}], "output": "a"}`:                                     "must have examples or",
		`{"steps": [{"problem": "?"}], "ouptut": "a"}`:                       "use an object with the keys",
		`{"steps": [{"problem": "?"}], "match": "word"}`:                     `did you mean "words"`,
		`{"steps": [{"examples": [{"input": ["a"]}]}], "input": ["a", "b"]}`: "gets 2 columns",
	} {
		checkRefused(t, jsonlSpec(t, `{"task": `+task+`}`), "log.jsonl:1: ", want)
	}
}

const jsonlWithBadIDs = `{"id": "a", "text": "A"}
{"question": "One?", "evidence": ["a", "gone"], "stale": ["a"]}
{"question": "Two?", "evidence": ["z"]}
{"id": "z", "text": "Z"}
`

func TestJSONLReportsEveryError(t *testing.T) {
	spec := jsonlSpec(t, jsonlWithBadIDs+`{"id": "y", "text": "Y", "role": "usr"}`+"\n"+`{"question": "Three?", "evidence": ["y"]}`)
	checkRefused(t, spec, "there are 4 errors", `:2: evidence cites "gone"`, `:2: stale cites "a"`, `:3: evidence cites "z"`, `:5: unknown role`, "drop_bad_ids")
	checkRefused(t, jsonlSpec(t, strings.Repeat("x\n", 150)), "there are 150 errors, and these are the first 100")
}

func TestJSONLDropsBadIDsIfAsked(t *testing.T) {
	spec := jsonlSpec(t, jsonlWithBadIDs)
	spec.Options = settings{"drop_bad_ids": true}
	data := loadFixture(t, spec)
	checkEvents(t, data.Episodes[0],
		"a user s0 - A", "q0 user s0 - One? {[0] []   [] false false}", "q1 user s0 - Two? {[] []   [] false false}", "z user s0 - Z")
	checkNotes(t, data, "bad evidence ids dropped: 2", "bad stale ids dropped: 1", "no evidence: 1")
}
