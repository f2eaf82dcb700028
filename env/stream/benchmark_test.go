package stream

import (
	"path/filepath"
	"strings"
	"testing"
	"unsafe"
)

const locomoFixture = `[{"sample_id": "c1", "conversation": {
  "speaker_a": "Ida", "speaker_b": "Oz",
  "session_10_date_time": "12:05 am on 2 June, 2021",
  "session_10": [{"speaker": "Oz", "dia_id": "D10:1", "text": "It sank."}],
  "session_2_date_time": "4:30 pm on 1 May, 2021",
  "session_2": [{"speaker": "Ida", "dia_id": "D2:1", "text": "My canoe!", "blip_caption": "a red boat"},
                {"speaker": "Oz", "dia_id": "D2:2", "text": "Nice."}],
  "session_11_date_time": "1:00 pm on 9 June, 2021"},
 "qa": [{"question": "When?", "answer": 2021, "evidence": ["D10:1; D2:1", "D:2:1"], "category": 2},
        {"question": "What?", "answer": "nice", "evidence": ["D2:02 D7:7", "D"], "category": 4},
        {"question": "Why?", "answer": "rocks", "evidence": [], "category": 3},
        {"question": "Whose raft?", "adversarial_answer": "Oz's", "evidence": ["D2:1"], "category": 5}]}]`

func TestLocomo(t *testing.T) {
	path := writeFixture(t, "locomo10.json", locomoFixture)
	data := loadFixture(t, Spec{Kind: "locomo", Path: path})
	checkEvents(t, data.Episodes[0],
		"D2:1 user s0 2021-05-01T16:30 Ida: My canoe! [image: a red boat]",
		"D2:2 user s0 2021-05-01T16:30 Oz: Nice.",
		"D10:1 user s1 2021-06-02T00:05 Oz: It sank.",
		"q0 user s1 2021-06-02T00:05 When? {[0 2] [] temporal 2021 [] false false}",
		"q1 user s1 2021-06-02T00:05 What? {[1] [] single-hop nice [] false false}",
		"q2 user s1 2021-06-02T00:05 Why? {[] [] open-domain rocks [] false false}",
		"q3 user s1 2021-06-02T00:05 Whose raft? {[] [] adversarial  [] true false}")
	checkNotes(t, data, "repaired: 2", "name no turn: 2", "no evidence: 1", "unanswerable: 1")
	checkRoundTrip(t, data)

	resaved := writeFixture(t, "locomo10.json", "\ufeff"+strings.ReplaceAll(locomoFixture, "\n", "\r\n"))
	if loadFixture(t, Spec{Kind: "locomo", Path: filepath.Dir(resaved)}).Hash != data.Hash {
		t.Error("the file's folder, line ends or byte order mark changed the data")
	}
}

const longMemFixture = `[
 {"question_id": "a", "question_type": "multi-session", "question": "How many?", "answer": 3, "question_date": "2022/02/02 (Wed) 18:15",
  "haystack_dates": ["2022/02/03 (Thu) 10:00", "2022/02/01 (Tue) 09:00", "2022/02/03 (Thu) 10:00"],
  "haystack_sessions": [[{"role": "user", "content": "Three hens.", "has_answer": true}, {"role": "assistant", "content": "", "has_answer": false}],
                        [{"role": "user", "content": "Some filler."}], [{"role": "user", "content": "Bye."}]]},
 {"question_id": "a_abs", "question_type": "multi-session", "question": "Ducks?", "answer": "unknown",
  "haystack_dates": ["2022/02/01 (Tue) 09:00"],
  "haystack_sessions": [[{"role": "user", "content": "Some filler.", "has_answer": true}]]}]`

