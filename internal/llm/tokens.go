package llm

import (
	"strings"
	"unicode/utf8"

	"github.com/flow/flow/internal/text"
)

// What a chat template adds, in tokens: to each turn, and at most to a whole request.
const (
	turnOverhead       = 4
	maxRequestOverhead = 256
)

// EstimateTokens guesses a text's tokens with no tokenizer: one for four ASCII characters, or for 1.5 others.
func EstimateTokens(text string) int {
	twelfths := 0
	for _, r := range text {
		if r < utf8.RuneSelf {
			twelfths += 3
		} else {
			twelfths += 8
		}
	}
	return (twelfths + 11) / 12
}

func (c Chat) sum(measure func(string) int) int {
	total := measure(c.System)
	if c.Prefill != "" {
		total += measure(c.Prefill)
	}
	for _, message := range c.Messages {
		total += measure(message.Content)
	}
	return total
}

// LikelyTokens guesses the tokens of the prompt.
func (c Chat) LikelyTokens() int {
	return c.sum(func(text string) int { return EstimateTokens(text) + turnOverhead })
}

// cacheable returns the start of the chat's only message that other chats share, which may be empty. ok reports
// whether the system message and that prefix together are long enough for a provider to cache.
func (c Chat) cacheable() (prefix string, ok bool) {
	if len(c.Messages) == 1 && c.SharedPrefix < len(c.Messages[0].Content) {
		text := c.Messages[0].Content
		if strings.TrimSpace(text[:c.SharedPrefix]) != "" && strings.TrimSpace(text[c.SharedPrefix:]) != "" {
			prefix = text[:c.SharedPrefix]
		}
	}
	return prefix, EstimateTokens(c.System)+EstimateTokens(prefix) >= MinCachedTokens
}

// MostTokens bounds the tokens of the prompt from above: no token is shorter than a byte.
func (c Chat) MostTokens() int {
	return c.sum(func(text string) int { return len(text) + turnOverhead }) + len(c.Schema) + maxRequestOverhead
}

// smallestContext is below any model's. A smaller token count is a server's placeholder, and does not mean a cut prompt.
const smallestContext = 256

// SeemsCut says whether a server that counted this many tokens read only part
// of the prompt. In every common vocabulary a word is at least one token, and so are three characters of a script
// that has no spaces.
func (c Chat) SeemsCut(counted int) bool {
	if counted < smallestContext {
		return false
	}
	words := c.sum(func(part string) (count int) {
		for range strings.FieldsSeq(part) {
			count++
		}
		unspaced := 0
		for _, r := range part {
			if text.IsIdeograph(r) {
				unspaced++
			}
		}
		return max(count, unspaced/3)
	})
	return counted < words*9/10 // A tenth is allowed as a margin.
}

// SplitToFit cuts a text into even parts that should each fit a context of so many
// tokens, between words where it can. With a context of 0 the text stays whole.
// The parts are recorded, so how they are cut must not change.
func SplitToFit(text string, context int) []string {
	// Three bytes to a token is on the safe side for most languages.
	limit := max(3*context, utf8.UTFMax)
	var parts []string
	for context > 0 && len(text) > limit {
		count := (len(text) + limit - 1) / limit
		end := max((len(text)+count-1)/count, utf8.UTFMax)
		if space := strings.LastIndexAny(text[:end], " \n"); space > end/2 {
			end = space + 1
		}
		for back := 1; back < utf8.UTFMax && end < len(text) && !utf8.RuneStart(text[end]); back++ {
			end--
		}
		if strings.TrimSpace(text[:end]) != "" {
			parts = append(parts, text[:end])
		}
		text = text[end:]
	}
	if strings.TrimSpace(text) != "" {
		parts = append(parts, text)
	}
	return parts
}
