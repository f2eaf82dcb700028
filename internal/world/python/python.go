// Package python plays a text world that is a Python class, in processes of
// mempolicy.world. Each request and each answer is a line of JSON.
package python

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/mempolicy/mempolicy/internal/base/hash"
	"github.com/mempolicy/mempolicy/internal/base/memo"
	"github.com/mempolicy/mempolicy/internal/base/parallel"
	"github.com/mempolicy/mempolicy/internal/base/pyproc"
	"github.com/mempolicy/mempolicy/internal/world"
)

// A Class is a kind of world. It remembers what each run of commands led to, and asks
// Python only about new ones. Its processes end with this program. It is safe for concurrent use.
type Class struct {
	name  string
	known *memo.Table[uint64, world.Observation] // by the hash of a task and its commands

	mu   sync.Mutex
	idle []*process // the longest idle first
	busy int
}

// New returns the class with a name such as "cellar.py:Cellar" or "package.module:Cellar". It starts nothing.
func New(name string) *Class {
	return &Class{name: name, known: memo.New[uint64, world.Observation](1 << 17)}
}

// A Task is one that a class lists.
type Task struct {
	ID, Goal, Family, Part string
	Difficulty             int
}

// Tasks asks the class for its tasks.
func (c *Class) Tasks(ctx context.Context) (tasks []Task, err error) {
	err = c.with(ctx, 0, func(p *process) error { return p.call(ctx, "tasks", nil, &tasks) })
	return tasks, err
}

// Open returns the world of one task.
func (c *Class) Open(task string) world.World { return &game{class: c, task: task} }

// with lends the process that is in a state, or else any.
func (c *Class) with(ctx context.Context, state uint64, use func(*process) error) (err error) {
	var p *process
	c.mu.Lock()
	at := slices.IndexFunc(c.idle, func(p *process) bool { return p.state == state })
	// Another game may be between two steps, so each worker has a process before one is taken over.
	if at >= 0 || len(c.idle) > 0 && len(c.idle)+c.busy >= parallel.Workers(ctx) {
		at = max(at, 0)
		p = c.idle[at]
		c.idle = slices.Delete(c.idle, at, at+1)
	}
	c.busy++
	c.mu.Unlock()
	if p == nil {
		p = new(process)
		p.Process, err = pyproc.Start(64<<20, "-m", "mempolicy.world", c.name)
	}
	if err == nil {
		if err = use(p); err != nil {
			p.Kill()
			_ = p.Wait() // the first error is the one to tell
		}
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.busy--; err != nil {
		return fmt.Errorf("the world %s: %w", c.name, err)
	}
	c.idle = append(c.idle, p)
	return nil
}

type game struct {
	class *Class
	task  string
	// The first move is the reset, whose argument is the task. Each leads to a state.
	moves  []string
	states []uint64
}

func (g *game) Reset(ctx context.Context) (world.Observation, error) {
	g.moves, g.states = nil, []uint64{0}
	return g.Step(ctx, g.task)
}

func (g *game) Step(ctx context.Context, command string) (world.Observation, error) {
	before := g.states[len(g.moves)]
	state := hash.Mix(before, hash.String(command))
	g.moves, g.states = append(g.moves, command), append(g.states, state)
	return g.class.known.Get(state, func() (o world.Observation, err error) {
		err = g.class.with(ctx, before, func(p *process) (err error) {
			o, err = g.catchUp(ctx, p)
			return err
		})
		return o, err
	})
}

// catchUp makes the moves that a process has not made yet.
func (g *game) catchUp(ctx context.Context, p *process) (o world.Observation, err error) {
	for i := max(0, slices.Index(g.states[:len(g.moves)], p.state)); i < len(g.moves); i++ {
		method := "step"
		if i == 0 {
			method = "reset"
		}
		o = world.Observation{}
		if err := p.call(ctx, method, []string{g.moves[i]}, &o); err != nil {
			return o, err
		}
		if !(0 <= o.Progress && o.Progress <= 1) {
			return o, fmt.Errorf("%s gave a progress of %v; use a share from 0 to 1", method, o.Progress)
		}
		p.state = g.states[i+1]
		if first, _ := g.class.known.Get(p.state, func() (world.Observation, error) { return o, nil }); first.Text != o.Text {
			return o, fmt.Errorf("the same commands gave %.100q and later %.100q; have reset seed any randomness by the task", first.Text, o.Text)
		}
	}
	return o, nil
}

type process struct {
	*pyproc.Process
	state uint64 // 0 before any reset
}

func (p *process) call(ctx context.Context, method string, arguments []string, answer any) error {
	defer context.AfterFunc(ctx, p.Kill)()
	if json.NewEncoder(p.Requests).Encode(append([]string{method}, arguments...)) != nil || !p.Answers.Scan() {
		return cmp.Or(ctx.Err(), p.Answers.Err(),
			fmt.Errorf("%s ended; it needs the package mempolicy, and MEMPOLICY_PYTHON names another Python", p.Path))
	}
	line := struct {
		Answer any
		Error  string
	}{Answer: answer}
	if err := json.Unmarshal(p.Answers.Bytes(), &line); err != nil {
		return fmt.Errorf("%s gave %.200s: %w", method, p.Answers.Bytes(), err)
	}
	if line.Error != "" {
		return errors.New(line.Error)
	}
	return nil
}
