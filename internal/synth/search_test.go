package synth

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

// rows reads examples written as "column|column>output".
func rows(lines ...string) []Example {
	examples := make([]Example, len(lines))
	for i, line := range lines {
		input, output, _ := strings.Cut(line, ">")
		examples[i] = Example{strings.Split(input, "|"), output}
	}
	return examples
}

// The last row of each lesson is held back from the search.
var lessons = map[Hint][]Example{
	"token":     rows("Ada Berg|7>Berg (7)", "Omar J Ito|12>Ito (12)", "Zoë Sato|3>Sato (3)"),
	"field":     rows("a;b c;d>b c", "e f;g;h>g", "i;j-k l;m n>j-k l"),
	"case":      rows("ada berg>BERG", "omar ito>ITO", "sven müller>MÜLLER"),
	"rewrite":   rows("a b c>a-b-c", "de fg>de-fg", "h i j k>h-i-j-k"),
	"affix":     rows("Ada Berg>A.B.", "Omar Jo Ito>O.I.", "Élodie Sato>É.S."),
	"date":      rows("25/12/2020>Dec 25 2020", "03/04/1999>Apr 3 1999", "01/02/2003>Feb 1 2003"),
	"time":      rows("17:05>5:05 PM", "09:30>9:30 AM", "00:10>12:10 AM"),
	"span":      rows("x (a b) y>a b", "(c) z w>c", "p q (d-e f g)>d-e f g"),
	"number":    rows("1234567>1,234,567", "12>12", "4000>4,000"),
	"round":     rows("1.26>1.3", "14.91>14.9", "2.97>3.0", "0.04>0.0"),
	"slice":     rows("ABCDEFGH>CDE", "QRSTUVWXY>STU", "mnopqrs>opq"),
	"range":     rows("13>10-19", "47>40-49", "171>170-179", "30>30-39"),
	"timeshift": rows("10:14>10:00-10:15", "08:47>08:45-09:00", "13:31>13:30-13:45", "23:50>23:45-00:00"),
	"fallback":  rows("n/a>0", "x12>12", "?>0", "y7>7", "none>0"),
}

func TestSearchGeneralisesAndItsHintsSaveEffort(t *testing.T) {
	for _, kind := range Kinds() {
		all := lessons[kind]
		shown := all[:len(all)-1]
		p, unhinted, found := Search(shown, Options{})
		if !found || !p.Fits(all) || !slices.Contains(p.Hints(), kind) {
			t.Errorf("%s: found %v", kind, p)
			continue
		}
		hinted, spent, found := Search(shown, Options{Hints: p.Hints()})
		if !found || !hinted.Fits(all) || spent > unhinted || slices.Index(Kinds(), kind) > 1 && spent == unhinted {
			t.Errorf("%s: with its hints, found %v for %d; without, for %d", kind, hinted, spent, unhinted)
		}
	}
}

func TestWrongHintsCostEffortOrOverfit(t *testing.T) {
	_, plain, _ := Search(lessons["date"], Options{})
	for _, hints := range [][]Hint{{"range", "span"}, {"avoid date"}} {
		if _, spent, found := Search(lessons["date"], Options{Hints: hints}); !found || spent <= plain {
			t.Errorf("%v: spent %d, against %d without hints", hints, spent, plain)
		}
	}
	names := rows("Ada Berg>Berg", "Wen Sato>Sato", "Priya Novak>Novak")
	for hint, generalises := range map[Hint]bool{"token": true, "slice": false} {
		if p, _, found := Search(names[:2], Options{Hints: []Hint{hint}}); !found || p.Fits(names) != generalises {
			t.Errorf("%s led to %v", hint, p)
		}
	}
}

func TestUnaidedEffortSolvesOnlyEasyTasks(t *testing.T) {
	for kind, want := range map[Hint]bool{"token": true, "field": true, "date": false, "range": false} {
		if _, spent, found := Search(lessons[kind], Options{Effort: UnaidedEffort}); found != want {
			t.Errorf("%s: found = %v after %d, want %v", kind, found, spent, want)
		}
	}
}

func TestSearchFails(t *testing.T) {
	for _, examples := range [][]Example{nil, rows("a>b", "a>c"), rows("abc>3", "de>2"), rows(strings.Repeat("a", maxText+1) + ">a")} {
		if p, _, found := Search(examples, Options{}); found {
			t.Errorf("found %v", p)
		}
	}
}

func TestSearchIsSoundBoundedAndRepeatable(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		target := anyProgram.Draw(t, "target")
		var examples []Example
		for _, input := range rapid.SliceOfN(rapid.SliceOfN(anyText, 0, 2), 1, 4).Draw(t, "inputs") {
			output, _ := target.Run(input)
			examples = append(examples, Example{input, output})
		}
		o := Options{Effort: rapid.SampledFrom([]int{DefaultEffort, 300, 1}).Draw(t, "effort"), Hints: rapid.SliceOfN(rapid.SampledFrom(Kinds()), 0, 3).Draw(t, "hints")}
		p, spent, found := Search(examples, o)
		again, spentAgain, _ := Search(examples, o)
		if spent > o.Effort || spent != spentAgain {
			t.Fatalf("spent %d, then %d, of %d", spent, spentAgain, o.Effort)
		}
		if !found {
			return
		}
		if !mustParse(t, p.String()).Fits(examples) || again.String() != p.String() {
			t.Fatalf("found %v, then %v", p, again)
		}
	})
}

func BenchmarkCompile(b *testing.B) {
	p := mustParse(b, `date(as="%b %e") + " " + token(of=word case=upper)`)
	for b.Loop() {
		p.Compile()
	}
}
