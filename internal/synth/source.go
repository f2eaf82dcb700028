package synth

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"text/scanner"

	"github.com/mempolicy/mempolicy/internal/base/options"
	"github.com/mempolicy/mempolicy/internal/synth/ops"
)

// String returns the program's source, which Parse reads back.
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

func (p param) parse(word string) (int64, error) {
	v, err := strconv.ParseFloat(word, 64)
	switch text, notQuoted := strconv.Unquote(word); {
	case p.millionths:
		v = math.Round(v * ops.Unit)
	case p.words == nil:
	case notQuoted == nil && len(text) == 1 && int(text[0]) >= len(p.words):
		v, err = float64(text[0]), nil
	case slices.Contains(p.words, word):
		v, err = float64(slices.Index(p.words, word)), nil
	default:
		return 0, options.Unknown(p.name, word, p.words)
	}
	if err != nil || v != math.Trunc(v) || v < float64(p.least) || v > float64(p.most) {
		return 0, fmt.Errorf("%s is %s; use a value from %s to %s", p.name, word, p.format(p.least), p.format(p.most))
	}
	return int64(v), nil
}

// Parse reads the source of a program.
func Parse(source string) (*Program, error) {
	var r sourceReader
	r.Init(strings.NewReader(source))
	r.Error = func(*scanner.Scanner, string) {} // a malformed token fails where it is used
	program, err := r.program()
	if err != nil {
		return nil, fmt.Errorf("program, character %d: %w", r.Column, err)
	}
	return program, nil
}

type sourceReader struct{ scanner.Scanner }

// word returns the next token, or "" at the end.
func (r *sourceReader) word() string {
	if r.Scan() == '-' {
		r.Scan()
		return "-" + r.TokenText()
	}
	return r.TokenText()
}

func (r *sourceReader) expect(want string) error {
	if got := r.word(); got != want {
		return fmt.Errorf("found %q; write %q", got, want)
	}
	return nil
}

func unquote(word string) (string, error) {
	text, err := strconv.Unquote(word)
	if err != nil {
		return "", fmt.Errorf("found %q; write text in double quotes", word)
	}
	return text, nil
}

func (r *sourceReader) program() (*Program, error) {
	p := &Program{}
	for {
		piece, err := r.piece()
		if err != nil {
			return nil, err
		}
		p.pieces = append(p.pieces, piece)
		switch word := r.word(); word {
		case "+":
		case "":
			return p, nil
		case "else":
			fallback, err := unquote(r.word())
			if err != nil {
				return nil, err
			}
			p.fallback = &fallback
			return p, r.expect("")
		default:
			return nil, fmt.Errorf("found %q; join pieces with +", word)
		}
	}
}

func (r *sourceReader) piece() (piece, error) {
	name := r.word()
	if strings.HasPrefix(name, `"`) {
		text, err := unquote(name)
		return piece{text: text}, err
	}
	var p piece
	var names []string
	for _, op := range operators {
		if names = append(names, op.name); op.name == name {
			p.op = op
		}
	}
	if p.op == nil {
		return p, options.Unknown("operator", name, names)
	}
	for i, param := range p.op.params {
		p.args[i] = param.usual
	}
	err := r.expect("(")
	for err == nil {
		key := r.word()
		if key == ")" {
			return p, p.complete()
		}
		if err = r.expect("="); err == nil {
			err = p.set(key, r.word())
		}
	}
	return p, err
}

// complete checks that the arguments without a usable default were given.
func (p *piece) complete() error {
	for i, param := range p.op.params {
		if p.args[i] < param.least {
			return fmt.Errorf("%s has no %s; add it", p.op.name, param.name)
		}
	}
	return nil
}

func (p *piece) set(key, value string) (err error) {
	var v int64
	switch i := slices.IndexFunc(p.op.params, func(q param) bool { return q.name == key }); {
	case i >= 0:
		p.args[i], err = p.op.params[i].parse(value)
	case key == p.op.textParam:
		p.text, err = unquote(value)
	case key == columnParam.name:
		v, err = columnParam.parse(value)
		p.column = int(v - 1)
	case key == caseParam.name:
		v, err = caseParam.parse(value)
		p.letterCase = int(v)
	default:
		err = fmt.Errorf("%s takes no %q; remove it", p.op.name, key)
	}
	return err
}
