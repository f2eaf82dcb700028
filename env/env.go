package env

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/mempolicy/mempolicy/agent"
	"github.com/mempolicy/mempolicy/agent/llm"
	"github.com/mempolicy/mempolicy/agent/method/writer"
	"github.com/mempolicy/mempolicy/internal/agent/controls"
	"github.com/mempolicy/mempolicy/memory"
	"github.com/mempolicy/mempolicy/policy"
)

// A Config is the rules of play.
type Config struct {
	Settings policy.Settings
	Writer   policy.WriterSpec
	Reward   Reward
	// Start, if set, is the snapshot of a memory to begin each episode with.
	Start []byte `json:"-"`
	// Workshop does the work on tasks. If nil, it is the synthesiser and a sandbox.
	Workshop *agent.Workshop `json:"-"`
	// LLM is the client for whatever the settings or the reward leave to a model.
	LLM *llm.Client `json:"-"`
}

// An Env plays one episode at a time. The zero value is ready, and an Env that
// is used again stops allocating. It is for one goroutine at a time.
type Env struct {
	config     Config
	episode    *Episode
	agent      agent.Agent
	controls   *controls.Controls // the agent's
	transcript memory.Store

	at int // position of the current event
	// finish scores the current event once its decisions are made. It is nil if nothing is left to score.
	finish    func(*Env, context.Context) (float64, error)
	positions []int // of each message, by the agent's event number
	unbilled  int   // tokens spent since the last answer

	toAsk    []int     // positions of the questions that the reward scores
	asked    int       // how many of them have come
	sampled  float64   // their share of all the questions, which is also the share of the writing that they pay for
	examiner *examiner // nil without a reader

	writer     writer.Writer // or nil
	tasks      taskPlay
	quest      questPlay
	ledger     ledger
	outcome    Outcome
	lent       bool // Outcome has handed out the answers' lists, so their room cannot be used again
	rating     float32
	trajectory *Trajectory // nil unless recording
	watch      func(agent.Change)

	// These are room, kept between questions.
	sources []int
	used    []uint64
	pieces  []piece
	lines   []line
	docs    []*memory.Doc
}

// A Step is what an environment shows after a choice.
type Step struct {
	// Decision is the next to take, valid until the next step. It is nil once
	// the episode has ended.
	Decision *policy.Decision
	Event    int     // position in the episode of the event being decided on
	Reward   float64 // earned since the choice before
}

// Reset starts an episode and returns its first step.
func (e *Env) Reset(ctx context.Context, ep *Episode, config Config) (Step, error) {
	if e.controls == nil {
		e.controls = controls.Of(&e.agent)
		e.agent.Watch(e.post)
	}
	e.transcript.Reset()
	if err := e.agent.Reset(config.Settings, &e.transcript); err != nil {
		return Step{}, err
	}
	e.config, e.episode, e.trajectory = config, ep, nil
	e.at, e.finish, e.unbilled = -1, nil, 0
	e.positions = append(slices.Grow(e.positions[:0], len(ep.Events)+1), -1)
	e.ledger.reset(len(ep.Events))
	if e.lent {
		clear(e.outcome.Answers)
		e.lent = false
	}
	e.outcome = Outcome{Episode: ep, Answers: e.outcome.Answers[:0]}
	e.tasks, e.asked, e.quest.Quest, e.quest.model = taskPlay{}, 0, nil, nil
	e.toAsk, e.sampled = config.Reward.asked(ep, e.toAsk)
	var err error
	if e.examiner, err = newExaminer(&config); err != nil {
		return Step{}, err
	}
	if e.writer, err = writer.New(config.LLM, config.Writer, config.Settings); err != nil {
		return Step{}, err
	}
	if config.Start == nil {
		e.controls.Readings = ep.readings()
	} else if err := e.inherit(config.Start); err != nil {
		return Step{}, err
	}
	if err := e.agent.Employ(e.writer); err != nil {
		return Step{}, err
	}
	return e.advance(ctx)
}

// Watch has watch told of each edit of the memory just before it is made, as
// agent.Agent.Watch does. A watcher outlasts Reset.
func (e *Env) Watch(watch func(agent.Change)) { e.watch = watch }

// Event returns the position in the episode of the event being played.
func (e *Env) Event() int { return e.at }

