// Package wasm assembles small standalone WASI modules from routines written in
// a subset of Go, so that one source serves both the host and the sandbox.
//
// Every value is an i64. A string or byte slice is its address in the high half
// and its length in the low half. There is no allocator: append writes just past
// the end of its slice and grows memory as needed, so the caller must append only
// to the highest slice in use. Indexes are not checked.
package wasm

import "encoding/binary"

// Opcodes, from the WebAssembly 2.0 binary format.
const (
	opUnreachable = 0x00
	opBlock       = 0x02
	opLoop        = 0x03
	opIf          = 0x04
	opElse        = 0x05
	opEnd         = 0x0b
	opBr          = 0x0c
	opBrIf        = 0x0d
	opReturn      = 0x0f
	opCall        = 0x10
	opDrop        = 0x1a
	opLocalGet    = 0x20
	opLocalSet    = 0x21
	opLoad8       = 0x31
	opLoad32      = 0x35
	opStore8      = 0x3c
	opStore32     = 0x3e
	opMemorySize  = 0x3f
	opMemoryGrow  = 0x40
	opConst       = 0x42
	opEqz         = 0x50
	opMul         = 0x7e
	opAnd         = 0x83
	opWrap        = 0xa7
	opExtend      = 0xac

	typeVoid = 0x40
	typeFunc = 0x60
	typeI64  = 0x7e
	typeI32  = 0x7f
)

// A Func is a function under construction. Its methods emit stack code.
type Func struct {
	params, results, locals int
	code                    []byte
	references              []reference
}

// A reference is an operand known only at link time.
type reference struct {
	at     int    // offset in code
	callee string // empty for a string constant
	text   string
}

func (f *Func) op(code ...byte) { f.code = append(f.code, code...) }

func (f *Func) indexed(op byte, index int) { f.code = appendCount(append(f.code, op), index) }

// Local declares a variable.
func (f *Func) Local() int {
	f.locals++
	return f.params + f.locals - 1
}

// Get pushes a variable.
func (f *Func) Get(local int) { f.indexed(opLocalGet, local) }

// Set pops into a variable.
func (f *Func) Set(local int) { f.indexed(opLocalSet, local) }

// Int pushes a number.
func (f *Func) Int(v int64) { f.code = appendSigned(append(f.code, opConst), v) }

// Text pushes a constant string.
func (f *Func) Text(s string) {
	f.op(opConst)
	f.references = append(f.references, reference{at: len(f.code), text: s})
}

// Call calls a routine of the library. Besides those compiled into it, there are
// stdin() []byte, stdout([]byte), exit(int), after(s) (the empty slice that
// follows s) and concat([]byte, string) []byte.
func (f *Func) Call(name string) {
	f.op(opCall)
	f.references = append(f.references, reference{at: len(f.code), callee: name})
}

// Attempt runs body, and then handler only if body gave up. The function that
// body is given pops a truth value and gives up if it is false.
func (f *Func) Attempt(body func(require func()), handler func()) {
	f.op(opBlock, typeVoid, opBlock, typeVoid)
	body(func() { f.op(opEqz, opBrIf, 0) })
	f.op(opBr, 1, opEnd)
	handler()
	f.op(opEnd)
}

func appendCount(b []byte, n int) []byte { return binary.AppendUvarint(b, uint64(n)) }

// appendSigned appends v as signed LEB128, which is not binary's zigzag varint.
func appendSigned(b []byte, v int64) []byte {
	for v < -64 || v > 63 {
		b = append(b, byte(v)|0x80)
		v >>= 7
	}
	return append(b, byte(v)&0x7f)
}
