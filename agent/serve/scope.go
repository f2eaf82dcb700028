package serve

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf8"

	"github.com/mempolicy/mempolicy/agent"
	"github.com/mempolicy/mempolicy/internal/agent/controls"
	"github.com/mempolicy/mempolicy/internal/database"
	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/policy"
)

// A scope is one agent, and what the database holds of it.
type scope struct {
	database.Scope
	db         *database.DB
	metrics    *metrics
	policy     *activePolicy
	agent      *agent.Agent
	controls   *controls.Controls // the agent's
	transcript transcript
	ids        map[int]string               // by event, of at least the messages that entries come from
	labels     map[int]database.Labels      // likewise, of those that have any
	always     map[uint64]bool              // the standing facts, which are all pinned
	nextExpiry time.Time                    // zero if nothing is to expire
	tidyIDs    int                          // the length of ids when it was last tidied
	saved      []savedEntry                 // in order of ID
	edited     map[uint64]bool              // the entries added or revised since the last save
	heard      int                          // tokens that the writer keeps
	now        time.Time                    // of the call
	unsaved    map[string]*database.Message // the messages of the batch under way, by id
	// departures have not been saved yet. New ones are put down to the message arriving, and to cause if it is set.
	departures      []database.Departure
	arriving, cause string
	// action is the most that the policy has done with the latest message.
	action policy.Action
	// spoilt says that the next call must start again from the database.
	spoilt bool
}

const longestName = 256

func checkName(what, name string) error {
	if name == "" || name == "." || name == ".." || len(name) > longestName || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl) {
		return refuse(ErrInvalid, "%s is %.40q; use 1 to %d bytes of UTF-8 with no control characters, and not . or ..", what, name, longestName)
	}
	return nil
}

// withSlot runs do with a scope's slot to itself, if the caller may change the scope.
func (m *Memory) withSlot(ctx context.Context, name string, do func(*slot) error) error {
	return m.useSlot(ctx, toWrite, name, do)
}

func (m *Memory) useSlot(ctx context.Context, n need, name string, do func(*slot) error) error {
	if err := checkName("the scope", name); err != nil {
		return err
	}
	if !allows(ctx, n, name) {
		return refuse(ErrForbidden, "this token may not %s scope %q", n, name)
	}
	return m.whileOpen(func() error {
		slot := m.cache.acquire(name)
		defer m.cache.release(slot)
		if err := ctx.Err(); err != nil {
			return err
		}
		return do(slot)
	})
}

// withScope runs do with a loaded scope to itself, if the caller may change the scope.
// If do fails halfway, the next call starts again from the database.
func withScope[T any](ctx context.Context, m *Memory, name string, do func(*scope) (T, error)) (T, error) {
	return useScope(ctx, m, toWrite, name, do)
}

// readScope is withScope for a caller who need only be allowed to read.
func readScope[T any](ctx context.Context, m *Memory, name string, do func(*scope) (T, error)) (T, error) {
	return useScope(ctx, m, toRead, name, do)
}

func useScope[T any](ctx context.Context, m *Memory, n need, name string, do func(*scope) (T, error)) (result T, err error) {
	err = m.useSlot(ctx, n, name, func(slot *slot) (err error) {
		s := slot.scope
		slot.scope = nil
		if s == nil || s.spoilt || s.policy != m.policy {
			if s, err = m.load(ctx, name); err != nil {
				return fmt.Errorf("loading scope %q: %w", name, err)
			}
		}
		if err := s.catchUp(m.clock()); err != nil {
			return err
		}
		result, err = do(s)
		refused := errors.Is(err, ErrInvalid) || errors.Is(err, ErrNotFound) || errors.Is(err, ErrConflict)
		if (err == nil || refused) && !s.spoilt && s.Bookmark != nil {
			slot.scope = s
		}
		return err
	})
	return result, err
}

// clock gives the time as the database keeps it.
func (m *Memory) clock() time.Time { return m.now().UTC().Truncate(time.Millisecond) }

// catchUp removes what has expired since the last call.
func (s *scope) catchUp(now time.Time) error {
	s.now = now
	if some, err := s.expire(); !some || err != nil {
		return err
	}
	return s.save(&database.Change{})
}

