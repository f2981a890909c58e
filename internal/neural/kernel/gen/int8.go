package main

// The routines for int8. int8.go in package kernel describes what they compute and how the numbers are laid out.

// radix is how many rows are transformed together in registers. Two rounds cover a block of radix × radix rows.
const radix = 8

// rotate transforms neighbouring rows first, and then rows that lie radix apart.
func (p *program) rotate() {
	const dst, src, blocks, peak scalar = 0, 1, 2, 3
	const low, high vector = radix + 1, radix + 2
	top, end := p.newLabel(), p.newLabel()
	p.place(top)
	p.jumpIfLess(blocks, 1, end)

	p.copyScalar(cursor, dst)
	p.repeat(radix, func() {
		p.eachPart(func(at part) { p.hadamard(cursor, src, at.offset, rowBytes) })
		p.advance(src, radix*rowBytes)
		p.advance(cursor, radix*rowBytes)
	})
	p.repeat(radix, func() {
		p.eachPart(func(at part) {
			results := p.hadamard(dst, dst, at.offset, radix*rowBytes)
			p.do(lesser, low, results[0], results[1])
			p.do(greater, high, results[0], results[1])
			for _, v := range results[2:] {
				p.do(lesser, low, low, v)
				p.do(greater, high, high, v)
			}
			p.do(subtract, low, p.set(t0, 0), low)
			p.do(greater, high, high, low)
			p.load(t0, peak, at.offset)
			p.do(greater, t0, t0, high)
			p.store(t0, peak, at.offset)
		})
		p.advance(dst, rowBytes)
	})

	p.copyScalar(dst, cursor)
	p.advance(blocks, -1)
	p.emit("JMP %s", top)
	p.place(end)
}

// hadamard transforms radix vectors that lie stride bytes apart, and returns the registers that still hold the results.
func (p *program) hadamard(dst, src scalar, offset, stride int) (rows [radix]vector) {
	for i := range rows {
		rows[i] = vector(i)
		p.load(rows[i], src, offset+i*stride)
	}
	spare := vector(radix)
	for distance := 1; distance < radix; distance *= 2 {
		for i := range rows {
			if i&distance == 0 {
				a, b := rows[i], rows[i+distance]
				p.do(subtract, spare, a, b)
				p.do(add, a, a, b)
				rows[i+distance], spare = spare, b
			}
		}
	}
	for i, v := range rows {
		p.store(v, dst, offset+i*stride)
	}
	return rows
}

// round keeps the factor in each part's first register.
func (p *program) round() {
	const dst, src, words, factor, flip scalar = 0, 1, 2, 3, 4
	const word, start = t2, t3
	// Adding the rounder leaves a whole number plus 128 in the lowest byte, under the bits of 2^23. Those bits are
	// shifted out for three of a word's numbers, and start cancels them for the first.
	const rounder = 1<<23 + 128
	p.broadcast(start, flip, 0)
	p.do(xor, start, start, p.set(t0, 1<<23))
	p.eachPart(func(at part) { p.load(at.first, factor, at.offset) })
	p.copyScalar(counter, words)
	p.loop(1, func() {
		p.eachPart(func(at part) {
			for i, previous := range [4]vector{start, word, word, word} {
				p.load(t0, src, i*rowBytes+at.offset)
				p.do(accumulate, p.set(t1, rounder), t0, at.first)
				if i > 0 {
					p.shiftLeft(t1, 8*i)
				}
				p.do(xor, word, previous, t1)
			}
			p.store(word, dst, at.offset)
		})
		p.advance(src, 4*rowBytes)
		p.advance(dst, rowBytes)
	})
}

// multiplyInt8 finds the scales where the cursors end, after the last words of the panel and of the tile.
func (p *program) multiplyInt8() {
	const panel scalar = 2
	p.product(product{
		rows: p.int8Rows, start: panel, header: columnBytes, step: p.outerProductInt8,
		finish: func(sum, spare vector, row, lane int) {
			p.toFloat(sum)
			p.load(spare, cursor2, 4*lane)
			p.do(times, sum, sum, spare)
			p.broadcast(spare, cursor, columnBytes+4*row)
			p.do(times, sum, sum, spare)
			p.broadcast(spare, biasArgument, 4*row)
			p.do(add, sum, sum, spare)
		},
	})
}
