package evolve

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/mempolicy/mempolicy/agent/llm"
	"github.com/mempolicy/mempolicy/internal/base/schema"
	"github.com/mempolicy/mempolicy/internal/prompt"
	"github.com/mempolicy/mempolicy/internal/world"
	"github.com/mempolicy/mempolicy/policy"
)

const (
	think  = "think"
	refine = "refine"
	act    = "act"
)

var actor = role{solver.name, "world-act", 512}

// An Actor has a model choose the commands in a world. It is safe for concurrent use.
type Actor struct{ model }

// NewActor returns ReAct's actor, or ReMem's if the settings let it refine.
func NewActor(client *llm.Client, settings policy.Settings) (*Actor, error) {
	set, err := prompt.Load(prompts, client.Prompts())
	return &Actor{model{client: client, prompts: set, settings: settings}}, err
}

// A Turn is what an actor made of one step.
type Turn struct {
	Command   string // empty if a reply was unusable
	Discarded []int  // positions among the view's lessons
	Tokens    int
}

type actorReply struct {
	Thought loose     `json:"thought"`
	Action  string    `json:"action"`
	Notes   looseList `json:"notes"`
	Command loose     `json:"command"`
}

// Act thinks and gives a command in one reply, as ReAct does. ReMem's actor may
// first spend replies on thinking further, and on discarding lessons.
func (a *Actor) Act(ctx context.Context, v *world.View) (t Turn, err error) {
	var notes []noteView
	for i, lesson := range v.Lessons {
		notes = append(notes, noteView{Number: i + 1, Text: lesson})
	}
	var work []string
	for left := cmp.Or(a.settings.Tasks.Turns, 4); ; left-- {
		open, shape := []string{act}, schema.Object(schema.String.As("thought"), schema.OneOf(v.Commands...).As("command"))
		if a.settings.Tasks.Refine && left > 1 {
			if open = append(open, think); len(notes) > 0 {
				open = append(open, refine)
			}
			shape = schema.Object(schema.String.As("thought"), schema.OneOf(open...).As("action"), schema.List(schema.String).As("notes"), schema.OneOf(v.Commands...).As("command"))
		}
		var r actorReply
		usable, tokens, err := a.ask(ctx, query{
			role: actor, shape: shape, placeholder: actorReply{Command: loose(v.Commands[v.Luck%uint64(len(v.Commands))])},
			values: values{
				"Goal": v.Goal, "Notes": notes, "Past": strings.Join(v.Past, "\n"), "Latest": v.Latest, "Commands": strings.Join(v.Commands, "\n"),
				"Work": strings.Join(work, "\n"), "MayThink": slices.Contains(open, think), "MayRefine": slices.Contains(open, refine),
			},
			fault: func() string {
				r.Action = cmp.Or(strings.ToLower(strings.TrimSpace(r.Action)), act)
				return cmp.Or(unless(slices.Contains(open, r.Action), fmt.Sprintf("the action %.40q is none of %s", r.Action, strings.Join(open, ", "))),
					unless(r.Action != act || !blank(r.Command), "it has no command"))
			},
		}, &r)
		if t.Tokens += tokens; !usable {
			return t, err
		}
		if r.Action == act {
			t.Command = strings.Join(strings.Fields(string(r.Command)), " ")
			return t, nil
		}
		work = append(work, "Thought: "+string(r.Thought))
		notes = slices.DeleteFunc(notes, func(n noteView) bool {
			named := r.Action == refine && slices.Contains(r.Notes, strconv.Itoa(n.Number))
			if named {
				t.Discarded = append(t.Discarded, n.Number-1)
			}
			return named
		})
	}
}
