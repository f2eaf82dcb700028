package env

import (
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/env/stream"
	"github.com/mempolicy/mempolicy/internal/text"
	"github.com/mempolicy/mempolicy/memory"
)

// A Shown is an entry of a context.
type Shown struct {
	Sources []int  // positions in the episode of the turns that it comes from
	Text    string // what was charged to the budget
}

// A piece is a Shown that has been analysed.
type piece struct {
	doc     *memory.Doc
	sources []int
}

// A key is the stems by which text from one turn is scored for one question.
type key struct {
	position int
	// main are the stems that the turn shares with the answer, and also the others that it
	// shares with the question. If either is empty, main is the other, or else all its stems.
	main, also []uint32
}

// A markScheme has a key for each of a question's evidence turns and stale turns.
type markScheme struct{ evidence, stale []key }

func (ep *Episode) prepareSchemes() {
	speakers := text.Analyse(speakersOf(ep.Events))
	ep.schemes, ep.namedBy = map[int]*markScheme{}, map[int][]int{}
	for at := range ep.Events {
		q := ep.Events[at].Question
		if q == nil {
			continue
		}
		scheme, question, answer := new(markScheme), ep.docs[at], text.Analyse(q.Answer+"\n"+strings.Join(q.Rubric, "\n"))
		for _, turn := range q.Evidence {
			scheme.evidence = append(scheme.evidence, newKey(turn, ep.docs[turn], answer, question, speakers))
		}
		for _, turn := range q.Stale {
			scheme.stale = append(scheme.stale, newKey(turn, ep.docs[turn], question, question, speakers))
		}
		if ep.schemes[at] = scheme; len(q.Evidence) > 0 {
			for _, turn := range slices.Concat(q.Evidence, q.Stale) {
				ep.namedBy[turn] = append(ep.namedBy[turn], at)
			}
		}
	}
}

// speakersOf returns the labels, such as "Ana: ", that open a tenth or more of the messages.
func speakersOf(events []stream.Event) (labels string) {
	counts, messages := map[string]int{}, 0
	for i := range events {
		if isMessage(&events[i]) {
			label, _ := text.Spoken(events[i].Text)
			counts[label]++
			messages++
		}
	}
	for label, n := range counts {
		if 10*n >= messages {
			labels += label
		}
	}
	return labels
}

func newKey(position int, turn, answer, question, speakers *memory.Doc) key {
	k := key{position: position}
	var others []uint32
	for _, t := range turn.Content() {
		switch {
		case speakers.Has(t.ID):
		case answer.Has(t.ID):
			k.main = append(k.main, t.ID)
		case question.Has(t.ID):
			k.also = append(k.also, t.ID)
		default:
			others = append(others, t.ID)
		}
	}
	if k.main == nil {
		k.main, k.also = k.also, nil
	}
	if k.main == nil {
		k.main = others
	}
	return k
}

// shareIn is the share of stems that are in any of docs. With no stems, it is 1 if there are any docs.
func shareIn(stems []uint32, docs ...*memory.Doc) float64 {
	if len(stems) == 0 {
		return oneIf(len(docs) > 0)
	}
	found := 0
	for _, id := range stems {
		if slices.ContainsFunc(docs, func(d *memory.Doc) bool { return d.Has(id) }) {
			found++
		}
	}
	return float64(found) / float64(len(stems))
}

// credit scores texts from the key's turn: a · (1 + k) / 2, where a and k are
// their shares of main and also. A whole turn earns 1.
func (k *key) credit(docs ...*memory.Doc) float64 {
	return shareIn(k.main, docs...) * (1 + shareIn(k.also, docs...)) / 2
}

// worth is one text's part of the turn's credit if the rest of the turn is shown too.
// The weights are the Shapley values of a and k in the formula of credit.
func (k *key) worth(doc *memory.Doc) float64 {
	if k.also == nil {
		return shareIn(k.main, doc)
	}
	return 0.75*shareIn(k.main, doc) + 0.25*shareIn(k.also, doc)
}

// from appends to docs[:0] the texts of the pieces that come from the key's turn.
func (k *key) from(docs []*memory.Doc, pieces []piece) []*memory.Doc {
	docs = docs[:0]
	for _, p := range pieces {
		if slices.Contains(p.sources, k.position) {
			docs = append(docs, p.doc)
		}
	}
	return docs
}

// isStale reports whether a piece has what a superseded turn said on the question.
func (s *markScheme) isStale(p piece) bool {
	return slices.ContainsFunc(s.stale, func(k key) bool { return slices.Contains(p.sources, k.position) && shareIn(k.main, p.doc) > 0 })
}

// worth is a piece's part of a question's success, if the rest of its turns are shown too.
func (s *markScheme) worth(p piece) (sum float64) {
	for i := range s.evidence {
		if k := &s.evidence[i]; slices.Contains(p.sources, k.position) {
			sum += k.worth(p.doc)
		}
	}
	return sum / float64(max(len(s.evidence), 1))
}

// mark scores a context for the question at a position, reusing the room of a's lists.
func (ep *Episode) mark(a *Answer, question int, pieces []piece) {
	scheme := ep.schemes[question]
	*a = Answer{
		Event: question, CanBeStale: len(scheme.stale) > 0, Sources: slices.Grow(a.Sources[:0], len(pieces)),
		Entries: slices.Grow(a.Entries[:0], len(pieces)), Evidence: slices.Grow(a.Evidence[:0], len(scheme.evidence)),
	}
	for _, p := range pieces {
		a.Tokens += p.doc.Tokens
		a.Stale = a.Stale || scheme.isStale(p)
		a.Entries = append(a.Entries, Shown{a.addSources(p.sources), p.doc.Text})
	}
	var room [16]*memory.Doc
	for i := range scheme.evidence {
		k := &scheme.evidence[i]
		credit := k.credit(k.from(room[:], pieces)...)
		a.Success += credit
		a.Evidence = append(a.Evidence, EvidenceTurn{Position: k.position, Credit: credit, At: -1, By: -1})
	}
	a.Success /= float64(max(len(scheme.evidence), 1))
}

// addSources adds those that are new, and returns a copy of all, which is a part of a.Sources where it can be.
func (a *Answer) addSources(sources []int) []int {
	first := len(a.Sources)
	for _, at := range sources {
		if i := slices.Index(a.Sources, at); i < 0 {
			a.Sources = append(a.Sources, at)
		} else {
			first = min(first, i)
		}
	}
	if end := first + len(sources); first < end && end <= len(a.Sources) && slices.Equal(a.Sources[first:end], sources) {
		return a.Sources[first:end:end]
	}
	return slices.Concat(sources)
}

// Score scores any context for the question at a position. An entry without
// text stands for the whole of its first source.
func (ep *Episode) Score(question int, shown []Shown, reward Reward) (a Answer) {
	pieces := make([]piece, len(shown))
	for i, s := range shown {
		if pieces[i].sources = s.Sources; s.Text == "" && len(s.Sources) > 0 {
			pieces[i].doc = ep.docs[s.Sources[0]]
		} else {
			pieces[i].doc = memory.Analyse(s.Text)
		}
	}
	ep.mark(&a, question, pieces)
	a.Reward = reward.of(&a)
	return a
}
