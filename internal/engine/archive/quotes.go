package archive

import (
	"bufio"
	"errors"
	"hash/maphash"
	"io"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/flow/flow/internal/text"
)

// A quote is quoteWords consecutive words of a text. A shorter text is quoted only as a whole, and only if it has at
// least shortestText words.
const (
	quoteWords   = 8
	shortestText = 4
)

// readRune reads one character. It decodes an escape such as \u043f, which is how Python writes every character
// outside ASCII in a JSON file.
func readRune(text io.RuneScanner) (rune, error) {
	r, _, err := text.ReadRune()
	if r != '\\' || err != nil {
		return r, err
	}
	next, _, err := text.ReadRune()
	if err != nil {
		return r, err
	}
	if next != 'u' {
		return r, text.UnreadRune()
	}
	var digits []rune
	for len(digits) < 4 {
		digit, _, err := text.ReadRune()
		if err != nil {
			return r, err
		}
		if !unicode.Is(unicode.ASCII_Hex_Digit, digit) {
			return r, text.UnreadRune()
		}
		digits = append(digits, digit)
	}
	code, err := strconv.ParseUint(string(digits), 16, 16)
	return rune(code), err
}

// scanWords calls visit with each word of a text in lower case, until visit returns false. It skips what file formats
// put between words: punctuation, numbers and escapes such as \n. In scripts that have no spaces, each character is a
// word.
func scanWords(source io.RuneScanner, visit func(word []byte) bool) error {
	var word []byte
	end := func() bool {
		more := len(word) == 0 || visit(word)
		word = word[:0]
		return more
	}
	for before := ' '; ; {
		r, err := readRune(source)
		if errors.Is(err, io.EOF) {
			end()
			return nil
		} else if err != nil {
			return err
		}
		letter := unicode.In(r, unicode.Letter, unicode.Mark) && (before != '\\' || !strings.ContainsRune("nrt", r))
		alone := text.IsUnspaced(r)
		if (!letter || alone) && !end() {
			return nil
		}
		if letter {
			word = append(word, string(unicode.ToLower(r))...)
		}
		before = r
		if alone && !end() {
			return nil
		}
	}
}

func wordsOf(text string) []string {
	var words []string
	_ = scanWords(strings.NewReader(text), func(word []byte) bool { // Reading a string never fails.
		words = append(words, string(word))
		return true
	})
	return words
}

// A quoteIndex finds passages of the withheld texts in other texts. It takes 8 bytes for each word that it indexes.
type quoteIndex struct {
	seed maphash.Seed
	// hashes holds the hash of every passage, grouped by the passage's length in words.
	hashes [quoteWords + 1][]uint64
}

func newQuoteIndex() *quoteIndex { return &quoteIndex{seed: maphash.MakeSeed()} }

// A window holds the last words that were read, newest first.
type window struct {
	hashes [quoteWords]uint64
	words  [quoteWords][]byte
	length int
}

func (w *window) push(seed maphash.Seed, word []byte) {
	spare := w.words[quoteWords-1][:0]
	copy(w.hashes[1:], w.hashes[:])
	copy(w.words[1:], w.words[:])
	w.hashes[0] = maphash.Bytes(seed, word)
	w.words[0] = append(spare, word...)
	w.length = min(w.length+1, quoteWords)
}

func (w *window) hash(length int) (sum uint64) {
	for _, h := range w.hashes[:length] {
		sum = sum*0x9e3779b97f4a7c15 + h
	}
	return sum
}

func (w *window) text(length int) string {
	words := make([]string, length)
	for i := range words {
		words[i] = string(w.words[length-1-i])
	}
	return strings.Join(words, " ")
}

func (q *quoteIndex) add(text io.RuneScanner) error {
	var w window
	err := scanWords(text, func(word []byte) bool {
		w.push(q.seed, word)
		if w.length == quoteWords {
			q.hashes[quoteWords] = append(q.hashes[quoteWords], w.hash(quoteWords))
		}
		return true
	})
	if shortestText <= w.length && w.length < quoteWords {
		q.hashes[w.length] = append(q.hashes[w.length], w.hash(w.length))
	}
	return err
}

// sort prepares the index for searching. Call it after the last add and before the first find.
func (q *quoteIndex) sort() {
	for _, hashes := range q.hashes {
		slices.Sort(hashes)
	}
}

// find returns the first quote in a text, or "".
func (q *quoteIndex) find(text io.Reader) (quote string, _ error) {
	runes, ok := text.(io.RuneScanner)
	if !ok {
		runes = bufio.NewReader(text)
	}
	var w window
	err := scanWords(runes, func(word []byte) bool {
		w.push(q.seed, word)
		for length := shortestText; length <= w.length && quote == ""; length++ {
			if _, found := slices.BinarySearch(q.hashes[length], w.hash(length)); found {
				quote = w.text(length)
			}
		}
		return quote == ""
	})
	return quote, err
}
