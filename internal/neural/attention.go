package neural

import (
	"iter"
	"math"
	"sort"

	"github.com/flow/flow/internal/neural/kernel"
)

// A sequence is the tokens of one text within a pass. Each attention head has two packed matrices for it: the
// keys, with a row for each token, and the values, with a column for each token.
type sequence struct {
	span             // its columns of pass.x
	tokens       int // how many keys and values it has, even when only its first token still has a column
	keys, values int // where its first head's matrices start in pass.keys and pass.values
}

// layOut places the sequences, and returns how many tokens they hold.
func (p *pass) layOut(ids [][]int32) int {
	p.sequences = p.sequences[:0]
	var tokens, keys, values int
	for _, one := range ids {
		p.sequences = append(p.sequences, sequence{span{tokens, tokens + len(one)}, len(one), keys, values})
		tokens += len(one)
		keys += padded(len(one)) * p.width
		values += len(one) * p.heads * padded(p.width/p.heads)
	}
	p.keys, p.values = resized(p.keys, keys), resized(p.values, values)
	return tokens
}

func (p *pass) keysOf(s sequence, head int) []float32 {
	size := padded(s.tokens) * (p.width / p.heads)
	return p.keys[s.keys+head*size:][:size]
}

func (p *pass) valuesOf(s sequence, head int) []float32 {
	size := s.tokens * padded(p.width/p.heads)
	return p.values[s.values+head*size:][:size]
}

// A tilePart is the lanes of one tile that belong to one sequence, for one attention head.
type tilePart struct {
	sequence sequence
	head     int
	tile     int
	lanes    span
}

// position returns the position of the part's first token within its sequence.
func (s tilePart) position() int { return s.tile*lanes + s.lanes.from - s.sequence.from }

// tileParts iterates over a group of tiles by sequence and then by head, so that a head's keys and values stay in
// the CPU cache.
func (p *pass) tileParts(group span) iter.Seq[tilePart] {
	return func(yield func(tilePart) bool) {
		first := sort.Search(len(p.sequences), func(i int) bool { return p.sequences[i].to > group.from*lanes })
		for _, s := range p.sequences[first:] {
			if s.from >= group.to*lanes {
				return
			}
			for head := range p.heads {
				for t := max(group.from, s.from/lanes); t < min(group.to, ceilDiv(s.to, lanes)); t++ {
					if !yield(tilePart{s, head, t, span{max(0, s.from-t*lanes), min(lanes, s.to-t*lanes)}}) {
						return
					}
				}
			}
		}
	}
}

// headOf returns one head's rows of a tile.
func (p *pass) headOf(tile []float32, head int) []float32 {
	size := p.width / p.heads * lanes
	return tile[head*size:][:size]
}

func (p *pass) storeKeys(group span, keys tiles) {
	depth := p.width / p.heads
	for s := range p.tileParts(group) {
		src, dst := p.headOf(keys.at(s.tile-group.from), s.head), p.keysOf(s.sequence, s.head)
		for lane, position := s.lanes.from, s.position(); lane < s.lanes.to; {
			row := position % panelRows
			run, panel := min(panelRows-row, s.lanes.to-lane), dst[(position-row)*depth+row:]
			for d := range depth {
				copy(panel[d*panelRows:][:run], src[d*lanes+lane:])
			}
			lane, position = lane+run, position+run
		}
	}
}

func (p *pass) storeValues(group span, values tiles) {
	for s := range p.tileParts(group) {
		src := p.headOf(values.at(s.tile-group.from), s.head)
		dst := matrix{depth: s.sequence.tokens, data: p.valuesOf(s.sequence, s.head)}
		for d := range p.width / p.heads {
			row := dst.row(d)[s.position()*panelRows:]
			for i, x := range src[d*lanes+s.lanes.from : d*lanes+s.lanes.to] {
				row[i*panelRows] = x
			}
		}
	}
}

// attend replaces a group's queries with the output of attention. A tile that several sequences share is computed
// in full for each of them, and each keeps only its own lanes.
func (p *pass) attend(group span, work *scratch) {
	depth := p.width / p.heads
	work.output = resized(work.output, padded(depth)*lanes)
	var noBias [panelRows]float32
	var peak, sum kernel.Row
	for s := range p.tileParts(group) {
		queries, visible := p.headOf(p.mixed.at(s.tile), s.head), s.sequence.tokens
		if p.causal {
			visible = s.position() + s.lanes.length()
		}
		work.scores = resized(work.scores, padded(s.sequence.tokens)*lanes)
		keys, values, scores := p.keysOf(s.sequence, s.head), p.valuesOf(s.sequence, s.head), work.scores[:visible*lanes]
		biased := p.distanceBias != nil
		if biased {
			p.distanceBias.fill(work.scores, s)
		}
		for r := 0; r < visible; r += panelRows {
			p.k.Multiply(work.scores[r*lanes:], queries, keys[r*depth:], noBias[:], biased, panelRows*depth)
		}
		if p.causal {
			applyCausalMask(scores, s)
		}
		p.k.Exponent(scores, &peak, &sum)
		for r := 0; r < depth; r += panelRows {
			p.k.Multiply(work.output[r*lanes:], scores, values[r*s.sequence.tokens:], noBias[:], false, 0)
		}
		output := work.output[:depth*lanes]
		if s.lanes.length() == lanes {
			p.k.Divide(queries, output, &sum)
			continue
		}
		p.k.Divide(output, output, &sum)
		for row := 0; row < len(output); row += lanes {
			copy(queries[row+s.lanes.from:row+s.lanes.to], output[row+s.lanes.from:])
		}
	}
}

// applyCausalMask sets the scores of later tokens to -Inf, so that a token attends only to itself and earlier
// ones.
func applyCausalMask(scores []float32, s tilePart) {
	hidden := float32(math.Inf(-1))
	for i := 1; i < s.lanes.length(); i++ {
		earlier := scores[(s.position()+i)*lanes+s.lanes.from:][:i]
		for lane := range earlier {
			earlier[lane] = hidden
		}
	}
}
