package outline

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// ErrEmpty means that a text holds no node.
var ErrEmpty = errors.New("the outline has no nodes")

// A written line is one as it was typed. Lines of one indent and style are siblings.
type written struct {
	indent int
	style  string
	text   string
}

const (
	plain   = "plain"
	heading = "heading"
	// Headings stand to the left of any other line, and the higher ones farthest.
	headingIndent = -7
	tabStop       = 4
)

var marker = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`^(?:\*\*)?(?:(#{1,6})|([-*+•◦▪–—])|(\d{1,3}(?:\.\d{1,3})+)\.?|\(?(\d{1,3})[.)]|\(?([IVX]+)[.)]|\(?([A-Z])[.)]|\(?([a-z]|[ivx]+)[.)])(?:[\s\p{Zs}]+|$)`)
})

// Parse reads an outline as models and people write them: with dashes, stars, numbers,
// letters, Markdown headings or bare indentation, and perhaps inside a code fence.
// A first line that stands above all the others is the topic.
func Parse(text string) (*Plan, error) {
	lines := readLines(text)
	if len(lines) > MaxNodes {
		return nil, fmt.Errorf("the outline has %d lines, and the limit is %d", len(lines), MaxNodes)
	}
	topic, lines := takeTopic(lines)
	var open []written
	nodes := make([]Line, len(lines))
	for i, line := range lines {
		for len(open) > 0 && open[len(open)-1].indent > line.indent {
			open = open[:len(open)-1]
		}
		if sibling := slices.IndexFunc(open, func(w written) bool { return w.indent == line.indent && w.style == line.style }); sibling >= 0 {
			open = open[:sibling]
		}
		if open = append(open, line); len(open) > MaxDepth {
			return nil, fmt.Errorf("the outline is more than %d levels deep at %q", MaxDepth, line.text)
		}
		nodes[i] = Line{len(open), line.text}
	}
	if len(nodes) == 0 {
		return nil, ErrEmpty
	}
	return FromLines(topic, nodes), nil
}

func readLines(text string) []written {
	raw := strings.Split(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(text, "\uFEFF")), "\n")
	isFence := func(line string) bool { return strings.HasPrefix(strings.TrimSpace(line), "```") }
	if start := slices.IndexFunc(raw, isFence); start >= 0 {
		raw = raw[start+1:]
		if end := slices.IndexFunc(raw, isFence); end >= 0 {
			raw = raw[:end]
		}
	}
	var lines []written
	var pieces [][]string
	wraps := false
	for _, source := range raw {
		line := readLine(source)
		switch {
		case line.text == "":
			wraps = false
		case wraps && line.style == plain && line.indent > lines[len(lines)-1].indent:
			pieces[len(lines)-1] = append(pieces[len(lines)-1], line.text)
		default:
			lines, pieces = append(lines, line), append(pieces, []string{line.text})
			wraps = line.style != plain && line.style != heading
		}
	}
	for i := range lines {
		lines[i].text = strings.Join(pieces[i], " ")
	}
	return lines
}

func readLine(source string) written {
	rest := strings.TrimLeft(source, " \t\u00a0")
	line := written{style: plain}
	for _, space := range source[:len(source)-len(rest)] {
		if line.indent++; space == '\t' {
			line.indent = (line.indent + tabStop - 1) / tabStop * tabStop
		}
	}
	if found := marker().FindStringSubmatch(rest); found != nil {
		rest = rest[len(found[0]):]
		group := slices.IndexFunc(found[1:], func(s string) bool { return s != "" })
		if line.style = fmt.Sprint(group, strings.Count(found[3], ".")); found[1] != "" {
			line.style, line.indent = heading, headingIndent+len(found[1])
		}
	} else if strings.Trim(rest, "-=_* \t") == "" {
		rest = "" // a rule, or a heading's underline
	}
	line.text = Tidy(rest)
	return line
}

func takeTopic(lines []written) (string, []written) {
	if len(lines) > 1 && lines[0].style == plain && strings.HasSuffix(lines[0].text, ":") && lines[1].style == heading {
		lines = lines[1:] // "Here is the outline:"
	}
	if len(lines) == 0 {
		return "", nil
	}
	first, rest := lines[0], lines[1:]
	if first.style == plain {
		for _, label := range []string{"topic:", "title:", "premise:"} {
			if len(first.text) >= len(label) && strings.EqualFold(first.text[:len(label)], label) {
				return first.text[len(label):], rest
			}
		}
		// A line that has a peer is a node, unless that peer follows at once: then it heads the list.
		peer := slices.IndexFunc(rest, func(w written) bool { return w.style == plain && w.indent == first.indent })
		if peer > 0 && rest[0].style != heading {
			return "", lines
		}
		return first.text, rest
	}
	if first.style != heading || slices.ContainsFunc(rest, func(w written) bool { return w.indent <= first.indent }) {
		return "", lines
	}
	return first.text, rest
}
