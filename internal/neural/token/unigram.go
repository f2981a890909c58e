package token

import (
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// unknownPenalty is how much less likely than any piece an unknown character is taken to be.
const unknownPenalty = 10

// unigram is SentencePiece's tokenizer, which multilingual encoders use.
type unigram struct {
	normalizers []normalizer
	// marker stands for a space, and starts each word.
	marker      string
	dropsSpaces bool

	pieces  map[string]piece
	unknown piece
	longest int
}

type piece struct {
	id    int32
	score float64
}

func (t *Tokenizer) parseUnigram(f *file) (model, error) {
	var source struct {
		Vocab        [][2]any
		Unknown      int32 `json:"unk_id"`
		ByteFallback bool  `json:"byte_fallback"`
	}
	if err := json.Unmarshal(f.Model, &source); err != nil {
		return nil, err
	}
	steps := f.PreTokenizer.flat()
	last := steps[len(steps)-1]
	if source.ByteFallback || last.Marker == "" || last.Prepend == "first" || last.Prepend == "never" ||
		(last.Prepend == "" && !last.AddPrefixSpace) || (last.Split != nil && !*last.Split) {
		return nil, errors.New("a Unigram tokenizer is supported only if it marks and splits every word, and has no byte_fallback")
	}
	u := &unigram{marker: last.Marker, dropsSpaces: len(steps) > 1, pieces: make(map[string]piece, len(source.Vocab)),
		unknown: piece{source.Unknown, math.Inf(1)}}
	for id, entry := range source.Vocab {
		text, isText := entry[0].(string)
		score, isNumber := entry[1].(float64)
		if !isText || !isNumber {
			return nil, fmt.Errorf("entry %d of the vocabulary is not a piece and its score", id)
		}
		u.pieces[text], u.longest = piece{int32(id), score}, max(u.longest, len(text))
		u.unknown.score = min(u.unknown.score, score-unknownPenalty)
	}
	for _, s := range f.Normalizer.flat() {
		normalize, err := s.normalizer()
		if err != nil {
			return nil, err
		}
		u.normalizers = append(u.normalizers, normalize)
	}
	t.Size = len(source.Vocab)
	return u, t.registerID(source.Unknown)
}

func (u *unigram) encode(tokens []Token, text string, offset int) []Token {
	edits, length := make([][]edit, len(u.normalizers)), len(text)
	for i, normalizer := range u.normalizers {
		text, edits[i] = normalizer.apply(text)
	}
	first := len(tokens)
	for start, end := range u.words(text) {
		tokens = u.split(tokens, u.marker+text[start:end], start)
	}
	for i := first; i < len(tokens); i++ {
		t := &tokens[i]
		empty := t.Start == t.End // a marker by itself
		for _, step := range slices.Backward(edits) {
			t.Start, _ = originalByte(step, t.Start)
			_, t.End = originalByte(step, t.End-1)
		}
		t.Start, t.End = offset+min(t.Start, length), offset+min(t.End, length)
		if empty {
			t.End = t.Start
		}
	}
	return tokens
}

// words iterates over the offsets of a normalized text's words. A space or a marker starts a word, even an empty
// one. If the tokenizer drops spaces, any run of white space divides two words.
func (u *unigram) words(text string) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		start, begun := 0, false
		for i := 0; i < len(text); {
			r, size := utf8.DecodeRuneInString(text[i:])
			dropped, marked := u.dropsSpaces && unicode.IsSpace(r), strings.HasPrefix(text[i:], u.marker)
			if marked {
				size = len(u.marker)
			}
			if dropped || marked || r == ' ' {
				if begun && !yield(start, i) {
					return
				}
				start = i + size
			}
			i, begun = i+size, !dropped
		}
		if begun {
			yield(start, len(text))
		}
	}
}

// split finds the likeliest pieces of a marker and the word at offset. A run of unknown characters is one token.
func (u *unigram) split(tokens []Token, word string, offset int) []Token {
	type path struct {
		piece // the last one, with the score of all
		start int
		found bool
	}
	best := make([]path, len(word)+1)
	for start := 0; start < len(word); {
		_, size := utf8.DecodeRuneInString(word[start:])
		for end := start + size; end <= min(len(word), start+max(size, u.longest)); end++ {
			p, ok := u.pieces[word[start:end]]
			if !ok && end == start+size {
				p, ok = u.unknown, true
			}
			if score := best[start].score + p.score; ok && (!best[end].found || score > best[end].score) {
				best[end] = path{piece{p.id, score}, start, true}
			}
		}
		start += size
	}
	first, inText := len(tokens), func(i int) int { return offset + max(0, i-len(u.marker)) }
	for end := len(word); end > 0; end = best[end].start {
		if id := best[end].id; id != u.unknown.id || len(tokens) == first || tokens[len(tokens)-1].ID != id {
			tokens = append(tokens, Token{ID: id, Continues: true, End: inText(end)})
		}
		tokens[len(tokens)-1].Start = inText(best[end].start)
	}
	slices.Reverse(tokens[first:])
	tokens[first].Continues = false
	return tokens
}
