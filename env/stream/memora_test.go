package stream

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"
)

func memoraFixture(t *testing.T) string {
	const persona = "data/monthly/baker/"
	files := map[string]string{persona + "evaluation_questions_baker.json": `{"questions": {
 "recommending": [{"question_id": "pref_music_9", "question": "Music?", "question_date": "2030-01-09",
  "memory_evidence": {"subcategory_data": {"likes": [{"item": "polka", "session_id": 3}], "dislikes": []}, "specific_items": [{"item": "polka", "session_id": 3}]},
  "forgetting_evidence": {"forgotten_items": [{"value": "tango", "session_id": 3}, {"session_id": 7}]},
  "evaluation": {"evaluation_questions": [{"evaluation_question": "Names tango?", "expected_answer": "no"}]}}],
 "remembering": [{"question_id": "activity_todos_9", "question": "Chores?",
  "memory_evidence": {"remaining_tasks": [{"value": "Oil hinges", "session_id": 6}, {"value": "Lost", "session_id": 99}]},
  "forgetting_evidence": {"forgotten_items": [{"value": "Oil hinges", "session_id": 5}]}}],
 "reasoning": [{"question_id": "activity_food_total_9", "question": "Spent?", "forgetting_evidence": null,
  "memory_evidence": {"total": 4.5, "items": [{"amount": 4.5, "session_id": 7}]},
  "evaluation": {"evaluation_questions": [{"evaluation_question": "Says 4.5?", "expected_answer": "yes"}]}}]}}`}
	const chore = `{"category": "todo_list", "item": {"description": "Oil hinges"}}`
	for i, s := range [][4]string{
		{"preference", "add", `{"subcategory": "genres", "item": "tango"}`, "I love tango."},
		{"preference", "add", `{"subcategory": "dances", "item": "tango"}`, "I dance tango."},
		{"preference", "update", `{"subcategory": "genres", "item": "polka", "old_item": "tango"}`, "Polka now."},
		{"activity", "add", chore, "Must oil hinges."},
		{"activity", "delete", chore, "Oiled them."},
		{"activity", "add", chore, "Hinges again."},
		{"activity", "add", `{"category": "food_expenses", "item": {"amount": 4.5}}`, "Paid 4.5."},
	} {
		files[fmt.Sprintf("%sconversations/session_%d.json", persona, i+5)] = fmt.Sprintf(
			`{"session_id": %d, "date": "2030-01-0%[1]d", "session_type": %q, "operation": %q, "operation_details": %s, "conversation": [
			{"speaker": "ai_agent", "message": "Yes?", "share_memory": true}, {"speaker": "user_agent", "message": %q, "share_memory": true}]}`,
			i+1, s[0], s[1], s[2], s[3])
	}
	return writeFixtures(t, files)
}

func questionsOf(data *Data) *Episode {
	return &Episode{Events: slices.DeleteFunc(slices.Clone(data.Episodes[0].Events), func(e Event) bool { return e.Question == nil })}
}

func TestMemora(t *testing.T) {
	dir := memoraFixture(t)
	data := loadFixture(t, Spec{Kind: "memora", Path: dir})
	checkEvents(t, &Episode{Events: data.Episodes[0].Events[:2]}, "1:1 assistant s0 2030-01-01T00:00 Yes?", "1:2 user s0 2030-01-01T00:00 I love tango.")
	checkEvents(t, questionsOf(data),
		"activity_food_total_9 user s6 2030-01-07T00:00 Spent? {[] [] reasoning total: 4.5 [Says 4.5?] false false}",
		"pref_music_9 user s6 2030-01-09T00:00 Music? {[5] [1] recommending Likes: polka [] false false}",
		"activity_todos_9 user s6 2030-01-09T00:00 Chores? {[11] [7] remembering Oil hinges; Lost [] false false}")
	checkNotes(t, data, `score is "sums": 1`, "name no turn: 1", "nothing that was said: 1")
	checkRoundTrip(t, data)
	if alone := loadFixture(t, Spec{Kind: "memora", Path: filepath.Join(dir, "data/monthly/baker")}); alone.Hash != data.Hash || alone.Episodes[0].ID != "baker" {
		t.Errorf("the persona's own folder gives other data, named %q", alone.Episodes[0].ID)
	}

	sums := loadFixture(t, Spec{Kind: "memora", Path: dir, Options: settings{"score": "sums"}})
	if got := questionsOf(sums).Events[0].Question.Evidence; countEvents(sums.Episodes).scored != 1 || !slices.Equal(got, []int{13}) {
		t.Errorf("the sum has the evidence %v, want [13] and no other question scored", got)
	}
	checkRefused(t, Spec{Kind: "memora", Path: dir, Options: settings{"score": "sum"}}, `did you mean "sums"`)
}

func TestMemoraPairsEachChangeWithWhatItChanges(t *testing.T) {
	checkEvents(t, questionsOf(loadFixture(t, Spec{Kind: "memora", Path: memoraFixture(t), Options: settings{"score": "changes"}})),
		"change:3 user s2 2030-01-03T00:00 tango {[5] [1] replaces Polka now. [] false false}",
		"change:5 user s4 2030-01-05T00:00 Oil hinges {[10] [8] withdraws Oiled them. [] false false}")
}
