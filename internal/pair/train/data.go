package main

import (
	"embed"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/internal/pair"
	"github.com/mempolicy/mempolicy/internal/text"
)

// written holds model-written and model-labelled statements. "# name" starts a topic. Each other
// line is a fact and, after bars, what may be said later: = repeats it, > replaces it, each with
// another value, - withdraws it, ~ is a look-alike that none of these touches, and ? asks for it.
//
//go:embed pairs/*.txt
var written embed.FS

// A statement is a text, its topic, and the number of the line or the turn that it comes from.
type statement struct {
	doc   *text.Doc
	topic string
	group int
}

type example struct {
	older, newer *statement
	relation     pair.Relation
	set          string // that it is reported in
	terse        bool   // the older has been shortened
	features     pair.Features
}

func (e *example) olderDoc() *text.Doc {
	if e.terse {
		return text.Terse(e.older.doc)
	}
	return e.older.doc
}

// The sets.
const (
	replaces, withdraws, repeats, lookAlikes, unrelated = "replaces", "withdraws", "repeats", "look-alikes", "unrelated"
	memoraChanges, memoraTalk, longMemTalk              = "Memora's changes", "Memora's talk", "LongMemEval's talk"
)

type corpus struct {
	statements []*statement
	written    int            // how many of the statements, from the first
	sameFact   [][]*statement // for each line, all but its look-alikes
	talks      []talk
	examples   []*example
	groups     int
	rng        *rand.Rand
}

func (c *corpus) say(doc *text.Doc, topic string) *statement {
	c.statements = append(c.statements, &statement{doc, topic, c.groups})
	return c.statements[len(c.statements)-1]
}

func (c *corpus) relate(older, newer []*statement, r pair.Relation, set string) {
	for _, a := range older {
		for _, b := range newer {
			if a != b {
				c.examples = append(c.examples, &example{older: a, newer: b, relation: r, set: set, terse: c.rng.IntN(4) == 0})
			}
		}
	}
}

func (c *corpus) addWritten() error {
	files, _ := written.ReadDir("pairs") // it is embedded
	for _, file := range files {
		b, _ := written.ReadFile("pairs/" + file.Name())
		topic := ""
		for line := range strings.Lines(string(b)) {
			if name, ok := strings.CutPrefix(strings.TrimSpace(line), "# "); ok {
				topic = name
			} else if err := c.addLine(strings.TrimSpace(line), topic); err != nil {
				return fmt.Errorf("%s: %w", file.Name(), err)
			}
		}
	}
	c.written = len(c.statements)
	return nil
}

func (c *corpus) addLine(line, topic string) error {
	c.groups++
	marked := map[byte][]*statement{}
	for field := range strings.SplitSeq("="+line, "|") {
		if len(field) < 2 || !strings.Contains("=>-~?", field[:1]) {
			return fmt.Errorf("%q has a statement that is empty or does not start with =, >, -, ~ or ?", line)
		}
		marked[field[0]] = append(marked[field[0]], c.say(text.Analyse(inPassing(field[1:])), topic))
	}
	facts, values, ends, alike, questions := marked['='], marked['>'], marked['-'], marked['~'], marked['?']
	c.relate(facts, facts, pair.Repeats, repeats)
	c.relate(facts, values, pair.Replaces, replaces)
	for i := 1; i < len(values); i++ {
		c.relate(values[i-1:i], values[i:i+1], pair.Replaces, replaces)
	}
	c.relate(facts, ends, pair.Withdraws, withdraws)
	c.relate(slices.Concat(facts, values[:min(1, len(values))]), alike, pair.Resembles, lookAlikes)
	c.relate(alike, slices.Concat(facts[:1], values, ends), pair.Resembles, lookAlikes)
	c.relate(facts[:1], questions, pair.Resembles, unrelated)
	c.relate(questions, values, pair.Resembles, unrelated)
	c.sameFact = append(c.sameFact, slices.Concat(facts, values, ends, questions))
	return nil
}

var (
	openers = strings.Split("By the way, |Oh, and |Just so you know, |For context, |FYI |Quick note: |So |Hey, |OK so |Also, |Well, |Yeah, |Speaking of which, |Remember that |I should mention that |Before I forget, |Heads up, |Funny thing, |Honestly, |Actually, ", "|")
	closers = strings.Split(", by the way.| btw|, if that helps.|, in case it matters.|!|, just so you know.|, believe it or not.| at the moment.", "|")
)

// inPassing dresses some English statements as people say them in a chat, so that the
// model does not tell the written ones from real talk by their neatness. It goes by the
// text's hash, so that a statement keeps its cached vector when others are added.
func inPassing(s string) string {
	first, _, _ := strings.Cut(strings.ReplaceAll(s, "'", " "), " ")
	if !slices.Contains([]string{"I", "My", "We", "Our", "The"}, first) || !strings.HasSuffix(s, ".") {
		return s
	}
	rng := rand.New(rand.NewPCG(text.Analyse(s).Hash, 0))
	switch rng.IntN(10) {
	case 0, 1:
		if first != "I" {
			s = strings.ToLower(s[:1]) + s[1:]
		}
		return openers[rng.IntN(len(openers))] + s
	case 2:
		return s[:len(s)-1] + closers[rng.IntN(len(closers))]
	case 3:
		return strings.ToLower(s[:len(s)-1])
	}
	return s
}
