package bridge

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/mempolicy/mempolicy/env"
	"github.com/mempolicy/mempolicy/policy"
)

var smallDrift = override{"stream.options", map[string]any{"train": 2, "validation": 1, "test": 1, "messages": 120}}

func openSession(t *testing.T, config string, overrides ...override) *session {
	t.Helper()
	s := new(session)
	if _, err := s.open(t.Context(), &opening{Protocol: protocol, Envs: 2, Config: config, Overrides: overrides}); err != nil {
		t.Fatal(err)
	}
	return s
}

// playMove returns a move's reward, and fails unless its record shows want.
func playMove(t *testing.T, s *session, m move, want *policy.Decision) float64 {
	t.Helper()
	s.records = s.records[:0]
	if _, err := s.step(t.Context(), []move{m}); err != nil {
		t.Fatal(err)
	}
	var head struct {
		Reward      float64
		Ended, Kind int64
	}
	l, r := s.layout, bytes.NewReader(s.records)
	actions, features, mask := make([]int64, l.Slots), make([]float32, l.Slots*l.Width), make([]byte, l.Slots)
	for _, field := range []any{&head, actions, features, mask} {
		if err := binary.Read(r, binary.LittleEndian, field); err != nil {
			t.Fatal(err)
		}
	}
	if r.Len() > 0 || (head.Ended == 1) != (want == nil) {
		t.Fatalf("%d bytes are left over, and ended is %d", r.Len(), head.Ended)
	}
	if want == nil {
		return head.Reward
	}
	if offered := bytes.Count(mask, []byte{1}); offered != len(want.Candidates) || head.Kind != int64(want.Kind) {
		t.Fatalf("kind %d with %d candidates, want %d with %d", head.Kind, offered, want.Kind, len(want.Candidates))
	}
	for slot, c := range want.Candidates {
		if row := want.Row(c.Row); actions[slot] != int64(c.Action) || !slices.Equal(features[slot*l.Width:][:len(row)], row) {
			t.Fatalf("slot %d of a %s decision differs from its candidate", slot, want.Kind)
		}
	}
	return head.Reward
}

func TestTheSameChoicesGiveTheSameStepsAsAnEnv(t *testing.T) {
	for name, s := range map[string]*session{
		"drift":  openSession(t, "quickstart", smallDrift, override{"budget.memory", 128}),
		"lookup": openSession(t, "quickstart", smallDrift, override{"agent", map[string]any{"lookup": true, "lookup_price": 50, "hits": 2, "evict_sample": 1, "nearest": 0}}),
		"tools":  openSession(t, "tools", override{"stream.options", map[string]any{"train": 2, "validation": 1, "test": 1, "tasks": 12}}),
	} {
		t.Run(name, func(t *testing.T) {
			from, rules, rng := &start{Part: "train", Episode: 1, Seed: 7}, s.arena.rules, rand.New(rand.NewPCG(1, 1))
			ep, _ := s.arena.episode(from)
			rules.Settings.Seed = from.Seed
			var e env.Env
			step, err := e.Reset(t.Context(), ep, rules)
			total := playMove(t, s, move{Env: 1, Start: from}, step.Decision)
			for err == nil && step.Decision != nil {
				choice := rng.IntN(len(step.Decision.Candidates))
				step, err = e.Step(t.Context(), choice)
				if got := playMove(t, s, move{Env: 1, Choice: choice}, step.Decision); got != step.Reward {
					t.Fatalf("the reward is %v, want %v", got, step.Reward)
				}
				total += step.Reward
			}
			if want := e.Outcome().Score().Reward; err != nil || want == 0 || math.Abs(total-want) > 1e-9 {
				t.Errorf("the rewards sum to %v, want %v, not 0; error: %v", total, want, err)
			}
		})
	}
}

func TestARefusedStepMovesNoEnvironment(t *testing.T) {
	s, from := openSession(t, "quickstart", smallDrift), &start{Part: "train"}
	if _, err := s.step(t.Context(), []move{{Env: 0, Start: from}, {Env: 1, Start: from}}); err != nil {
		t.Fatal(err)
	}
	before := s.games[0].step.Event
	_, err := s.step(t.Context(), []move{{Env: 0}, {Env: 1, Choice: 30}})
	if err == nil || s.games[0].step.Event != before {
		t.Errorf("error %v, and the first is at event %d, want %d", err, s.games[0].step.Event, before)
	}
}

func TestBadRequestsGetErrorsAndTheSessionGoesOn(t *testing.T) {
	const open = `{"open": {"protocol": 1, "envs": 1, "config": "quickstart", "overrides": [{"key": "stream.options.messages", "value": 10}]}}`
	exchanges := [][2]string{
		{`{"step": []}`, "opens once"},
		{`{"open": {"protocol": 99}}`, "install both from one clone"},
		{`{"open": {"protocol": 1, "envs": 5000}}`, "from 1 to 4096"},
		{`{"open": {"protocol": 1, "envs": 1, "config": "budget-sweep"}}`, "sweeps budget.memory"},
		{`{"open": {"protocol": 1, "envs": 1, "config": "transfer"}}`, "several streams"},
		{open, `"slots":94`},
		{open, "opens once"},
		{`{"step": [{"env": 0}]}`, "call reset"},
		{`{"texts": 4}`, "call reset"},
		{`{"step": [{"env": 1, "start": {"part": "test"}}]}`, "env is 1"},
		{`{"step": [{"start": {"part": "tset"}}]}`, `did you mean \"test\"`},
		{`{"step": [{"start": {"part": "test", "fold": 1}}]}`, "fold is 1"},
		{`{"submit": true}`, "not opened for scoring"},
	}
	var in, out bytes.Buffer
	for _, exchange := range exchanges {
		in.WriteString(exchange[0] + "\n")
	}
	if err := Serve(t.Context(), &in, &out); err != nil {
		t.Fatal(err)
	}
	for _, exchange := range exchanges {
		if got, _ := out.ReadString('\n'); !strings.Contains(got, exchange[1]) {
			t.Errorf("%s: got %.200s, want %s", exchange[0], got, exchange[1])
		}
	}
}
