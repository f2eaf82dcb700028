package reader

import "github.com/mempolicy/mempolicy/internal/base/overlap"

// TokenF1 is the overlap of an answer's words with the reference's. For an
// unanswerable question it is 1 if the answer abstains in so many words.
func TokenF1(answer string, g Gold) float64 {
	if g.Unanswerable {
		return Exact(answer, g)
	}
	return overlap.F1(answer, g.Answer)
}

// Exact is [TokenF1] for the same words in the same order.
func Exact(answer string, g Gold) float64 {
	if g.Unanswerable && overlap.Abstains(answer) || !g.Unanswerable && overlap.ExactMatch(answer, g.Answer) {
		return 1
	}
	return 0
}
