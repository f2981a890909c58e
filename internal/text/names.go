package text

import (
	"slices"
	"strings"
	"unicode"
)

// A Mention is one occurrence of a name: a run of proper nouns, with evidence from its neighbouring words. The
// tagger finds proper nouns well but its entity labels are unreliable, so this file classifies names itself.
type Mention struct {
	// words are the name's folded words, without any title, and spans says where each stands in the passage.
	words []string
	spans []Span
	// married is true after a title such as Mrs., to tell "Mrs. White" from "Mr. White".
	married bool
	// certain is false if the capital letter may be there only because the word starts a sentence. person, place and
	// thing are the weights of the evidence for each class.
	certain              bool
	person, place, thing int
}

// NameCues holds the word lists that classify names: titles such as Mr., words in place names, capitalised words that
// are not names, and verbs of speech.
type NameCues struct{ Title, Place, NotName, Speech *Lexicon }

// Mentions finds the names in a passage.
func (c NameCues) Mentions(p Passage) []Mention {
	var mentions []Mention
	for _, sentence := range p.Sentences {
		sentence = withoutStops(sentence)
		for start := 0; start < len(sentence); start++ {
			end := start
			for end < len(sentence) && c.isNamePart(p.Text, sentence, end) {
				end++
			}
			if mention := c.mention(sentence, start, end); len(mention.words) > 0 {
				mentions = append(mentions, mention)
			}
			start = end
		}
	}
	return mentions
}

// withoutStops drops the full stops of a sentence, so that "Mr. J. Brown" is one run.
func withoutStops(sentence []Token) []Token {
	return slices.DeleteFunc(slices.Clone(sentence), func(token Token) bool { return token.Folded == "." })
}

func (c NameCues) isNamePart(text string, sentence []Token, i int) bool {
	token := sentence[i]
	written := token.In(text)
	if token.Class != Word || !unicode.IsUpper(firstRune(written)) || c.NotName.Has(token) {
		return false
	}
	if len(written) > 1 && !strings.ContainsFunc(written, unicode.IsLower) {
		return false // a heading, or shouting
	}
	return strings.HasPrefix(token.Tag, "NNP") || c.Title.Has(token) || !alwaysCapitalised(sentence, i) &&
		token.Tag != "DT" && token.Tag != "PRP"
}

// alwaysCapitalised reports whether any word would have a capital here.
func alwaysCapitalised(sentence []Token, i int) bool {
	return i == 0 || sentence[i-1].Class == Mark && sentence[i-1].Folded != ","
}

func (c NameCues) mention(sentence []Token, start, end int) Mention {
	if start == end {
		return Mention{}
	}
	m := Mention{certain: !alwaysCapitalised(sentence, start) || end-start > 1}
	name := sentence[start:end]
	for len(name) > 0 && c.Title.Has(name[0]) {
		m.married = slices.Contains([]string{"mrs", "lady", "madame", "mme", "frau"}, name[0].Folded)
		m.person, name = 6, name[1:]
	}
	for _, token := range name {
		m.words, m.spans = append(m.words, token.Folded), append(m.spans, token.Span)
	}
	if m.person == 0 && len(name) > 1 && (c.Place.Has(name[0]) || c.Place.Has(name[len(name)-1])) {
		m.place = 4
	}
	var before, after Token
	if start > 0 {
		before = sentence[start-1]
	}
	if end < len(sentence) {
		after = sentence[end]
	}
	c.weighNeighbours(&m, before, after)
	return m
}

func (c NameCues) weighNeighbours(m *Mention, before, after Token) {
	switch {
	case c.Speech.Has(before) || c.Speech.Has(after):
		m.person += 3
		m.certain = true
	case before.Folded == "the" || before.Folded == "a" || before.Folded == "an":
		m.thing += 2
	case after.Folded == "'s":
		m.person++
	case slices.Contains([]string{"in", "into", "near", "through", "across", "throughout"}, before.Folded):
		m.place += 3
	case slices.Contains([]string{"at", "from", "to", "toward", "towards"}, before.Folded):
		m.place++
	case after.Tag == "VBD" || after.Tag == "VBZ" || before.Folded == "with":
		m.person += 2
	case before.Folded == "," && after.Class == Mark:
		m.person++ // addressed: "Come in, Ada."
	}
}

// Names are the mentions in one passage. A person or place has one key throughout its story.
type Names struct {
	// All counts every name, including those of ships and clubs, and those that could not be classified.
	All             int
	Persons, Places []string
	// PersonWords are the words of the persons' names in the passage, without their titles.
	PersonWords []Span
}

// SortNames classifies names with the evidence of the whole story, and returns each passage's persons and places.
func SortNames(passages [][]Mention) []Names {
	pooled := map[string]Mention{}
	for _, mentions := range passages {
		for _, m := range mentions {
			sum := pooled[m.full()]
			pooled[m.full()] = Mention{certain: sum.certain || m.certain, person: sum.person + m.person,
				place: sum.place + m.place, thing: sum.thing + m.thing}
		}
	}
	surnames := surnamesOf(passages, pooled)
	names := make([]Names, len(passages))
	for i, mentions := range passages {
		for _, m := range mentions {
			evidence := pooled[m.full()]
			if !evidence.certain && evidence.person < 4 {
				continue
			}
			names[i].All++
			if evidence.isPerson() {
				names[i].Persons = append(names[i].Persons, m.personKey(surnames))
				names[i].PersonWords = append(names[i].PersonWords, m.spans...)
			} else if evidence.place > 0 && 2*evidence.place >= evidence.thing {
				names[i].Places = append(names[i].Places, m.full())
			}
		}
	}
	return names
}

// surnamesOf maps a first name to the surname that it is first seen with.
func surnamesOf(passages [][]Mention, pooled map[string]Mention) map[string]string {
	surnames := map[string]string{}
	for _, mentions := range passages {
		for _, m := range mentions {
			if _, seen := surnames[m.words[0]]; !seen && len(m.words) > 1 && pooled[m.full()].isPerson() {
				surnames[m.words[0]] = m.words[len(m.words)-1]
			}
		}
	}
	return surnames
}

func (m Mention) full() string { return strings.Join(m.words, " ") }

func (m Mention) isPerson() bool { return m.person > m.place && m.person > m.thing }

func (m Mention) personKey(surnames map[string]string) string {
	key := m.words[len(m.words)-1]
	if surname, ok := surnames[key]; ok && len(m.words) == 1 {
		key = surname
	}
	if m.married {
		return "mrs " + key
	}
	return key
}
