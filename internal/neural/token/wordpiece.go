package token

import (
	"encoding/json"
	"fmt"
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
	"golang.org/x/text/unicode/rangetable"
)

// wordPiece is BERT's tokenizer.
type wordPiece struct {
	step
	// starts holds every piece as it is written. continuations holds the pieces that continue a word, without their
	// prefix (usually ##).
	starts, continuations map[string]int32
	unknown               int32
	longestWord           int
}

func (t *Tokenizer) parseWordPiece(f *file) (model, error) {
	var source struct {
		Vocab   map[string]int32
		Unknown string `json:"unk_token"`
		Prefix  string `json:"continuing_subword_prefix"`
		Longest int    `json:"max_input_chars_per_word"`
	}
	if err := json.Unmarshal(f.Model, &source); err != nil {
		return nil, err
	}
	unknown, ok := source.Vocab[source.Unknown]
	if !ok || source.Longest < 1 {
		return nil, fmt.Errorf("the model is not WordPiece, or its vocabulary lacks %q", source.Unknown)
	}
	w := &wordPiece{f.Normalizer.flat()[0], source.Vocab, map[string]int32{}, unknown, source.Longest}
	if w.StripAccents == nil {
		w.StripAccents = &w.Lowercase
	}
	for piece, id := range source.Vocab {
		if err := t.registerID(id); err != nil {
			return nil, err
		}
		if rest, ok := strings.CutPrefix(piece, source.Prefix); ok {
			w.continuations[rest] = id
		}
	}
	return w, nil
}

// encode finds the words before it normalizes them, so that their offsets are those of the original text.
func (w *wordPiece) encode(tokens []Token, text string, offset int) []Token {
	for start, end := range w.words(text) {
		first, word := len(tokens), w.normalize(text[start:end])
		// Normalizing can make punctuation, as when it turns ≠ into =.
		for from, to := range w.words(word) {
			tokens = w.split(tokens, word[from:to])
		}
		for i := first; i < len(tokens); i++ {
			tokens[i].Start, tokens[i].End = offset+start, offset+end
		}
	}
	return tokens
}

// words iterates over the offsets of a text's words. White space divides them, and so does a character that stands
// alone.
func (w *wordPiece) words(text string) iter.Seq2[int, int] {
	return func(yield func(start, end int) bool) {
		start := 0
		for i, r := range text {
			alone := w.standsAlone(r)
			if !alone && (!unicode.IsSpace(r) || w.removes(r)) {
				continue
			}
			end := i + utf8.RuneLen(r)
			if (start < i && !yield(start, i)) || (alone && !yield(i, end)) {
				return
			}
			start = end
		}
		if start < len(text) {
			yield(start, len(text))
		}
	}
}

// removes reports whether the normalizer drops a character.
func (w *wordPiece) removes(r rune) bool {
	if !w.CleanText || (r >= ' ' && r <= '~') || r == '\t' || r == '\n' || r == '\r' {
		return false
	}
	return r == utf8.RuneError || in(r, unicode.Cc, unicode.Cf, unicode.Co)
}

func (w *wordPiece) normalize(text string) string {
	text = strings.Map(func(r rune) rune {
		if w.removes(r) {
			return -1
		}
		return r
	}, text)
	if *w.StripAccents {
		text = strings.Map(func(r rune) rune {
			if r > unicode.MaxASCII && in(r, unicode.Mn) {
				return -1
			}
			return r
		}, norm.NFD.String(text))
	}
	if w.Lowercase {
		// İ is the one letter whose lower case is two characters.
		text = strings.ToLower(strings.ReplaceAll(text, "İ", "i\u0307"))
	}
	return text
}

// standsAlone reports whether a character is a token by itself. That is true of Chinese characters and of
// punctuation, which for BERT includes all ASCII symbols.
func (w *wordPiece) standsAlone(r rune) bool {
	if r <= unicode.MaxASCII {
		return unicode.IsPunct(r) || unicode.IsSymbol(r)
	}
	return in(r, unicode.P) || (w.SplitChinese && isChinese(r))
}

// in is unicode.In restricted to the characters of Unicode 8, to match Hugging Face's BERT tokenizer.
func in(r rune, categories ...*unicode.RangeTable) bool {
	return unicode.In(r, categories...) && unicode.Is(rangetable.Assigned("8.0.0"), r)
}

func isChinese(r rune) bool {
	for _, block := range [...][2]rune{
		{0x3400, 0x4dbf}, {0x4e00, 0x9fff}, {0xf900, 0xfaff}, {0x20000, 0x2a6df}, {0x2a700, 0x2b81f},
		{0x2b920, 0x2ceaf}, {0x2f800, 0x2fa1f},
	} {
		if block[0] <= r && r <= block[1] {
			return true
		}
	}
	return false
}

// split takes the longest piece each time. A word that cannot be spelt is one unknown token.
func (w *wordPiece) split(tokens []Token, word string) []Token {
	before, pieces := len(tokens), w.starts
	if utf8.RuneCountInString(word) > w.longestWord {
		return append(tokens, Token{ID: w.unknown})
	}
	for end := len(word); word != ""; end-- {
		if end == 0 {
			return append(tokens[:before], Token{ID: w.unknown})
		}
		if id, ok := pieces[word[:end]]; ok {
			tokens = append(tokens, Token{ID: id, Continues: len(tokens) > before})
			word, pieces = word[end:], w.continuations
			end = len(word) + 1
		}
	}
	return tokens
}