func TestLongMemEval(t *testing.T) {
	data := loadFixture(t, Spec{Kind: "longmemeval", Path: writeFixture(t, "m.json", longMemFixture)})
	checkEvents(t, data.Episodes[0],
		"1:0 user s0 2022-02-01T09:00 Some filler.",
		"0:0 user s1 2022-02-03T10:00 Three hens.",
		"0:1 assistant s1 2022-02-03T10:00 ",
		"2:0 user s2 2022-02-03T10:00 Bye.",
		"q0 user s2 2022-02-02T18:15 How many? {[1] [] multi-session 3 [] false false}")
	checkEvents(t, data.Episodes[1],
		"0:0 user s0 2022-02-01T09:00 Some filler.",
		"q0 user s0 2022-02-01T09:00 Ducks? {[] [] multi-session unknown [] true false}")
	if unsafe.StringData(data.Episodes[0].Events[0].Text) != unsafe.StringData(data.Episodes[1].Events[0].Text) {
		t.Error("equal turns do not share their text")
	}
}

func TestLongMemEvalFolderPrefersThePart(t *testing.T) {
	files := map[string]string{"longmemeval_s_cleaned.json": longMemFixture}
	for _, want := range []string{"a", "part"} {
		if got := loadFixture(t, Spec{Kind: "longmemeval", Path: writeFixtures(t, files)}).Episodes[0].ID; got != want {
			t.Errorf("first episode = %q, want %q", got, want)
		}
		files["longmemeval_s_part.json"] = strings.Replace(longMemFixture, `"a"`, `"part"`, 1)
	}
}

const (
	beamFirstBatch = `{"batch_number": 1, "time_anchor": null, "turns": [[
  {"role": "user", "id": 0, "time_anchor": "July-04-2022", "content": "Rent is 5. ->-> 1,1\nThanks"},
  {"role": "assistant", "id": 1, "content": "Noted."}]]}`
	beamSecondBatch = `{"batch_number": 2, "time_anchor": "August-1-2022", "turns": [[{"role": "user", "id": 6, "content": "Rent is 7. ->-> 2,1"}]]}`
	beamQuestions   = `{
  "knowledge_update": [{"question": "Rent?", "answer": "7", "rubric": ["says 7"], "source_chat_ids": {"original_info": [0, 6], "updated_info": [6]}},
                       {"question": "Fee?", "answer": "2", "source_chat_ids": {"original_info": [0], "updated_info": []}}],
  "abstention": [{"question": "Pets?", "ideal_response": "unknown"}],
  "summarization": [{"question": "Sum up.", "ideal_summary": "rose", "source_chat_ids": [[6, 0], 1.0, 99]}]}`
)

func TestBeam(t *testing.T) {
	dir := writeFixtures(t, map[string]string{
		"2/chat.json":            "[" + beamFirstBatch + "]",
		"2/chat_trunecated.json": "[" + beamFirstBatch + "," + beamSecondBatch + "]",
		"2/" + beamQuestionsFile: beamQuestions,
		// The 10M set nests batches in plans.
		"10/chat.json":            `[{"plan-1": [` + beamFirstBatch + `]}, {"plan-1": null, "plan-2": [` + beamSecondBatch + `]}]`,
		"10/" + beamQuestionsFile: beamQuestions,
		".DS_Store":               "",
	})
	data := loadFixture(t, Spec{Kind: "beam", Path: dir})
	if len(data.Episodes) != 2 || data.Episodes[0].ID != "2" {
		t.Fatalf("%d episodes, starting with %q; want 2, in numeric order", len(data.Episodes), data.Episodes[0].ID)
	}
	alone := loadFixture(t, Spec{Kind: "beam", Path: filepath.Join(dir, "10")})
	for _, episode := range append(data.Episodes, alone.Episodes...) {
		checkEvents(t, episode,
			"0 user s0 2022-07-04T00:00 Rent is 5.\nThanks",
			"1 assistant s0 2022-07-04T00:00 Noted.",
			"6 user s1 2022-08-01T00:00 Rent is 7.",
			"abstention:0 user s1 2022-08-01T00:00 Pets? {[] [] abstention unknown [] true false}",
			"knowledge_update:0 user s1 2022-08-01T00:00 Rent? {[2] [0] knowledge-update 7 [says 7] false false}",
			"knowledge_update:1 user s1 2022-08-01T00:00 Fee? {[] [] knowledge-update 2 [] false false}",
			"summarization:0 user s1 2022-08-01T00:00 Sum up. {[0 1 2] [] summarization rose [] false false}")
	}
	checkNotes(t, alone, "unanswerable: 1", "no evidence: 1", "name no turn: 1")
}

