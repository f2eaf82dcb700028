package stream

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// loadPublished loads a benchmark from under MEMPOLICY_DATA, or skips the test.
func loadPublished(t testing.TB, kind, path string) *Data {
	t.Helper()
	root := os.Getenv("MEMPOLICY_DATA")
	if root == "" {
		t.Skip("set MEMPOLICY_DATA to the folder of benchmarks to run this test")
	}
	path = filepath.Join(root, path)
	if _, err := os.Stat(path); err != nil {
		t.Skipf("this test needs %s", path)
	}
	data, err := Load(Spec{Kind: kind, Path: path})
	if err != nil {
		t.Fatal(err)
	}
	t.Log(strings.Join(data.Notes, "\n"))
	return data
}

type eventCounts struct{ messages, scored, canBeStale int }

func countEvents(episodes []*Episode) (n eventCounts) {
	for _, episode := range episodes {
		for _, event := range episode.Events {
			switch q := event.Question; {
			case q == nil:
				n.messages++
			case len(q.Evidence) > 0:
				n.scored++
				n.canBeStale += min(len(q.Stale), 1)
			}
		}
	}
	return n
}

func TestPublishedLocomo(t *testing.T) {
	data := loadPublished(t, "locomo", "locomo")
	if got, want := countEvents(data.Episodes), (eventCounts{messages: 5882, scored: 1536}); got != want {
		t.Errorf("counts = %+v, want %+v", got, want)
	}
	if want := "locomo: " + noteNoEvidence + ": 4"; !slices.Contains(data.Notes, want) {
		t.Errorf("notes %q lack %q", data.Notes, want)
	}
}

func TestPublishedBeam(t *testing.T) {
	data := loadPublished(t, "beam", "beam/100K")
	if got := countEvents(data.Episodes[9:]); got.scored != 193 || got.canBeStale != 21 {
		t.Errorf("test counts = %+v, want 193 scored, of which 21 can be stale", got)
	}
	if got := countEvents(data.Episodes).canBeStale; got != 37 {
		t.Errorf("%d questions can be stale, want 37", got)
	}
	for _, episode := range data.Episodes {
		for _, event := range episode.Events {
			if strings.Contains(event.Text, "->->") || event.Time.IsZero() {
				t.Fatalf("episode %s, event %s keeps the marker or has no time", episode.ID, event.ID)
			}
			if q := event.Question; q != nil && (q.Answer == "" || len(q.Rubric) == 0) {
				t.Fatalf("episode %s, question %s has no answer or rubric", episode.ID, event.ID)
			}
		}
	}
}

func TestPublishedLongMemEval(t *testing.T) {
	data := loadPublished(t, "longmemeval", "longmemeval/longmemeval_s_part.json")
	if got := countEvents(data.Episodes[106:]); len(data.Episodes) != 217 || got.scored != 104 {
		t.Errorf("%d episodes with test counts %+v, want 217 with 104 scored", len(data.Episodes), got)
	}
}

func TestPublishedDyknow(t *testing.T) {
	data := loadPublished(t, "dyknow", "dyknow")
	// Each of the 130 timelines has four phrasings of its question.
	if got := countEvents(data.Episodes); len(data.Episodes) != 26 || got.messages != 1151 || got.scored != 520 {
		t.Errorf("%d episodes with counts %+v, want 26 with 1151 messages and 520 scored", len(data.Episodes), got)
	}
	checkRoundTrip(t, data)
}

func TestPublishedMemoraRhelmAndRealMem(t *testing.T) {
	for _, c := range []struct {
		kind  string
		users int
		want  eventCounts
	}{
		{"memora", 5, eventCounts{messages: 47735, scored: 33, canBeStale: 30}},
		{"rhelm", 5, eventCounts{messages: 12100, scored: 394}},
		{"realmem", 10, eventCounts{messages: 14028, scored: 1350}},
	} {
		t.Run(c.kind, func(t *testing.T) {
			episodes := loadPublished(t, c.kind, c.kind).Episodes[:c.users]
			if got := countEvents(episodes); got != c.want {
				t.Errorf("counts = %+v, want %+v", got, c.want)
			}
			for _, episode := range episodes {
				if i := slices.IndexFunc(episode.Events, func(e Event) bool {
					return e.Question != nil && len(e.Question.Evidence) > 0 && e.Question.Answer == ""
				}); i >= 0 {
					t.Errorf("episode %s, question %s has no answer", episode.ID, episode.Events[i].ID)
				}
			}
		})
	}
}
