package agent

import (
	"bytes"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/mempolicy/mempolicy/internal/agent/core"
	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/policy"
)

// A conversation is an agent that fifo drives.
type conversation struct {
	*Agent
	t    *testing.T
	fifo policy.Policy
}

func converse(t *testing.T, settings policy.Settings, messages ...string) conversation {
	t.Helper()
	a, err := New(settings, new(memory.Store))
	fifo, compileErr := (&policy.Spec{Rule: "fifo", Params: map[string]float64{"lookup": 1}}).Compile()
	if err := errors.Join(err, compileErr); err != nil {
		t.Fatal(err)
	}
	c := conversation{a, t, fifo}
	c.say(messages...)
	return c
}

func (c conversation) settle(err error) (spent int) {
	c.t.Helper()
	if err == nil {
		spent, err = c.Settle(c.t.Context(), c.fifo)
	}
	if err != nil {
		c.t.Fatal(err)
	}
	return spent
}

func (c conversation) say(messages ...string) {
	c.t.Helper()
	for _, m := range messages {
		_, err := c.Observe(Message{Doc: memory.Analyse(m)})
		c.settle(err)
	}
}

func (c conversation) snapshot() []byte {
	c.t.Helper()
	state, err := c.Snapshot()
	if err != nil {
		c.t.Fatal(err)
	}
	return state
}

func (c conversation) expect(entries []*memory.Entry, want ...string) {
	c.t.Helper()
	var got []string
	for _, e := range entries {
		got = append(got, e.Doc.Text)
	}
	if !slices.Equal(got, want) {
		c.t.Errorf("got %q, want %q", got, want)
	}
}

func TestEmptyAndOversizedMessagesLeaveTheMemoryAlone(t *testing.T) {
	c := converse(t, policy.DefaultSettings(10, 10), "red tea", "", " \n", strings.Repeat("tea ", 11))
	c.expect(c.Store().Entries(), "red tea")
}

func TestAnEmptyQueryRecallsNothing(t *testing.T) {
	c := converse(t, policy.DefaultSettings(10, 10), "red tea")
	for _, query := range []string{"", "?!", "coffee"} {
		c.settle(c.Ask(memory.Analyse("tea")))
		c.expect(c.Context(), "red tea")
		c.settle(c.Ask(memory.Analyse(query)))
		c.expect(c.Context())
	}
}

func TestAHitTooLargeForTheContextIsPassedOver(t *testing.T) {
	c := converse(t, policy.DefaultSettings(100, 3), "red tea in a red cup", "hot tea")
	c.settle(c.Ask(memory.Analyse("red tea")))
	c.expect(c.Context(), "hot tea")
}

func TestAQuestionOnlyReads(t *testing.T) {
	c := converse(t, policy.DefaultSettings(100, 100), "我住在北京", "red tea")
	before := c.snapshot()
	c.settle(c.Ask(memory.Analyse("北京")))
	c.expect(c.Context(), "我住在北京")
	if after := c.snapshot(); !bytes.Equal(before, after) {
		t.Errorf("the state went from %s to %s", before, after)
	}
}

func TestARepeatTakesNoRoomAndKeepsItsRecord(t *testing.T) {
	c := converse(t, policy.DefaultSettings(100, 100), "red tea")
	success := float32(1)
	c.settle(c.Feedback([]uint64{1, 77}, &success))
	c.say(slices.Repeat([]string{"red tea"}, 99)...)
	c.expect(c.Store().Entries(), "red tea")
	if e := c.Store().Entries()[0]; e.Event() != 100 || len(e.Sources) != core.MostSources || e.Usage.Uses != 1 || e.Usage.Value != 0.3 {
		t.Errorf("the entry has the sources %v and the usage %+v", e.Sources, e.Usage)
	}
}

func TestAPinnedEntryIsNeverForgotten(t *testing.T) {
	c := converse(t, policy.DefaultSettings(4, 4), "red tea")
	c.Store().Get(1).Pinned = true
	c.say("hot tea", "old tea")
	c.expect(c.Store().Entries(), "red tea", "old tea")
}

func TestALookupFindsWhatWasForgottenAtItsPrice(t *testing.T) {
	settings := policy.DefaultSettings(2, 10)
	settings.Lookup, settings.LookupPrice = true, 70
	c := converse(t, settings, "red tea", "old car")
	if spent := c.settle(c.Ask(memory.Analyse("tea"))); spent != 70 {
		t.Errorf("the lookup cost %d tokens, want 70", spent)
	}
	c.expect(c.Context(), "red tea")
	c.expect(c.Store().Entries(), "old car")
}

func TestEventsAndChoicesOutOfTurnAreRefused(t *testing.T) {
	c, doc := converse(t, policy.DefaultSettings(10, 10)), memory.Analyse("red tea")
	if _, err := c.Apply(t.Context(), 0); err == nil {
		t.Error("a choice is taken with nothing pending")
	}
	if _, err := c.Observe(Message{Doc: doc}); err != nil {
		t.Fatal(err)
	}
	_, observeErr := c.Observe(Message{Doc: doc})
	_, snapshotErr := c.Snapshot()
	for i, err := range []error{observeErr, snapshotErr, c.Ask(doc), c.Feedback(nil, nil)} {
		if !errors.Is(err, ErrPending) {
			t.Errorf("call %d gives %v, want ErrPending", i, err)
		}
	}
	if _, err := c.Apply(t.Context(), 9); err == nil || c.Pending() == nil {
		t.Errorf("a choice out of range gives %v, and leaves %v pending", err, c.Pending())
	}
}

func TestADamagedSnapshotIsRefusedAndChangesNothing(t *testing.T) {
	c := converse(t, policy.DefaultSettings(10, 10), "red tea", "old car")
	good := string(c.snapshot())
	for _, damaged := range []string{
		"", "{}", good[:len(good)/2],
		strings.Replace(good, fmt.Sprintf(`"format":%d`, snapshotFormat), `"format":99`, 1),
		strings.Replace(good, `"id":2`, `"id":1`, 1),
		strings.Replace(good, `"sources":[1]`, `"sources":[]`, 1),
	} {
		if err := c.Restore([]byte(damaged)); err == nil || string(c.snapshot()) != good {
			t.Errorf("restoring %q gives %v, and the state %s", damaged, err, c.snapshot())
		}
	}
}

func TestRestoringUnderASmallerBudgetEvicts(t *testing.T) {
	small := converse(t, policy.DefaultSettings(2, 10))
	small.settle(small.Restore(converse(t, policy.DefaultSettings(10, 10), "red tea", "old car").snapshot()))
	small.expect(small.Store().Entries(), "old car")
}
