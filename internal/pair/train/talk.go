package main

import (
	"fmt"
	"slices"

	"github.com/mempolicy/mempolicy/env/stream"
	"github.com/mempolicy/mempolicy/internal/pair"
	"github.com/mempolicy/mempolicy/internal/text"
	"github.com/mempolicy/mempolicy/memory"
)

// A talk is statements of which none changes another, unless they are not apart.
type talk struct {
	statements []*statement
	set        string
	apart      func(older, newer *statement) bool
}

func otherGroup(older, newer *statement) bool { return older.group != newer.group }

// addLongMemEval adds a stretch of the user's talk from each of the first instances, less the evidence.
func (c *corpus) addLongMemEval(path string) error {
	const instances, partsEach = 40, 130
	data, err := stream.Load(stream.Spec{Kind: "longmemeval", Path: path})
	if err != nil {
		return err
	}
	for n, ep := range data.Episodes[:min(instances, len(data.Episodes))] {
		first, evidence := len(c.statements), ep.Events[len(ep.Events)-1].Question.Evidence
		for at, e := range ep.Events {
			if c.groups++; e.Question != nil || e.Role != "user" || slices.Contains(evidence, at) || len(c.statements)-first >= partsEach {
				continue
			}
			parts := text.Parts(text.Analyse(e.Text), text.Clauses)
			for _, p := range parts[:min(5, len(parts))] {
				c.say(p.Doc, fmt.Sprint("longmemeval ", n))
			}
		}
		c.talks = append(c.talks, talk{c.statements[first:], longMemTalk, otherGroup})
	}
	return nil
}

// addMemora adds the changes of Memora's training users, and some of their other talk.
func (c *corpus) addMemora(path string) error {
	const users, oneTurnIn = 3, 14
	data, err := stream.Load(stream.Spec{Kind: "memora", Path: path, Options: map[string]any{"score": "changes"}})
	if err != nil {
		return err
	}
	for _, ep := range data.Episodes[:min(users, len(data.Episodes))] {
		first, names := len(c.statements), map[*statement]*text.Doc{}
		for at, e := range ep.Events {
			c.groups++
			if q := e.Question; q != nil {
				name := text.Analyse(e.Text)
				if older, newer := partAbout(name, ep.Events[q.Stale[0]].Text), partAbout(name, ep.Events[q.Evidence[0]].Text); older != nil && newer != nil {
					a, b := c.say(older, ep.ID), c.say(newer, ep.ID)
					names[a], names[b] = name, name
					c.relate([]*statement{a}, []*statement{b}, map[string]pair.Relation{replaces: pair.Replaces, withdraws: pair.Withdraws}[q.Category], memoraChanges)
				}
			} else if parts := text.Parts(text.Analyse(e.Text), text.Clauses); e.Role == "user" && at%oneTurnIn < 2 && len(parts) > 0 {
				c.say(parts[len(parts)/2].Doc, ep.ID)
			}
		}
		// Texts that both name a fact that changes may be such a change.
		c.talks = append(c.talks, talk{c.statements[first:], memoraTalk, func(older, newer *statement) bool {
			both := func(name *text.Doc) bool {
				return name != nil && 2*min(sharedWords(name, older.doc), sharedWords(name, newer.doc)) > len(name.Content())
			}
			return otherGroup(older, newer) && !both(names[older]) && !both(names[newer])
		}})
	}
	return nil
}

// partAbout returns the part of a turn that has most of a fact's name, or nil if none has any.
func partAbout(name *text.Doc, turn string) (best *text.Doc) {
	most := 0
	for _, p := range text.Parts(text.Analyse(turn), text.Clauses) {
		if n := sharedWords(name, p.Doc); n > most {
			best, most = p.Doc, n
		}
	}
	return best
}

func sharedWords(a, b *text.Doc) int {
	return len(slices.Collect(text.Shared(a.Content(), b.Content())))
}

// addNearest pairs each statement of a talk with the earlier ones that an agent's search would find for it.
func (c *corpus) addNearest(t talk, related map[uint32][]uint32) {
	const nearest, held = 3, 600
	var store memory.Store
	var hits []memory.Hit
	for i, newer := range t.statements {
		q := memory.Query{Doc: newer.doc, Limit: nearest, Topics: 0.5, Related: new([]uint32), Meaning: 1.5}
		for _, term := range newer.doc.Content() {
			*q.Related = append(*q.Related, related[term.ID]...)
		}
		hits = store.SearchAmong(q, func(e *memory.Entry) bool {
			older := t.statements[e.ID-1]
			return t.apart(older, newer) && !text.Contains(older.doc, newer.doc)
		}, hits)
		for _, h := range hits {
			c.relate(t.statements[h.Entry.ID-1:][:1], t.statements[i:][:1], pair.Resembles, t.set)
		}
		store.Add(&memory.Entry{ID: uint64(i + 1), Doc: newer.doc})
		if i >= held {
			store.Remove(uint64(i + 1 - held))
		}
	}
}
