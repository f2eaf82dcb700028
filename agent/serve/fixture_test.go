package serve

import (
	"cmp"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/mempolicy/mempolicy/policy"
)

var noon = time.Date(2024, 3, 15, 12, 0, 0, 0, time.UTC)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func check(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func rule(name string, memory, context int) *policy.File {
	f := &policy.File{Format: policy.Format, Name: name, Settings: policy.DefaultSettings(memory, context), Policy: policy.Spec{Rule: name}}
	f.Settings.Search = policy.Wide
	return f
}

// replacing is a rule on parts that replaces a fact by one that contradicts it.
func replacing() *policy.File {
	f := inParts(rule("mem0-style", 4096, 1024))
	f.Policy.Params = map[string]float64{"user_only": 0, "floor": 0}
	return f
}

func withLookups(f *policy.File) *policy.File {
	f.Settings.Lookup, f.Settings.LookupPrice, f.Policy.Params = true, 100, map[string]float64{"lookup": 1}
	return f
}

// A fixture is a memory that can be restarted.
type fixture struct {
	*Memory
	t    testing.TB
	path string
}

func start(t testing.TB, o Options) *fixture {
	t.Helper()
	f := &fixture{t: t, path: filepath.Join(t.TempDir(), "my memory?#.db")}
	f.Memory = must(Open(f.path, o))
	t.Cleanup(func() { check(t, f.Close()) })
	return f
}

func (f *fixture) restart() {
	check(f.t, f.Close())
	f.Memory = must(Open(f.path, f.options))
}

// say observes texts in the scope ana, and returns their ids.
func (f *fixture) say(texts ...string) (ids []string) {
	for _, text := range texts {
		ids = append(ids, must(f.Observe(f.t.Context(), "ana", Message{Text: text, Time: noon})).ID)
	}
	return ids
}

func (f *fixture) ask(query string) Recollection {
	return must(f.Recall(f.t.Context(), "ana", Query{Text: query}))
}

func (f *fixture) held() []Entry { return must(f.Entries(f.t.Context(), "ana")) }

func (f *fixture) snapshot() string {
	return string(must(withScope(f.t.Context(), f.Memory, "ana", func(s *scope) ([]byte, error) { return s.agent.Snapshot() })))
}

// fileBytes returns the database and all that SQLite keeps beside it.
func (f *fixture) fileBytes() (all string) {
	dir := filepath.Dir(f.path)
	for _, file := range must(os.ReadDir(dir)) {
		all += string(must(os.ReadFile(filepath.Join(dir, file.Name()))))
	}
	return all
}

func textsOf(entries []Entry) (texts []string) {
	for _, e := range entries {
		texts = append(texts, e.Text)
	}
	return texts
}

func wantTexts(t *testing.T, entries []Entry, want ...string) {
	t.Helper()
	if got := textsOf(entries); !slices.Equal(got, want) {
		t.Errorf("entries are %q, want %q", got, want)
	}
}

var commonWords = strings.Fields("I the a to my and of in we it was that for you with on is have last week")

// sentence draws words with Zipf's law, as in real text.
func sentence(r *rand.Rand, words int) string {
	zipf := rand.NewZipf(r, 1.05, 2.7, 8000)
	text := make([]string, words)
	for i := range text {
		if n := int(zipf.Uint64()); n < len(commonWords) {
			text[i] = commonWords[n]
		} else {
			text[i] = fmt.Sprintf("%co%ca%c", 'b'+n%20, 'b'+n/20%20, 'b'+n/400)
		}
	}
	return strings.Join(text, " ")
}

func chatter(seed uint64, n int) (messages []Message) {
	r := rand.New(rand.NewPCG(seed, 0))
	for i := range n {
		messages = append(messages, Message{Text: sentence(r, 5+r.IntN(30)) + ".", Time: noon.Add(time.Duration(i/20) * time.Hour)})
	}
	return messages
}

// rambling is chatter in which each message has a few sentences, of which some were said before.
func rambling(seed uint64, n int) []Message {
	r, messages := rand.New(rand.NewPCG(seed, 1)), chatter(seed, n)
	said := []string{"I keep the bees"}
	for i := range messages {
		said = append(said, "I have a "+sentence(r, 5))
		messages[i].Text += fmt.Sprintf(" %s. %s%s", said[len(said)-1], said[max(0, len(said)-2-r.IntN(6))], []string{".", " in Hull!", "?"}[r.IntN(3)])
	}
	return messages
}

func (f *fixture) observe(m Message) Observation {
	m.Time = cmp.Or(m.Time, noon)
	return must(f.Observe(f.t.Context(), "ana", m))
}

func wantError(t *testing.T, err, kind error) {
	t.Helper()
	if !errors.Is(err, kind) {
		t.Errorf("got %v, want %v", err, kind)
	}
}

func errorOf[T any](_ T, err error) error { return err }
