package agent

import (
	"encoding/json"
	"fmt"
	"time"

	"github.com/mempolicy/mempolicy/internal/agent/tasks"
	"github.com/mempolicy/mempolicy/internal/task"
	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/policy"
)

const snapshotFormat = 1

type snapshot struct {
	Format   int       `json:"format"`
	Clock    int       `json:"clock"`
	Now      time.Time `json:"now"`
	Assigned int       `json:"assigned,omitempty"`
	History  struct {
		LastID uint64 `json:"last_id"`
		history
	} `json:"history"`
	// Vectors says how the entries were embedded, so that a driver can tell when to do it again.
	Vectors string          `json:"vectors,omitempty"`
	Writer  json.RawMessage `json:"writer,omitempty"`
	Counts  *memory.Counts  `json:"counts"`
	Entries []*memory.Entry `json:"entries"`
}

// Snapshot returns, between events, all that later decisions depend on beside
// the settings, the policy and the transcript.
func (a *Agent) Snapshot() ([]byte, error) {
	return a.encode(snapshot{Counts: &a.core.Counts, Entries: a.core.Store.Entries()})
}

// Bookmark returns a snapshot without its two large parts, the entries and the
// word counts, for a driver that stores those as they change.
func (a *Agent) Bookmark() ([]byte, error) { return a.encode(snapshot{}) }

// Counts returns the word counts, to which Observe adds each message.
func (a *Agent) Counts() *memory.Counts { return &a.core.Counts }

func (a *Agent) encode(s snapshot) (_ []byte, err error) {
	c := &a.core
	if c.Pending != nil {
		return nil, ErrPending
	}
	s.Format, s.Clock, s.Now, s.History.LastID, s.History.history = snapshotFormat, c.Clock, c.Now, c.LastID, a.history
	s.Assigned = a.desk.Assigned
	if s.Vectors = c.Settings.Embedding; c.Settings.ComparesMeaning() {
		s.Vectors += ", by part"
	}
	if s.Writer, err = a.writing.snapshot(); err != nil {
		return nil, err
	}
	return json.Marshal(s)
}

// Restore replaces the agent's state with a snapshot, and keeps its settings.
// If the snapshot is over their budget, an eviction is then pending.
func (a *Agent) Restore(b []byte) error { return a.Resume(b, nil, nil) }

// Resume is Restore from a bookmark, counts and entries in order of ID.
func (a *Agent) Resume(bookmark []byte, counts *memory.Counts, entries []*memory.Entry) error {
	stored := snapshot{Counts: new(memory.Counts)}
	if err := json.Unmarshal(bookmark, &stored); err != nil {
		return fmt.Errorf("agent: the snapshot is damaged: %w", err)
	}
	if counts != nil {
		stored.Counts, stored.Entries = counts, entries
	}
	if err := stored.check(); err != nil {
		return err
	}
	assets, err := stored.assets()
	if err != nil {
		return err
	}
	c := &a.core
	if err := a.Reset(c.Settings, a.transcript); err != nil {
		return err
	}
	c.Clock, c.Now, c.Counts, c.LastID = stored.Clock, stored.Now, *stored.Counts, stored.History.LastID
	a.history, a.writing.state, a.desk.Assigned = stored.History.history, stored.Writer, stored.Assigned
	for _, e := range stored.Entries {
		if asset := assets[e.ID]; asset != nil {
			a.desk.Attach(e, asset)
		} else {
			policy.Describe(e)
		}
		c.Store.Add(e)
	}
	c.OfferEviction()
	return nil
}

func (s *snapshot) check() error {
	if s.Format != snapshotFormat || s.Counts == nil {
		return fmt.Errorf("agent: the snapshot is damaged or has format %d; this program reads format %d", s.Format, snapshotFormat)
	}
	var last uint64
	for i, e := range s.Entries {
		if e == nil || e.Doc == nil || len(e.Sources) == 0 || e.ID <= last || e.ID > s.History.LastID {
			return fmt.Errorf("agent: the snapshot is damaged at entry %d", i)
		}
		last = e.ID
	}
	return nil
}

// assets parses the payloads of the tools, lessons and experts.
func (s *snapshot) assets() (assets map[uint64]*task.Asset, err error) {
	assets = map[uint64]*task.Asset{}
	for i, e := range s.Entries {
		if e.Kind == memory.Fact || e.Payload == nil {
			continue
		}
		if assets[e.ID], err = tasks.ReadAsset(e); err != nil {
			return nil, fmt.Errorf("agent: the snapshot is damaged at entry %d: %w", i, err)
		}
	}
	return assets, nil
}
