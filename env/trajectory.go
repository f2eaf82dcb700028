package env

import (
	"cmp"
	"context"
	"math"
	"slices"

	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/policy"
)

// A Trajectory is an episode as learners see it: features, choices and credit.
// The zero value is ready, and one that is used again keeps its room.
type Trajectory struct {
	// Labelled, set before recording, takes entry credit from the gold labels
	// instead of the reward. It is for supervised training only. Tasks have no
	// labels beside their reward.
	Labelled bool

	Blocks   []Block
	Choices  []Choice
	Options  []Option
	Score    Score
	features []float32
	words    []uint16
	wordEnds []int // by row, after a leading 0

	stakes     []stake // beside Options
	retrievals []int   // the current question's retrieve options, in the order taken
	lookup     int     // its lookup option if taken, else -1
	lookedUp   int     // the first of its hits that only the transcript had

	picks       []pick
	investments []investment
}

// A Block is a run of choices that share rows of features: one choice, or all
// the retrievals for a question.
type Block struct {
	Kind                 policy.Kind
	Event                int // position in the episode
	Rows                 int
	FirstChoice, Choices int
	firstRow, offset     int
}

// A Choice is one decision taken.
type Choice struct {
	FirstOption, Options int
	Taken                int     // among its options
	Reward               float32 // earned before the next choice
}

// An Option is a candidate, with its entry credit. Every candidate but the
// default stakes an entry. One that brings the entry in, such as retrieve, earns
// the entry's line if it is taken. One that removes it (skipping a draft, update
// and forget) shows what would have been lost if it is not taken: the lines that
// the spared entry went on to earn. Where dropped entries are rehearsed, it shows that
// if it is taken too. On tasks, creating, repairing and replacing
// a tool bring one in, and what is brought in gains the loss that skipping would have had.
type Option struct {
	Row     int32  // within its block
	Entry   uint32 // the ID of the entry at stake, or 0
	Size    int32  // that entry's tokens or, where it is shortened, those saved
	Output  uint8  // the action's place in Kind.Actions
	Removes bool
	// Certain says that the outcome would have been known whichever option was taken.
	Certain bool
	// Gain is the entry's share of successes, and Cost its tokens, stale
	// penalties and spending, in units of reward.
	Gain, Cost float32
	// Seen is 0 where the outcome is unknown. For a spared entry, it is the share
	// of the questions still to come during which the entry was held.
	Seen float32
}

// Value is what taking the option is known to be worth over not taking it.
func (o *Option) Value() float32 {
	if o.Removes {
		return o.Cost - o.Gain
	}
	return o.Gain - o.Cost
}

// A stake is where a spared entry's account stood when it was spared.
type stake struct {
	option, asked int
	before        line
	shrinks       bool
	replaces      bool // it is an update that was taken
}

var freedColumn = policy.Evict.Column("room.freed")

// Features returns a block's rows, end to end.
func (t *Trajectory) Features(b *Block) []float32 {
	return t.features[b.offset:][:b.Rows*len(b.Kind.Features())]
}

// Words returns the hashed words of one of a block's rows.
func (t *Trajectory) Words(b *Block, row int32) []uint16 {
	at := b.firstRow + int(row)
	return t.words[t.wordEnds[at]:t.wordEnds[at+1]]
}

func (t *Trajectory) reset() {
	t.Blocks, t.Choices, t.Options, t.stakes, t.investments = t.Blocks[:0], t.Choices[:0], t.Options[:0], t.stakes[:0], t.investments[:0]
	t.features, t.words, t.wordEnds = t.features[:0], t.words[:0], append(t.wordEnds[:0], 0)
}

// Record plays a whole episode with choose, and writes it over t.
func (e *Env) Record(ctx context.Context, ep *Episode, config Config, choose func(*policy.Decision) int, t *Trajectory) error {
	t.reset()
	step, err := e.Reset(ctx, ep, config)
	e.trajectory = t
	for err == nil && step.Decision != nil {
		step, err = e.Step(ctx, choose(step.Decision))
	}
	if err != nil {
		return err
	}
	t.settle(&e.ledger)
	t.settleInvestments(&e.ledger)
	t.Score = e.outcome.Score()
	return nil
}

