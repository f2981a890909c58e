package text

import (
	"slices"
	"strings"
	"unicode"
)

// This file has the rules for Chinese and Japanese, which have neither spaces nor capitals.

// IsIdeograph reports whether r is a Chinese or Japanese character, kana included. Each one counts as a word.
func IsIdeograph(r rune) bool {
	return r >= 0x2e80 && unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana)
}

// IsUnspaced reports whether r is of a script that puts no spaces between words. Thai is one, but it is an alphabet,
// so code that counts words asks IsIdeograph instead.
func IsUnspaced(r rune) bool {
	return IsIdeograph(r) || r > unicode.MaxLatin1 && unicode.Is(unicode.Thai, r)
}

// isWideStop reports whether r is a Chinese or Japanese mark that ends a sentence.
func isWideStop(r rune) bool { return r == '。' || r == '！' || r == '？' || r == '｡' }

// openingMarks takes the punctuation between two characters. It returns the offset of the first opening quote or
// bracket, which belongs to the second character, or the whole length if there is none.
func openingMarks(marks string) int {
	previous := rune(0)
	for i, r := range marks {
		if unicode.In(r, unicode.Ps, unicode.Pi) || r == '"' && strings.ContainsRune(`"：:`, previous) {
			return i
		}
		previous = r
	}
	return len(marks)
}

// endsUnspacedSentence decides for a word that ends in a stop. closed says that a quote or bracket follows the stop,
// and rest is the paragraph after that.
func endsUnspacedSentence(word string, closed bool, rest string) bool {
	mark := lastRune(word)
	switch {
	case mark == '…' || strings.HasSuffix(word, ".."):
		if !closed {
			return false
		}
	case mark == '.' || mark == '．':
		// A list number or an initial.
		if before := afterPunctuation(strings.TrimRight(word, ".．")); isShortNumber(before, 2) ||
			unicode.IsUpper(lastRune(before)) {
			return false
		}
	}
	if mark == '。' && !closed {
		return true
	}
	return !isInTitle(rest) && !continuesQuote(rest) && (!closed || !namesSpeaker(rest))
}

// lookahead is how many bytes, or about 15 characters, the rules look ahead.
const lookahead = 45

// isInTitle reports whether a Chinese title in 《》 is still open.
func isInTitle(rest string) bool {
	before, _, found := strings.Cut(rest[:min(len(rest), lookahead)], "》")
	return found && !strings.Contains(before, "《")
}

// continuesQuote reports whether a Japanese particle ties what came before into a longer sentence: 「行こう。」と言った。
func continuesQuote(rest string) bool {
	startsWith := func(words ...string) bool {
		return slices.ContainsFunc(words, func(word string) bool { return strings.HasPrefix(rest, word) })
	}
	return startsWith("と", "って", "を", "など") &&
		!startsWith("ところ", "とにかく", "ともかく", "とても", "とうとう", "とたん", "とつぜん", "とりあえず", "ときどき")
}

// namesSpeaker reports whether a short Chinese clause says who spoke the quotation before it: “走吧！”他说。
func namesSpeaker(rest string) bool {
	end := strings.IndexFunc(rest[:min(len(rest), lookahead)], unicode.IsPunct)
	return end > 0 && strings.ContainsRune("，。", firstRune(rest[end:])) &&
		strings.ContainsRune("说說道问問喊答", lastRune(rest[:end]))
}
