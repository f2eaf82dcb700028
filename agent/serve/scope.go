package serve

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/mempolicy/mempolicy/agent"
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
	transcript transcript
	ids        map[int]string  // by event, of at least the messages that entries come from
	tidyIDs    int             // the length of ids when it was last tidied
	saved      []savedEntry    // in order of ID
	edited     map[uint64]bool // the entries added or revised since the last save
	heard      int             // tokens that the writer keeps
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

// withSlot runs do with a scope's slot to itself.
func (m *Memory) withSlot(ctx context.Context, name string, do func(*slot) error) error {
	if err := checkName("the scope", name); err != nil {
		return err
	}
	m.mu.RLock()
	defer m.mu.RUnlock()
	if m.closed {
		return ErrClosed
	}
	slot := m.cache.acquire(name)
	defer m.cache.release(slot)
	if err := ctx.Err(); err != nil {
		return err
	}
	return do(slot)
}

// withScope runs do with a loaded scope to itself. If do fails halfway, the
// next call starts again from the database.
func withScope[T any](ctx context.Context, m *Memory, name string, do func(*scope) (T, error)) (result T, err error) {
	err = m.withSlot(ctx, name, func(slot *slot) (err error) {
		s := slot.scope
		slot.scope = nil
		if s == nil || s.spoilt || s.policy != m.policy {
			if s, err = m.load(ctx, name); err != nil {
				return fmt.Errorf("loading scope %q: %w", name, err)
			}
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

func (m *Memory) load(ctx context.Context, name string) (*scope, error) {
	state, err := m.db.Load(name)
	if err != nil {
		return nil, err
	}
	s := &scope{Scope: state.Scope, db: m.db, metrics: m.metrics, policy: m.policy, ids: state.IDs, edited: map[uint64]bool{}}
	if s.agent, err = agent.New(m.policy.settings, &s.transcript); err != nil {
		return nil, err
	}
	s.agent.Watch(s.watch)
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
	if c.Added == nil {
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
