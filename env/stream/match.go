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
	// Choice takes an output that picks the right letter, such as "B" or "The answer is (B)".
	Choice Match = "choice"
)

var matches = []string{string(Number), string(Words), string(Exact), string(Choice)}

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
	case m == Choice:
		letter := chosenLetter(want)
		return letter != "" && letter == chosenLetter(output)
	default:
		return m == Words && overlap.ExactMatch(output, want)
	}
}

// A bare A or I before a word is an article or a pronoun, and a small letter needs brackets or to stand alone.
const (
	markup        = `(?:[\s*_$"'` + "`" + `]|\\(?:boxed|text|textbf|mathrm)\{)*`
	namedLetter   = `(?:(?i:option|choice) )?(?:[(\[]([A-Za-z])[)\]]|([A-Z])(?:[*_$"}):,;.!<` + "`" + `]|\s*$|\s*\n|\s+(?:[-–—(]|because|since|` + isRight + `))`
	isRight       = `is (?:correct|right|the (?:(?:correct|right|best) )?(?:answer|option|choice))(?:[.!:,]|\s*$| because| since)`
	anotherLetter = `[*$}]*\s*(?:,|/|or|and)\s*\(?[A-Z](?:\)|\.?\s*$|,| or | and )`
)

var (
	statedLetter  = regexp.MustCompile(`(?:(?i:answer|(?:correct|right|best) (?:option|choice))\**(?: (?:is|would be|must be)\b\**:?|:)|\\boxed\{|<answer>|\bI (?:choose|pick|select)\b)` + markup + namedLetter + `|([B-HJ-Z])\s)`)
	openingLetter = regexp.MustCompile(`^` + markup + namedLetter + `|([a-z])[.)]?$)`)
	hedge         = regexp.MustCompile(`^` + anotherLetter)
)

// chosenLetter returns the last letter that a text states as its answer or, failing that, the one
// that it opens with. It is empty if there is none, or if several are offered.
func chosenLetter(text string) string {
	text = strings.TrimSpace(text)
	match := openingLetter.FindStringSubmatchIndex(text)
	if stated := statedLetter.FindAllStringSubmatchIndex(text, -1); stated != nil {
		match = stated[len(stated)-1]
	}
	for i := 2; i < len(match); i += 2 {
		if match[i] >= 0 && !hedge.MatchString(strings.TrimLeft(text[match[i+1]:], ")]")) {
			return strings.ToUpper(text[match[i]:match[i+1]])
		}
	}
	return ""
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
