package neural

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"

	"github.com/flow/flow/internal/neural/kernel"
	"github.com/flow/flow/internal/neural/token"
	"github.com/flow/flow/internal/stats"
)

// A Scorer is a GPT-2 language model. It may be used by several goroutines.
type Scorer struct {
	*weights
	Tokenizer *token.Tokenizer
	// Window is the most tokens that it reads at once.
	Window int
}

// OpenScorer reads the configuration and the tokenizer. The weights are loaded on first use.
func OpenScorer(ctx context.Context, source *Source) (*Scorer, error) {
	c := struct {
		Width      int     `json:"n_embd"`
		Inner      int     `json:"n_inner"`
		Heads      int     `json:"n_head"`
		Layers     int     `json:"n_layer"`
		Positions  int     `json:"n_positions"`
		Vocabulary int     `json:"vocab_size"`
		Activation string  `json:"activation_function"`
		Epsilon    float32 `json:"layer_norm_epsilon"`
		Scaled     bool    `json:"scale_attn_weights"`
		ByLayer    bool    `json:"scale_attn_by_inverse_layer_idx"`
		Tied       bool    `json:"tie_word_embeddings"`
	}{Activation: "gelu_new", Epsilon: 1e-5, Scaled: true, Tied: true}
	const needs = `surprisal needs a "gpt2" model, such as openai-community/gpt2`
	if err := source.decodeConfig(ctx, []string{"gpt2"}, needs, &c); err != nil {
		return nil, err
	}
	s := shape{c.Width, cmp.Or(c.Inner, 4*c.Width), c.Heads, c.Layers, c.Positions, c.Vocabulary, c.Activation, c.Epsilon}
	err := s.check()
	if err == nil && (!c.Scaled || c.ByLayer) {
		err = errors.New("only the usual scaling of attention is supported (scale_attn_weights, and not by layer)")
	}
	if err != nil {
		return nil, fmt.Errorf("config.json of %s: %w", source.Repo.Name, err)
	}
	m := &Scorer{Window: s.positions}
	if m.Tokenizer, err = source.tokenizer(ctx, "GPT2Tokenizer", s.vocabulary); err != nil {
		return nil, err
	}
	if !m.Tokenizer.CoversEveryByte() {
		return nil, fmt.Errorf("tokenizer.json of %s: surprisal needs GPT-2's byte-level BPE, with no add_prefix_space",
			source.Repo.Name)
	}
	m.weights, err = acquireWeights(source, func(l *loader) *network { return loadGPT2(l, s, c.Tied) })
	return m, err
}

func loadGPT2(l *loader, s shape, tied bool) *network {
	n := &network{shape: s, causal: true, blocks: make([]block, s.layers)}
	all := span{0, s.width}
	for i := range n.blocks {
		b, name := &n.blocks[i], fmt.Sprintf("h.%d.", i)
		b.attentionNorm = l.norm(name+"ln_1", s.width, s.epsilon)
		b.mlpNorm = l.norm(name+"ln_2", s.width, s.epsilon)
		joined := l.linear(name+"attn.c_attn", 3*s.width, s.width, true)
		thirds := cut(3*s.width, s.width)
		b.query = l.pack(s.scaledQueries(joined), thirds[0], all)
		b.key = l.pack(joined, thirds[1], all)
		b.value = l.pack(joined, thirds[2], all)
		b.mix = l.pack(l.linear(name+"attn.c_proj", s.width, s.width, true), all, all)
		b.loadMLP(l, l.linear(name+"mlp.c_fc", s.inner, s.width, true), l.linear(name+"mlp.c_proj", s.width, s.inner, true))
	}
	n.outer = l.norm("ln_f", s.width, s.epsilon)
	n.tokenEmbeddings = l.table("wte", s.vocabulary, s.width)
	n.positionEmbeddings = l.table("wpe", s.positions, s.width)
	n.head = n.tokenEmbeddings
	if !tied {
		n.head = l.table("lm_head", s.vocabulary, s.width)
	}
	return n
}

// Score returns the surprisal in nats of each of ids[from:], given the ids before it. from is at least 1.
func (m *Scorer) Score(ctx context.Context, work Work, ids []int32, from int) ([]float32, error) {
	if from < 1 || from >= len(ids) || len(ids) > m.Window {
		return nil, fmt.Errorf("cannot score from token %d of %d in a window of %d", from, len(ids), m.Window)
	}
	n, err := m.network(ctx, work)
	if err != nil {
		return nil, err
	}
	p := n.begin(ctx, work, m.kernels, ids[:len(ids)-1])
	defer p.end()
	first, targets := (from-1)/lanes, ids[1:]
	if err := p.run(first); err != nil {
		return nil, err
	}
	nats := make([]float32, len(targets))
	if err := p.eachGroup(first, func(group span, s *scratch) { p.score(group, s, targets, nats) }); err != nil {
		return nil, err
	}
	return nats[from-1:], finite(nats)
}

// score writes the surprisal of a group's target tokens to nats. It computes the log-sum-exp of the logits over
// one slice of the vocabulary at a time, so that the full logits are never in memory.
func (p *pass) score(group span, s *scratch, targets []int32, nats []float32) {
	input := p.input(p.outer, p.x.slice(group.from, group.to), s)
	targets = targets[group.from*lanes : min(len(targets), group.to*lanes)]
	totals, chosen := make([]logSum, len(targets)), make([]float32, len(targets))
	var peak, sum kernel.Row
	for _, part := range cut(p.vocabulary, sliceRows) {
		s.inner.resize(input.count, part.length())
		head := matrix{rows: part.length(), depth: p.width, data: p.head.data[part.from*p.width:], bias: p.head.bias}
		head.apply(p.k, s.inner, input, false)
		for i, id := range targets {
			if row := int(id) - part.from; row >= 0 && row < part.length() {
				chosen[i] = s.inner.column(i)[row*lanes]
			}
		}
		for i := range targets {
			if i%lanes == 0 {
				p.k.Exponent(s.inner.at(i/lanes), &peak, &sum)
			}
			totals[i].add(float64(peak[i%lanes]), float64(sum[i%lanes]))
		}
	}
	for i, total := range totals {
		nats[group.from*lanes+i] = float32(total.peak - float64(chosen[i]) + stats.Log(total.sum))
	}
}

// A logSum stands for sum × exp(peak).
type logSum struct{ peak, sum float64 }

func (l *logSum) add(peak, sum float64) {
	switch {
	case l.sum == 0:
		*l = logSum{peak, sum}
	case peak > l.peak:
		*l = logSum{peak, sum + float64(l.sum*stats.Exp(l.peak-peak))}
	default:
		l.sum += float64(sum * stats.Exp(peak-l.peak))
	}
}

// finite returns an error if any value is infinite or NaN.
func finite(values []float32) error {
	for _, x := range values {
		if math.IsNaN(float64(x - x)) {
			return errors.New("the model overflowed, so its weights are probably damaged")
		}
	}
	return nil
}
