package synth

import (
	"slices"
	"strings"

	"github.com/mempolicy/mempolicy/internal/synth/ops"
)

// A Hint names a kind of operator to try first, such as "date", or last, such as "avoid date".
type Hint string

const (
	avoidPrefix       = "avoid "
	fallbackHint Hint = "fallback"
)

// A stage proposes the pieces of one kind for one column.
type stage struct {
	hint    Hint
	propose func(s *search, column int)
}

// stages are in the order of an unhinted search: the common and safe before the rare and easily overfitted.
var stages = []stage{
	{"field", (*search).fields},
	{"token", (*search).tokens},
	{"case", (*search).cases},
	{"rewrite", (*search).rewrites},
	{"affix", (*search).affixes},
	{"date", (*search).dates},
	{"time", (*search).times},
	{"span", (*search).spans},
	{"number", (*search).numbers},
	{"round", (*search).roundings},
	{"slice", (*search).slices},
	{"range", (*search).ranges},
	{"timeshift", (*search).timeShifts},
}

// Kinds lists the hints that name a kind of operator, in the order of an unhinted search.
func Kinds() []Hint {
	var hints []Hint
	for _, s := range stages {
		hints = append(hints, s.hint)
	}
	return append(hints, fallbackHint)
}

// Hints lists the kinds of operator in the program: those that would have led a search straight to it.
func (p *Program) Hints() []Hint {
	return slices.DeleteFunc(Kinds(), func(h Hint) bool {
		if h == fallbackHint {
			return p.fallback == nil
		}
		return !slices.ContainsFunc(p.pieces, func(piece piece) bool { return piece.kind() == h })
	})
}

// kind names the stage that proposes p. A constant has none.
func (p piece) kind() Hint {
	switch {
	case p.op == nil:
		return ""
	case p.op == tokenOp && p.args[2] != 0:
		return "affix"
	case (p.op == tokenOp || p.op == fieldOp) && p.letterCase != ops.AsIs:
		return "case"
	case p.op == joinOp || p.op == replaceOp:
		return "rewrite"
	case p.op == numberOp && p.args[numberAdd] != 0:
		return "range"
	case p.op == numberOp && p.args[numberStep] != 0:
		return "round"
	case p.op == timeOp && (p.args[1] != 0 || p.args[3] != 0):
		return "timeshift"
	}
	return Hint(p.op.name)
}

// plan orders the stages, and says how many of the first were asked for.
// Where hints disagree about a kind, the earlier one holds.
func plan(hints []Hint) (order []stage, hinted int) {
	var last []stage
	rest := slices.Clone(stages)
	for _, h := range hints {
		name, avoid := strings.CutPrefix(string(h), avoidPrefix)
		i := slices.IndexFunc(rest, func(s stage) bool { return s.hint == Hint(name) })
		switch {
		case i < 0:
			continue
		case avoid:
			last = append(last, rest[i])
		default:
			order = append(order, rest[i])
		}
		rest = slices.Delete(rest, i, i+1)
	}
	return slices.Concat(order, rest, last), len(order)
}
