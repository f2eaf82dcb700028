package stream

import (
	"bufio"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
)

// contentHash digests every field of the episodes. Each string and list goes in
// after its length, so that no two contents give the same bytes.
func contentHash(episodes []*Episode) string {
	sum := sha256.New()
	w := hashWriter{bufio.NewWriterSize(sum, 1<<16)}
	hashList(w, episodes, w.episode)
	w.out.Flush()
	return hex.EncodeToString(sum.Sum(nil))
}

// A hashWriter ignores errors, since writing to a hash has none.
type hashWriter struct{ out *bufio.Writer }

func hashList[T any](w hashWriter, list []T, write func(T)) {
	w.int(len(list))
	for _, element := range list {
		write(element)
	}
}

func (w hashWriter) int64(n int64) {
	_, _ = w.out.Write(binary.AppendVarint(w.out.AvailableBuffer(), n))
}

func (w hashWriter) int(n int) { w.int64(int64(n)) }

func (w hashWriter) bool(b bool) {
	if b {
		w.int(1)
	} else {
		w.int(0)
	}
}

func (w hashWriter) string(s string) {
	w.int(len(s))
	_, _ = w.out.WriteString(s)
}

func (w hashWriter) episode(e *Episode) {
	w.string(e.ID)
	w.string(string(e.Part))
	hashList(w, e.Events, w.event)
}

func (w hashWriter) event(e Event) {
	w.string(e.ID)
	w.string(e.Text)
	if e.Role == "" {
		e.Role = "user"
	}
	w.string(e.Role)
	w.int64(e.Time.Unix())
	w.int(e.Time.Nanosecond())
	w.int(e.Session)
	w.bool(e.Question != nil)
	if q := e.Question; q != nil {
		hashList(w, q.Evidence, w.int)
		hashList(w, q.Stale, w.int)
		w.string(q.Category)
		w.string(q.Answer)
		hashList(w, q.Rubric, w.string)
		w.bool(q.Unanswerable)
		w.bool(q.Feedback)
	}
	w.bool(e.Task != nil)
	if t := e.Task; t != nil {
		hashList(w, t.Steps, func(s Step) { hashList(w, s.Examples, w.example) })
		w.example(Example{Input: t.Input, Output: t.Output})
		w.string(t.Family)
		w.int(t.Difficulty)
		if q := t.Quest; q != nil {
			hashList(w, []int64{int64(q.Version), int64(q.Limit), int64(q.Luck)}, w.int64)
			hashList(w, q.Outdated, func(s Sighting) { hashList(w, []string{s.Thing, s.Place}, w.string) })
		}
		if t.Match != "" || t.Also != nil || t.IsProblem() {
			hashList(w, t.Steps, func(s Step) { hashList(w, []string{s.Problem, s.Context}, w.string) })
			hashList(w, append([]string{string(t.Match)}, t.Also...), w.string)
		}
	}
}

func (w hashWriter) example(e Example) {
	hashList(w, e.Input, w.string)
	w.string(e.Output)
}
