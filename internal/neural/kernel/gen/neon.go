package main

// neon is 64-bit Arm. Go's assembler lacks most of its vector arithmetic, which is therefore encoded here.
type neon struct{ p *program }

func newNEON() *program {
	p := &program{name: "NEON", arch: "arm64", width: 4, rows: 12, int8Rows: 12, vectors: 2}
	p.machine = neon{p}
	return p
}

func (m neon) argument(dst scalar, name string, offset int) {
	m.p.emit("MOVD %s+%d(FP), R%d", name, offset, dst)
}
func (m neon) address(dst scalar, symbol string) { m.p.emit("MOVD $%s(SB), R%d", symbol, dst) }
func (m neon) setScalar(dst scalar, value int)   { m.p.emit("MOVD $%d, R%d", value, dst) }
func (m neon) copyScalar(dst, src scalar)        { m.p.emit("MOVD R%d, R%d", src, dst) }
func (m neon) addScalar(dst, src scalar)         { m.p.emit("ADD R%d, R%d", src, dst) }
func (m neon) advance(s scalar, by int)          { m.p.emit("ADD $%d, R%d", by, s) }
func (m neon) prefetch(s scalar)                 { m.p.emit("PRFM (R%d), PLDL2KEEP", s) }
func (m neon) leave()                            { m.p.emit("RET") }

func (m neon) jumpIfLess(s scalar, than int, label string) {
	m.p.emit("CMP $%d, R%d", than, s)
	m.p.emit("BLT %s", label)
}

func (m neon) load(dst vector, base scalar, offset int) {
	m.p.emit("FMOVQ %d(R%d), F%d", offset, base, dst)
}

func (m neon) store(src vector, base scalar, offset int) {
	m.p.emit("FMOVQ F%d, %d(R%d)", src, offset, base)
}

func (m neon) broadcast(dst vector, base scalar, offset int) {
	m.p.emit("FMOVS %d(R%d), F%d", offset, base, dst)
	m.p.emit("VDUP V%d.S[0], V%[1]d.S4", dst)
}

func (m neon) loadConstant(dst vector, offset int) { m.load(dst, table, offset) }
func (m neon) shiftLeft(v vector, bits int)        { m.p.emit("VSHL $%d, V%d.S4, V%[2]d.S4", bits, v) }

func (m neon) toFloat(v vector) {
	m.p.emit("WORD $0x%08x // scvtf v%d.4s, v%[2]d.4s", encode(0x4e21d800, v, v, 0), v)
}

func (m neon) root(v vector) {
	m.p.emit("WORD $0x%08x // fsqrt v%d.4s, v%[2]d.4s", encode(0x6ea1f800, v, v, 0), v)
}

func (m neon) do(op operation, dst, a, b vector) {
	if op == xor {
		m.p.emit("VEOR V%d.B16, V%d.B16, V%d.B16", b, a, dst)
		return
	}
	name := [...]string{"fadd", "fsub", "fmul", "fdiv", "fmax", "fmin", "fmla"}[op]
	code := [...]uint32{0x4e20d400, 0x4ea0d400, 0x6e20dc00, 0x6e20fc00, 0x4e20f400, 0x4ea0f400, 0x4e20cc00}[op]
	m.p.emit("WORD $0x%08x // %s v%d.4s, v%d.4s, v%d.4s", encode(code, dst, a, b), name, dst, a, b)
}

func (m neon) outerProduct(column scalar, columnOffset int, row scalar, rowOffset int) {
	m.byElement(0x4f801000, "fmla v%d.4s, v%d.4s, v%d.s[%d]", column, columnOffset, row, rowOffset)
}

func (m neon) outerProductInt8(column scalar, columnOffset int, row scalar, rowOffset int) {
	m.byElement(0x4f80e000, "sdot v%d.4s, v%d.16b, v%d.4b[%d]", column, columnOffset, row, rowOffset)
}

// byElement multiplies by single elements of a vector, so the column needs no broadcast.
func (m neon) byElement(opcode uint32, syntax string, column scalar, columnOffset int, row scalar, rowOffset int) {
	p := m.p
	inputs := vector(p.rows * p.vectors)
	weights := inputs + vector(p.vectors)
	p.emit("FLDPQ %d(R%d), (F%d, F%d)", rowOffset, row, inputs, inputs+1)
	p.emit("FLDPQ %d(R%d), (F%d, F%d)", columnOffset, column, weights, weights+1)
	m.load(weights+2, column, columnOffset+32)
	for r := range p.rows {
		weight, element := weights+vector(r/4), uint32(r%4)
		for i := range p.vectors {
			sum, input := vector(r*p.vectors+i), inputs+vector(i)
			code := encode(opcode|element&1<<21|element>>1<<11, sum, input, weight)
			p.emit("WORD $0x%08x // "+syntax, code, sum, input, weight, element)
		}
	}
}

func encode(code uint32, dst, a, b vector) uint32 { return code | uint32(b<<16|a<<5|dst) }
