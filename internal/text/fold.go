package text

// Folding returns a copy of d whose terse form is short, unless that saves nothing.
func Folding(d, short *Doc) *Doc {
	folding := *d
	folding.derived = &derived{folded: d}
	if short.Tokens < d.Tokens {
		folding.derived.folded = short
	}
	return &folding
}
