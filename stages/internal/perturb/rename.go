package perturb

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/flow/flow/internal/stats"
	"github.com/flow/flow/internal/text"
)

// New names are a start and an ending. They serve as first names or surnames, and say nothing of gender.
const (
	nameStarts  = "Ald Bex Bren Cal Cor Dal Den El Fen Gar Hal Hen Jes Kel Lan Lin Mar Mer Nor Pem Ral Ren Sel Tal Wen"
	nameEndings = "by cott dry ley lin mere ney rick sey stow ton vey wick"
)

// personNames says which words of a text are persons' names. A word is looked up in lower case, as Token.Folded.
type personNames struct {
	// isName holds the words of persons' names, and isCommon every word that occurs without a capital.
	isName, isCommon map[string]bool
	// mentions holds, for each passage, the words that were read as part of a person's name.
	mentions []map[text.Span]bool
}

func (s *source) findPersonNames() personNames {
	c := personNames{isName: map[string]bool{}, isCommon: map[string]bool{}}
	var mentions [][]text.Mention
	for _, passage := range s.analyze() {
		mentions = append(mentions, s.cues.Mentions(passage))
		for _, token := range passage.Tokens {
			if !isCapitalised(token.In(passage.Text)) {
				c.isCommon[token.Folded] = true
			}
		}
	}
	seenMidSentence := map[string]bool{}
	for i, names := range text.SortNames(mentions) {
		c.mentions = append(c.mentions, map[text.Span]bool{})
		for _, span := range names.PersonWords {
			c.mentions[i][span] = true
		}
		for _, sentence := range s.analyze()[i].Sentences {
			for j, token := range sentence {
				if !c.mentions[i][token.Span] || utf8.RuneCountInString(token.Folded) == 1 || s.cues.Title.Has(token) {
					continue
				}
				// A common word must show its capital inside a sentence, or "But Jones" would be a name. If the tagger
				// does not take it for a proper noun, it must do so twice.
				midSentence := j > 0 && (sentence[j-1].Class != text.Mark || strings.Contains(",.", sentence[j-1].Folded))
				if !c.isCommon[token.Folded] || midSentence && (isProperNoun(token) || seenMidSentence[token.Folded]) {
					c.isName[token.Folded] = true
				}
				seenMidSentence[token.Folded] = seenMidSentence[token.Folded] || midSentence
			}
		}
	}
	return c
}

// renames reports whether a token is to be renamed. A name that is also a common word, such as Will, is renamed only
// where it was read as a name.
func (c personNames) renames(passage int, token text.Token) bool {
	return c.isName[token.Folded] && (!c.isCommon[token.Folded] || c.mentions[passage][token.Span])
}

func isProperNoun(token text.Token) bool { return strings.HasPrefix(token.Tag, "NNP") }

func isCapitalised(word string) bool {
	first, _ := utf8.DecodeRuneInString(word)
	return unicode.IsUpper(first)
}

// rename gives each word of a person's name one new name throughout the text.
func (s *source) rename(random randomness) (version, error) {
	if !s.language.MayBeEnglish() {
		return version{}, notEnglish
	}
	c := s.findPersonNames()
	if len(c.isName) == 0 {
		return version{}, noChangeError("no names")
	}
	r, newNames, taken := random(0), map[string]string{}, map[string]bool{}
	for _, passage := range s.analyze() {
		for _, token := range passage.Tokens {
			taken[token.Folded] = true
		}
	}
	var listed []string
	v := s.rewrite(func(i int, passage string) (string, int) {
		var b strings.Builder
		at, count := 0, 0
		for _, token := range s.analyze()[i].Tokens {
			if !c.renames(i, token) {
				continue
			}
			old := token.In(passage)
			if newNames[token.Folded] == "" {
				newNames[token.Folded] = drawName(r, taken)
				listed = append(listed, old+" → "+newNames[token.Folded])
			}
			name := newNames[token.Folded]
			if old == strings.ToUpper(old) {
				name = strings.ToUpper(name)
			}
			b.WriteString(passage[at:token.Start] + name)
			at, count = token.End, count+1
		}
		return b.String() + passage[at:], count
	})
	slices.Sort(listed)
	v.names = strings.Join(listed, ", ")
	return v, nil
}

// drawName draws a name that is not taken, and takes it. If it finds too many taken, it makes longer names.
func drawName(r *stats.Rand, taken map[string]bool) string {
	starts, endings := strings.Fields(nameStarts), strings.Fields(nameEndings)
	for attempt := 0; ; attempt++ {
		name := starts[r.IntN(len(starts))]
		for range 1 + attempt/10 {
			name += endings[r.IntN(len(endings))]
		}
		if folded := text.Fold(name); !taken[folded] {
			taken[folded] = true
			return name
		}
	}
}
