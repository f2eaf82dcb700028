// Package faults plays short conversations that real memory systems get wrong
// against any policy, and reports what it recalled that it should not have, and
// what it lost.
package faults

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/mempolicy/mempolicy/agent"
	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/policy"
)

// A Fault is a way in which a memory goes wrong.
type Fault string

// The faults.
const (
	Chain      Fault = "chain"      // after A, then B, then C, more or less than C is recalled
	Reversal   Fault = "reversal"   // "I hate X" after "I love X" leaves the first, or nothing
	Compatible Fault = "compatible" // one of two facts that both hold is lost
	Late       Fault = "late"       // an older fact that arrives late displaces a newer one
	Repeat     Fault = "repeat"     // the same text many times takes more room than once
	Script     Fault = "script"     // a fact in another script is lost, or cannot be found
)

// A Case is one wording of a fault.
type Case struct {
	Fault Fault
	// Facts are in order of arrival. All of a compatible case hold, the first of a
	// late one, and otherwise the last.
	Facts     []string
	Questions []string // one, or one for each fact
}

// A Failure is a case that a policy got wrong.
type Failure struct {
	Case    Case
	Problem string
	Beside  bool // all that holds was recalled, but an outdated fact was too
}

func (f Failure) String() string {
	return fmt.Sprintf("%s %q: %s", f.Case.Fault, f.Case.Facts, f.Problem)
}

// Play is PlayCases with Cases.
func Play(ctx context.Context, p policy.Policy, settings policy.Settings) ([]Failure, error) {
	return PlayCases(ctx, p, settings, Cases)
}

// PlayCases plays each case on an empty memory, and returns at most one failure for each.
func PlayCases(ctx context.Context, p policy.Policy, settings policy.Settings, cases []Case) ([]Failure, error) {
	var failures []Failure
	for i, c := range cases {
		a, err := agent.New(settings, new(memory.Store))
		if err != nil {
			return nil, err
		}
		messages := c.messages(i)
		for _, m := range messages {
			if _, err := a.Observe(m); err != nil {
				return nil, err
			}
			if _, err := a.Settle(ctx, p); err != nil {
				return nil, err
			}
		}
		failure, err := c.check(ctx, a, p, messages)
		if err != nil {
			return nil, err
		}
		if failure.Problem != "" {
			failures = append(failures, failure)
		}
	}
	return failures, nil
}

// messages gives each fact a session a week after the last, with chatter on both
// sides, and ends with a session of chatter alone. The chatter starts at offset.
func (c Case) messages(offset int) (all []agent.Message) {
	const repeats, week = 100, 7 * 24 * time.Hour
	start := time.Date(2024, time.March, 4, 9, 0, 0, 0, time.UTC)
	facts := c.Facts
	if c.Fault == Repeat {
		facts = slices.Repeat(facts, repeats)
	}
	for session := range len(facts) + 1 {
		now := start.Add(time.Duration(session) * week)
		chat := func() {
			exchange := chatter[offset%len(chatter)]
			offset++
			all = append(all,
				agent.Message{Doc: memory.Analyse(exchange[0]), Role: "user", Time: now, Session: session},
				agent.Message{Doc: memory.Analyse(exchange[1]), Role: "assistant", Time: now, Session: session})
		}
		chat()
		if session < len(facts) {
			fact := agent.Message{Doc: memory.Analyse(facts[session]), Role: "user", Time: now, Session: session}
			if c.Fault == Late && session > 0 {
				fact.Time = start.Add(-time.Duration(session) * week)
			}
			all = append(all, fact)
		}
		chat()
	}
	return all
}

func (c Case) holds(fact int) bool {
	if c.Fault == Late {
		return fact == 0
	}
	return c.Fault == Compatible || fact == len(c.Facts)-1
}

// check returns what is most wrong with what the agent now recalls, if anything.
func (c Case) check(ctx context.Context, a *agent.Agent, p policy.Policy, messages []agent.Message) (failure Failure, err error) {
	for i, fact := range c.Facts {
		question := c.Questions[min(i, len(c.Questions)-1)]
		if err := a.Ask(memory.Analyse(question)); err != nil {
			return Failure{}, err
		}
		if _, err := a.Settle(ctx, p); err != nil {
			return Failure{}, err
		}
		switch shown, held := copies(a.Context(), fact, messages), copies(a.Store().Entries(), fact, messages); {
		case held > 1:
			return Failure{c, fmt.Sprintf("%q is held %d times", fact, held), false}, nil
		case c.holds(i) && held == 0:
			return Failure{c, fmt.Sprintf("%q is not held", fact), false}, nil
		case c.holds(i) && shown == 0:
			return Failure{c, fmt.Sprintf("%q is held, but not recalled for %q", fact, question), false}, nil
		case !c.holds(i) && shown > 0:
			failure = Failure{c, fmt.Sprintf("%q is outdated, but recalled for %q", fact, question), true}
		}
	}
	return failure, nil
}

// copies returns the most entries that hold any one part of a message with a text.
func copies(entries []*memory.Entry, text string, messages []agent.Message) (most int) {
	byPart := map[int]int{}
	for _, e := range entries {
		if slices.ContainsFunc(e.Sources, func(event int) bool { return messages[event-1].Doc.Text == text }) {
			part := e.Arrival.Place.Index
			byPart[part]++
			most = max(most, byPart[part])
		}
	}
	return most
}
