package neural

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/flow/flow/internal/neural/token"
)

// A variant says how one member of the BERT family differs from the others. Most differences are names of tensors.
type variant struct {
	// tokenizer is the usual class of its tokenizer.
	tokenizer string
	block     blockNames
	// tokenTypes adds the embedding of token type 0 to each token, positionsFollowPadding counts positions from the
	// padding token's id, and distanceBias adds a bias to attention that depends on how far apart two tokens are.
	tokenTypes, positionsFollowPadding, distanceBias bool
	// A classifier of sequences passes the first token through the layer pooler, activation, and the layer head.
	pooler, head string
	activation   func(float32) float32
}

// blockNames holds the names of a block's layers. They follow prefix and the block's number.
type blockNames struct{ prefix, query, key, value, mix, attentionNorm, up, down, mlpNorm string }

var (
	bertBlock = blockNames{"encoder.layer.", "attention.self.query", "attention.self.key", "attention.self.value",
		"attention.output.dense", "attention.output.LayerNorm", "intermediate.dense", "output.dense", "output.LayerNorm"}
	distilBERTBlock = blockNames{"layer.", "attention.q_lin", "attention.k_lin", "attention.v_lin",
		"attention.out_lin", "sa_layer_norm", "ffn.lin1", "ffn.lin2", "output_layer_norm"}
	mpnetBlock = blockNames{"encoder.layer.", "attention.attn.q", "attention.attn.k", "attention.attn.v",
		"attention.attn.o", "attention.LayerNorm", "intermediate.dense", "output.dense", "output.LayerNorm"}
)

// variants holds each variant under its model_type.
var variants = map[string]variant{
	"bert": {tokenizer: "BertTokenizer", block: bertBlock, tokenTypes: true,
		pooler: "pooler.dense", activation: tanh, head: "classifier"},
	"distilbert": {tokenizer: "DistilBertTokenizer", block: distilBERTBlock,
		pooler: "pre_classifier", activation: relu, head: "classifier"},
	"roberta": {tokenizer: "RobertaTokenizer", block: bertBlock, tokenTypes: true, positionsFollowPadding: true,
		pooler: "classifier.dense", activation: tanh, head: "classifier.out_proj"},
	"xlm-roberta": {tokenizer: "XLMRobertaTokenizer", block: bertBlock, tokenTypes: true, positionsFollowPadding: true,
		pooler: "classifier.dense", activation: tanh, head: "classifier.out_proj"},
	"mpnet": {tokenizer: "MPNetTokenizer", block: mpnetBlock, positionsFollowPadding: true, distanceBias: true,
		pooler: "classifier.dense", activation: tanh, head: "classifier.out_proj"},
}

// A bertConfig is what config.json says of a model of the BERT family.
type bertConfig struct {
	shape
	variant              variant
	types, firstPosition int
	head                 headConfig
}

// bertConfig reads config.json. The purpose and an example of a model for it go into the error for another family.
func (s *Source) bertConfig(ctx context.Context, purpose, example string) (*bertConfig, error) {
	c := struct {
		Type         string  `json:"model_type"`
		Tokenizer    string  `json:"tokenizer_class"`
		Width        int     `json:"hidden_size"`
		Inner        int     `json:"intermediate_size"`
		Heads        int     `json:"num_attention_heads"`
		Layers       int     `json:"num_hidden_layers"`
		Positions    int     `json:"max_position_embeddings"`
		Vocabulary   int     `json:"vocab_size"`
		Types        int     `json:"type_vocab_size"`
		Padding      int     `json:"pad_token_id"`
		Activation   string  `json:"hidden_act"`
		Epsilon      float32 `json:"layer_norm_eps"`
		PositionType string  `json:"position_embedding_type"`
		Decoder      bool    `json:"is_decoder"`

		// These are DistilBERT's names for five of the above.
		Dim              int    `json:"dim"`
		HiddenDim        int    `json:"hidden_dim"`
		NHeads           int    `json:"n_heads"`
		NLayers          int    `json:"n_layers"`
		DistilActivation string `json:"activation"`

		headConfig
	}{Types: 2, Padding: 1, Activation: "gelu", DistilActivation: "gelu", Epsilon: 1e-12, PositionType: "absolute"}
	types := slices.Sorted(maps.Keys(variants))
	needs := fmt.Sprintf("%s needs one of %s, such as %s", purpose, strings.Join(types, ", "), example)
	if err := s.decodeConfig(ctx, types, needs, &c); err != nil {
		return nil, err
	}
	config := &bertConfig{variant: variants[c.Type], types: c.Types, head: c.headConfig,
		shape: shape{c.Width, c.Inner, c.Heads, c.Layers, c.Positions, c.Vocabulary, c.Activation, c.Epsilon}}
	if c.Type == "distilbert" {
		config.shape = shape{c.Dim, c.HiddenDim, c.NHeads, c.NLayers, c.Positions, c.Vocabulary, c.DistilActivation, 1e-12}
	}
	config.variant.tokenizer = cmp.Or(c.Tokenizer, config.variant.tokenizer)
	if config.variant.positionsFollowPadding {
		config.firstPosition = c.Padding + 1
	}
	err := config.check()
	switch {
	case err != nil:
	case c.PositionType != "absolute" || c.Decoder || (config.variant.tokenTypes && c.Types < 1):
		err = errors.New("only an encoder with absolute positions and token types is supported")
	case config.firstPosition < 0 || config.firstPosition >= c.Positions:
		err = fmt.Errorf("the pad_token_id %d leaves no position for text", c.Padding)
	}
	if err != nil {
		return nil, fmt.Errorf("config.json of %s: %w", s.Repo.Name, err)
	}
	return config, nil
}

