package synth

import (
	"context"
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/mempolicy/mempolicy/internal/synth/ops"
	"github.com/mempolicy/mempolicy/sandbox"
)

var anyText = rapid.OneOf(
	rapid.String(),
	rapid.StringMatching(`[a-cA-CéÉßÿ×日😀0-9 ,.:"\\/<\n\t\x00-]{0,24}`),
	rapid.StringMatching(`-?[0-9]{1,20}(,[0-9]{3})?(\.[0-9]{1,12})?( x[0-9]{1,3})?`),
	rapid.StringMatching(`(1?[0-9][/.][0-2]?[0-9][/.](19|20)?[0-9]{2}|[1-9] (Feb|sept|MAY) [1-9][0-9]{3}|[0-9]{5,9})( [01]?[0-9]:[0-5][0-9](:[0-6][0-9])?( ?[ap]m)?)?`),
)

var anyPiece = rapid.Custom(func(t *rapid.T) piece {
	if rapid.IntRange(0, 5).Draw(t, "constant") == 5 {
		return piece{text: anyText.Draw(t, "text")}
	}
	p := piece{
		op:         rapid.SampledFrom(rapid.Permutation(operators).Draw(t, "operators")).Draw(t, "operator"),
		column:     rapid.IntRange(0, 1).Draw(t, "column"),
		letterCase: rapid.IntRange(ops.AsIs, ops.Title).Draw(t, "case"),
	}
	for i, param := range p.op.params {
		// Most arguments stay near their usual value, or few programs would apply to anything.
		near := rapid.Int64Range(max(param.least, param.usual-2), max(param.least, min(param.most, param.usual+3)))
		usual := rapid.Just(max(param.least, param.usual))
		p.args[i] = rapid.OneOf(usual, near, rapid.Int64Range(param.least, param.most)).Draw(t, param.name)
	}
	switch p.op {
	case dateOp:
		p.text = rapid.StringMatching(`(%[YymnqBbdeoAajGVv][ é]?){1,3}`).Draw(t, "layout")
	case timeOp:
		p.text = rapid.StringMatching(`(%[HkIlMNSpP]:?){1,3}`).Draw(t, "layout")
	case joinOp, replaceOp:
		p.text = anyText.Draw(t, "with")
	}
	return p
})

var anyProgram = rapid.Custom(func(t *rapid.T) *Program {
	return &Program{rapid.SliceOfN(anyPiece, 1, 2).Draw(t, "pieces"), rapid.OneOf(rapid.Just[*string](nil), rapid.Ptr(anyText, true)).Draw(t, "fallback")}
})

func newSandbox(t *testing.T) *sandbox.Sandbox {
	t.Helper()
	box, err := sandbox.New(t.Context(), sandbox.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { box.Close() })
	return box
}

// checkModule compares a module with its program on a JSON row, and reports whether they apply to it.
func checkModule(t rapid.TB, box *sandbox.Sandbox, p *Program, module, row []byte) bool {
	var input []string
	if err := json.Unmarshal(row, &input); err != nil {
		t.Fatal(err)
	}
	want, applies := p.Run(input)
	answer, err := box.Run(context.Background(), sandbox.Tool{Language: sandbox.WASI, Code: module}, row)
	if !applies {
		if !errors.Is(err, sandbox.ErrExit) {
			t.Fatalf("%v on %s: the program fails, but the module gave %s, %v", p, row, answer, err)
		}
		return false
	}
	var got string
	if err := errors.Join(err, json.Unmarshal(answer, &got)); err != nil || got != want {
		t.Fatalf("%v on %.200s: the module gave %.200q, %v; want %.200q", p, row, got, err, want)
	}
	return true
}

func TestModuleAgreesWithProgram(t *testing.T) {
	box := newSandbox(t)
	applied := map[*operator]bool{}
	rapid.Check(t, func(t *rapid.T) {
		p := anyProgram.Draw(t, "program")
		module := p.Compile()
		for range 20 {
			row, _ := json.Marshal(rapid.SliceOfN(anyText, 0, 3).Draw(t, "row"))
			if checkModule(t, box, p, module, row) && p.fallback == nil {
				applied[p.pieces[0].op] = true
			}
		}
	})
	if len(applied) < len(operators)/2 {
		t.Errorf("only %d operators ever applied, so the test shows little", len(applied))
	}
}

func TestModulesGiveWorkedAnswers(t *testing.T) {
	box := newSandbox(t)
	for _, c := range worked {
		p := mustParse(t, c.source)
		row, _ := json.Marshal([]string{c.input})
		checkModule(t, box, p, p.Compile(), row)
	}
}

func TestModuleReadsAnyJSONAndGrowsItsMemory(t *testing.T) {
	box := newSandbox(t)
	p := mustParse(t, `token(column=2 case=upper) + token()`)
	for _, row := range []string{
		" [\n\"\\u00e9\\uD83D\\ude00\\u65E5\\/\\b\\f\\r\\u0041\" ,\t\"\\\"\\\\\" ] ",
		`["\ud83d alone \ude00", ""]`,
		`["", "` + strings.Repeat(`é\n`, 50_000) + `"]`,
	} {
		checkModule(t, box, p, p.Compile(), []byte(row))
	}
}

func TestModuleHoldsOnlyTheRoutinesItNeeds(t *testing.T) {
	for source, want := range map[string]bool{`token(of=word)`: false, `date(as="%B")`: true} {
		if got := strings.Contains(string(mustParse(t, source).Compile()), "September"); got != want {
			t.Errorf("%s holds the months' names: %v, want %v", source, got, want)
		}
	}
}

func TestSourceRoundTrips(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		p := anyProgram.Draw(t, "program")
		if again := mustParse(t, p.String()); !reflect.DeepEqual(again, p) {
			t.Fatalf("%v came back as %v", p, again)
		}
		if line := p.Description(); strings.Contains(line, "\n") {
			t.Fatalf("the description %q is not one line", line)
		}
	})
}
