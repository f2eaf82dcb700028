package synth

import (
	"sync"

	"github.com/mempolicy/mempolicy/internal/synth/ops"
	"github.com/mempolicy/mempolicy/internal/synth/wasm"
)

var library = sync.OnceValue(func() *wasm.Library {
	l, err := wasm.Compile(ops.Sources()...)
	if err != nil {
		panic("synth: the embedded operators do not compile: " + err.Error())
	}
	return l
})

// Compile returns a standalone WASI module that reads a JSON array of strings
// and writes a JSON string. It exits with status 1 where Run reports false.
func (p *Program) Compile() []byte {
	f := &wasm.Func{}
	input, top, out := f.Local(), f.Local(), f.Local()
	// Memory holds, in order: the input, its decoded columns, the output and its JSON.
	// top is the last of these so far.
	above := func(local int) { f.Get(local); f.Call("after") }
	f.Call("stdin")
	f.Set(input)
	f.Get(input)
	f.Set(top)
	f.Attempt(func(require func()) {
		columns := map[int]int{}
		for _, piece := range p.pieces {
			if _, decoded := columns[piece.column]; decoded || piece.op == nil {
				continue
			}
			columns[piece.column] = f.Local()
			above(top)
			f.Get(input)
			f.Int(int64(piece.column + 1))
			f.Call("Column")
			require()
			f.Set(top)
			f.Get(top)
			f.Set(columns[piece.column])
		}
		above(top)
		f.Set(out)
		for _, piece := range p.pieces {
			piece.emit(f, out, columns[piece.column], require)
		}
	}, func() {
		if p.fallback == nil {
			f.Int(1)
			f.Call("exit")
			return
		}
		above(top)
		f.Set(out)
		piece{text: *p.fallback}.emit(f, out, 0, nil)
	})
	above(out)
	f.Get(out)
	f.Call("Quote")
	f.Call("stdout")
	return library().Link(f)
}

// emit generates code that appends the piece to the variable out.
func (p piece) emit(f *wasm.Func, out, column int, require func()) {
	f.Get(out)
	if p.op == nil {
		f.Text(p.text)
		f.Call("concat")
		f.Set(out)
		return
	}
	// The piece is built where it belongs, as a slice of its own so that it can be recased.
	f.Get(out)
	f.Call("after")
	f.Get(column)
	for i := range p.op.params {
		f.Int(p.args[i])
	}
	if p.op.textParam != "" {
		f.Text(p.text)
	}
	f.Call(p.op.routine)
	require()
	if p.letterCase != ops.AsIs {
		result := f.Local()
		f.Set(result)
		f.Get(result)
		f.Int(int64(p.letterCase))
		f.Call("Recase")
		f.Get(result)
	}
	f.Call("concat")
	f.Set(out)
}
