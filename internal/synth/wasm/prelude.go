package wasm

// prelude implements slices and the standard streams over raw addresses.
// Functions without a body are machine code, in primitives.
const prelude = `package prelude

func load8(address int) int
func load32(address int) int
func store8(address, value int)
func store32(address, value int)
func heap() int
func pages() int
func grow(pages int) int
func read(fd, vector, count, result int) int
func write(fd, vector, count, result int) int
func exit(code int)

func length(s int) int          { return s & 0xffffffff }
func index(s, i int) int        { return load8(s>>32 + i) }
func setIndex(b, s, i int)      { store8(s>>32+i, b) }
func slice(s, from, to int) int { return (s>>32+from)<<32 | (to - from) }
func suffix(s, from int) int    { return slice(s, from, length(s)) }
func after(s int) int           { return suffix(s, length(s)) }

// reserve makes room for n bytes after s, and returns their address.
func reserve(s, n int) int {
	end := s>>32 + length(s)
	for pages()<<16 < end+n {
		if grow(pages()) < 0 {
			exit(2)
		}
	}
	return end
}

func push(s, b int) int {
	store8(reserve(s, 1), b)
	return s + 1
}

func concat(s, t int) int {
	for i := 0; i < length(t); i++ {
		s = push(s, index(t, i))
	}
	return s
}

func stdin() int {
	s := heap() << 32
	for {
		store32(0, reserve(s, 4096))
		store32(4, 4096)
		if read(0, 0, 1, 8) != 0 || load32(8) == 0 {
			return s
		}
		s += load32(8)
	}
}

func stdout(s int) {
	for length(s) > 0 {
		store32(0, s>>32)
		store32(4, length(s))
		if write(1, 0, 1, 8) != 0 {
			exit(2)
		}
		s = suffix(s, load32(8))
	}
}
`

func primitives() map[string]*Func {
	const globalGet = 0x23
	address := []byte{opLocalGet, 0, opWrap}
	onAddress := func(params, results int, code ...byte) *Func {
		return &Func{params: params, results: results, code: append(address[:3:3], code...)}
	}
	return map[string]*Func{
		"load8":   onAddress(1, 1, opLoad8, 0, 0),
		"load32":  onAddress(1, 1, opLoad32, 0, 0),
		"store8":  onAddress(2, 0, opLocalGet, 1, opStore8, 0, 0),
		"store32": onAddress(2, 0, opLocalGet, 1, opStore32, 0, 0),
		"grow":    onAddress(1, 1, opMemoryGrow, 0, opExtend),
		"pages":   {results: 1, code: []byte{opMemorySize, 0, opExtend}},
		"heap":    {results: 1, code: []byte{globalGet, 0}},
		"read":    systemCall("fd_read", 4, 1),
		"write":   systemCall("fd_write", 4, 1),
		"exit":    systemCall("proc_exit", 1, 0),
	}
}

// systemCall adapts a WASI import, whose values are i32.
func systemCall(name string, params, results int) *Func {
	f := &Func{params: params, results: results}
	for i := range params {
		f.Get(i)
		f.op(opWrap)
	}
	f.Call(name)
	if results > 0 {
		f.op(opExtend)
	}
	return f
}
