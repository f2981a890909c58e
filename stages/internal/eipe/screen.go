package eipe

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/text"
	"github.com/zeebo/blake3"
)

// frighteningWords returns the word lists of frightening words, as one lexicon.
func frighteningWords() string {
	return text.BuiltinLexiconSource("threat") + "," + text.BuiltinLexiconSource("fear")
}

// frighteningWordsKey returns a hash of those lists for the stage's key, so that a change to them reruns it.
func frighteningWordsKey() map[string]string {
	return map[string]string{"built-in lexicons threat and fear": fmt.Sprintf("%.8x",
		blake3.Sum256([]byte(frighteningWords())))}
}

// frighteningShare returns the share of a text's words that are in the threat and fear lexicon.
func frighteningShare(lexicon *text.Lexicon, prose string) float64 {
	tokens := text.Tokens(prose)
	return float64(len(lexicon.Find(tokens))) / float64(max(1, text.CountWords(tokens)))
}

// rejectBadDrafts sets problem on each draft that must be rejected whatever its rating, and returns the others. These
// checks are needed because a rater rewards frightening words and knows nothing of the plan.
func (s *steering) rejectBadDrafts(p *passage, candidates []*candidate) ([]*candidate, error) {
	story := s.story
	lexicon, err := text.ParseLexicon([]byte(frighteningWords()))
	if err != nil {
		return nil, err
	}
	guidance, err := s.guidance(p.number, "")
	if err != nil {
		return nil, err
	}
	others := proseOf(slices.Delete(slices.Clone(story.passages), p.number-1, p.number))
	for _, c := range candidates {
		c.alarm, c.repetition = frighteningShare(lexicon, c.text), repetition(others, c.text)
		switch {
		case c.problem != "":
		case c.repetition > story.MaxRepetition:
			c.problem = "it repeated what was already written"
		case sharesWords(c.text, guidance, 5):
			c.problem = "it copied its instructions"
		case c.alarm > s.MaxAlarm:
			c.problem = "it piled up frightening words"
		}
	}
	rejected := func(c *candidate) bool { return c.problem != "" }
	usable := slices.DeleteFunc(slices.Clone(candidates), rejected)
	texts := []string{story.topic.text + " " + p.nodeText}
	for _, c := range usable {
		texts = append(texts, c.text)
	}
	// In a revision, the current passage also competes on relevance.
	if p.text != "" {
		texts = append(texts, p.text)
	}
	relevances, err := relevanceScores(story.Task, story.Embedder, texts)
	if err != nil {
		return nil, err
	}
	for i, c := range usable {
		if best := slices.Max(relevances); best > 0 && s.MinRelevance > 0 && relevances[i] < s.MinRelevance*best {
			c.problem = "it strayed from the plan"
		}
		c.relevance = relevances[i]
	}
	return slices.DeleteFunc(usable, rejected), nil
}

// relevanceScores returns the similarity of each later text to the first. With an embedder, that is cosine
// similarity. Without one, it is the share of the first text's content words that the other text has. wordVector
// is not used, because in short passages its hash collisions are as common as real matches.
func relevanceScores(t stage.Task, embedder stage.Model, texts []string) (scores []float64, _ error) {
	if embedder == "" {
		wanted := contentWords(texts[0])
		for _, prose := range texts[1:] {
			shared := slices.DeleteFunc(contentWords(prose), func(word string) bool {
				return !slices.Contains(wanted, word)
			})
			scores = append(scores, float64(len(shared))/float64(max(1, len(wanted))))
		}
		return scores, nil
	}
	vectors, err := vectorsOf(t, embedder, texts...)
	if err != nil {
		return nil, err
	}
	for _, vector := range vectors[1:] {
		scores = append(scores, similarity(vectors[0], vector))
	}
	return scores, nil
}

// stopWords lists the common English function words of three letters or more.
const stopWords = " the and but for nor not yet are was were been being has had have does did will would can could may might must shall should " +
	"she her hers him his its our you your they them their who whom whose which what when where while why how that this these those there here " +
	"with from into onto upon over under out off about after before than then some any all each one very just only also part "

// contentWords returns a text's distinct words other than stop words, cut to five letters as a crude stemming.
func contentWords(prose string) (found []string) {
	for _, token := range text.Tokens(prose) {
		if letters := []rune(token.Folded); token.Class == text.Word && len(letters) >= 3 &&
			!strings.Contains(stopWords, " "+token.Folded+" ") {
			found = append(found, string(letters[:min(5, len(letters))]))
		}
	}
	return slices.Compact(slices.Sorted(slices.Values(found)))
}
