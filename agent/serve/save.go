package serve

import (
	"maps"

	"github.com/mempolicy/mempolicy/internal/database"
	"github.com/mempolicy/mempolicy/memory"
)

// A savedEntry is the statistics of an entry, which change without an edit.
type savedEntry struct {
	id, repeatedBy uint64
	links          int
	usage          memory.Usage
	arrival        memory.Arrival
	before, after  memory.Cues
}

func savedFormOf(e *memory.Entry) savedEntry {
	return savedEntry{e.ID, e.RepeatedBy, len(e.Links), e.Usage, e.Arrival, e.Before, e.After}
}

// save commits c with all that has changed in the agent.
func (s *scope) save(c *database.Change) (err error) {
	spoilt := s.spoilt
	s.spoilt = true // unless all goes well
	if _, err := s.expire(); err != nil {
		return err
	}
	s.findChanges(c)
	c.Always, c.Departures, s.departures = s.always, s.departures, nil
	if s.Bookmark, err = s.agent.Bookmark(); err != nil {
		return err
	}
	c.Scope = s.Scope
	if err := s.db.Commit(c); err != nil {
		return err
	}
	s.spoilt = spoilt
	s.dropUnusedIDs()
	return nil
}

// findChanges puts in c the entries that have gone, been edited, or have other statistics than were saved.
func (s *scope) findChanges(c *database.Change) {
	entries, kept := s.agent.Store().Entries(), 0
	for i := range s.saved {
		old := &s.saved[i]
		if kept == len(entries) || entries[kept].ID != old.id {
			c.Removed = append(c.Removed, old.id)
			continue
		}
		now := savedFormOf(entries[kept])
		if now != *old || s.edited[now.id] {
			c.Entries = append(c.Entries, entries[kept])
		}
		s.saved[kept] = now
		kept++
	}
	s.saved = s.saved[:kept]
	for _, e := range entries[kept:] {
		s.saved, c.Entries = append(s.saved, savedFormOf(e)), append(c.Entries, e)
	}
	clear(s.edited)
	s.Pinned = s.pinnedTokens()
}

func (s *scope) pinnedTokens() (tokens int) {
	for _, e := range s.agent.Store().Entries() {
		if e.Pinned {
			tokens += e.Size
		}
	}
	return tokens
}

// dropUnusedIDs tidies the ids whenever they have doubled. A writer may still cite any.
func (s *scope) dropUnusedIDs() {
	if len(s.ids) <= 2*s.tidyIDs+16 || s.policy.hasWriter() {
		return
	}
	used := map[int]string{}
	for _, e := range s.agent.Store().Entries() {
		for _, event := range e.Sources {
			used[event] = s.ids[event]
		}
	}
	maps.DeleteFunc(s.labels, func(event int, _ database.Labels) bool { return used[event] == "" })
	s.ids, s.tidyIDs = used, len(used)
}
