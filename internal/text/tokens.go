package text

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// A Token is a word, a punctuation mark, or a clitic: a contracted ending such as n't.
type Token struct {
	Span
	Class Class
	// Folded is the token in lower case, as Fold gives it. Every dash is "—", and every ellipsis "…".
	Folded string
	// Tag is the Penn Treebank part of speech, set by Analyze.
	Tag string
}

// A Class says what a token is.
type Class uint8

// The classes of token.
const (
	Word   Class = iota
	Clitic       // the n't of "didn't", or the 's of "Ada's"
	Mark
)

// Tokens splits a text into runs of letters and digits, in any script, and marks.
// A hyphen between two words separates them, and is no token.
func Tokens(text string) []Token {
	tokens := make([]Token, 0, len(text)/4)
	for i := 0; i < len(text); {
		r, size := utf8.DecodeRuneInString(text[i:])
		end := i + size
		switch {
		case isSpace(r) || unicode.Is(unicode.Cf, r):
		case isAlphanumeric(r) && plain(r) != '\'':
			end = wordEnd(text, i)
			tokens = appendWord(tokens, text, Span{i, end})
		case plain(r) == '-' && isAlphanumeric(lastRune(text[:i])) && isAlphanumeric(firstRune(text[end:])):
		default:
			folded, size := mark(text[i:])
			end = i + size
			tokens = append(tokens, Token{Span: Span{i, end}, Class: Mark, Folded: folded})
		}
		i = end
	}
	return tokens
}

func wordEnd(text string, start int) int {
	previous, size := utf8.DecodeRuneInString(text[start:])
	end := start + size
	for end < len(text) && !IsIdeograph(previous) {
		r, size := utf8.DecodeRuneInString(text[end:])
		if !continuesWord(previous, r, text[end+size:]) {
			break
		}
		previous, end = r, end+size
	}
	return end
}

func continuesWord(previous, r rune, rest string) bool {
	switch {
	case plain(r) == '\'':
		return unicode.IsLetter(firstRune(rest))
	case r == '.' || r == ',':
		return unicode.IsDigit(previous) && unicode.IsDigit(firstRune(rest))
	}
	return isAlphanumeric(r) && !IsIdeograph(r) || r == softHyphen || r >= 0x300 && unicode.IsMark(r)
}

func appendWord(tokens []Token, text string, word Span) []Token {
	cut := word.End
	if at := strings.LastIndexFunc(word.In(text), func(r rune) bool { return plain(r) == '\'' }); at > 0 {
		at += word.Start
		if isClitic(Fold(text[at:word.End])) {
			cut = at
		} else if at-1 > word.Start && Fold(text[at-1:word.End]) == "n't" {
			cut = at - 1
		}
	}
	tokens = append(tokens, Token{Span: Span{word.Start, cut}, Folded: Fold(text[word.Start:cut])})
	if cut < word.End {
		tokens = append(tokens, Token{Span: Span{cut, word.End}, Class: Clitic, Folded: Fold(text[cut:word.End])})
	}
	return tokens
}

func isClitic(folded string) bool {
	switch folded {
	case "n't", "'s", "'d", "'ll", "'m", "'re", "'ve":
		return true
	}
	return false
}

const dashes = "-–—―"

// mark reads the punctuation at the start of a text, and returns its folded form and its length in bytes.
func mark(text string) (string, int) {
	r, size := utf8.DecodeRuneInString(text)
	switch {
	case strings.ContainsRune(dashes, r):
		return "—", len(text) - len(strings.TrimLeft(text, dashes))
	case strings.HasPrefix(text, "..") || strings.HasPrefix(text, ". . ."):
		return "…", len(strings.TrimRight(text[:len(text)-len(strings.TrimLeft(text, ". "))], " "))
	case strings.HasPrefix(text, "……"):
		return "…", 2 * size
	case r == '？':
		return "?", size
	case r == '！':
		return "!", size
	case r == '，' || r == '、':
		return ",", size
	case r == '；':
		return ";", size
	}
	return Fold(text[:size]), size
}

// A Passage is a text with its tagged tokens.
type Passage struct {
	Text   string
	Tokens []Token
	// Sentences are the parts of Tokens, in order.
	Sentences [][]Token
}

// Analyze finds a text's tokens and sentences. It tags them only if the text may be English.
func (l Language) Analyze(text string) Passage {
	p := Passage{Text: text, Tokens: Tokens(text)}
	if l == "fr" || l == "it" {
		p.Tokens = splitElidedTokens(text, p.Tokens)
	}
	words, rest := Words(text), p.Tokens
	for _, end := range l.SentenceEnds(text, words) {
		n := 0
		for n < len(rest) && rest[n].Start < words[end-1].End {
			n++
		}
		if l.MayBeEnglish() {
			tagSentence(text, rest[:n])
		}
		p.Sentences = append(p.Sentences, rest[:n])
		rest = rest[n:]
	}
	return p
}

// treebankForm spells a token as the tagger's training text did.
func treebankForm(text string, token Token) string {
	switch token.Folded {
	case "—":
		return "--"
	case "…":
		return "..."
	case `"`, "'":
		if OpensQuote(text, token) {
			return "``"
		}
		return "''"
	}
	if token.Class != Word {
		return token.Folded
	}
	return strings.Map(plain, token.In(text))
}

// OpensQuote reports whether a quotation mark opens a quotation. It looks at the neighbouring characters, because
// a straight quote does not show its direction.
func OpensQuote(text string, quote Token) bool {
	before, after := lastRune(text[:quote.Start]), firstRune(text[quote.End:])
	switch {
	case quote.End == len(text) || isSpace(after):
		return false
	case quote.Start == 0 || isSpace(before):
		return true
	}
	return isAlphanumeric(after) && !isAlphanumeric(before)
}

// StartsParagraph reports whether the passage's ith token is the first of a paragraph.
func (p Passage) StartsParagraph(i int) bool {
	return i == 0 || breaksParagraph(p.Text[p.Tokens[i-1].End:p.Tokens[i].Start])
}

// CountWords counts the tokens that are words.
func CountWords(tokens []Token) int {
	count := 0
	for _, token := range tokens {
		if token.Class == Word {
			count++
		}
	}
	return count
}
