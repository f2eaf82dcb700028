package bridge

import (
	"context"
	"encoding/binary"
	"fmt"

	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/policy"
)

// A play is all that it takes to repeat an episode.
type play struct {
	start   start
	choices []int // one for each step
}

// A creditRecord is the entry credit of one slot at one step. See [env.Option].
type creditRecord struct {
	Value, Gain, Cost, Seen float32
	Entry                   uint32
	Tokens                  int32
	Removes, Certain        bool
}

// credit writes a record for each slot of each step of the episode that last ended in
// an environment. It plays that again, so that those who never ask pay nothing.
func (s *session) credit(ctx context.Context, i int) (err error) {
	if i < 0 || i >= len(s.games) || s.games[i].ended.choices == nil {
		return fmt.Errorf("environment %d has not ended an episode, and credit is known only then", i)
	}
	ended, rules, step := s.games[i].ended, s.arena.rules, 0
	rules.Settings.Seed = ended.start.Seed
	episode, _ := s.arena.episode(&ended.start) // checked as it started
	choose := func(*policy.Decision) int {
		step++
		return ended.choices[step-1]
	}
	if err := s.replayer.Record(ctx, episode, rules, choose, &s.trajectory); err != nil {
		return err
	}
	records := make([]creditRecord, len(ended.choices)*s.layout.Slots)
	for step, choice := range s.trajectory.Choices {
		for slot, o := range s.trajectory.Options[choice.FirstOption:][:choice.Options] {
			records[step*s.layout.Slots+slot] = creditOf(&o)
		}
	}
	s.records, err = binary.Append(s.records, binary.LittleEndian, records)
	return err
}

func creditOf(o *env.Option) creditRecord {
	return creditRecord{o.Value(), o.Gain, o.Cost, o.Seen, o.Entry, o.Size, o.Removes, o.Certain}
}