// load reads the weights, with a classifier's head if there is one, since an Encoder and a Classifier share them.
func (c *bertConfig) load(l *loader) *network {
	n := &network{shape: c.shape, firstPosition: c.firstPosition, blocks: make([]block, c.layers)}
	names, all := c.variant.block, span{0, c.width}
	for i := range n.blocks {
		b, prefix := &n.blocks[i], fmt.Sprint(names.prefix, i, ".")
		square := func(name string) linear { return l.linear(prefix+name, c.width, c.width, false) }
		b.query = l.pack(c.scaledQueries(square(names.query)), all, all)
		b.key = l.pack(square(names.key), all, all)
		b.value = l.pack(square(names.value), all, all)
		b.mix = l.pack(square(names.mix), all, all)
		b.loadMLP(l, l.linear(prefix+names.up, c.inner, c.width, false), l.linear(prefix+names.down, c.width, c.inner, false))
		b.attentionNorm = l.norm(prefix+names.attentionNorm, c.width, c.epsilon)
		b.mlpNorm = l.norm(prefix+names.mlpNorm, c.width, c.epsilon)
	}
	c.loadHead(l, n)
	n.outer = l.norm("embeddings.LayerNorm", c.width, c.epsilon)
	n.tokenEmbeddings = l.table("embeddings.word_embeddings", c.vocabulary, c.width)
	n.positionEmbeddings = l.table("embeddings.position_embeddings", c.positions, c.width)
	if c.variant.distanceBias {
		n.distanceBias = l.distanceBias("encoder.relative_attention_bias", c.heads, c.positions)
	}
	if c.variant.tokenTypes {
		// Every token has token type 0, so that type's embedding is added to each position embedding once, here.
		if types := l.table("embeddings.token_type_embeddings", c.types, c.width); l.err == nil {
			for i := range n.positionEmbeddings.data {
				n.positionEmbeddings.data[i] += types.row(0)[i/panelRows%c.width*panelRows]
			}
		}
	}
	return n
}

// A bert is an open model of the BERT family: what an Encoder and a Classifier have in common.
type bert struct {
	*weights
	Tokenizer *token.Tokenizer
	// window is the most tokens in a sequence.
	window int
}

// openBERT reads the tokenizer. maxTokens, if above 0, replaces the tokenizer's limit on a sequence, and window
// lowers it.
func openBERT(ctx context.Context, source *Source, config *bertConfig, maxTokens float64, window int) (*bert, error) {
	var settings struct {
		MaxTokens float64 `json:"model_max_length"` // 1e30 where there is no limit
	}
	err := source.decode(ctx, "tokenizer_config.json", &settings)
	if err != nil {
		return nil, err
	}
	maxTokens = min(cmp.Or(maxTokens, settings.MaxTokens, math.Inf(1)), float64(config.positions-config.firstPosition))
	m := &bert{window: int(max(0, maxTokens))}
	if window > 0 {
		m.window = min(m.window, window)
	}
	if m.Tokenizer, err = source.tokenizer(ctx, config.variant.tokenizer, config.vocabulary); err != nil {
		return nil, err
	}
	if m.maxTextTokens() < 1 {
		return nil, fmt.Errorf("a context of %d tokens leaves %s no room for text", m.window, source.Repo.Name)
	}
	m.weights, err = acquireWeights(source, config.load)
	return m, err
}

// encode runs the network on the sequences in batches, and returns the numbers that read takes from each pass for
// each of its sequences. With firstOnly, a pass ends with only the first token of each sequence.
func (m *bert) encode(
	ctx context.Context, work Work, sequences [][]int32, firstOnly bool, read func(p *pass, results [][]float32),
) ([][]float32, error) {
	if slices.ContainsFunc(sequences, func(ids []int32) bool { return len(ids) == 0 }) {
		return nil, errors.New("a text has no tokens")
	}
	n, err := m.network(ctx, work)
	if err != nil {
		return nil, err
	}
	results, batches := make([][]float32, len(sequences)), batch(sequences)
	return results, work.Parallel(len(batches), func(i int) (err error) {
		p := n.begin(ctx, work, m.kernels, sequences[batches[i].from:batches[i].to]...)
		defer p.end()
		n.outer.apply(p.k, p.x, p.x)
		if firstOnly {
			err = p.runFirstTokens()
		} else {
			err = p.run(0)
		}
		if err != nil {
			return err
		}
		own := results[batches[i].from:batches[i].to]
		read(p, own)
		for _, result := range own {
			err = cmp.Or(err, finite(result))
		}
		return err
	})
}
