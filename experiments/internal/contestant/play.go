package contestant

import (
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/internal/text"
)

// A Player takes one contestant through episodes, one at a time.
type Player struct {
	spec   *Spec
	system system
}

// NewPlayer returns a player, which contacts nothing until it plays, and in a dry run never.
func NewPlayer(spec *Spec, dryRun bool) *Player {
	switch {
	case dryRun:
		return &Player{spec: spec, system: new(standIn)}
	case spec.Python != "":
		return &Player{spec: spec, system: &host{spec: spec}}
	}
	return &Player{spec: spec, system: newServer(spec)}
}

// Close ends any process that the player has started.
func (p *Player) Close() { p.system.close() }

// A game is one episode under way.
type game struct {
	*Player
	episode *env.Episode
	number  int
	terms   Terms
	reward  env.Reward

	positions map[string]int // of the messages sent, by the ids that they were given
	docs      map[string]*text.Doc
	holding   holding
	unaudited int // tokens sent since the last listing
	tally     Tally
	answers   []env.Answer
	bills     []bill
}

// A bill is tokens that the contestant spent at an event.
type bill struct{ event, tokens int }

// Play gives the contestant an episode and scores its contexts, with a reader if
// the config's reward needs one. The number sets the episode's ids apart from others'.
func (p *Player) Play(ctx context.Context, ep *env.Episode, number int, config env.Config) (*env.Outcome, *Tally, error) {
	g := &game{
		Player: p, episode: ep, number: number, reward: config.Reward, positions: map[string]int{}, docs: map[string]*text.Doc{},
		terms: Terms{Memory: config.Settings.Memory, Context: config.Settings.Context, Seed: config.Settings.Seed},
	}
	asked := config.Reward.Asked(ep.Episode)
	if err := p.within(ctx, "starting", func(ctx context.Context) error { return p.system.begin(ctx, g.terms) }); err != nil {
		return nil, nil, err
	}
	if err := g.run(ctx, asked); err != nil {
		g.abandon(ctx)
		return nil, nil, err
	}
	if err := p.within(ctx, "deleting its memory", g.delete); err != nil {
		return nil, nil, err
	}
	outcome, err := env.Rescore(ctx, &env.Outcome{Episode: ep, Answers: g.answers}, config)
	if err != nil {
		return nil, nil, err
	}
	config.Reward.Sample = 0
	g.charge(outcome, float64(len(asked))/float64(max(config.Reward.Scored(ep), 1)))
	return outcome, &g.tally, nil
}

func (g *game) run(ctx context.Context, asked []int) (err error) {
	for at := range g.episode.Events {
		switch event := &g.episode.Events[at]; {
		case len(asked) > 0 && asked[0] == at:
			if asked, err = asked[1:], g.audit(ctx); err == nil {
				err = g.recall(ctx, at)
			}
		case event.Question == nil && strings.TrimSpace(event.Text) != "": // serve refuses a blank
			if err = g.observe(ctx, at); err == nil && g.dueForAudit() {
				err = g.audit(ctx)
			}
		}
		if err != nil {
			return err
		}
	}
	return g.audit(ctx)
}

func (g *game) delete(ctx context.Context) error {
	if _, err := g.system.call(ctx, deleteRoute, nil); !errors.Is(err, errNoRoute) {
		return err
	}
	return nil // no scope is used twice, so only room is lost
}

// abandon tries, briefly, to leave nothing behind after a failure or an interruption.
func (g *game) abandon(ctx context.Context) {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Second)
	defer cancel()
	_ = g.delete(ctx) // the first error is the one to tell
}

func (g *game) analyse(s string) *text.Doc {
	if g.docs[s] == nil {
		g.docs[s] = text.Analyse(s)
	}
	return g.docs[s]
}

// timed makes a call about an event, and books its time and spending.
func (g *game) timed(ctx context.Context, r route, body any, at int, calls *Calls) ([]byte, error) {
	start := time.Now()
	answer, err := g.system.call(ctx, r, body)
	if err != nil {
		return nil, err
	}
	calls.add(Calls{1, time.Since(start).Seconds()})
	spent, err := readSpent(answer)
	if spent > 0 {
		g.tally.Spent, g.bills = g.tally.Spent+spent, append(g.bills, bill{at, spent})
	}
	return answer, err
}

