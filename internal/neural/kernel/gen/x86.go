package main

import "fmt"

// x86 is AVX2 with FMA, or AVX-512F. They differ only in their registers.
type x86 struct {
	p      *program
	prefix string
}

func newAVX512() *program {
	p := &program{name: "AVX512", arch: "amd64", width: 16, rows: 12, vectors: 2}
	p.machine = x86{p, "Z"}
	return p
}

func newAVX2() *program {
	p := &program{name: "AVX2", arch: "amd64", width: 8, rows: 6, vectors: 2}
	p.machine = x86{p, "Y"}
	return p
}

func (x86) s(s scalar) string {
	return [...]string{"DI", "SI", "R8", "R9", "R10", "R11", "R12", "CX", "AX", "BX", "DX"}[s]
}

func (m x86) v(v vector) string { return fmt.Sprint(m.prefix, int(v)) }

func (m x86) argument(dst scalar, name string, offset int) {
	m.p.emit("MOVQ %s+%d(FP), %s", name, offset, m.s(dst))
}
func (m x86) address(dst scalar, symbol string) { m.p.emit("LEAQ %s(SB), %s", symbol, m.s(dst)) }
func (m x86) copyScalar(dst, src scalar)        { m.p.emit("MOVQ %s, %s", m.s(src), m.s(dst)) }
func (m x86) addScalar(dst, src scalar)         { m.p.emit("ADDQ %s, %s", m.s(src), m.s(dst)) }
func (m x86) advance(s scalar, by int)          { m.p.emit("ADDQ $%d, %s", by, m.s(s)) }
func (m x86) prefetch(s scalar)                 { m.p.emit("PREFETCHT1 (%s)", m.s(s)) }

func (m x86) jumpIfLess(s scalar, than int, label string) {
	m.p.emit("CMPQ %s, $%d", m.s(s), than)
	m.p.emit("JLT %s", label)
}

func (m x86) leave() {
	m.p.emit("VZEROUPPER")
	m.p.emit("RET")
}

func (m x86) load(dst vector, base scalar, offset int) {
	m.p.emit("VMOVUPS %d(%s), %s", offset, m.s(base), m.v(dst))
}

func (m x86) store(src vector, base scalar, offset int) {
	m.p.emit("VMOVUPS %s, %d(%s)", m.v(src), offset, m.s(base))
}

func (m x86) broadcast(dst vector, base scalar, offset int) {
	m.p.emit("VBROADCASTSS %d(%s), %s", offset, m.s(base), m.v(dst))
}

func (m x86) loadConstant(dst vector, offset int) { m.broadcast(dst, table, offset) }
func (m x86) root(v vector)                       { m.p.emit("VSQRTPS %s, %[1]s", m.v(v)) }
func (m x86) toExponent(v vector)                 { m.p.emit("VPSLLD $23, %s, %[1]s", m.v(v)) }

// do passes on a NaN in b, for greater and lesser too.
func (m x86) do(op operation, dst, a, b vector) {
	name := [...]string{"VADDPS", "VSUBPS", "VMULPS", "VDIVPS", "VMAXPS", "VMINPS", "VFMADD231PS"}[op]
	m.p.emit("%s %s, %s, %s", name, m.v(b), m.v(a), m.v(dst))
}

func (m x86) outerProduct(column scalar, columnOffset int, row scalar, rowOffset int) {
	p := m.p
	inputs := vector(p.rows * p.vectors)
	for i := range p.vectors {
		m.load(inputs+vector(i), row, rowOffset+4*i*p.width)
	}
	for r := range p.rows {
		weight := inputs + vector(p.vectors+r%2)
		m.broadcast(weight, column, columnOffset+4*r)
		for i := range p.vectors {
			m.do(accumulate, vector(r*p.vectors+i), weight, inputs+vector(i))
		}
	}
}
