package contestant

// A Tally is what a contestant held, spent and took in some episodes.
type Tally struct {
	// Held is the most tokens that it was seen to hold, unless it is Unlisted: it would not say.
	Held     int  `json:"held"`
	Unlisted bool `json:"unlisted,omitempty"`
	Spent    int  `json:"spent"`
	// Sourced and Sourceless split the tokens that it recalled by whether their entry named a source.
	Sourced    int `json:"sourced"`
	Sourceless int `json:"sourceless"`
	// Overclaims counts the entries shown that were too short to come from all their sources.
	Overclaims int `json:"overclaims"`
	// Cut counts the contexts that lost an entry to the budget.
	Cut      int   `json:"cut"`
	Observes Calls `json:"observes"`
	Recalls  Calls `json:"recalls"`
}

// Calls counts calls and their time.
type Calls struct {
	Count   int     `json:"count"`
	Seconds float64 `json:"seconds"`
}

// Milliseconds is the mean time of a call.
func (c Calls) Milliseconds() float64 { return 1000 * c.Seconds / float64(max(c.Count, 1)) }

func (c *Calls) add(more Calls) { c.Count, c.Seconds = c.Count+more.Count, c.Seconds+more.Seconds }

// Add takes in another episode.
func (t *Tally) Add(more *Tally) {
	t.Held, t.Unlisted = max(t.Held, more.Held), t.Unlisted || more.Unlisted
	t.Spent, t.Cut, t.Overclaims = t.Spent+more.Spent, t.Cut+more.Cut, t.Overclaims+more.Overclaims
	t.Sourced, t.Sourceless = t.Sourced+more.Sourced, t.Sourceless+more.Sourceless
	t.Observes.add(more.Observes)
	t.Recalls.add(more.Recalls)
}
