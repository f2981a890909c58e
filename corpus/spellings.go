package corpus

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"golang.org/x/text/unicode/norm"
)

// maxCategories is the most distinct values that a label can have and still count as a category, not free text.
const maxCategories = 50

// spellings detects a label or a label's value that was typed in two ways, which would silently make two groups.
type spellings map[string]*category

type category struct {
	// first holds each value as it was first typed, keyed by its normalized form.
	first   map[string]spelling
	warning string
	// noted holds the texts that need no second look.
	noted map[string]bool
}

type spelling struct {
	line int
	text string
}

// note records one value of a label, and keeps a warning if it differs from an earlier value only in case, spacing
// or a final full stop.
func (s *spellings) note(file string, line int, label, text string) {
	if *s == nil {
		*s = spellings{}
	}
	c := (*s)[label]
	if c == nil {
		c = &category{first: map[string]spelling{}, noted: map[string]bool{}}
		(*s)[label] = c
	}
	if len(c.first) > maxCategories || c.noted[text] {
		return
	}
	if text = strings.Clone(text); len(c.noted) < 10*maxCategories {
		c.noted[text] = true
	}
	text = norm.NFC.String(strings.TrimSpace(text))
	normalized := strings.TrimSuffix(strings.Join(strings.Fields(strings.ToLower(norm.NFKC.String(text))), " "), ".")
	if earlier, ok := c.first[normalized]; !ok {
		c.first[normalized] = spelling{line, text}
	} else if earlier.text != text && c.warning == "" {
		c.warning = fmt.Sprintf("%s:%d: %s is %.60q here and %.60q on line %d, which count as different values", file,
			line, label, text, earlier.text, earlier.line)
	}
}

func (s *spellings) report(warn func(format string, args ...any)) {
	names := map[string]string{}
	for _, label := range slices.Sorted(maps.Keys(*s)) {
		if other, twice := names[strings.ToLower(label)]; twice {
			warn("%q and %q count as different labels", other, label)
		}
		names[strings.ToLower(label)] = label
		if c := (*s)[label]; c.warning != "" && len(c.first) <= maxCategories {
			warn("%s", c.warning)
		}
	}
}
