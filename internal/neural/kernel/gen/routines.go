package main

import "math"

// The shape of a tile and of a panel, as in package kernel, which cannot be imported before it is generated.
const (
	lanes       = 32
	panelRows   = 12
	rowBytes    = 4 * lanes
	columnBytes = 4 * panelRows
)

// Arguments of exp stay within this bound.
const exponentBound = 60

// Registers for passing values. What a routine keeps for each part of a row comes after them.
const (
	t0 vector = iota
	t1
	t2
	t3
	t4
	t5
	kept
)

type routine struct {
	name, parameters string
	write            func(*program)
}

func routines() []routine {
	return []routine{
		{"multiply", "dst, src, panel, bias *float32, depth, add, ahead int", (*program).multiply},
		{"normalize", "dst, src, gain, bias *float32, rows int, terms *[2]float32", (*program).normalize},
		{"exponent", "tile *float32, rows int, peak, sum *Row", (*program).exponent},
		{"divide", "dst, src *float32, rows int, by *Row", (*program).divide},
		{"geluTanh", "tile *float32, rows int", (*program).geluTanh},
		{"geluErf", "tile *float32, rows int", (*program).geluErf},
		{"rotate", "dst, src *float32, blocks int, peak *Row", (*program).rotate},
		{"round", "dst *uint32, src *float32, words int, factor *Row, flip *uint32", (*program).round},
		{"multiplyInt8", "dst *float32, src, panel *uint32, bias *float32, words, add, ahead int",
			(*program).multiplyInt8},
	}
}

// A product is what differs between the float32 and int8 forms of multiply.
type product struct {
	// rows is how many of the panel's rows have their sums in registers at once.
	rows int
	// start points to what the sums start from, and header is the panel's bytes before its first column.
	start  scalar
	header int
	step   func(column scalar, columnOffset int, row scalar, rowOffset int)
	// finish, if set, turns a sum into the result for its row and lane. It may use the register spare.
	finish func(sum, spare vector, row, lane int)
}

// biasArgument is the register of multiply's bias.
const biasArgument scalar = 3

func (p *program) multiply() {
	p.product(product{rows: p.rows, start: biasArgument, step: p.outerProduct})
}

// product covers the panel's rows and the tile's lanes in as many passes as the registers demand.
func (p *program) product(form product) {
	const dst, src, panel, depth, adding, ahead scalar = 0, 1, 2, 4, 5, 6
	const unroll, cacheLine = 4, 64
	passes, spare := lanes/(p.vectors*p.width)*panelRows/form.rows, vector(form.rows*p.vectors)
	p.addScalar(ahead, panel)
	for lane := 0; lane < lanes; lane += p.vectors * p.width {
		for row := 0; row < panelRows; row += form.rows {
			eachSum := func(f func(sum vector, row, lane int)) {
				for i := range form.rows * p.vectors {
					f(vector(i), row+i/p.vectors, lane+i%p.vectors*p.width)
				}
			}
			steps := func(count int) {
				for k := range count {
					form.step(cursor, form.header+k*columnBytes+4*row, cursor2, k*rowBytes+4*lane)
				}
				p.advance(cursor, count*columnBytes)
				p.advance(cursor2, count*rowBytes)
			}
			eachSum(func(sum vector, row, _ int) { p.broadcast(sum, form.start, 4*row) })
			p.copyScalar(cursor, panel)
			p.copyScalar(cursor2, src)
			p.copyScalar(counter, depth)
			p.loop(unroll, func() {
				p.prefetch(ahead)
				p.advance(ahead, (cacheLine+passes-1)/passes)
				steps(unroll)
			})
			p.loop(1, func() { steps(1) })
			if form.finish != nil {
				eachSum(func(sum vector, row, lane int) { form.finish(sum, spare, row, lane) })
			}

			done := p.newLabel()
			p.jumpIfLess(adding, 1, done)
			eachSum(func(sum vector, row, lane int) {
				p.load(spare, dst, row*rowBytes+4*lane)
				p.do(add, sum, sum, spare)
			})
			p.place(done)
			eachSum(func(sum vector, row, lane int) { p.store(sum, dst, row*rowBytes+4*lane) })
		}
	}
}

// A part is one vector's worth of a row, with two registers of its own.
type part struct {
	offset        int
	first, second vector
}

func (p *program) eachPart(f func(part)) {
	for i := range lanes / p.width {
		f(part{4 * i * p.width, kept + vector(2*i), kept + vector(2*i+1)})
	}
}

// eachRow runs body with the cursor at each row of a tile.
func (p *program) eachRow(tile, rows scalar, body func()) {
	p.copyScalar(cursor, tile)
	p.copyScalar(counter, rows)
	p.loop(1, func() {
		body()
		p.advance(cursor, rowBytes)
	})
}

// eachVector runs body with each vector of a tile in t0.
func (p *program) eachVector(tile, rows scalar, body func(part)) {
	p.eachRow(tile, rows, func() {
		p.eachPart(func(at part) {
			p.load(t0, cursor, at.offset)
			body(at)
		})
	})
}

