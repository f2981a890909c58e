package eipetest

import (
	"crypto/sha256"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
)

// Drift replies as a writer that ignores the requested suspense level and always builds to a late climax: the
// later a passage, the tenser its first draft. try counts the drafts of one prompt from 1. Later drafts are calmer
// or tenser than the first, so that steering has a choice.
func Drift(prompt, schema string, try int) string {
	random := rand.New(rand.NewChaCha8(sha256.Sum256(fmt.Append(nil, prompt, try))))
	if Step(prompt, schema) != "prose" {
		return Reply(prompt, schema, fmt.Sprint(try))
	}
	number := func(pattern string) float64 {
		n, _ := strconv.Atoi(find(pattern, prompt))
		return float64(n)
	}
	var sentences []string
	if whole := number(`of (\d+) to \d+ words`) / sentenceWords; whole > 0 {
		for i := 0.0; i < whole; i++ {
			sentences = append(sentences, sentence(random, random.Float64() < i/whole))
		}
		return strings.Join(sentences, " ")
	}
	// The prompt does not say how long the story is, so the climax comes at the sixth passage.
	reached := min(1, float64(PassageNumber(prompt))/6)
	tension := reached + []float64{0, -0.9, 0.9, -0.4}[(try-1)%4]
	for i, n := 0.0, number(`about (\d+) words`)/sentenceWords; i < n; i++ {
		sentences = append(sentences, sentence(random, (i+0.5)/n < tension))
	}
	return strings.Join(sentences, " ")
}

// PassageNumber returns the number of the steered passage that a prompt asks for. It counts from 1, and takes each
// earlier passage to be one paragraph.
func PassageNumber(prompt string) int {
	return 1 + strings.Count(find(`(?s) so far:\n(.*?\n\n)(?:From earlier on|In summary|What happened)`, prompt), "\n\n")
}

const sentenceWords = 8

func sentence(random *rand.Rand, tense bool) string {
	one := func(words string) string {
		choices := strings.Fields(words)
		return choices[random.IntN(len(choices))]
	}
	link := one("and while as but yet when") + " " + one("the his that this some every")
	if tense {
		return fmt.Sprintf("%s Tom %s, %s %s %s %s!", one("Suddenly Wildly Desperately Frantically Instantly Violently"),
			one("screamed fled leaped struggled gasped dashed"), link, one("door rope water shadow hand floor stair"),
			one("struck seized crashed rushed burst sprang"), one("nearer again behind below overhead past"))
	}
	return fmt.Sprintf("%s Tom %s, %s %s %s %s.", one("Afterwards Usually Contentedly Daily Happily Pleasantly"),
		one("smiled dined chatted rested gardened knitted"), link,
		one("tea family parlour village orchard summer supper"),
		one("was seemed stayed remained looked proved"), one("pleasant comfortable pretty cheerful gentle agreeable"))
}
