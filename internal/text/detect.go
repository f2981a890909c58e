package text

import (
	"strings"
	"sync"
	"unicode"
)

// commonWords lists frequent words by which a language is recognised. English comes first. The other lists leave out
// words that are also English ("die", "son"), and most that occur in names ("de", "von").
var commonWords = []struct {
	language Language
	words    string
}{
	{English, `the and of to that it he she you they with his her my had have not for but this from were at what
		there is was are be been by or we i him them their which who would will when up out into its our your on if`},
	{"de", `der das und ist nicht ich sie er es ein eine einen einem einer mit sich auf für dem des zu zum zur im auch
		aber wie wir dass daß wird wurde sind hatte habe haben nach noch nur oder aus bei vom über sein seine ihr ihm`},
	{"fr", `le la les et est une un des du que qui ne pas il elle je nous vous ils dans sur avec au aux ce cette se
		mais était été ses sa sont ont lui à où très tout rien suis avait être même en`},
	{"es", `el la los las y que en un una es por para se su sus lo al pero más como muy está era fue había ella él yo
		qué cuando también este esta le les sobre ya hay mi estaba tiene`},
	{"it", `il la le che e è un una di della dei delle nel nella gli si sono ma più anche questo alla lo aveva ho mi`},
	{"pt", `o os que e é um uma não em com para se ao dos das na mais foi ele ela eu muito seu sua mas são está`},
	{"nl", `het een en dat niet ik zijn ze hij voor ook maar aan naar er te op zij bij uit werd heeft nog wat`},
	{"sv", `och att det är som på inte jag han hon med för av ett har var till sig`},
	{"da", `og det er som på ikke jeg han hun med af til et har var sig`},
	{"pl", `się nie na że jest w z jak ale po od przez był była jego tak już`},
	{"la", `et est non ut cum quod qui quae sed esse sunt enim atque autem etiam nec`},
}

// languagesOf maps a common word to its positions in commonWords.
var languagesOf = sync.OnceValue(func() map[string][]int {
	positions := map[string][]int{}
	for i, list := range commonWords {
		for word := range strings.FieldsSeq(list.words) {
			positions[word] = append(positions[word], i)
		}
	}
	return positions
})

// detect tells a text's language from its script and its common words. It needs evidence to name a language, so a
// short passage or a list of names gives "".
func detect(passages []string) Language {
	excerpt := sample(passages)
	if l := detectByScript(excerpt); l != "" {
		return l
	}
	counts, words, startsSentence := make([]int, len(commonWords)), 0, true
	previous := make([]string, len(commonWords))
	for field := range strings.FieldsSeq(excerpt) {
		word := strings.TrimFunc(field, func(r rune) bool { return !unicode.IsLetter(r) })
		if word == "" {
			continue
		}
		words++
		// A capital inside a sentence marks a name, such as Los Angeles.
		mayBeName := !startsSentence && unicode.IsUpper(firstRune(word)) && !unicode.IsUpper(lastRune(word))
		word = strings.ToLower(word)
		for _, i := range languagesOf()[word] {
			// One word that is repeated, as in "la la la", is no more evidence than it was once.
			if i == 0 || !mayBeName && word != previous[i] {
				counts[i], previous[i] = counts[i]+1, word
			}
		}
		startsSentence = strings.ContainsAny(field, ".!?")
	}
	english, best := counts[0], 1
	for i := 2; i < len(counts); i++ {
		if counts[i] > counts[best] {
			best = i
		}
	}
	// The listed words make up about a third of their language's prose.
	switch {
	case counts[best] >= 2 && counts[best] > 2*english && 8*counts[best] >= words:
		return commonWords[best].language
	case english >= 2 && 10*english >= words:
		return English
	case words >= 100 && 20*english < words, words >= 8 && 10*english < words && isAccented(excerpt, words):
		return other
	}
	return ""
}

// isAccented reports whether a text has a letter outside ASCII for every fourth word.
func isAccented(text string, words int) bool {
	accents := 0
	for _, r := range text {
		if r > unicode.MaxASCII && unicode.IsLetter(r) {
			accents++
		}
	}
	return 4*accents >= words
}

// detectByScript returns "" unless most of a text is in another script than the Latin one.
func detectByScript(text string) Language {
	var latin, cyrillic, notRussian, han, kana, otherScripts int
	for _, r := range text {
		switch {
		case !unicode.IsLetter(r):
		case r < 0x370 || unicode.Is(unicode.Latin, r): // Greek, the first other script, starts at U+0370.
			latin++
		case unicode.Is(unicode.Cyrillic, r):
			cyrillic++
			if r > 'ё' {
				notRussian++
			}
		case unicode.Is(unicode.Han, r):
			han++
		case IsIdeograph(r):
			kana++
		default:
			otherScripts++
		}
	}
	// A Chinese or Japanese character says as much as about three letters.
	switch characters := 3 * (han + kana); {
	case characters+cyrillic+otherScripts <= latin:
		return ""
	case characters > cyrillic+otherScripts && 10*kana > han:
		return "ja"
	case characters > cyrillic+otherScripts:
		return "zh"
	case cyrillic > otherScripts && 50*notRussian < cyrillic:
		return "ru"
	}
	return other
}

// sample returns a short text whole, and of a long one some pieces at even distances, so that detection takes the
// same time for any length and is not misled by an epigraph.
func sample(passages []string) string {
	const pieces, pieceSize = 8, 256
	whole := strings.Join(passages, " ")
	if len(whole) <= pieces*pieceSize {
		return whole
	}
	var joined strings.Builder
	for i := range pieces {
		piece := whole[i*(len(whole)/pieces):][:pieceSize]
		if first, last := strings.IndexByte(piece, ' '), strings.LastIndexByte(piece, ' '); last-first > pieceSize/2 {
			piece = piece[first:last] // without the words that were cut
		}
		joined.WriteString(piece)
	}
	return joined.String()
}
