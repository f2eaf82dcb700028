package stream

import (
	"math/big"
	"regexp"
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/internal/base/overlap"
)

// A Match is a way to compare a task's output with the right one.
type Match string

// The matches.
const (
	// Exact takes only the same text. It is also what the empty Match means.
	Exact Match = "exact"
	// Number takes an output whose last number has the right value.
	Number Match = "number"
	// Words ignores case, punctuation and articles, as SQuAD and HotpotQA do.
	Words Match = "words"
)

var matches = []string{string(Number), string(Words), string(Exact)}

// Accepts reports whether an output is right.
func (t *Task) Accepts(output string) bool {
	agrees := func(want string) bool { return t.Match.Agrees(output, want) }
	return agrees(t.Output) || slices.ContainsFunc(t.Also, agrees)
}

// Agrees compares an output with one that is right.
func (m Match) Agrees(output, want string) bool {
	switch {
	case output == want:
		return true
	case m == Number:
		got, wanted := lastNumber(output), lastNumber(want)
		return got != nil && wanted != nil && got.Cmp(wanted) == 0
	default:
		return m == Words && overlap.ExactMatch(output, want)
	}
}

// A sign counts only where it cannot be a hyphen, as in "pages 3-5".
const numberPattern = `((?:^|[^\pL\pN])[-−]\p{Sc}?)?((?:\d{1,3}(?:,\d{3})+|\d+)(?:\.\d+)?|\.\d+)(?:/(\d+))?`

var (
	anyNumber  = regexp.MustCompile(numberPattern)
	onlyNumber = regexp.MustCompile(`^\p{Sc}?` + numberPattern + `%?$`)
)

// lastNumber reads forms such as 1,250.50, -$3, 007 and 3/4. It returns nil if there is none.
func lastNumber(s string) *big.Rat {
	all := anyNumber.FindAllStringSubmatch(s, -1)
	if all == nil {
		return nil
	}
	sign, digits, divisor := all[len(all)-1][1], all[len(all)-1][2], all[len(all)-1][3]
	value, ok := new(big.Rat).SetString(strings.ReplaceAll(digits, ",", ""))
	if !ok {
		return nil
	}
	if by, ok := new(big.Rat).SetString(divisor); ok && by.Sign() != 0 {
		value.Quo(value, by)
	}
	if sign != "" {
		value.Neg(value)
	}
	return value
}
