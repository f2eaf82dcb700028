package results

// A Context is one line of contexts.jsonl: what a policy showed for one question.
type Context struct {
	Policy   string `json:"policy"`
	Seed     uint64 `json:"seed"`
	Episode  string `json:"episode"`
	Question string `json:"question"`
	// Sources are the data set's ids of the turns that the entries come from.
	Sources []string `json:"sources"`
	// Entries is nil in the files of runs that kept only whole turns.
	Entries []ContextEntry `json:"entries"`
	// Answer and Success are set where a model answered.
	Answer  *string  `json:"answer,omitempty"`
	Success *float64 `json:"success,omitempty"`
}

// A ContextEntry is one entry of a context.
type ContextEntry struct {
	Sources []string `json:"sources"`
	// Text is what was charged to the budget. It is left out for a whole turn.
	Text string `json:"text,omitempty"`
}