func (m *Memory) load(ctx context.Context, name string) (*scope, error) {
	state, err := m.db.Load(name)
	if err != nil {
		return nil, err
	}
	s := &scope{Scope: state.Scope, db: m.db, metrics: m.metrics, policy: m.policy, ids: state.IDs, edited: map[uint64]bool{},
		labels: state.Labels, always: state.Always, now: m.clock()}
	for _, labels := range s.labels {
		s.expectExpiry(labels.Expires)
	}
	if s.agent, err = agent.New(m.policy.settings, &s.transcript); err != nil {
		return nil, err
	}
	s.agent.Watch(s.watch)
	s.controls = controls.Of(s.agent)
	s.controls.Apart = func(e *memory.Entry) bool { return s.isApart(e, s.agent.Clock()) }
	if s.Bookmark != nil {
		m.metrics.loads.Inc()
		for _, e := range state.Entries {
			s.saved = append(s.saved, savedFormOf(e))
		}
		if err := s.renewVectors(ctx, state.Entries); err != nil {
			return nil, err
		}
		if err := s.agent.Resume(s.Bookmark, &state.Counts, state.Entries); err != nil {
			return nil, err
		}
	}
	if err := s.employWriter(); err != nil || s.agent.Pending() == nil && len(s.edited) == 0 {
		return s, err
	}
	if _, err := s.decide(ctx); err != nil { // the budget may have shrunk
		return nil, err
	}
	return s, s.save(&database.Change{})
}

func (s *scope) watch(c agent.Change) {
	if s.record(c); c.Added == nil {
		return
	}
	s.edited[c.Added.ID] = true
	if c.Added.Event() != s.agent.Clock() {
		return
	}
	if s.action = max(s.action, policy.Write); slices.ContainsFunc(c.Removed, func(r agent.Removal) bool { return r.Cause == agent.Replaced }) {
		s.action = policy.Update
	}
}

// decide takes the policy's best choice until nothing is pending, or a recall's choice is.
func (s *scope) decide(ctx context.Context) (made []database.Decision, err error) {
	for d := s.agent.Pending(); d != nil && d.Kind != policy.Lookup && d.Kind != policy.Recall; d = s.agent.Pending() {
		choice := d.Best(s.policy.scorer)
		if c := d.Candidates[choice]; d.Kind == policy.Draft && c.Action == policy.Update && s.shields(c.Target, s.agent.Clock()) {
			choice = otherThanUpdate(d)
		}
		c := d.Candidates[choice]
		decision := database.Decision{Action: c.Action, Probability: 1}
		if c.Target != nil {
			decision.Entry, decision.Target = c.Target.ID, c.Target.Event()
		}
		made = append(made, decision)
		if _, err := s.apply(ctx, choice); err != nil {
			return nil, err
		}
	}
	return made, nil
}

// otherThanUpdate returns the choice to write a draft or, where settings forbid that, to skip it.
func otherThanUpdate(d *policy.Decision) int {
	if write := slices.IndexFunc(d.Candidates, func(c policy.Candidate) bool { return c.Action == policy.Write }); write >= 0 {
		return write
	}
	return max(0, slices.IndexFunc(d.Candidates, func(c policy.Candidate) bool { return c.Action == policy.Skip }))
}

// settle is decide, and also lets a writer do what is due.
func (s *scope) settle(ctx context.Context) (made []database.Decision, err error) {
	for {
		if err := s.write(ctx); err != nil {
			return nil, err
		}
		more, err := s.decide(ctx)
		if len(more) == 0 {
			return made, err
		}
		made = append(made, more...)
	}
}

func (s *scope) apply(ctx context.Context, choice int) (agent.Effect, error) {
	d := s.agent.Pending()
	s.metrics.actions.WithLabelValues(d.Kind.String(), d.Candidates[choice].Action.String()).Inc()
	return s.agent.Apply(ctx, choice)
}

// weight estimates the scope's bytes in RAM, from BenchmarkScopeWeight.
func (s *scope) weight() int64 {
	const fixed, perEntry, perToken, perEvent, mostEventsCounted = 48 << 10, 2500, 100, 50, 40_000
	weight := int64(fixed+perEvent*min(s.Events, mostEventsCounted)+2*len(s.Bookmark)) + perToken*int64(s.heard)
	for _, labels := range s.labels {
		weight += int64(len(labels.Metadata))
	}
	for _, e := range s.agent.Store().Entries() {
		weight += int64(2 * len(e.Payload)) // as it is stored, and parsed
	}
	for _, store := range []*memory.Store{s.agent.Store(), s.transcript.store} {
		if store != nil {
			weight += perEntry*int64(len(store.Entries())) + perToken*int64(store.Used())
			if entries := store.Entries(); len(entries) > 0 {
				weight += int64(4 * len(entries) * len(entries[0].Doc.Vector))
			}
		}
	}
	return weight
}
