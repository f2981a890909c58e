package token

import (
	"container/heap"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// bpe is the byte-level byte-pair encoding of GPT-2 and RoBERTa.
type bpe struct {
	bytes  [256]int32
	merges map[[2]int32]merge
	// prefixSpace puts a space before the text, so that its first word is spelt like any other.
	prefixSpace bool
}

type merge struct{ rank, id int32 }

// A pair is written as "a b" in older files, and as ["a", "b"] in newer ones.
type pair [2]string

func (p *pair) UnmarshalJSON(data []byte) error {
	if data[0] == '[' {
		return json.Unmarshal(data, (*[2]string)(p))
	}
	var both string
	err := json.Unmarshal(data, &both)
	p[0], p[1], _ = strings.Cut(both, " ")
	return err
}

func (t *Tokenizer) parseBPE(f *file) (model, error) {
	var source struct {
		Vocab        map[string]int32
		Merges       []pair
		IgnoreMerges bool   `json:"ignore_merges"`
		Prefix       string `json:"continuing_subword_prefix"`
		Suffix       string `json:"end_of_word_suffix"`
	}
	if err := json.Unmarshal(f.Model, &source); err != nil {
		return nil, err
	}
	split := f.PreTokenizer.flat()[0]
	if (split.UseRegex != nil && !*split.UseRegex) || source.IgnoreMerges || source.Prefix+source.Suffix != "" {
		return nil, errors.New("byte-level BPE is supported only with GPT-2's settings (no ignore_merges, prefix or suffix)")
	}
	var lookupErr error
	lookUp := func(piece string) int32 {
		id, ok := source.Vocab[piece]
		if !ok || t.registerID(id) != nil {
			lookupErr = fmt.Errorf("the vocabulary lacks %q", piece)
		}
		return id
	}
	b := &bpe{merges: make(map[[2]int32]merge, len(source.Merges)), prefixSpace: split.AddPrefixSpace}
	// The vocabulary writes a printable byte as itself, and the others in order from U+0100.
	standIn := rune(256)
	for c := range rune(256) {
		if c == ' ' || !unicode.IsPrint(c) {
			b.bytes[c] = lookUp(string(standIn))
			standIn++
		} else {
			b.bytes[c] = lookUp(string(c))
		}
	}
	for rank, p := range source.Merges {
		b.merges[[2]int32{lookUp(p[0]), lookUp(p[1])}] = merge{int32(rank), lookUp(p[0] + p[1])}
	}
	return b, lookupErr
}

func (b *bpe) encode(tokens []Token, text string, offset int) []Token {
	if b.prefixSpace && text != "" && text[0] != ' ' {
		first := len(tokens)
		tokens = b.encode(tokens, " "+text, offset-1)
		tokens[first].Start = offset
		return tokens
	}
	var work merger
	for text != "" {
		n := wordLength(text)
		tokens = work.merge(b, tokens, text[:n], offset)
		text, offset = text[n:], offset+n
	}
	return tokens
}

type class int

const (
	other class = iota
	letter
	number
	space
)

func classOf(r rune) class {
	switch {
	case unicode.IsLetter(r):
		return letter
	case unicode.IsNumber(r):
		return number
	case unicode.IsSpace(r):
		return space
	}
	return other
}

// wordLength measures the word at the start of text: a contraction, or a run of one class with
// at most one space before it. A run of white space leaves its last character to what follows.
func wordLength(text string) int {
	if text[0] == '\'' {
		for _, ending := range [...]string{"s", "t", "re", "ve", "m", "ll", "d"} {
			if strings.HasPrefix(text[1:], ending) {
				return 1 + len(ending)
			}
		}
	}
	start := 0
	if text[0] == ' ' && len(text) > 1 {
		start = 1
	}
	first, _ := utf8.DecodeRuneInString(text[start:])
	run, last := classOf(first), 0
	for i, r := range text[start:] {
		if classOf(r) != run {
			if run == space && last > 0 {
				return last
			}
			return start + i
		}
		last = start + i
	}
	return len(text)
}

// A merger applies BPE merges to a word's bytes, lowest rank first, in O(n log n) time. Each symbol is stored at
// the index of its first byte.
type merger struct {
	symbols []symbol
	queue   []candidate
}

type symbol struct {
	id             int32 // negative once joined to the symbol before
	previous, next int
}

type candidate struct {
	merge
	at int
}

func (m *merger) Len() int      { return len(m.queue) }
func (m *merger) Swap(i, j int) { m.queue[i], m.queue[j] = m.queue[j], m.queue[i] }
func (m *merger) Less(i, j int) bool {
	a, b := m.queue[i], m.queue[j]
	return a.rank < b.rank || (a.rank == b.rank && a.at < b.at)
}

// Push and Pop ignore their values, and callers use the queue directly, so that no candidate is allocated on the
// heap.
func (m *merger) Push(any) {}
func (m *merger) Pop() any {
	m.queue = m.queue[:len(m.queue)-1]
	return nil
}

// mergeAt is the merge of a symbol with the next, if there is one.
func (m *merger) mergeAt(b *bpe, at int) (merge, bool) {
	if at < 0 || m.symbols[at].next == len(m.symbols) {
		return merge{}, false
	}
	found, ok := b.merges[[2]int32{m.symbols[at].id, m.symbols[m.symbols[at].next].id}]
	return found, ok
}

func (m *merger) enqueue(b *bpe, at int) {
	if found, ok := m.mergeAt(b, at); ok {
		m.queue = append(m.queue, candidate{found, at})
		heap.Push(m, nil)
	}
}

func (m *merger) merge(b *bpe, tokens []Token, word string, offset int) []Token {
	m.symbols = m.symbols[:0]
	for i := range len(word) {
		m.symbols = append(m.symbols, symbol{b.bytes[word[i]], i - 1, i + 1})
	}
	for i := range len(word) {
		m.enqueue(b, i)
	}
	for m.Len() > 0 {
		best := m.queue[0]
		heap.Pop(m)
		if now, ok := m.mergeAt(b, best.at); !ok || now != best.merge {
			continue // one of the two has since been joined to another
		}
		left := &m.symbols[best.at]
		right := &m.symbols[left.next]
		left.id, left.next, right.id = best.id, right.next, -1
		if left.next < len(word) {
			m.symbols[left.next].previous = best.at
		}
		m.enqueue(b, left.previous)
		m.enqueue(b, best.at)
	}
	for at := 0; at < len(word); at = m.symbols[at].next {
		tokens = append(tokens, Token{m.symbols[at].id, at > 0, offset + at, offset + m.symbols[at].next})
	}
	return tokens
}
