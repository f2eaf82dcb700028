package env

import "slices"

// Reward sets the prices in
//
//	reward = success − TokenCost · tokens/1000 − StalePenalty · stale
type Reward struct {
	// TokenCost is the price of 1,000 tokens.
	TokenCost float64 `json:"token_cost"`
	// StalePenalty is the price of a context that holds a superseded statement.
	StalePenalty float64 `json:"stale_penalty"`
	// Success is "evidence" for evidence recall, or the score of a model's answer: "f1", "exact" or "judged". Empty means
	// "evidence".
	Success Measure `json:"success,omitempty"`
	// Sample is the most questions asked in an episode. A larger sample holds the smaller ones. Zero means all.
	Sample int `json:"sample,omitempty"`
	// SampleSeed picks the sample, which is the same for every policy and seed.
	SampleSeed uint64 `json:"sample_seed,omitempty"`
	// NeedsEvidence limits a reader to the questions that evidence recall scores.
	NeedsEvidence bool `json:"needs_evidence,omitempty"`
}

// DefaultReward returns the usual prices.
func DefaultReward() Reward { return Reward{TokenCost: 0.1, StalePenalty: 0.5} }

func (r Reward) price(tokens int) float64 { return r.TokenCost * float64(tokens) / 1000 }

func (r Reward) of(a *Answer) float64 {
	reward := a.Success - r.price(a.Tokens)
	if a.Stale {
		reward -= r.StalePenalty
	}
	return reward
}

// An Outcome is how one episode went.
type Outcome struct {
	Episode *Episode
	Answers []Answer
	// Unscored counts the questions that have no answer, since a model's reply was unusable.
	Unscored int
	Loss     Loss
	// Actions counts the choices made, by policy.Action.
	Actions [6]int
	// Writes counts the entries written, and UnusedWrites those that never
	// entered a context.
	Writes, UnusedWrites int
	Spent                Spending
	Tools                ToolCounts
	// Findings counts, by fault, what the writer's review finds in the memory.
	Findings map[string]int
}

// An Answer is the score of one question or task.
type Answer struct {
	Event             int // position in the episode
	Reward, Success   float64
	Tokens            int // the context, and all spent since the answer before
	Stale, CanBeStale bool
	Sources           []int          // positions of the turns in the context, or of the tasks that left its entries
	Entries           []Shown        // the context of a question
	Evidence          []EvidenceTurn // what became of each of its evidence turns
	Reading           *Reading       // nil without a reader
	Output            *string        // what a model gave for a task, or nil
	// Steps is how many a task in a world took, and Progress the most that it reached. Both are 0 elsewhere.
	Steps    int
	Progress float64
}

// An EvidenceTurn says how much of one evidence turn was shown, and where the rest went.
type EvidenceTurn struct {
	Position int
	Credit   float64 // from 0 to 1
	Loss     Loss    // adds up to 1 − Credit
	// At is the position at which missed text left the memory, and By that of the
	// message that replaced it. Either is −1 if there is none.
	At, By int
}

// Loss sums, over questions, the shares of evidence missed for each cause. With
// the evidence recall it adds up to the number of questions. Tasks add nothing.
type Loss struct {
	NeverWritten float64 `json:"never_written"`
	Superseded   float64 `json:"superseded"`
	Evicted      float64 `json:"evicted"`
	NotRetrieved float64 `json:"not_retrieved"`
}

func (l *Loss) add(other Loss, turns int) {
	n := float64(turns)
	*l = Loss{l.NeverWritten + other.NeverWritten/n, l.Superseded + other.Superseded/n, l.Evicted + other.Evicted/n, l.NotRetrieved + other.NotRetrieved/n}
}

// Spending itemises tokens.
type Spending struct {
	Context int `json:"context"`
	Lookup  int `json:"lookup"`
	Create  int `json:"create"`
	Repair  int `json:"repair"`
	Solve   int `json:"solve"`
	Write   int `json:"write,omitempty"`
}

// Score holds sums over questions, so that scores add up across episodes.
type Score struct {
	Questions  int     `json:"questions"`
	Reward     float64 `json:"reward"`
	Success    float64 `json:"success"`
	Tokens     int     `json:"tokens"`
	Stale      int     `json:"stale"`
	CanBeStale int     `json:"can_be_stale"`
	// Fresh counts the questions that can be stale whose context held all the
	// evidence and nothing superseded.
	Fresh int `json:"fresh"`
}

// Count adds one answer.
func (s *Score) Count(a *Answer) {
	s.Questions++
	s.Reward += a.Reward
	s.Success += a.Success
	s.Tokens += a.Tokens
	if a.CanBeStale {
		s.CanBeStale++
	}
	if a.Stale {
		s.Stale++
	} else if a.CanBeStale && a.Success == 1 {
		s.Fresh++
	}
}

// Add adds another score.
func (s *Score) Add(other Score) {
	s.Questions += other.Questions
	s.Reward += other.Reward
	s.Success += other.Success
	s.Tokens += other.Tokens
	s.Stale += other.Stale
	s.CanBeStale += other.CanBeStale
	s.Fresh += other.Fresh
}

// Return is the mean reward of a question, and 0 if there are none.
func (s Score) Return() float64 { return s.Reward / float64(max(s.Questions, 1)) }

// Score sums the answers.
func (o *Outcome) Score() (s Score) {
	for i := range o.Answers {
		s.Count(&o.Answers[i])
	}
	return s
}

// clone shares the answers' lists, which do not change once they are booked.
func (o *Outcome) clone() *Outcome {
	c := *o
	c.Answers = slices.Clone(o.Answers)
	for i := range c.Answers {
		a := &c.Answers[i]
		a.Sources, a.Entries, a.Evidence = sealed(a.Sources), sealed(a.Entries), sealed(a.Evidence)
	}
	return &c
}

// sealed hides a list's spare room, and whether an empty one had any.
func sealed[T any](list []T) []T {
	if len(list) == 0 {
		return nil
	}
	return slices.Clip(list)
}