func (g *game) observe(ctx context.Context, at int) error {
	event, count := &g.episode.Events[at], len(g.positions)+1
	// The id tells nothing of the data set's, and is the same in every run, in case the contestant sorts by it.
	id := fmt.Sprintf("m%.8x", sha256.Sum256(fmt.Append(nil, g.terms.Seed, g.number, count)))
	m := message{ID: id, Text: event.Text, Role: cmp.Or(event.Role, "user"), Session: strconv.Itoa(event.Session)}
	if !event.Time.IsZero() {
		m.Time = new(event.Time.UTC())
	}
	g.positions[id] = at
	g.unaudited += g.analyse(event.Text).Tokens
	return g.within(ctx, fmt.Sprint("observing message ", count), func(ctx context.Context) error {
		_, err := g.timed(ctx, observeRoute, m, at, &g.tally.Observes)
		return err
	})
}

func (g *game) recall(ctx context.Context, at int) error {
	return g.within(ctx, fmt.Sprint("recalling for question ", len(g.answers)+1), func(ctx context.Context) error {
		answer, err := g.timed(ctx, recallRoute, query{g.episode.Events[at].Text, g.terms.Context}, at, &g.tally.Recalls)
		if err != nil {
			return err
		}
		entries, err := readEntries(answer)
		if err != nil {
			return err
		}
		shown, err := g.pack(entries)
		g.answers = append(g.answers, g.episode.Score(at, shown, g.reward))
		return err
	})
}

// pack takes, best first, each entry that still fits in the context, as a rule does.
func (g *game) pack(entries []entry) (shown []env.Shown, err error) {
	room, cut := g.terms.Context, false
	for _, e := range entries {
		sources, err := g.sourcesOf(e)
		if err != nil {
			return nil, err
		}
		if strings.TrimSpace(*e.Text) == "" { // which would be scored as its whole source
			continue
		}
		doc, turns := g.analyse(*e.Text), g.distinctTexts(sources)
		if g.noteRecalled(doc, turns); len(sources) > 0 {
			g.tally.Sourced += doc.Tokens
		} else {
			g.tally.Sourceless += doc.Tokens
		}
		if doc.Tokens > room {
			cut = true
			continue
		}
		room -= doc.Tokens
		if len(turns) > doc.Tokens {
			g.tally.Overclaims++
		}
		shown = append(shown, env.Shown{Sources: sources, Text: doc.Text})
	}
	if cut {
		g.tally.Cut++
	}
	return shown, nil
}

func (g *game) distinctTexts(positions []int) []*text.Doc {
	docs := map[*text.Doc]bool{}
	for _, at := range positions {
		docs[g.analyse(g.episode.Events[at].Text)] = true
	}
	return slices.Collect(maps.Keys(docs))
}

func (g *game) sourcesOf(e entry) (positions []int, err error) {
	id, _ := e.ID.(string)
	if at, observed := g.positions[id]; observed && len(e.Sources) == 0 {
		return []int{at}, nil
	}
	for _, id := range e.Sources {
		at, observed := g.positions[id]
		if !observed {
			return nil, fmt.Errorf("an entry names the source %.60q, which is not the id of a message of this episode", id)
		}
		positions = append(positions, at)
	}
	slices.Sort(positions)
	return slices.Compact(positions), nil
}

// charge adds each bill to the next answer, or else the last. As with a writer,
// a sample of the questions pays for its share of what messages cost.
func (g *game) charge(o *env.Outcome, share float64) {
	o.Spent = env.Spending{Context: o.Score().Tokens}
	if len(o.Answers) == 0 {
		return
	}
	for _, b := range g.bills {
		if g.episode.Events[b.event].Question != nil {
			o.Spent.Lookup += b.tokens
		} else {
			b.tokens = int(math.Round(float64(b.tokens) * share))
			o.Spent.Write += b.tokens
		}
		next, _ := slices.BinarySearchFunc(o.Answers, b.event, func(a env.Answer, event int) int { return a.Event - event })
		a := &o.Answers[min(next, len(o.Answers)-1)]
		a.Tokens += b.tokens
		a.Reward -= g.reward.TokenCost * float64(b.tokens) / 1000
	}
}
