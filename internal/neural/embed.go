package neural

import (
	"context"
	"slices"
	"strings"
)

// An Encoder turns texts into vectors. It may be used by several goroutines.
type Encoder struct {
	*bert
	sentenceConfig
}

// OpenEncoder reads the configuration and the tokenizer. The weights are loaded on first use. A window above 0
// lowers the token limit of a sequence.
func OpenEncoder(ctx context.Context, source *Source, window int) (*Encoder, error) {
	config, err := source.bertConfig(ctx, "embedding", "sentence-transformers/all-MiniLM-L6-v2")
	if err != nil {
		return nil, err
	}
	m := &Encoder{}
	if m.sentenceConfig, err = source.sentenceConfig(ctx); err != nil {
		return nil, err
	}
	m.bert, err = openBERT(ctx, source, config, m.maxTokens, window)
	return m, err
}

// Parts tokenizes a text into sequences. A text over the token limit is divided between words into sequences of
// about equal length.
func (m *Encoder) Parts(text string) [][]int32 {
	if m.lowercase {
		text = strings.ToLower(text)
	}
	return m.parts(strings.TrimSpace(text))
}

// Embed returns a vector for each text. For a long text it is the mean over its parts, weighted by their token
// counts.
func (m *Encoder) Embed(ctx context.Context, work Work, texts []string) ([][]float32, error) {
	parts, partsOfText := divideAll(texts, m.Parts)
	pooled, err := m.Pool(ctx, work, parts)
	if err != nil {
		return nil, err
	}
	vectors := make([][]float32, len(texts))
	for i, own := range partsOfText {
		vectors[i] = pooled[own.from]
		if own.length() > 1 {
			vectors[i] = m.finish(m.average(pooled[own.from:own.to], parts[own.from:own.to]))
		}
		if m.dimensions > 0 {
			vectors[i] = vectors[i][:min(m.dimensions, len(vectors[i]))]
		}
	}
	return vectors, nil
}

// Pool returns a vector for each sequence that Parts gave.
func (m *Encoder) Pool(ctx context.Context, work Work, sequences [][]int32) ([][]float32, error) {
	return m.encode(ctx, work, sequences, slices.Equal(m.modes, []string{"cls"}), func(p *pass, vectors [][]float32) {
		for i, s := range p.sequences {
			vectors[i] = m.pool(p.x, s.span)
		}
	})
}
