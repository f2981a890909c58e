package token

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"errors"
	"fmt"
	"regexp"
	"sort"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// A normalizer rewrites a text, by calling replace for each part that it changes, in order.
type normalizer func(text string, replace func(from, to int, with string))

// An edit says that the bytes [from, to) of a text became the bytes [at, end) of the normalized text.
type edit struct{ from, to, at, end int }

// apply returns the normalized text, and the edits that made it.
func (n normalizer) apply(text string) (string, []edit) {
	var out strings.Builder
	var edits []edit
	done := 0
	n(text, func(from, to int, with string) {
		out.WriteString(text[done:from])
		edits = append(edits, edit{from, to, out.Len(), out.Len() + len(with)})
		out.WriteString(with)
		done = to
	})
	out.WriteString(text[done:])
	return out.String(), edits
}

// originalByte returns the bytes of the original text from which one byte of the normalized text came.
func originalByte(edits []edit, offset int) (from, to int) {
	if i := sort.Search(len(edits), func(i int) bool { return edits[i].at > offset }); i > 0 {
		last := edits[i-1]
		if offset < last.end {
			return last.from, last.to
		}
		offset += last.to - last.end
	}
	return offset, offset + 1
}

// normalizer returns one of the steps that come before a Unigram model.
func (s step) normalizer() (normalizer, error) {
	switch s.Type {
	case "":
		return func(string, func(int, int, string)) {}, nil
	case "Precompiled":
		if len(s.Charmap) < 4 || uint64(binary.LittleEndian.Uint32(s.Charmap)) > uint64(len(s.Charmap)-4) {
			return nil, errors.New("the precompiled_charsmap is cut short")
		}
		size := binary.LittleEndian.Uint32(s.Charmap)
		return charmap{s.Charmap[4:][:size], s.Charmap[4:][size:]}.normalize, nil
	case "Replace":
		pattern, err := regexp.Compile(cmp.Or(s.Pattern.Regex, regexp.QuoteMeta(s.Pattern.String)))
		return func(text string, replace func(int, int, string)) {
			for _, match := range pattern.FindAllStringIndex(text, -1) {
				replace(match[0], match[1], s.Content)
			}
		}, err
	case "Strip":
		return func(text string, replace func(int, int, string)) {
			rest := strings.TrimLeftFunc(text, func(r rune) bool { return s.StripLeft && unicode.IsSpace(r) })
			kept := strings.TrimRightFunc(rest, func(r rune) bool { return s.StripRight && unicode.IsSpace(r) })
			replace(0, len(text)-len(rest), "")
			replace(len(text)-len(rest)+len(kept), len(text), "")
		}, nil
	}
	return nil, fmt.Errorf("the normalizer %s is not supported before a Unigram model", s.Type)
}

// A charmap is SentencePiece's table of replacements: a double-array trie whose leaves point into NUL-ended texts.
type charmap struct{ trie, texts []byte }

// normalize tries a short grapheme whole, and then each of its characters, as Hugging Face does.
func (c charmap) normalize(text string, replace func(from, to int, with string)) {
	for at, state := 0, -1; at < len(text); {
		var grapheme string
		grapheme, _, _, state = uniseg.FirstGraphemeClusterInString(text[at:], state)
		end := at + len(grapheme)
		if whole, ok := c.find(grapheme); ok && len(grapheme) < 6 {
			replace(at, end, string(whole))
			at = end
		}
		for at < end {
			r, size := utf8.DecodeRuneInString(text[at:end])
			if one, ok := c.find(string(r)); ok {
				replace(at, at+size, string(one))
			} else if r == utf8.RuneError {
				replace(at, at+size, string(r))
			}
			at += size
		}
	}
}

// find returns the replacement for the shortest start of key that has one.
func (c charmap) find(key string) ([]byte, bool) {
	const isLeaf, hasLeaf, isFar = 1 << 31, 1 << 8, 1 << 9
	unit := func(node uint32) uint32 {
		if uint64(node) >= uint64(len(c.trie)/4) {
			return isLeaf
		}
		return binary.LittleEndian.Uint32(c.trie[4*node:])
	}
	offset := func(unit uint32) uint32 { return unit >> 10 << (unit & isFar >> 6) }
	node := offset(unit(0))
	for i := 0; i < len(key) && key[i] != 0; i++ {
		node ^= uint32(key[i])
		u := unit(node)
		if u&(isLeaf|0xff) != uint32(key[i]) {
			break
		}
		node ^= offset(u)
		if u&hasLeaf != 0 {
			text, _, _ := bytes.Cut(c.texts[min(int(unit(node)&^isLeaf), len(c.texts)):], []byte{0})
			return text, true
		}
	}
	return nil, false
}
