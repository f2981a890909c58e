// Package text finds the words, sentences, parts of speech and names of a text,
// and matches word lists against them. It never rewrites its input: every
// result points into the text by byte offsets.
package text

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/cases"
	"golang.org/x/text/unicode/norm"
)

// A Span is the bytes [Start, End) of a text.
type Span struct{ Start, End int }

// In returns the span's part of the text that it was found in.
func (s Span) In(text string) string { return text[s.Start:s.End] }

// Words splits a text at white space, as `wc -w` does, except that the marks which French sets off with a space stay
// with their word. Chinese and Japanese have no spaces, so each of their characters starts a word.
func Words(text string) []Span {
	words := make([]Span, 0, len(text)/6+1)
	// lettersEnd is where the word's last letter or digit ends, or 0 if it has none yet. opened says that the
	// previous word is an opening French quote, which the next word joins.
	start, lettersEnd, ideographic, opened := -1, 0, false, false
	finish := func(end int) {
		last := len(words) - 1
		joins := opened || lettersEnd == 0 && last >= 0 && strings.ContainsRune("!?;:»›", firstRune(text[start:end]))
		if joins && !breaksParagraph(text[words[last].End:start]) {
			words[last].End = end
		} else {
			words = append(words, Span{start, end})
		}
		opened = lettersEnd == 0 && strings.ContainsRune("«‹", lastRune(text[start:end]))
	}
	for i, r := range text {
		switch {
		case 'a' <= r && r <= 'z' && lettersEnd == i && start >= 0 && !ideographic:
			lettersEnd++ // the usual case, made quick
		case isSpace(r):
			if start >= 0 {
				finish(i)
			}
			start, lettersEnd, ideographic = -1, 0, false
		default:
			if start < 0 {
				start = i
			}
			if !isAlphanumeric(r) {
				continue
			}
			if lettersEnd > 0 && (ideographic || IsIdeograph(r) || strings.ContainsFunc(text[lettersEnd:i], isWideStop)) {
				cut := lettersEnd + openingMarks(text[lettersEnd:i])
				finish(cut)
				start = cut
			}
			lettersEnd, ideographic = i+utf8.RuneLen(r), IsIdeograph(r)
		}
	}
	if start >= 0 {
		finish(len(text))
	}
	return words
}

// ParagraphEnds returns, for each paragraph, how many of the words lie before
// its end. A blank line ends a paragraph; a single line break does not.
func ParagraphEnds(text string, words []Span) []int {
	var ends []int
	for i := 1; i < len(words); i++ {
		if breaksParagraph(text[words[i-1].End:words[i].Start]) {
			ends = append(ends, i)
		}
	}
	if len(words) > 0 {
		ends = append(ends, len(words))
	}
	return ends
}

func breaksParagraph(gap string) bool {
	if len(gap) < 2 {
		return false
	}
	return strings.Count(gap, "\n") > 1 || strings.Count(gap, "\r") > 1 || strings.ContainsRune(gap, '\u2029')
}

// HasLetters reports whether a text holds a letter or a digit.
func HasLetters(text string) bool { return strings.ContainsFunc(text, isAlphanumeric) }

// Fold returns the form in which words are compared: without case, composed
// (NFC), and with straight quotes. Texts and word lists are folded alike.
func Fold(word string) string {
	if isASCII(word) {
		return strings.ToLower(word)
	}
	return norm.NFC.String(cases.Fold().String(strings.Map(plain, word)))
}

// FoldLabel returns the form in which label values are compared when items are grouped, so that "Poe" and "poe "
// are one group. Samples are drawn from this form, so changing it would change results.
func FoldLabel(value string) string { return strings.ToLower(strings.TrimSpace(value)) }

// plain straightens a quote or hyphen, and drops a soft hyphen.
func plain(r rune) rune {
	switch r {
	case '‘', '’', '‚', 'ʼ':
		return '\''
	case '“', '”', '„', '«', '»':
		return '"'
	case '‐', '‑':
		return '-'
	case softHyphen:
		return -1
	}
	return r
}

const (
	softHyphen    = '\u00ad'
	byteOrderMark = '\ufeff'
)

func isSpace(r rune) bool { return unicode.IsSpace(r) || r == byteOrderMark }

func isAlphanumeric(r rune) bool { return unicode.IsLetter(r) || unicode.IsDigit(r) }

func isASCII(s string) bool {
	for i := range len(s) {
		if s[i] >= utf8.RuneSelf {
			return false
		}
	}
	return true
}

func firstRune(s string) rune {
	r, _ := utf8.DecodeRuneInString(s)
	return r
}

func lastRune(s string) rune {
	r, _ := utf8.DecodeLastRuneInString(s)
	return r
}