func TestBeamDoesNotGuessAmongRepeatedIDs(t *testing.T) {
	data := loadFixture(t, Spec{Kind: "beam", Path: writeFixtures(t, map[string]string{
		"chat.json":       "[" + beamFirstBatch + "," + beamSecondBatch + "," + beamSecondBatch + "]",
		beamQuestionsFile: beamQuestions,
	})})
	if got := countEvents(data.Episodes); got.scored != 0 || data.Episodes[0].Events[3].ID != "6#2" {
		t.Errorf("%d scored, and the repeat is %q; want 0 and 6#2", got.scored, data.Episodes[0].Events[3].ID)
	}
	checkNotes(t, data, "several turns have: 2")
}

func TestMissingBenchmarksSayHowToFetch(t *testing.T) {
	for _, kind := range []string{"locomo", "beam", "longmemeval", "dyknow", "memora", "rhelm", "realmem"} {
		for _, path := range []string{"", t.TempDir(), filepath.Join(t.TempDir(), "absent")} {
			checkRefused(t, Spec{Kind: kind, Path: path}, path, "mempolicy data fetch "+kind, "MEMPOLICY_DATA")
		}
		checkRefused(t, Spec{Kind: kind, Options: map[string]any{"colour": 1}}, `unknown key "colour"`)
	}
	half := writeFixtures(t, map[string]string{"1/" + beamQuestionsFile: beamQuestions})
	checkRefused(t, Spec{Kind: "beam", Path: half}, "holds no chat.json")
}

func TestBadBenchmarkFiles(t *testing.T) {
	for _, c := range []struct{ kind, content, want string }{
		{"locomo", "", "empty or cut short"},
		{"locomo", locomoFixture[:200], "item 1: the file is empty or cut short"},
		{"locomo", locomoFixture + locomoFixture, "text follows"},
		{"locomo", "[]", "no episodes"},
		{"locomo", "<html>", "not valid JSON"},
		{"locomo", strings.Replace(locomoFixture, "Nice", "Caf\xe9", 1), "not UTF-8"},
		{"locomo", strings.Replace(locomoFixture, "1 May", "May Day", 1), "session_2 of c1: the date is"},
		{"locomo", strings.Replace(locomoFixture, `"category": 4`, `"category": "four"`, 1), "qa.category is a JSON string"},
		{"locomo", strings.Replace(locomoFixture, `"category": 4`, `"category": 4.0`, 1), "without a point"},
		{"locomo", strings.Replace(locomoFixture, `"What?"`, "null", 1), "q1 of c1 has no text"},
		{"locomo", longMemFixture, "check that this is LoCoMo"},
		{"longmemeval", locomoFixture, "check that this is a LongMemEval"},
		{"longmemeval", "{}", "not hold a JSON list"},
		{"longmemeval", strings.Replace(longMemFixture, `["2022/02/01 (Tue) 09:00"]`, "[]", 1), "item 2: question a_abs: there are 0 haystack_dates"},
		{"longmemeval", strings.Replace(longMemFixture, "a_abs", "a", 1), `two episodes have the id "a"`},
		{"dyknow", locomoFixture, "check that this is DyKnow"},
		{"dyknow", strings.Replace(dyknowFixture, "1990-00-00", "1990-13-00", 1), "companies_byRevenue/Acme Inc.: "},
		{"beam", "[]", "is a file"},
	} {
		checkRefused(t, Spec{Kind: c.kind, Path: writeFixture(t, "data.json", c.content)}, "data.json", c.want)
	}
}

