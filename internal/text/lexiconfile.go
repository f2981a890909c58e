package text

import (
	"embed"
	"errors"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/flow/flow/internal/charset"
)

//go:embed lexicons/*.txt
var builtinLexicons embed.FS

// maxPhrase is the most tokens in an entry. A longer entry is probably a list whose separators are missing.
const maxPhrase = 8

// LexiconNames lists the built-in lexicons, sorted.
func LexiconNames() []string {
	var names []string
	for _, file := range mustLoad(builtinLexicons.ReadDir("lexicons")) {
		names = append(names, strings.TrimSuffix(file.Name(), ".txt"))
	}
	return names
}

// BuiltinLexiconSource returns the entries of one of LexiconNames, as LexiconSource does.
func BuiltinLexiconSource(name string) string {
	return oneLine(strings.Split(string(mustLoad(builtinLexicons.ReadFile("lexicons/"+name+".txt"))), "\n"))
}

// LexiconSource checks a lexicon file, and returns its entries as one line of UTF-8 without comments.
func LexiconSource(data []byte) (string, error) {
	if d, err := ParseDictionary(data); err != nil {
		return "", err
	} else if !d.IsList() {
		return "", errors.New("the file has scores or classes, where a plain list of words is needed")
	}
	lines, err := decodeLines(data)
	return oneLine(lines), err
}

func oneLine(lines []string) string {
	var entries []string
	for _, line := range lines {
		line, _, _ = strings.Cut(line, "#")
		if strings.TrimSpace(line) != "" {
			entries = append(entries, strings.TrimSpace(line))
		}
	}
	return strings.Join(entries, ", ")
}

// BuiltinLexicon parses one of LexiconNames.
func BuiltinLexicon(name string) *Lexicon {
	return mustLoad(ParseLexicon([]byte(BuiltinLexiconSource(name))))
}

// ParseLexicon reads entries that are separated by line ends, commas, semicolons or tabs. "#" starts a comment,
// "=word" is never inflected, and "stem*" matches any word that starts with stem.
func ParseLexicon(data []byte) (*Lexicon, error) {
	lines, err := decodeLines(data)
	if err != nil {
		return nil, err
	}
	lexicon := &Lexicon{}
	for i, line := range lines {
		line, _, _ = strings.Cut(line, "#")
		for typed := range strings.FieldsFuncSeq(line, func(r rune) bool { return r == ',' || r == ';' || r == '\t' }) {
			typed = strings.TrimSpace(typed)
			entry := strings.TrimSpace(strings.Trim(Fold(typed), `"`))
			if err := lexicon.addEntry(entry); err != nil {
				return nil, fmt.Errorf("line %d: %.60q %w", i+1, typed, err)
			}
			if nonWord := firstNonWord(entry); nonWord != "" && lexicon.warning == "" {
				lexicon.warning = fmt.Sprintf("line %d: %.60q counts only where a text has the %q too; list bare words and phrases",
					i+1, typed, nonWord)
			}
		}
	}
	return lexicon, nil
}

// Warning names the first entry with a bullet, quote, number or the like, which was probably not meant to be matched.
func (l *Lexicon) Warning() string { return l.warning }

// firstNonWord returns the first token of an entry that has no letters, or "" if there is none.
func firstNonWord(entry string) string {
	entry = strings.TrimSuffix(strings.TrimPrefix(entry, "="), "*")
	if !strings.ContainsFunc(entry, func(r rune) bool { return r != ' ' && !unicode.IsLetter(r) }) {
		return ""
	}
	first, _, _ := strings.Cut(entry, " ")
	for i, token := range Tokens(entry) {
		if text := token.In(entry); !strings.ContainsFunc(text, unicode.IsLetter) && (i > 0 || !isClitic(first)) {
			return text
		}
	}
	return ""
}

func (l *Lexicon) addEntry(entry string) error {
	if entry == "" {
		return nil
	}
	entry, exact := strings.CutPrefix(entry, "=")
	entry, isPrefix := strings.CutSuffix(entry, "*")
	phrase := phraseOf(entry)
	switch {
	case !strings.ContainsFunc(entry, unicode.IsLetter):
		return errors.New("is no word: list only words and phrases, or give each one a line with its score")
	case len(phrase) > maxTablePhrase || len(phrase) > maxPhrase && !IsIdeograph(firstRune(entry)):
		return fmt.Errorf("is over %d words long: put a comma or a line end between entries", maxPhrase)
	case strings.Contains(entry, "*") || isPrefix && len(phrase) > 1:
		return errors.New(`has a misplaced "*", which may only end a single word`)
	case isPrefix:
		l.addPrefix(phrase[0])
	default:
		l.add(phrase, exact)
	}
	return nil
}

// phraseOf splits an entry as the text will be split. It may start with a clitic.
func phraseOf(entry string) []string {
	var phrase []string
	if first, rest, _ := strings.Cut(entry, " "); isClitic(first) {
		phrase, entry = []string{first}, rest
	}
	for _, token := range Tokens(entry) {
		phrase = append(phrase, token.Folded)
	}
	return phrase
}

// decodeLines decodes a word list and splits it into lines.
func decodeLines(data []byte) ([]string, error) {
	data, err := charset.DecodeUTF8(data)
	if err != nil {
		return nil, err
	}
	lines := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(string(data)), "\n")
	for i, line := range lines {
		// These are valid UTF-8, but mean a damaged file or UTF-16 with no byte-order mark. No entry would match.
		if strings.ContainsRune(line, utf8.RuneError) || strings.ContainsRune(line, 0) {
			return nil, fmt.Errorf("line %d is not UTF-8; save the file as UTF-8", i+1)
		}
	}
	return lines, nil
}
