package main

import (
	"fmt"
	"math"
)

// x86 is AVX2 with FMA, or AVX-512F. They differ in their registers and in the int8 product.
type x86 struct {
	p      *program
	prefix string
}

func newAVX512() *program {
	p := &program{name: "AVX512", arch: "amd64", width: 16, rows: 12, int8Rows: 12, vectors: 2}
	p.machine = x86{p, "Z"}
	return p
}

func newAVX2() *program {
	p := &program{name: "AVX2", arch: "amd64", width: 8, rows: 6, int8Rows: 4, vectors: 2}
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
func (m x86) setScalar(dst scalar, value int)   { m.p.emit("MOVQ $%d, %s", value, m.s(dst)) }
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
func (m x86) shiftLeft(v vector, bits int)        { m.p.emit("VPSLLD $%d, %s, %[2]s", bits, m.v(v)) }
func (m x86) toFloat(v vector)                    { m.p.emit("VCVTDQ2PS %s, %[1]s", m.v(v)) }
func (m x86) isAVX512() bool                      { return m.prefix == "Z" }

// do passes on a NaN in b, for greater and lesser too.
func (m x86) do(op operation, dst, a, b vector) {
	name := [...]string{"VADDPS", "VSUBPS", "VMULPS", "VDIVPS", "VMAXPS", "VMINPS", "VFMADD231PS", "VPXOR"}[op]
	if op == xor && m.isAVX512() {
		name = "VPXORD"
	}
	m.p.emit("%s %s, %s, %s", name, m.v(b), m.v(a), m.v(dst))
}

func (m x86) outerProduct(column scalar, columnOffset int, row scalar, rowOffset int) {
	m.byBroadcast("VFMADD231PS", column, columnOffset, row, rowOffset)
}

// byBroadcast is an outer product for which one instruction multiplies and adds.
func (m x86) byBroadcast(instruction string, column scalar, columnOffset int, row scalar, rowOffset int) {
	p := m.p
	inputs := vector(p.rows * p.vectors)
	for i := range p.vectors {
		m.load(inputs+vector(i), row, rowOffset+4*i*p.width)
	}
	for r := range p.rows {
		weight := inputs + vector(p.vectors+r%2)
		m.broadcast(weight, column, columnOffset+4*r)
		for i := range p.vectors {
			p.emit("%s %s, %s, %s", instruction, m.v(weight), m.v(inputs+vector(i)), m.v(vector(r*p.vectors+i)))
		}
	}
}

// outerProductInt8 multiplies unsigned inputs by signed weights, since x86 has no other product of bytes. With VNNI
// the inputs are stored with 128 added. AVX2's product would then saturate, so there each input's sign is moved to
// the weight, and a pair of products is at most 2 × 127², which fits in 16 bits.
func (m x86) outerProductInt8(column scalar, columnOffset int, row scalar, rowOffset int) {
	if m.isAVX512() {
		m.byBroadcast("VPDPBUSD", column, columnOffset, row, rowOffset)
		return
	}
	p := m.p
	inputs := vector(p.int8Rows * p.vectors)
	sizes := inputs + vector(p.vectors)
	weight := sizes + vector(p.vectors)
	product, ones := weight+1, p.set(weight+2, math.Float32frombits(1<<16|1))
	for i := range vector(p.vectors) {
		m.load(inputs+i, row, rowOffset+4*int(i)*p.width)
		p.emit("VPABSB %s, %s", m.v(inputs+i), m.v(sizes+i))
	}
	for r := range p.int8Rows {
		m.broadcast(weight, column, columnOffset+4*r)
		for i := range vector(p.vectors) {
			p.emit("VPSIGNB %s, %s, %s", m.v(inputs+i), m.v(weight), m.v(product))
			p.emit("VPMADDUBSW %s, %s, %[1]s", m.v(product), m.v(sizes+i))
			p.emit("VPMADDWD %s, %s, %[2]s", m.v(ones), m.v(product))
			p.emit("VPADDD %s, %s, %[2]s", m.v(product), m.v(vector(r*p.vectors)+i))
		}
	}
}
