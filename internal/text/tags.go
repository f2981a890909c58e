package text

import (
	"strings"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	"github.com/jdkato/prose/v3/tag"
)

var tagger = sync.OnceValue(func() *tag.Tagger { return embedded(tag.New()) })

// Every scheme of segments, and every overlapping window, meets the same sentences again.
// The tags of a million words of prose take about 20 MB.
const (
	rememberedSentences = 1 << 16
	longestRemembered   = 1 << 10
)

// knownTags maps a sentence's forms to its tags. Both are separated by spaces, which no token holds.
var knownTags = sync.OnceValue(func() *lru.Cache[string, string] {
	return embedded(lru.New[string, string](rememberedSentences))
})

// tagSentence sets each token's tag, which depends on the sentence alone.
func tagSentence(text string, sentence []Token) {
	words := make([]string, len(sentence))
	for i, token := range sentence {
		words[i] = treebankForm(text, token)
	}
	forms := strings.Join(words, " ")
	tags, known := knownTags().Get(forms)
	if !known {
		if tags = strings.Join(tagsOf(words), " "); len(forms) <= longestRemembered {
			knownTags().Add(strings.Clone(forms), tags) // a sentence of one word would keep its whole text alive
		}
	}
	for i := range sentence {
		sentence[i].Tag, tags, _ = strings.Cut(tags, " ")
	}
}

func tagsOf(words []string) []string {
	tokens, tags := make([]tag.Token, len(words)), make([]string, len(words))
	for i, word := range words {
		tokens[i].Text = word
	}
	tagger().TagTokens(tokens)
	for i, token := range tokens {
		tags[i] = token.Tag
	}
	return tags
}
