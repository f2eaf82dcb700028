package synth

import (
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"pgregory.net/rapid"

	"github.com/mempolicy/mempolicy/internal/synth/ops"
)

var operators = []*operator{tokenOp, fieldOp, spanOp, sliceOp, joinOp, replaceOp, numberOp, dateOp, timeOp}

// sourceWord matches a quoted text, an operator with its bracket, an argument, or else.
var sourceWord = regexp.MustCompile(`(\w+=)?"(\\.|[^"\\])*"|\w+\(|\w+=[-\w.]+|else`)

// mustParse reads what Program.String writes.
func mustParse(t rapid.TB, source string) *Program {
	p, words := new(Program), sourceWord.FindAllString(source, -1)
	for i, word := range words {
		switch text, notText := strconv.Unquote(word); {
		case word == "else":
		case i > 0 && words[i-1] == "else":
			p.fallback = &text
		case notText == nil:
			p.pieces = append(p.pieces, piece{text: text})
		case strings.HasSuffix(word, "("):
			next := piece{op: operators[slices.IndexFunc(operators, func(op *operator) bool { return op.name+"(" == word })]}
			for i, param := range next.op.params {
				next.args[i] = param.usual
			}
			p.pieces = append(p.pieces, next)
		default:
			key, value, _ := strings.Cut(word, "=")
			p.pieces[len(p.pieces)-1].set(t, key, value)
		}
	}
	return p
}

func (p *piece) set(t rapid.TB, key, value string) {
	switch key {
	case p.op.textParam:
		p.text, _ = strconv.Unquote(value)
	case columnParam.name:
		p.column = int(columnParam.parse(t, value) - 1)
	case caseParam.name:
		p.letterCase = int(caseParam.parse(t, value))
	default:
		i := slices.IndexFunc(p.op.params, func(q param) bool { return q.name == key })
		p.args[i] = p.op.params[i].parse(t, value)
	}
}

func (p param) parse(t rapid.TB, word string) int64 {
	if i := slices.Index(p.words, word); i >= 0 {
		return int64(i)
	}
	if character, err := strconv.Unquote(word); err == nil {
		return int64(character[0])
	}
	v, err := strconv.ParseFloat(word, 64)
	if err != nil {
		t.Fatalf("%s: %v", p.name, err)
	}
	if p.millionths {
		v *= ops.Unit
	}
	return int64(math.Round(v))
}
