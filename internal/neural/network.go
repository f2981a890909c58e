package neural

import (
	"context"
	"fmt"
	"math"
	"sync"

	"github.com/flow/flow/internal/neural/kernel"
)

// Limits on a model's configuration, far above any real one.
const (
	maxSize   = 1 << 24
	maxLayers = 1024
)

// A shape holds the sizes from config.json that GPT-2 and BERT have in common.
type shape struct {
	width, inner, heads, layers, positions, vocabulary int
	activation                                         string
	epsilon                                            float32
}

func (s shape) check() error {
	if min(s.width, s.inner, s.heads, s.layers, s.positions-3, s.vocabulary) < 1 || s.layers > maxLayers ||
		max(s.width, s.inner, s.positions, s.vocabulary) > maxSize || s.width%s.heads != 0 || s.epsilon <= 0 {
		return fmt.Errorf("its sizes make no model: width %d, inner width %d, %d heads, %d layers, %d positions, %d tokens, epsilon %g",
			s.width, s.inner, s.heads, s.layers, s.positions, s.vocabulary, s.epsilon)
	}
	if s.gelu() == nil {
		return fmt.Errorf("the activation %q is not supported: only forms of GELU are", s.activation)
	}
	return nil
}

func (s shape) gelu() func(*kernel.Set, []float32) {
	switch s.activation {
	case "gelu":
		return (*kernel.Set).GeluErf
	case "gelu_new", "gelu_fast", "gelu_pytorch_tanh":
		return (*kernel.Set).GeluTanh
	}
	return nil
}

// A network is a transformer's weights.
type network struct {
	shape
	// causal is true for GPT-2: a token attends only to earlier tokens, and layer norms come before attention and
	// the MLP. In BERT they come after.
	causal                              bool
	tokenEmbeddings, positionEmbeddings matrix
	// firstPosition is the first token's row of positionEmbeddings. RoBERTa and MPNet keep the row before it for
	// their padding token, whose id is that row's number.
	firstPosition int
	// distanceBias is MPNet's addition to the attention scores, and nil for other models.
	distanceBias distanceBias
	// outer is the layer norm outside the blocks: after the embeddings in BERT, and after the last block in GPT-2.
	outer  norm
	blocks []block
	// head gives the logits: of the next token in GPT-2, and of the labels in a classifier. pooler is the layer
	// before it in a classifier of whole sequences.
	head, pooler matrix
	// int8 is true if the blocks' layers are quantized.
	int8 bool

	passes, scratches sync.Pool
}

type block struct {
	// mix is attention's output projection.
	query, key, value, mix matrix
	attentionNorm, mlpNorm norm
	// The MLP is cut into slices of its inner width, so that the inner activations stay in the cache.
	up, down []matrix
}

// sliceRows is how many rows of an MLP's inner layer, or of the logits, exist at once.
const sliceRows = 64 * panelRows

func (b *block) loadMLP(l *loader, up, down linear) {
	for _, part := range cut(up.outputs, sliceRows) {
		b.up = append(b.up, l.pack(up, part, span{0, up.inputs}))
		b.down = append(b.down, l.pack(down, span{0, down.outputs}, part))
	}
}

// scaledQueries multiplies the query weights by 1/sqrt(head width), so that attention need not scale its scores.
func (s shape) scaledQueries(query linear) linear {
	query.scale = float32(1 / math.Sqrt(float64(s.width/s.heads)))
	return query
}

// A pass is one forward pass over several sequences, which are laid end to end in tiles.
type pass struct {
	*network
	ctx  context.Context
	work Work
	k    *kernel.Set

	sequences []sequence
	// x is the residual stream. mixed holds the queries, and afterwards the output of attention.
	x, mixed     tiles
	keys, values []float32
}

// scratch is one core's working memory.
type scratch struct {
	normed, inner  tiles
	scores, output []float32
	// These are for int8: the input of a layer, that of the MLP's second layer, and a tile on its way to either.
	quantized, quantizedInner []uint32
	rotated                   []float32
}

// begin starts a pass by looking up the sequences' embeddings. The caller must call end.
func (n *network) begin(ctx context.Context, work Work, k *kernel.Set, ids ...[]int32) *pass {
	p, _ := n.passes.Get().(*pass)
	if p == nil {
		p = &pass{network: n}
	}
	p.ctx, p.work, p.k = ctx, work, k
	total := p.layOut(ids)
	p.x.resize(ceilDiv(total, lanes), n.width)
	p.mixed.resize(p.x.count, n.width)
	clear(p.x.at(p.x.count - 1)) // stale values in unused lanes could be subnormal, and so slow
	for i, s := range p.sequences {
		next := n.firstPosition
		for j, id := range ids[i] {
			position := int(id)
			if position != n.firstPosition-1 {
				position, next = next, next+1
			}
			column, tokenRow, positionRow := p.x.column(s.from+j), n.tokenEmbeddings.row(int(id)),
				n.positionEmbeddings.row(position)
			for f := range n.width {
				column[f*lanes] = tokenRow[f*panelRows] + positionRow[f*panelRows]
			}
		}
	}
	return p
}

