package classify

import (
	"cmp"
	"maps"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/flow/flow/engine/stage"
)

// A name is how a text calls a person at one place, such as "Mr. Sherlock Holmes".
type name struct {
	written string
	// title and words are in lower case, and a title is spelt out. words does not include the title.
	title string
	words []string
}

// key is the same for two spellings of one name, such as "DR WATSON" and "Doctor Watson".
func (n name) key() string { return n.title + "|" + strings.Join(n.words, " ") }

var (
	// marriedWomenTitles may come before the husband's name, so "Mrs. Smith" says nothing about "John Smith".
	marriedWomenTitles = strings.Fields("mistress lady madame frau señora signora queen duchess countess baroness")
	otherTitles        = strings.Fields(`mister miss ms master doctor professor sir dame lord king prince princess duke
		count baron captain colonel major general lieutenant sergeant admiral inspector judge reverend father
		mother brother sister uncle aunt monsieur mademoiselle herr fräulein señor señorita don doña signor`)
	shortTitles = map[string]string{
		"mr": "mister", "mrs": "mistress", "ms": "ms", "dr": "doctor", "prof": "professor", "capt": "captain",
		"col": "colonel", "gen": "general", "lt": "lieutenant", "sgt": "sergeant", "rev": "reverend", "m": "monsieur",
		"mme": "madame", "mlle": "mademoiselle",
	}
)

// titleOf returns the title that a word is, or "". Only an abbreviation may end in a full stop, since in "Yes,
// Doctor. Holmes is here" the title is not Holmes's.
func titleOf(word string) string {
	word = strings.ToLower(word)
	if slices.Contains(marriedWomenTitles, word) || slices.Contains(otherTitles, word) {
		return word
	}
	return shortTitles[strings.TrimSuffix(word, ".")]
}

func notInWord(r rune) bool { return !unicode.In(r, unicode.L, unicode.M, unicode.N) }

// readName reads the name in an entity. Most models leave a title out of the entity, so it also looks at the text
// before it. An entity that is only a title or punctuation gives a name with no words.
func readName(before, entity string) name {
	entity = strings.TrimFunc(entity, notInWord)
	parts := strings.Fields(strings.TrimSuffix(strings.TrimSuffix(entity, "'s"), "’s"))
	if title := titleBefore(before); title != "" {
		parts = slices.Insert(parts, 0, title)
	}
	n := name{written: strings.Join(parts, " ")}
	// In "Mr. King" the last word is a name, and in "Rev. Dr. Jones" the last title counts.
	for len(parts) > 0 && titleOf(parts[0]) != "" && (len(parts) > 1 || n.title == "") {
		n.title, parts = titleOf(parts[0]), parts[1:]
	}
	for _, part := range parts {
		if word := strings.TrimFunc(strings.ReplaceAll(part, "’", "'"), notInWord); word != "" {
			n.words = append(n.words, strings.ToLower(word))
		}
	}
	return n
}

// titleBefore returns the title with which a text ends, as it is written, or "". The title must start with a capital,
// and be in the same paragraph as what follows.
func titleBefore(text string) string {
	trimmed := strings.TrimRightFunc(text, unicode.IsSpace)
	word := trimmed[len(strings.TrimRightFunc(strings.TrimSuffix(trimmed, "."), unicode.IsLetter)):]
	first, _ := utf8.DecodeRuneInString(word)
	if titleOf(word) == "" || !unicode.IsUpper(first) || strings.Count(text[len(trimmed):], "\n") > 1 {
		return ""
	}
	return word
}

// readAliases returns the character of each name's key. A character's own name is one of its aliases.
func readAliases(aliases map[string][]string) (map[string]string, error) {
	characterOf := map[string]string{}
	for _, character := range slices.Sorted(maps.Keys(aliases)) {
		for _, alias := range append([]string{character}, aliases[character]...) {
			key := readName("", alias).key()
			if other, taken := characterOf[key]; taken && other != character {
				return nil, stage.Invalid("aliases", "%q is a name of both %q and %q", alias, other, character)
			}
			characterOf[key] = character
		}
	}
	return characterOf, nil
}

// A countedName is a name with its number of mentions, in its commonest spelling.
type countedName struct {
	name
	count int
}

// countNames returns the distinct names, the most frequent first.
func countNames(mentions []mention) []countedName {
	var names []countedName
	index, spellings := map[string]int{}, map[string]int{}
	for _, m := range mentions {
		i, seen := index[m.key()]
		if !seen {
			i, index[m.key()] = len(names), len(names)
			names = append(names, countedName{name: m.name})
		}
		names[i].count++
		if spellings[m.written]++; spellings[m.written] > spellings[names[i].written] {
			names[i].written = m.written
		}
	}
	slices.SortStableFunc(names, func(a, b countedName) int { return b.count - a.count })
	return names
}

// A character is known by its fullest name, with the title that any of its names has.
type character name

// mergeNames returns the character of each name's key. It takes the names from the longest to the shortest, and a
// name joins a character only if it fits that one and no other.
func mergeNames(mentions []mention, aliases map[string]string) map[string]string {
	names := countNames(mentions)
	slices.SortStableFunc(names, func(a, b countedName) int {
		return cmp.Or(len(b.words)-len(a.words), min(len(b.title), 1)-min(len(a.title), 1))
	})
	titlesOf := map[string]map[string]bool{} // by the last word of a name
	for _, n := range names {
		if last := n.words[len(n.words)-1]; n.title != "" {
			if titlesOf[last] == nil {
				titlesOf[last] = map[string]bool{}
			}
			titlesOf[last][n.title] = true
		}
	}
	characterOf, byWord := map[string]string{}, map[string][]*character{}
	for _, n := range names {
		hasOneTitle := len(titlesOf[n.words[len(n.words)-1]]) == 1
		var fitting []*character
		for _, c := range byWord[n.words[0]] {
			if c.fits(n.name, hasOneTitle) && (len(fitting) == 0 || fitting[0].written != c.written) {
				fitting = append(fitting, c)
			}
		}
		given, aliased := aliases[n.key()]
		if len(fitting) == 1 && !aliased {
			fitting[0].title = cmp.Or(fitting[0].title, n.title)
			characterOf[n.key()] = fitting[0].written
			continue
		}
		c := &character{cmp.Or(given, n.written), n.title, n.words}
		for _, word := range c.words {
			byWord[word] = append(byWord[word], c)
		}
		characterOf[n.key()] = c.written
	}
	return characterOf
}

// fits reports whether a name can be a shorter form of the character's. hasOneTitle says that the text never gives the
// name's last word another title.
func (c *character) fits(n name, hasOneTitle bool) bool {
	rest := c.words
	for _, word := range n.words {
		i := slices.Index(rest, word)
		if i < 0 {
			return false
		}
		rest = rest[i+1:]
	}
	switch {
	case n.title == c.title:
		return true
	case slices.Contains(marriedWomenTitles, n.title) || slices.Contains(marriedWomenTitles, c.title):
		return false
	}
	return n.title == "" || (c.title == "" && hasOneTitle)
}
