package memory

// A Link names a newer entry, and the probability that it has made an older one out of date.
type Link struct {
	ID     uint64  `json:"id,omitempty"`
	Chance float32 `json:"chance,omitempty"`
}

// A Change is the pair model's verdict on a draft and an entry, of which either may be the newer.
type Change struct {
	// Replaces, Withdraws and Repeats are the probabilities that the newer does so to the older.
	Replaces, Withdraws, Repeats float32
	// Late says that the entry is the newer, and Linked that writing the draft links the two.
	Late, Linked bool
	// Obsolete says that the model is sure, and that the older says nothing else.
	Obsolete bool
}

// Outdates is the probability that the older is no longer true.
func (c Change) Outdates() float32 { return c.Replaces + c.Withdraws }
