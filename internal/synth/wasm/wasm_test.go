package wasm

import (
	"strings"
	"testing"

	"github.com/mempolicy/mempolicy/sandbox"
)

func TestCompiledGoKeepsItsMeaning(t *testing.T) {
	library, err := Compile(`package p

func divide(a, b int) (int, int) { return a / b, a % b }

func answer(out []byte, in string) []byte {
	q, r := divide(-7, 2)
	q, r = r, q
	out = append(append(append(out, '"'), byte('0'-q)), byte('0'-r))
	for i := 1; ; i++ {
		switch b := in[i]; {
		case b == '-', b == '+':
			continue
		case b+200 < 100: // wraps around for letters
			out = append(out, b)
		default:
			out = append(out, "<?>"[1:2]...)
		}
		if i+2 == len(in) || i < 0 && in[1<<30] == 0 {
			break
		}
	}
	return append(out, '"')
}`)
	if err != nil {
		t.Fatal(err)
	}
	main := &Func{}
	in := main.Local()
	main.Call("stdin")
	main.Set(in)
	main.Get(in)
	main.Call("after")
	main.Get(in)
	main.Call("answer")
	main.Call("stdout")

	box, err := sandbox.New(t.Context(), sandbox.Options{})
	if err != nil {
		t.Fatal(err)
	}
	defer box.Close()
	got, err := box.Run(t.Context(), sandbox.Tool{Language: sandbox.WASI, Code: library.Link(main)}, []byte(`"a-1+b"`))
	if want := `"13a?b"`; err != nil || string(got) != want {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestGoOutsideTheSubsetIsRefused(t *testing.T) {
	for _, body := range []string{
		`for range s {}`, `_ = s + s`, `_ = s == "a"`, `_ = []int{1}`, `_ = 1.5`, `_ = global`,
		`for { switch { case true: break } }`, `undefined()`,
	} {
		_, err := Compile("package p\nvar global int\nfunc f(s string) { " + body + " }")
		if err == nil || !strings.Contains(err.Error(), "source 1:3:") {
			t.Errorf("%s: error = %v, want one that names line 3", body, err)
		}
	}
}