func (p *pass) end() {
	p.ctx, p.work = nil, nil
	p.passes.Put(p)
}

// groupFloats bounds the features of the tokens that a core works on at once.
const groupFloats = 100_000

// eachGroup calls f in parallel on the tiles from first on, in groups that fit a core's L2 cache.
func (p *pass) eachGroup(first int, f func(group span, s *scratch)) error {
	count := p.x.count - first
	groups := ceilDiv(count, max(3, groupFloats/(p.width*lanes)))
	return p.work.Parallel(groups, func(i int) error {
		if err := p.ctx.Err(); err != nil {
			return err
		}
		s, _ := p.scratches.Get().(*scratch)
		if s == nil {
			s = &scratch{}
		}
		defer p.scratches.Put(s)
		i = groups - 1 - i // under a causal mask the last group is the most work, so it starts first
		f(span{first + count*i/groups, first + count*(i+1)/groups}, s)
		return nil
	})
}

// run applies the blocks. The result is wanted only in the tiles from first on.
func (p *pass) run(first int) error {
	for i := range p.blocks {
		from := 0
		if i == len(p.blocks)-1 {
			from = first
		}
		if err := p.runBlock(&p.blocks[i], from); err != nil {
			return err
		}
	}
	return nil
}

func (p *pass) runBlock(b *block, from int) error {
	if err := p.eachGroup(0, func(group span, s *scratch) { p.project(b, group, group.to > from, s) }); err != nil {
		return err
	}
	return p.eachGroup(from, func(group span, s *scratch) { p.transform(b, group, s) })
}

// runFirstTokens applies an encoder's blocks when only the first token of each sequence is wanted. The last block
// makes nothing but keys and values for the other tokens. Afterwards, token i of x is the first of sequence i.
func (p *pass) runFirstTokens() error {
	last := len(p.blocks) - 1
	for i := range last {
		if err := p.runBlock(&p.blocks[i], 0); err != nil {
			return err
		}
	}
	b := &p.blocks[last]
	if err := p.eachGroup(0, func(group span, s *scratch) { p.project(b, group, false, s) }); err != nil {
		return err
	}
	for i := range p.sequences {
		s := &p.sequences[i]
		dst, src := p.x.column(i), p.x.column(s.from)
		for f := range p.width {
			dst[f*lanes] = src[f*lanes]
		}
		s.span = span{i, i + 1}
	}
	p.x.resize(ceilDiv(len(p.sequences), lanes), p.width)
	return p.eachGroup(0, func(group span, s *scratch) {
		input := p.prepare(p.x.slice(group.from, group.to), &s.quantized, s)
		b.query.apply(p.k, p.mixed.slice(group.from, group.to), input, false)
		p.transform(b, group, s)
	})
}

// input returns the input of attention or the MLP: a copy of x, which is normalized if the model is causal.
func (p *pass) input(n norm, x tiles, s *scratch) tiles {
	s.normed.resize(x.count, p.width)
	if p.causal {
		n.apply(p.k, s.normed, x)
	} else {
		copy(s.normed.data, x.data)
	}
	return s.normed
}

// project makes a group's keys and values, and its queries if they will be used.
func (p *pass) project(b *block, group span, queries bool, s *scratch) {
	input := p.x.slice(group.from, group.to)
	if p.causal {
		input = p.input(b.attentionNorm, input, s)
	}
	input = p.prepare(input, &s.quantized, s)
	if queries {
		b.query.apply(p.k, p.mixed.slice(group.from, group.to), input, false)
	}
	s.inner.resize(input.count, p.width)
	b.key.apply(p.k, s.inner, input, false)
	p.storeKeys(group, s.inner)
	b.value.apply(p.k, s.inner, input, false)
	p.storeValues(group, s.inner)
}

// transform finishes a block for a group, once every group has been projected.
func (p *pass) transform(b *block, group span, s *scratch) {
	x := p.x.slice(group.from, group.to)
	p.attend(group, s)
	b.mix.apply(p.k, x, p.prepare(p.mixed.slice(group.from, group.to), &s.quantized, s), true)
	if !p.causal {
		b.attentionNorm.apply(p.k, x, x)
	}
	input, gelu := p.prepare(p.input(b.mlpNorm, x, s), &s.quantized, s), p.gelu()
	for i, up := range b.up {
		s.inner.resize(x.count, up.rows)
		up.apply(p.k, s.inner, input, false)
		for t := range x.count {
			gelu(p.k, s.inner.at(t))
		}
		b.down[i].apply(p.k, x, p.prepare(s.inner, &s.quantizedInner, s), true)
	}
	if !p.causal {
		b.mlpNorm.apply(p.k, x, x)
	}
}