func (t *Trajectory) record(e *Env, d *policy.Decision, choice int) {
	if n := len(t.Blocks); n == 0 || t.Blocks[n-1].Event != e.at {
		t.retrievals, t.lookup, t.picks = t.retrievals[:0], -1, t.picks[:0]
	}
	t.recordRows(d, e.at)
	t.Choices = append(t.Choices, Choice{FirstOption: len(t.Options), Options: len(d.Candidates), Taken: choice})
	t.Options, t.stakes = withRoom(t.Options, len(d.Candidates)), withRoom(t.stakes, len(d.Candidates))
	rehearsed := e.rehearses()
	for i, c := range d.Candidates {
		o := Option{Row: int32(c.Row), Output: uint8(d.Kind.Output(c.Action))}
		o.Removes = o.Output > 0 && c.Action != policy.Retrieve && c.Action != policy.Create &&
			(d.Kind != policy.Review || c.Action == policy.Forget)
		entry := c.Target
		if o.Removes && entry == nil {
			entry = d.Draft
		}
		if entry != nil {
			o.Entry, o.Size = uint32(entry.ID), int32(entry.Size)
		}
		shrinking, fact := shrinks(d.Kind, c.Action), entry != nil && entry.Kind == memory.Fact
		certain := rehearsed && fact && (d.Kind == policy.Evict || d.Kind == policy.Draft)
		if shrinking {
			o.Size = int32(math.Exp(float64(d.Row(c.Row)[freedColumn])) + 0.5)
		}
		switch taken := i == choice; {
		case t.Labelled && fact:
			e.creditByLabels(&o, entry, d.Kind, c.Action)
		case o.Removes && (certain || !taken && !shrinking):
			o.Certain = certain
			holder := entry
			if entry == d.Draft && d.Candidates[choice].Action != policy.Skip { // a repeat takes over its twin's account
				holder = cmp.Or(e.agent.Store().Twin(entry), entry)
			}
			t.stakes = append(t.stakes, stake{
				option: len(t.Options), asked: e.ledger.asked, before: e.ledger.account(holder.ID).atStake(shrinking),
				shrinks: shrinking, replaces: taken && d.Kind == policy.Draft && c.Action == policy.Update,
			})
		case taken && o.Output > 0 && !o.Removes && d.Kind != policy.Lookup && d.Kind != policy.Recall:
			t.notePick(e, d, c)
		case taken && d.Kind == policy.Lookup && o.Output > 0:
			o.Seen, o.Cost = 1, float32(e.config.Reward.price(e.config.Settings.LookupPrice))
			t.lookup, t.lookedUp = len(t.Options), len(d.Hits)
		}
		if i == choice && d.Kind == policy.Recall && entry != nil {
			t.retrievals = append(t.retrievals, len(t.Options))
		}
		t.Options = append(t.Options, o)
	}
}

// atStake is the line that removing an entry, or shrinking it, would have lost so far.
func (a *account) atStake(shrinks bool) line {
	if shrinks {
		return line{gain: a.fragile}
	}
	return a.line
}

// recordRows copies the rows of d that its block does not have yet.
func (t *Trajectory) recordRows(d *policy.Decision, event int) {
	if d.Taken == 0 {
		t.Blocks = append(t.Blocks, Block{
			Kind: d.Kind, Event: event, FirstChoice: len(t.Choices), firstRow: len(t.wordEnds) - 1, offset: len(t.features),
		})
	}
	b := &t.Blocks[len(t.Blocks)-1]
	t.features, t.words = withRoom(t.features, len(d.Features)), withRoom(t.words, len(d.Features))
	t.features = append(t.features, d.Features[len(t.features)-b.offset:]...)
	for _, words := range d.Words[b.Rows:] {
		t.words = append(t.words, words...)
		t.wordEnds = append(t.wordEnds, len(t.words))
	}
	b.Rows = len(d.Words)
	b.Choices++
}

// withRoom doubles a list that could not take n more, since append grows a large one too slowly.
func withRoom[T any](list []T, n int) []T {
	if len(list)+n > cap(list) {
		return slices.Grow(list, len(list)+n)
	}
	return list
}

// creditRetrieval gives the nth retrieval of the current question its line,
// and the lookup too if only the transcript had the entry.
func (t *Trajectory) creditRetrieval(n int, l line) {
	o := &t.Options[t.retrievals[n]]
	o.Gain, o.Cost, o.Seen = l.gain, l.cost, 1
	if t.lookup >= 0 && int(o.Row) >= t.lookedUp {
		t.Options[t.lookup].Gain += l.gain
		t.Options[t.lookup].Cost += l.cost
	}
}

// settle credits each sparing with what its entry earned afterwards.
func (t *Trajectory) settle(l *ledger) {
	for _, s := range t.stakes {
		o := &t.Options[s.option]
		a, until := l.heir(uint64(o.Entry)), l.asked
		if a.fate != held && !o.Certain {
			until = a.closed
		}
		if until > s.asked {
			now := a.atStake(s.shrinks)
			o.Gain, o.Cost = max(0, now.gain-s.before.gain), max(0, now.cost-s.before.cost)
			if o.Certain && !s.shrinks {
				o.Gain += a.missed.gain
			}
			// Only the update that removed a stale entry saved its penalties. Had any other
			// choice kept it, it would still have been there to replace.
			if s.replaces {
				o.Cost += a.missed.cost
			}
			o.Seen = float32(until-s.asked) / float32(l.asked-s.asked)
		}
	}
}
