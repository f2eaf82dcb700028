package synth

import (
	"github.com/mempolicy/mempolicy/internal/synth/ops"
)

// An operator is a routine of package ops, with the names of its arguments.
type operator struct {
	name, routine string
	params        []param
	textParam     string // the name of its last argument, if it takes a string
	apply         func(out []byte, s string, a *arguments, text string) ([]byte, bool)
}

type arguments [8]int64

// A param is a whole number, which the source may show in another form.
type param struct {
	name        string
	usual       int64 // left out of the source
	least, most int64
	words       []string // names for the values from 0; values past them are characters
	millionths  bool
}

func choice(name string, words ...string) param {
	return param{name: name, most: int64(len(words) - 1), words: words}
}

func class(name string) param {
	p := choice(name, "text", "word", "letters", "digits", "alnum", "decimal", "capitals", "smalls")
	p.most = '~'
	return p
}

func signed(name string, usual int64) param {
	return param{name: name, usual: usual, least: -1000, most: 1000}
}

const largestStep = 1_000_000 * ops.Unit

var (
	columnParam = param{name: "column", usual: 1, least: 1, most: 1000}
	caseParam   = choice("case", "same", "upper", "lower", "title")
	nthParam    = param{name: "n", usual: 1, least: 1, most: 1000}
)

// Positions of the arguments that rules outside this file read.
const (
	numberMode, numberStep, numberAdd       = 2, 3, 4
	numberWidth, numberPlaces, numberCommas = 5, 6, 7
)

var (
	tokenOp = &operator{"token", "Token", []param{class("of"), signed("n", 1), signed("take", 0)}, "",
		func(out []byte, s string, a *arguments, _ string) ([]byte, bool) {
			return ops.Token(out, s, int(a[0]), int(a[1]), int(a[2]))
		}}
	fieldOp = &operator{"field", "Field", []param{{name: "by", least: ops.Classes, most: '~', words: class("").words}, signed("n", 1)}, "",
		func(out []byte, s string, a *arguments, _ string) ([]byte, bool) {
			return ops.Field(out, s, int(a[0]), int(a[1]))
		}}
	spanOp = &operator{"span", "Span", []param{
		class("from"), signed("i", 1), choice("opens", "before", "after"),
		class("to"), signed("j", 1), choice("closes", "before", "after"),
	}, "",
		func(out []byte, s string, a *arguments, _ string) ([]byte, bool) {
			return ops.Span(out, s, int(a[0]), int(a[1]), int(a[2]), int(a[3]), int(a[4]), int(a[5]))
		}}
	sliceOp = &operator{"slice", "Slice", []param{signed("from", 0), signed("to", 0)}, "",
		func(out []byte, s string, a *arguments, _ string) ([]byte, bool) {
			return ops.Slice(out, s, int(a[0]), int(a[1]))
		}}
	joinOp = &operator{"join", "Join", []param{class("of"), signed("take", 0)}, "with",
		func(out []byte, s string, a *arguments, text string) ([]byte, bool) {
			return ops.Join(out, s, int(a[0]), int(a[1]), text)
		}}
	replaceOp = &operator{"replace", "Replace", []param{class("each")}, "with",
		func(out []byte, s string, a *arguments, text string) ([]byte, bool) {
			return ops.Replace(out, s, int(a[0]), text)
		}}
	numberOp = &operator{"number", "Number", []param{
		nthParam, {name: "scale", least: -9, most: 9}, choice("round", "nearest", "down", "up", "inward"),
		{name: "step", most: largestStep, millionths: true}, {name: "add", least: -largestStep, most: largestStep, millionths: true},
		{name: "width", usual: 1, least: 1, most: 20}, {name: "places", most: 20}, choice("commas", "no", "yes"),
	}, "",
		func(out []byte, s string, a *arguments, _ string) ([]byte, bool) {
			return ops.Number(out, s, int(a[0]), int(a[1]), int(a[2]), a[3], a[4], int(a[5]), int(a[6]), int(a[7]))
		}}
	dateOp = &operator{"date", "Date", []param{nthParam, choice("order", "mdy", "dmy", "ymd")}, "as",
		func(out []byte, s string, a *arguments, layout string) ([]byte, bool) {
			return ops.Date(out, s, int(a[0]), int(a[1]), layout)
		}}
	timeOp = &operator{"time", "Time", []param{
		nthParam, {name: "step", most: ops.MinutesPerDay}, {name: "lead", most: ops.MinutesPerDay},
		{name: "add", least: -ops.MinutesPerDay, most: ops.MinutesPerDay},
	}, "as",
		func(out []byte, s string, a *arguments, layout string) ([]byte, bool) {
			return ops.Time(out, s, int(a[0]), int(a[1]), int(a[2]), int(a[3]), layout)
		}}
)
