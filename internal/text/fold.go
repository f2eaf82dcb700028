package text

// Folding returns a copy of d whose terse form is short, unless that saves nothing.
func Folding(d, short *Doc) *Doc {
	folding := *d
	if short.Tokens >= d.Tokens {
		short = d
	}
	folding.derived = new(derivedSlot)
	folding.derived.get().folded = short
	return &folding
}