// normalize keeps the mean in each part's first register, and the scale in its second.
func (p *program) normalize() {
	const dst, src, gain, bias, rows, terms scalar = 0, 1, 2, 3, 4, 5
	const count, epsilon = t4, t5
	p.broadcast(count, terms, 0)
	p.broadcast(epsilon, terms, 4)
	p.eachPart(func(at part) {
		p.set(at.first, 0)
		p.set(at.second, 0)
	})
	p.eachVector(src, rows, func(at part) { p.do(add, at.first, at.first, t0) })
	p.eachPart(func(at part) { p.do(over, at.first, at.first, count) })
	p.eachVector(src, rows, func(at part) {
		p.do(subtract, t0, t0, at.first)
		p.do(accumulate, at.second, t0, t0)
	})
	p.eachPart(func(at part) {
		p.do(over, t0, at.second, count)
		p.do(add, t0, t0, epsilon)
		p.root(t0)
		p.do(over, at.second, p.set(t1, 1), t0)
	})
	p.eachRow(src, rows, func() {
		p.broadcast(t1, gain, 0)
		p.eachPart(func(at part) {
			p.load(t0, cursor, at.offset)
			p.do(subtract, t0, t0, at.first)
			p.do(times, t0, t0, at.second)
			p.broadcast(t2, bias, 0)
			p.do(accumulate, t2, t0, t1)
			p.store(t2, dst, at.offset)
		})
		p.advance(dst, rowBytes)
		p.advance(gain, 4)
		p.advance(bias, 4)
	})
}

// exponent keeps the peak in each part's first register, and the sum in its second.
func (p *program) exponent() {
	const tile, rows, peak, sum scalar = 0, 1, 2, 3
	least := p.set(t4, -exponentBound)
	p.eachPart(func(at part) {
		p.load(at.first, tile, at.offset)
		p.set(at.second, 0)
	})
	p.eachVector(tile, rows, func(at part) { p.do(greater, at.first, at.first, t0) })
	p.eachVector(tile, rows, func(at part) {
		p.do(subtract, t0, t0, at.first)
		p.do(greater, t0, least, t0)
		p.exp()
		p.do(add, at.second, at.second, t0)
		p.store(t0, cursor, at.offset)
	})
	p.eachPart(func(at part) {
		p.store(at.first, peak, at.offset)
		p.store(at.second, sum, at.offset)
	})
}

func (p *program) divide() {
	const dst, src, rows, by scalar = 0, 1, 2, 3
	p.eachPart(func(at part) {
		p.load(t0, by, at.offset)
		p.do(over, at.first, p.set(t1, 1), t0)
	})
	p.eachRow(src, rows, func() {
		p.eachPart(func(at part) {
			p.load(t0, cursor, at.offset)
			p.do(times, t0, t0, at.first)
			p.store(t0, dst, at.offset)
		})
		p.advance(dst, rowBytes)
	})
}

// geluTanh uses (1 + tanh u) / 2 = 1 / (1 + exp(-2u)).
func (p *program) geluTanh() {
	const x = t4
	slope := -2 * math.Sqrt(2/math.Pi)
	least, most, one, cubic := p.set(kept, -exponentBound), p.set(kept+1, exponentBound), p.set(kept+2, 1),
		p.set(kept+3, float32(0.044715*slope))
	p.eachRow(0, 1, func() {
		p.eachPart(func(at part) {
			p.load(x, cursor, at.offset)
			p.do(times, t1, x, x)
			p.do(accumulate, p.set(t0, float32(slope)), t1, cubic)
			p.do(times, t0, t0, x)
			p.do(greater, t0, least, t0)
			p.do(lesser, t0, most, t0)
			p.exp()
			p.do(add, t0, t0, one)
			p.do(over, t0, x, t0)
			p.store(t0, cursor, at.offset)
		})
	})
}

// geluErf is max(x, 0) - |x| erfc(|x|/√2) / 2, with erfc to 1.5e-7 by formula 7.1.26 of Abramowitz and Stegun.
func (p *program) geluErf() {
	const x, size = t4, t5
	least, zero, one := p.set(kept, -exponentBound), p.set(kept+1, 0), p.set(kept+2, 1)
	minusHalf, stretch := p.set(kept+3, -0.5), p.set(kept+4, 0.3275911/math.Sqrt2)
	p.eachRow(0, 1, func() {
		p.eachPart(func(at part) {
			p.load(x, cursor, at.offset)
			p.do(subtract, size, zero, x)
			p.do(greater, size, size, x)
			p.do(times, t0, x, x)
			p.do(times, t0, t0, minusHalf)
			p.do(greater, t0, least, t0)
			p.exp()
			p.do(accumulate, p.set(t1, 1), size, stretch)
			p.do(over, t1, one, t1)
			p.do(times, size, size, t1)
			p.do(times, t0, t0, p.polynomial(t1, -1.061405429/2, 1.453152027/2, -1.421413741/2, 0.284496736/2,
				-0.254829592/2))
			p.do(greater, x, zero, x)
			p.do(accumulate, x, t0, size)
			p.store(x, cursor, at.offset)
		})
	})
}

// exp raises e to t0 as 2^n × exp(t0 - n ln 2), and overwrites t1 to t3.
func (p *program) exp() {
	// Adding this rounds to a whole number, and leaves its biased exponent in the low bits.
	const rounder = 3<<22 + 127
	p.do(accumulate, p.set(t1, rounder), t0, p.set(t2, math.Log2E))
	p.do(subtract, t2, t1, p.set(t2, rounder))
	p.do(accumulate, t0, t2, p.set(t3, -math.Ln2))
	p.shiftLeft(t1, 23)
	p.do(times, t0, t1, p.polynomial(t0, 1.0/720, 1.0/120, 1.0/24, 1.0/6, 1.0/2, 1, 1))
}

// polynomial takes coefficients from the highest power down, and returns t2 or t3, whichever holds its value.
func (p *program) polynomial(x vector, coefficients ...float32) vector {
	value, next := p.set(t2, coefficients[0]), t3
	for _, c := range coefficients[1:] {
		p.do(accumulate, p.set(next, c), value, x)
		value, next = next, value
	}
	return value
}
