package text

import "slices"

// Leftovers counts the stretches of older that newer does not speak of. A plain change
// leaves one, the old value: "Hull" in "I live in Hull", after "I moved to Bath". A
// second, as in "I live in Hull with my beagle", may be a fact that is still true.
func Leftovers(older, newer *Doc) (stretches int) {
	const longestValue = 4
	const framing = 1<<TimeWord | 1<<Change | 1<<Pleasantry | 1<<Standing | 1<<Request
	length := 0
	_, said := Spoken(older.Text)
	for _, t := range tokensOf(said) {
		if t.word == "of" && length > 0 { // as in "Bank of Ireland"
			continue
		}
		own := slices.ContainsFunc(Spellings(t.word), func(spelling string) bool {
			w := readWord(spelling)
			return w.class&Function == 0 && w.marks&framing == 0 && w.topics&newer.Topics == 0 && !newer.Has(w.id)
		})
		if !own {
			length = 0
		} else if length++; length%longestValue == 1 {
			stretches++
		}
	}
	return stretches
}
