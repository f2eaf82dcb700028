package synth

import (
	"strconv"
	"strings"

	"github.com/mempolicy/mempolicy/internal/synth/ops"
)

// String returns the program's source, which is for people to read and differs between programs.
func (p *Program) String() string {
	parts := make([]string, len(p.pieces))
	for i, piece := range p.pieces {
		parts[i] = piece.source()
	}
	source := strings.Join(parts, " + ")
	if p.fallback != nil {
		source += " else " + strconv.Quote(*p.fallback)
	}
	return source
}

func (p piece) source() string {
	if p.op == nil {
		return strconv.Quote(p.text)
	}
	var shown []string
	show := func(param param, v int64) {
		if v != param.usual {
			shown = append(shown, param.name+"="+param.format(v))
		}
	}
	show(columnParam, int64(p.column+1))
	for i, param := range p.op.params {
		show(param, p.args[i])
	}
	if p.text != "" {
		shown = append(shown, p.op.textParam+"="+strconv.Quote(p.text))
	}
	show(caseParam, int64(p.letterCase))
	return p.op.name + "(" + strings.Join(shown, " ") + ")"
}

func (p param) format(v int64) string {
	switch {
	case p.millionths:
		return strconv.FormatFloat(float64(v)/ops.Unit, 'f', -1, 64)
	case p.words == nil:
		return strconv.FormatInt(v, 10)
	case v < int64(len(p.words)):
		return p.words[v]
	}
	return strconv.Quote(string(rune(v)))
}