// Step takes the candidate at index choice. It fails once the episode has ended.
func (e *Env) Step(ctx context.Context, choice int) (Step, error) {
	d := e.decider().Pending()
	if d == nil {
		return Step{}, errors.New("env: the episode has ended; call Reset")
	}
	if choice < 0 || choice >= len(d.Candidates) {
		return Step{}, fmt.Errorf("env: choice %d is not among the %d candidates", choice, len(d.Candidates))
	}
	kind, action, recorded := d.Kind, d.Candidates[choice].Action, e.trajectory
	storesTool := kind == policy.Keep && d.Draft.Kind == memory.Tool
	working := e.quest.Quest != nil && e.quest.player.Working()
	if recorded != nil && working {
		recorded.recordWorking(e, d, choice)
	} else if recorded != nil {
		recorded.record(e, d, choice)
	}
	if kind == policy.Draft && !working && action == policy.Skip {
		e.open(d.Draft).dropTexts()
		e.keepGhost(d.Draft)
	}
	effect, err := e.decider().Apply(ctx, choice)
	if err != nil {
		return Step{}, err
	}
	e.outcome.Actions[action]++
	if kind == policy.Lookup {
		e.outcome.Spent.Lookup += effect.Spent
		e.unbilled += effect.Spent
	} else if effect.Spent > 0 {
		e.bill(effect.Work)
	}
	if recorded != nil {
		recorded.noteEffect(e, kind, action, storesTool, effect)
	}
	step, err := e.advance(ctx)
	step.Reward -= e.config.Reward.price(effect.Spent)
	if recorded != nil {
		recorded.Choices[len(recorded.Choices)-1].Reward = float32(step.Reward)
	}
	return step, err
}

// advance plays events until the agent needs a choice or the episode ends.
func (e *Env) advance(ctx context.Context) (step Step, err error) {
	for err == nil {
		var reward float64
		reward, err = e.proceed(ctx)
		if step.Reward += reward; err != nil || e.decider().Pending() != nil {
			break
		}
		if finish := e.finish; finish != nil {
			e.finish = nil
			reward, err = finish(e, ctx)
			step.Reward += reward
		} else if e.at+1 < len(e.episode.Events) {
			e.at++
			err = errors.Join(ctx.Err(), e.deliver(ctx))
		} else {
			e.billTheRest()
			return step, nil
		}
	}
	step.Decision, step.Event = e.decider().Pending(), e.at
	return step, err
}

// proceed lets the agent's writer work, and returns the reward for what it spends.
func (e *Env) proceed(ctx context.Context) (float64, error) {
	spent, err := e.agent.Proceed(ctx)
	if spent == 0 {
		return 0, err
	}
	spent = int(math.Round(float64(spent) * e.sampled))
	e.outcome.Spent.Write += spent
	e.unbilled += spent
	return -e.config.Reward.price(spent), err
}

func (e *Env) deliver(ctx context.Context) error {
	event, doc := &e.episode.Events[e.at], e.episode.docs[e.at]
	e.quest.Quest, e.sources = nil, e.sources[:0]
	switch {
	case isMessage(event):
		e.positions = append(e.positions, e.at)
		_, err := e.agent.Observe(agent.Message{Doc: doc, Role: event.Role, Time: event.Time, Session: event.Session})
		return err
	case event.Task != nil && event.Task.Quest != nil:
		return e.startQuest(ctx, event)
	case event.Task != nil:
		e.finish = (*Env).answerTask
		return e.startTask(ctx)
	case e.asks(e.at):
		e.finish = (*Env).answer
		e.asked++
		return e.agent.Ask(doc)
	}
	return nil
}

// asks reports whether the next question to be scored is at a position.
func (e *Env) asks(position int) bool { return e.asked < len(e.toAsk) && e.toAsk[e.asked] == position }

// Position returns the place in the episode of one of an entry's sources, or
// -1 if it is from the memory that the episode started with.
func (e *Env) Position(source int) int { return e.positions[source] }

// Outcome returns a copy of the episode's results so far. Copies from one episode share their answers' lists.
func (e *Env) Outcome() *Outcome {
	e.lent = true
	e.outcome.Writes, e.outcome.UnusedWrites = e.ledger.writes()
	e.outcome.Findings = writer.Findings(e.writer, e.agent.Store())
	return e.outcome.clone()
}

// Play plays a whole episode, taking p's best choice every time.
func (e *Env) Play(ctx context.Context, ep *Episode, config Config, p policy.Policy) (*Outcome, error) {
	step, err := e.Reset(ctx, ep, config)
	e.controls.Expect(p)
	for err == nil && step.Decision != nil {
		step, err = e.Step(ctx, step.Decision.Best(p))
	}
	if err != nil {
		return nil, err
	}
	return e.Outcome(), nil
}