func TestRhelm(t *testing.T) {
	const questions = "data/QA_final/low_score_qa_Dr._Oz_all_validated.jsonl"
	files := map[string]string{
		"data/conversations/Dr._Oz/b.json": `{"date": "2030-01-02", "conversation": [
			{"turn": 1, "timestamp": "2030-01-02T08:00:00", "user": "I ran.", "assistant": "Far?"},
			{"turn": 2, "timestamp": "2030-01-02T08:05:00", "user": "A mile.", "assistant": "Good."}]}`,
		"data/conversations/Dr._Oz/a.json":   `{"date": "2030-01-03", "conversation": [{"turn": 1, "timestamp": "2030-01-03T09:00:00", "user": "I swam.", "assistant": "Oh."}]}`,
		"data/conversations/Dr._Oz/._a.json": "\x00",
		questions: `{"id": "a", "question": "Sports?", "answer": 2, "question_type": "fact", "question_date": "2030-02-01", "supporting_evidence": ["2030-01-03:1,2030-01-02:1,2", "2030-01-09:1"]}
{"id": "b", "question": "Mail?", "answer": "none", "question_type": "mixed", "supporting_evidence": ["2030-01-02:1", "Emails_2030-01-02:Body"]}`,
	}
	data := loadFixture(t, Spec{Kind: "rhelm", Path: writeFixtures(t, files)})
	checkEvents(t, data.Episodes[0],
		"2030-01-02:1 user s0 2030-01-02T08:00 I ran.", "2030-01-02:1:reply assistant s0 2030-01-02T08:00 Far?",
		"2030-01-02:2 user s0 2030-01-02T08:05 A mile.", "2030-01-02:2:reply assistant s0 2030-01-02T08:05 Good.",
		"2030-01-03:1 user s1 2030-01-03T09:00 I swam.", "2030-01-03:1:reply assistant s1 2030-01-03T09:00 Oh.",
		"a user s1 2030-02-01T00:00 Sports? {[0 2 4] [] fact 2 [] false false}")
	checkNotes(t, data, "an attachment: 1", "name no turn: 1")
	checkRefused(t, Spec{Kind: "rhelm", Path: writeFixtures(t, map[string]string{questions: files[questions]})}, "Dr._Oz holds no", "data fetch rhelm")
}

func TestRealMem(t *testing.T) {
	data := loadFixture(t, Spec{Kind: "realmem", Path: writeFixtures(t, map[string]string{"dataset/Oz_Li_dialogues_256k.json": `{"dialogues": [
 {"session_uuid": "x", "current_time": "2030-01-02 (Wednesday)",
  "dialogue_turns": [{"speaker": "User", "content": "Plan it."}, {"speaker": "Assistant", "content": "Leave on Friday."}],
  "extracted_memory": [{"content": {"day": "Friday"}, "source_turn": 0, "source_content_snapshot": "Leave on Friday."}, {"content": "Weekly", "source_content_snapshot": ""}]},
 {"session_uuid": "y", "current_time": "2030-01-03 (Thursday)",
  "dialogue_turns": [{"speaker": "User", "content": "When?", "is_query": true, "category_name": "Dynamic Updating"},
   {"speaker": "Assistant", "content": "Friday.", "memory_used": [
    {"session_uuid": "x", "content": {"day": "Friday"}}, {"session_uuid": "x", "content": "Weekly"}, {"session_uuid": "y", "content": "Asked"}]}],
  "extracted_memory": [{"content": "Asked", "source_content_snapshot": "When?"}]}]}`})})
	checkEvents(t, data.Episodes[0],
		"0:0 user s0 2030-01-02T00:00 Plan it.", "0:1 assistant s0 2030-01-02T00:00 Leave on Friday.",
		"q1:0 user s1 2030-01-03T00:00 When? {[1] [] dynamic-updating Friday. [day: Friday Weekly Asked] false false}",
		"1:0 user s1 2030-01-03T00:00 When?", "1:1 assistant s1 2030-01-03T00:00 Friday.")
	checkNotes(t, data, "no earlier turn is their source: 2")
}
