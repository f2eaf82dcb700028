package wasm

import (
	"bytes"
	"fmt"
	"slices"
)

const (
	pageSize = 1 << 16
	// dataStart leaves room for the scratch words that the prelude passes to WASI.
	dataStart = 16
)

var imports = []struct {
	name            string
	params, results int
}{{"fd_read", 4, 1}, {"fd_write", 4, 1}, {"proc_exit", 1, 0}}

// A linker numbers functions and places constants in the order they are reached.
type linker struct {
	library *Library
	index   map[string]int
	funcs   []*Func
	data    []byte
}

// Link returns a module that runs main and holds only the routines it reaches.
// It panics if one of them is missing, which is a mistake in the caller's code.
func (l *Library) Link(main *Func) []byte {
	k := linker{library: l, index: map[string]int{}, funcs: []*Func{main}}
	var signatures, imported, declared, bodies [][]byte
	for i, im := range imports {
		k.index[im.name] = i
		signatures = append(signatures, signature(typeI32, im.params, im.results))
		imported = append(imported, slices.Concat(sized([]byte("wasi_snapshot_preview1")), sized([]byte(im.name)), []byte{0, byte(i)}))
	}
	for i := 0; i < len(k.funcs); i++ { // resolving a body may add functions
		f := k.funcs[i]
		declared = append(declared, appendCount(nil, len(signatures)))
		signatures = append(signatures, signature(typeI64, f.params, f.results))
		bodies = append(bodies, sized(k.resolve(f)))
	}
	heap := dataStart + len(k.data)
	const i32Const, immutable = 0x41, 0 // the one global is where the heap starts
	return slices.Concat([]byte("\x00asm\x01\x00\x00\x00"),
		section(1, signatures...),
		section(2, imported...),
		section(3, declared...),
		section(5, appendCount([]byte{0}, heap/pageSize+1)),
		section(6, append(appendSigned([]byte{typeI64, immutable, opConst}, int64(heap)), opEnd)),
		section(7, append(sized([]byte("_start")), 0, byte(len(imports))), append(sized([]byte("memory")), 2, 0)),
		section(10, bodies...),
		section(11, append([]byte{0, i32Const, dataStart, opEnd}, sized(k.data)...)))
}

func (k *linker) resolve(f *Func) []byte {
	body := append(appendCount([]byte{1}, f.locals), typeI64)
	copied := 0
	for _, r := range f.references {
		body = append(body, f.code[copied:r.at]...)
		copied = r.at
		if r.callee != "" {
			body = appendCount(body, k.function(r.callee))
		} else {
			body = appendSigned(body, k.constant(r.text))
		}
	}
	return append(append(body, f.code[copied:]...), opEnd)
}

func (k *linker) function(name string) int {
	if _, known := k.index[name]; !known {
		f := k.library.funcs[name]
		if f == nil {
			panic(fmt.Sprintf("wasm: the library has no routine %q", name))
		}
		k.index[name] = len(imports) + len(k.funcs)
		k.funcs = append(k.funcs, f)
	}
	return k.index[name]
}

func (k *linker) constant(text string) int64 {
	at := bytes.Index(k.data, []byte(text))
	if at < 0 {
		at = len(k.data)
		k.data = append(k.data, text...)
	}
	return int64(dataStart+at)<<32 | int64(len(text))
}

func signature(valueType byte, params, results int) []byte {
	one := []byte{valueType}
	return slices.Concat([]byte{typeFunc}, sized(bytes.Repeat(one, params)), sized(bytes.Repeat(one, results)))
}

func section(id byte, items ...[]byte) []byte {
	return append([]byte{id}, sized(append(appendCount(nil, len(items)), slices.Concat(items...)...))...)
}

func sized(b []byte) []byte { return append(appendCount(nil, len(b)), b...) }
