package serve

import (
	"context"
	"fmt"

	"github.com/mempolicy/mempolicy/agent"
	"github.com/mempolicy/mempolicy/agent/method/writer"
	"github.com/mempolicy/mempolicy/internal/database"
	"github.com/mempolicy/mempolicy/memory"
)

func (p *activePolicy) hasWriter() bool { return p.writer.Kind != "" }

func (p *activePolicy) newWriter() (agent.Writer, error) {
	return writer.New(p.client, p.writer, p.settings)
}

// checkWriter returns an error unless a memory with these options can run p's writer.
func (p *activePolicy) checkWriter(o *Options) error {
	switch {
	case p.writer.UsesLLM() && o.LLM == nil:
		return fmt.Errorf("the policy's writer, %s, needs a language model; start the server with --model, or set Options.LLM", p.writer.Kind)
	case p.hasWriter() && o.Explore > 0:
		return fmt.Errorf("exploration cannot vary what the writer %s puts in a context; turn it off, or use a policy without a writer", p.writer.Kind)
	}
	_, err := p.newWriter()
	return err
}

// employWriter gives a resumed agent the policy's writer, if it has one. What arrived
// under a policy without one is not heard, or a swap would pay to read it all.
func (s *scope) employWriter() error {
	w, err := s.policy.newWriter()
	if w == nil || err != nil {
		return err
	}
	lines, err := s.db.Heard(s.Name, s.Events-mostSearched)
	if err != nil {
		return err
	}
	for i := range lines {
		m := messageOf(&lines[i])
		w.Hear(lines[i].Event, m)
		s.note(&lines[i])
		s.heard += m.Doc.Tokens
	}
	return s.agent.Employ(w)
}

func messageOf(line *database.Message) agent.Message {
	return agent.Message{Doc: memory.Analyse(line.Text), Role: line.Role, Time: line.Time, Session: line.Session}
}

// write lets the writer work until a decision is pending or nothing is due.
func (s *scope) write(ctx context.Context) error {
	spent, err := s.agent.Proceed(ctx)
	if spent > 0 {
		s.metrics.tokens.WithLabelValues("writer").Add(float64(spent))
	}
	if err != nil {
		return fmt.Errorf("%w, so nothing has changed: %w", ErrWriter, err)
	}
	return nil
}

// transcriptShrank drops the copies of messages that are kept beside the database.
func (s *scope) transcriptShrank() {
	s.transcript = transcript{}
	s.spoilt = s.spoilt || s.policy.hasWriter()
}
