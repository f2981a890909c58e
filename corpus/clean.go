package corpus

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/flow/flow/internal/text"
)

const (
	autoParagraphs      = "auto"
	lineParagraphs      = "lines"
	blankLineParagraphs = "blank-lines"
	// widestWrap is the length in bytes above which a line is assumed not to be hard-wrapped.
	widestWrap = 250
)

// clean normalizes a text to one paragraph per line, with blank lines between. The result does not depend on how
// the text was wrapped.
func clean(text, paragraphMode string, ebook bool) string {
	text = norm.NFC.String(strings.Map(plainRune, text))
	if ebook {
		text = withoutEditorsMarks(text)
	}
	byLine := paragraphMode == lineParagraphs || paragraphMode == autoParagraphs && isUnwrapped(text)
	var paragraphs, lines []string
	for line := range strings.SplitSeq(text+"\n", "\n") {
		line = strings.Join(strings.Fields(withoutItalics(line)), " ")
		if line != "" {
			lines = append(lines, line)
		}
		if len(lines) > 0 && (line == "" || byLine) {
			paragraphs = append(paragraphs, normalizeDashes(unwrap(lines)))
			lines = lines[:0]
		}
	}
	if ebook {
		paragraphs = withoutCredits(paragraphs)
	}
	return strings.Join(paragraphs, "\n\n") + "\n"
}

func plainRune(r rune) rune {
	switch r {
	case '“', '”', '„', '‟':
		return '"'
	case '‘', '’', '‚', '‛':
		return '\''
	case '\u00ad', '\u200b', '\ufeff', '\x1a': // a soft hyphen, spaces of no width, DOS's end of file
		return -1
	}
	return r
}

// isUnwrapped reports whether a text looks as word processors save it: one paragraph per line, and no blank lines
// below the title.
func isUnwrapped(text string) bool {
	lines, long := 0, 0
	for line := range strings.Lines(strings.TrimSpace(text)) {
		line = strings.TrimSpace(line)
		switch {
		case line == "" && (lines > 3 || long > 0):
			return false
		case len(line) > widestWrap && !isWordRune(lastRune(line)):
			long++
			lines++
		case line != "":
			lines++
		}
	}
	return long >= 2 && long*10 >= lines
}

func isWordRune(r rune) bool { return unicode.IsLetter(r) || unicode.IsNumber(r) || unicode.IsMark(r) }

func firstRune(text string) rune {
	r, _ := utf8.DecodeRuneInString(text)
	return r
}

func lastRune(text string) rune {
	r, _ := utf8.DecodeLastRuneInString(text)
	return r
}

func unwrap(lines []string) string {
	var paragraph strings.Builder
	for i, line := range lines {
		if i > 0 && !joinsWithoutSpace(lines[i-1], line) {
			paragraph.WriteByte(' ')
		}
		paragraph.WriteString(line)
	}
	return paragraph.String()
}

// joinsWithoutSpace reports whether a line was broken where there was no space: after the hyphen of a compound, or
// in Chinese or Japanese.
func joinsWithoutSpace(line, next string) bool {
	if stem, ok := strings.CutSuffix(line, "-"); ok {
		word, _, _ := strings.Cut(next, " ")
		return isWordRune(lastRune(stem)) && isWordRune(firstRune(next)) && word != "and" && word != "or"
	}
	unspaced := func(r rune) bool {
		return r >= '、' && (r <= '〟' || '！' <= r && r <= '～' || text.IsIdeograph(r))
	}
	return unspaced(lastRune(line)) && unspaced(firstRune(next))
}

// replaceRuns replaces each run of mark with the result of with, which gets the run and the text on either side.
func replaceRuns(text, mark string, with func(before, run, after string) string) string {
	if !strings.Contains(text, mark) {
		return text
	}
	var replaced strings.Builder
	for done := 0; ; {
		gap := strings.Index(text[done:], mark)
		if gap < 0 {
			return replaced.String() + text[done:]
		}
		start := done + gap
		end := len(text) - len(strings.TrimLeft(text[start:], mark))
		replaced.WriteString(text[done:start])
		replaced.WriteString(with(text[:start], text[start:end], text[end:]))
		done = end
	}
}

// withoutItalics drops the underscores around _words_, and keeps those in snake_case and in a blank: ____.
func withoutItalics(line string) string {
	return replaceRuns(line, "_", func(before, run, after string) string {
		if len(run) > 2 || isWordRune(lastRune(before)) && isWordRune(firstRune(after)) {
			return run
		}
		return ""
	})
}

// normalizeDashes turns -- into a dash. It also removes a space on only one side of a dash, which unwrapping
// leaves.
func normalizeDashes(paragraph string) string {
	paragraph = replaceRuns(paragraph, "-", func(_, run, _ string) string {
		if len(run) == 1 {
			return run
		}
		return strings.Repeat("—", min(len(run)/2, 2))
	})
	return replaceRuns(paragraph, " ", func(before, run, after string) string {
		if left, ok := strings.CutSuffix(before, "—"); ok && left != "" &&
			!strings.ContainsRune(" —", lastRune(left)) && firstRune(after) != '—' {
			return ""
		}
		if right, ok := strings.CutPrefix(after, "—"); ok && right != "" &&
			!strings.ContainsRune(" —", firstRune(right)) && lastRune(before) != '—' {
			return ""
		}
		return run
	})
}
