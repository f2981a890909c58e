package text

import (
	"fmt"
	"slices"
	"strings"
	"sync"
	"unicode"
	"unicode/utf8"

	"github.com/jdkato/prose/v3/segment"
)

var punkt = sync.OnceValue(func() *segment.Segmenter {
	return mustLoad(segment.New())
})

// mustLoad panics on an error from loading data that is built into the binary, which only a broken build can
// cause.
func mustLoad[T any](value T, err error) T {
	if err != nil {
		panic(fmt.Sprintf("text: built-in data does not load: %v", err))
	}
	return value
}

// SentenceEnds is Language.SentenceEnds for a text whose language is to be detected.
func SentenceEnds(text string, words []Span) []int {
	return LanguageOf("", text).SentenceEnds(text, words)
}

// SentenceEnds returns, for each sentence, the number of words up to its end. The end of a paragraph always ends a
// sentence. Line breaks and the style of quotes make no difference.
func (l Language) SentenceEnds(text string, words []Span) []int {
	var ends []int
	first := 0
	for _, last := range ParagraphEnds(text, words) {
		for i := first + 1; i < last; i++ {
			word := words[i-1].In(text)
			if end := lastRune(word); isAlphanumeric(end) || end == ',' || i-1 == first && isListNumber(word) {
				continue
			}
			next := i
			if next+1 < last && strings.Trim(words[next].In(text), dashes) == "" {
				next++ // A dash that opens a speech belongs to the new sentence.
			}
			if l.endsSentence(word, words[next].In(text), text[words[next].Start:words[last-1].End]) {
				ends, first = append(ends, i), i
			}
		}
		ends, first = append(ends, last), last
	}
	return ends
}

// isListNumber reports whether a word is like "2." or "2.1.".
func isListNumber(word string) bool {
	number, _, found := strings.Cut(word, ".")
	return found && isShortNumber(number, 2) && strings.Trim(word, digits+".)") == ""
}

// endsSentence reports whether a sentence ends between two words. rest is the paragraph from the second word on.
func (l Language) endsSentence(word, next, rest string) bool {
	bare := strings.TrimRightFunc(withoutNoteMark(word), isCloser)
	mark := lastRune(bare)
	if mark != '…' && !unicode.Is(unicode.Sentence_Terminal, mark) {
		return false
	}
	opening := strings.TrimLeftFunc(next, func(r rune) bool { return !isAlphanumeric(r) })
	switch first := firstRune(opening); {
	case opening == "" || unicode.IsLower(first) && !isWideStop(mark):
		return false
	case isWideStop(mark) || IsIdeograph(first):
		return endsUnspacedSentence(bare, len(bare) < len(word), rest)
	case mark != '.' || strings.HasSuffix(bare, ".."):
		return true
	}
	return l.stopEndsSentence(afterPunctuation(bare), opening)
}

// withoutNoteMark drops a reference to a note, as in "so.[12]" and "so.¹²".
func withoutNoteMark(word string) string {
	for strings.HasSuffix(word, "]") {
		before, ok := strings.CutSuffix(strings.TrimRight(word[:len(word)-1], digits+",-–"), "[")
		if !ok {
			break
		}
		word = before
	}
	if lastRune(word) <= unicode.MaxASCII {
		return word
	}
	return strings.TrimRight(word, "⁰¹²³⁴⁵⁶⁷⁸⁹†‡")
}

// afterPunctuation drops the quotes, dashes and words that are joined to the front of a word: `said—"Mr.` gives `Mr.`.
func afterPunctuation(word string) string {
	before := strings.TrimRightFunc(word, func(r rune) bool {
		return isAlphanumeric(r) || r == '.' || r == '°' || plain(r) == '\'' || unicode.IsMark(r)
	})
	return strings.TrimLeftFunc(word[len(before):], isCloser)
}

// stopEndsSentence decides for a word that ends in a full stop, before one that does not start with a small letter.
func (l Language) stopEndsSentence(word, next string) bool {
	rules, bare := l.rules(), strings.TrimSuffix(word, ".")
	folded, capital := Fold(bare), unicode.IsUpper(firstRune(bare))
	afterNext := strings.TrimLeftFunc(next, isAlphanumeric)
	next = next[:len(next)-len(afterNext)]
	letter, english := utf8.RuneCountInString(folded) == 1 && unicode.IsLetter(firstRune(bare)), rules == englishRules()
	beforeOpener := func() bool { return !strings.HasPrefix(afterNext, ".") && rules.openers[Fold(next)] }
	switch {
	case capital && rules.titles[folded], rules.connectives[folded] && (!letter || !capital):
		return false
	case rules.references[folded] && isReferenceNumber(next, afterNext):
		return false
	case english && bare == "I", folded == "я" && !capital:
		return true
	case english && folded == "no":
		return !unicode.IsDigit(firstRune(next))
	case letter && capital:
		// An initial, unless what follows cannot be a name, as "Le Goff" can.
		return beforeOpener() && !slices.Contains([]string{"Le", "La", "El", "Du", "Des"}, next)
	case rules.abbreviations[folded]:
		return beforeOpener()
	case english:
		// The Punkt sentence splitter looks only at a pair of words, so it is given no more.
		return len(punkt().Segment(strings.Map(plain, word)+" "+next+" x")) > 1
	case letter, isDotted(folded), l == "de" && isOrdinal(bare):
		return beforeOpener()
	}
	return true
}

const digits = "0123456789"

func isShortNumber(word string, maxDigits int) bool {
	return word != "" && len(word) <= maxDigits && strings.Trim(word, digits) == ""
}

func isRomanNumeral(word string) bool { return word != "" && strings.Trim(word, "IVXL") == "" }

// isReferenceNumber reports whether a word is like "2", "S1" or "IV". "I" counts only before punctuation.
func isReferenceNumber(word, after string) bool {
	return strings.ContainsAny(word, digits) || isRomanNumeral(word) && (word != "I" || strings.ContainsAny(after, ",.:;)"))
}

// isOrdinal reports whether a German stop may belong to the number before it: "am 3. Mai", "Karl V.", "am 3.5.".
func isOrdinal(word string) bool {
	day, month, _ := strings.Cut(word, ".")
	return isShortNumber(word, 3) || isRomanNumeral(word) || isShortNumber(day, 2) && isShortNumber(month, 2)
}

// isDotted reports whether a word is an abbreviation with stops inside, such as "u.a" or "т.д".
func isDotted(word string) bool {
	at := strings.LastIndexByte(word, '.')
	return at > 0 && utf8.RuneCountInString(word[at+1:]) == 1 && unicode.IsLetter(lastRune(word))
}

// isCloser reports whether a mark may follow the one that ends a sentence. German closes with the quotes that
// others open with, and French puts a space before them.
func isCloser(r rune) bool {
	r = plain(r)
	return r == '"' || r == '\'' || r == '_' || r == '*' || isSpace(r) || unicode.In(r, unicode.Pe, unicode.Pf, unicode.Pi)
}
