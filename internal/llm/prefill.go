package llm

import (
	"slices"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/flow/flow/internal/text"
)

// WithInstructions returns the chat for a provider that cannot prefill a reply. The last message then states the
// prefill and the choices. These words are not part of a request's key, so changing them would mix old and new replies.
func (c Chat) WithInstructions() Chat {
	var added string
	if c.Prefill != "" {
		added = "\n\nYour reply continues from this start, which you must not repeat: " + strconv.Quote(c.Prefill)
	}
	if len(c.Choices) > 0 {
		var quoted []string
		for _, choice := range c.Choices {
			quoted = append(quoted, strconv.Quote(choice))
		}
		added += "\n\nReply with exactly one of these, without quotes, and nothing else: " + strings.Join(quoted, ", ")
	}
	c.Prefill = ""
	return c.WithSuffix(added)
}

// WithSuffix returns the chat with text appended to its last message.
func (c Chat) WithSuffix(text string) Chat {
	if text != "" {
		c.Messages = slices.Clone(c.Messages)
		c.Messages[len(c.Messages)-1].Content += text
	}
	return c
}

// AfterPrefill returns the part of a reply that follows the prefill, such that the two can be joined. instructed means
// that the prefill was given as an instruction. A model may then repeat it, and omits the space before a new word.
func AfterPrefill(prefill, content string, instructed bool) string {
	text := strings.TrimRightFunc(content, unicode.IsSpace)
	last, _ := utf8.DecodeLastRuneInString(prefill)
	if instructed {
		rest, repeated := strings.CutPrefix(strings.TrimSpace(text), strings.TrimSpace(prefill))
		endsWord := strings.ContainsRune(".,;:!?”", last) || startsWithWord(string(last))
		splitsWord := startsWithWord(string(last)) && startsWithWord(rest) && spacesWords(last)
		switch {
		case repeated && !splitsWord:
			text = rest
		case endsWord && startsWithWord(text) && spacesWords(last):
			text = " " + text
		}
	}
	if unicode.IsSpace(last) {
		text = strings.TrimLeft(text, " ")
	}
	return text
}

// spacesWords reports whether a character's script puts spaces between words.
func spacesWords(r rune) bool { return !text.IsUnspaced(r) }
