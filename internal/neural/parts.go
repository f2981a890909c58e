package neural

import (
	"slices"

	"github.com/flow/flow/internal/neural/token"
)

// batchTokens is about how many tokens go through the network together.
const batchTokens = 1024

// maxTextTokens is how many of a text's tokens fit in one sequence.
func (m *bert) maxTextTokens() int {
	return m.window - len(m.Tokenizer.Before) - len(m.Tokenizer.After)
}

// sequence puts tokens between the ids that start and end a sequence.
func (m *bert) sequence(tokens []token.Token) []int32 {
	return slices.Concat(m.Tokenizer.Before, token.IDs(tokens), m.Tokenizer.After)
}

// parts tokenizes a text into as many sequences as it needs, and at least one.
func (m *bert) parts(text string) [][]int32 {
	tokens := m.Tokenizer.Encode(text)
	var parts [][]int32
	for _, part := range divide(tokens, m.maxTextTokens()) {
		parts = append(parts, m.sequence(tokens[part.from:part.to]))
	}
	return parts
}

// divide splits tokens between words, into spans of about equal length that each hold at most limit tokens.
func divide(tokens []token.Token, limit int) []span {
	var spans []span
	for from := 0; from < len(tokens) || spans == nil; {
		length := len(tokens) - from
		if length > limit {
			length = wordStart(tokens[from:], ceilDiv(length, ceilDiv(length, limit)))
		}
		spans = append(spans, span{from, from + length})
		from += length
	}
	return spans
}

// wordStart moves a cut back to the start of its word, unless that is the start of the text.
func wordStart(tokens []token.Token, at int) int {
	for cut := at; cut > 0; cut-- {
		if !tokens[cut].Continues {
			return cut
		}
	}
	return at
}

// divideAll returns the parts of all the texts, and which of them belong to each text.
func divideAll(texts []string, partsOf func(text string) [][]int32) (parts [][]int32, partsOfText []span) {
	for _, text := range texts {
		textParts := partsOf(text)
		partsOfText = append(partsOfText, span{len(parts), len(parts) + len(textParts)})
		parts = append(parts, textParts...)
	}
	return parts, partsOfText
}

// average returns the mean of the vectors of a text's parts, weighted by their token counts.
func (m *bert) average(vectors [][]float32, parts [][]int32) []float64 {
	mean, total := make([]float64, len(vectors[0])), 0.0
	for i, vector := range vectors {
		weight := float64(len(parts[i]) - len(m.Tokenizer.Before) - len(m.Tokenizer.After))
		total += weight
		for f, x := range vector {
			mean[f] += float64(weight * float64(x))
		}
	}
	for f := range mean {
		mean[f] /= total
	}
	return mean
}

// batch groups consecutive sequences into batches of about batchTokens tokens.
func batch(sequences [][]int32) []span {
	var batches []span
	from, tokens := 0, 0
	for i, ids := range sequences {
		tokens += len(ids)
		if tokens >= batchTokens || i == len(sequences)-1 {
			batches = append(batches, span{from, i + 1})
			from = i + 1
			tokens = 0
		}
	}
	return batches
}
