package neural

import (
	"context"
	"errors"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/flow/flow/internal/neural/token"
	"github.com/flow/flow/internal/text"
)

// An Entity is a run of words to which a classifier of tokens gave one type, such as PER for a person.
type Entity struct {
	Type string
	// Start and End are byte offsets in the text.
	Start, End int
	// Probability is the mean, over its words, of the probability of the word's label.
	Probability float32
}

// longTextTokens is how much of a long text is searched for entities at once. Such models are mostly trained on
// sentences, and they miss more names in their longest windows.
const longTextTokens = 126

// A tag is the likeliest label of a token.
type tag struct {
	label       string
	probability float32
}

// Entities returns the entities of each text, in order. A long text is read in windows that overlap. Each token
// takes its label from one window, in which it has context on both sides, and the labels are joined into entities
// over the whole text. An entity that crosses from one window to the next is therefore found once, and whole.
func (m *Classifier) Entities(ctx context.Context, work Work, texts []string) ([][]Entity, error) {
	if m.Head != TokenLabels {
		return nil, errors.New("the model labels whole texts, not tokens")
	}
	type window struct {
		text int  // It is the index of the text.
		kept span // It is the part of the sequence whose labels are used. The rest is context.
	}
	var windows []window
	var sequences [][]int32
	tokens := make([][]token.Token, len(texts))
	for i, text := range texts {
		tokens[i] = m.Tokenizer.Encode(text)
		room, margin := m.maxTextTokens(), 0
		if len(tokens[i]) > room {
			room = min(room, longTextTokens)
			margin = room / 16 // the tokens of context on each side
		}
		for _, kept := range divide(tokens[i], room-2*margin) {
			read := widen(tokens[i], kept, margin)
			first := len(m.Tokenizer.Before) + kept.from - read.from
			windows = append(windows, window{i, span{first, first + kept.length()}})
			sequences = append(sequences, m.sequence(tokens[i][read.from:read.to]))
		}
	}
	predictions, err := m.Predict(ctx, work, sequences)
	if err != nil {
		return nil, err
	}
	tags := make([][]tag, len(texts))
	for i, w := range windows {
		for t := w.kept.from; t < w.kept.to; t++ {
			probabilities := predictions[i][t*len(m.Labels):][:len(m.Labels)]
			best := slices.Max(probabilities)
			tags[w.text] = append(tags[w.text], tag{m.Labels[slices.Index(probabilities, best)], best})
		}
	}
	entities := make([][]Entity, len(texts))
	for i, text := range texts {
		entities[i] = joinWords(taggedWords(text, tokens[i], tags[i]))
	}
	return entities, nil
}

// widen adds whole words, of up to margin tokens in all, to each side of a span.
func widen(tokens []token.Token, s span, margin int) span {
	wide := span{max(0, s.from-margin), min(len(tokens), s.to+margin)}
	for wide.from < s.from && tokens[wide.from].Continues {
		wide.from++
	}
	for wide.to > s.to && wide.to < len(tokens) && tokens[wide.to].Continues {
		wide.to--
	}
	return wide
}

// A taggedWord is a word's byte offsets with the tag of its first token, which is the one that models are trained on.
type taggedWord struct {
	span
	tag
}

func taggedWords(text string, tokens []token.Token, tags []tag) []taggedWord {
	var words []taggedWord
	for i, t := range tokens {
		if last := len(words) - 1; last >= 0 && continuesWord(text, words[last].span, t) {
			words[last].to = max(words[last].to, t.End)
		} else {
			words = append(words, taggedWord{span{t.Start, t.End}, tags[i]})
		}
	}
	for i := range words {
		w := &words[i]
		w.from = w.to - len(strings.TrimLeftFunc(text[w.from:w.to], unicode.IsSpace))
	}
	return slices.DeleteFunc(words, func(w taggedWord) bool { return w.length() == 0 })
}

// continuesWord reports whether a token belongs to the word before it. The tokenizer's own words are not enough:
// SentencePiece divides text only at spaces, so its words include punctuation, and whole sentences of Chinese.
func continuesWord(text string, word span, t token.Token) bool {
	if t.Start < word.to || (t.Start < len(text) && !utf8.RuneStart(text[t.Start])) {
		return true
	}
	before, _ := utf8.DecodeLastRuneInString(text[word.from:word.to])
	after, _ := utf8.DecodeRuneInString(text[t.Start:])
	return t.Continues && (word.length() == 0 || before == ' ' || (inSpacedWord(before) && inSpacedWord(after)))
}

// inSpacedWord reports whether a character is part of a word, in a script that puts spaces between words.
func inSpacedWord(r rune) bool {
	return unicode.In(r, unicode.L, unicode.M, unicode.N) && !text.IsUnspaced(r) &&
		!unicode.In(r, unicode.Lao, unicode.Khmer, unicode.Myanmar)
}

// joinWords joins words into entities. The label O is outside any entity. B-PER begins one, I-PER or plain PER
// continues one, E-PER or L-PER ends one, and S-PER or U-PER is one by itself.
func joinWords(words []taggedWord) []Entity {
	var entities []Entity
	count, total := 0, 0.0 // of the words in the entity that is still open
	for _, w := range words {
		if w.label == "O" {
			count = 0
			continue
		}
		prefix, kind := "I", w.label
		if len(kind) > 2 && kind[1] == '-' && strings.Contains("BIELSU", kind[:1]) {
			prefix, kind = kind[:1], kind[2:]
		}
		if count == 0 || strings.Contains("BSU", prefix) || kind != entities[len(entities)-1].Type {
			entities = append(entities, Entity{Type: kind, Start: w.from})
			count, total = 0, 0
		}
		count, total = count+1, total+float64(w.probability)
		open := &entities[len(entities)-1]
		open.End, open.Probability = w.to, float32(total/float64(count))
		if strings.Contains("ELSU", prefix) {
			count = 0
		}
	}
	return entities
}
