package plan

import (
	"context"

	"github.com/mempolicy/mempolicy/agent/llm"
	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/experiments/internal/config"
	"github.com/mempolicy/mempolicy/internal/prompt"
	"github.com/mempolicy/mempolicy/internal/reader"
)

// connect makes the plan's client, when a trial first needs it.
func (p *planner) connect() (err error) {
	if p.LLM == nil {
		settings := p.Config.LLM
		settings.DryRun = p.dryRun
		p.LLM, err = llm.New(settings)
	}
	return err
}

// models names the models and replaced prompts that decide how a policy fares
// under some rewards. It is empty where no model is called, so that such trials
// do not depend on [llm].
func (s *scope) models(ctx context.Context, p *config.Policy, rewards ...env.Reward) (id string, err error) {
	if p.Agent.Embedding != "" && p.Method.Oracle == nil {
		if id, err = s.needVectors(ctx, p); err != nil {
			return "", err
		}
	}
	for _, name := range p.Uses(rewards...) {
		s.Chats, s.Judges = true, s.Judges || name == reader.JudgeRole
		if err := s.connect(); err != nil {
			return "", s.errorf(p, "needs a model (%s): %v", name, err)
		}
		use := prompt.Find(name)
		replaced, err := use.Replaced(s.LLM.Prompts())
		if err != nil {
			return "", err
		}
		id = Hash(id, name, replaced)
		for _, role := range use.Roles {
			identity, err := s.LLM.Identity(ctx, role)
			if err != nil {
				return "", err
			}
			id = Hash(id, identity)
		}
	}
	return id, nil
}
