package corpus

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/charset"
	"github.com/flow/flow/internal/document"
)

// lengthTolerance is how far a text may be from the length that its manifest row states.
const lengthTolerance = 0.03

// prepareOptions says how raw bytes become an item's text. Its JSON form is stage.Entry.Recipe. It leaves out the
// item's id, path and labels, so that a renamed file is not prepared again.
type prepareOptions struct {
	Encoding   string `json:"encoding,omitempty"`
	Clean      bool   `json:"clean,omitempty"`
	Paragraphs string `json:"paragraphs,omitempty"`
	// Start and End are regular expressions that mark the part of the text to keep.
	Start string `json:"start,omitempty"`
	End   string `json:"end,omitempty"`
	// Member is the file to take from an archive. Markup says that the file has an HTML or XML extension.
	Member string `json:"member,omitempty"`
	Markup bool   `json:"markup,omitempty"`
	// Given names the labels that the manifest sets, separated by spaces. A document's metadata does not replace them.
	Given string `json:"given,omitempty"`
	// The prepared text is checked against these values from the manifest.
	Words      int    `json:"words,omitempty"`
	Characters int    `json:"characters,omitempty"`
	SHA256     string `json:"sha256,omitempty"`
}

func (c *Corpus) prepareOptions() prepareOptions {
	if c.Clean == nil && c.Table == "" || c.Clean != nil && *c.Clean {
		return prepareOptions{Clean: true, Paragraphs: c.Paragraphs}
	}
	return prepareOptions{}
}

// String returns the options as JSON, or "" if there is nothing to do.
func (r prepareOptions) String() string {
	if r == (prepareOptions{}) {
		return ""
	}
	text, _ := json.Marshal(r) // strings and numbers cannot fail
	return string(text)
}

// Prepare implements stage.Source.
func (c *Corpus) Prepare(raw stage.Value, recipe string) (stage.Value, error) {
	item, err := c.PrepareItem(context.Background(), raw, recipe)
	return item.Value, err
}

// PrepareItem unpacks, reads, slices and cleans one text. It implements stage.ItemPreparer.
func (*Corpus) PrepareItem(ctx context.Context, raw stage.Value, recipe string) (stage.Item, error) {
	var r prepareOptions
	if err := json.Unmarshal([]byte(recipe), &r); err != nil {
		return stage.Item{}, fmt.Errorf("not a recipe: %w", err)
	}
	data, err := raw.Bytes()
	if err == nil && r.Member != "" {
		data, err = memberOf(data, r.Member)
		if r == (prepareOptions{Member: r.Member}) {
			return stage.Item{Value: stage.FromBytes(data)}, err
		}
	}
	if err != nil {
		return stage.Item{}, err
	}
	text, labels, err := r.read(ctx, data)
	if err != nil {
		return stage.Item{}, err
	}
	if text, err = r.apply(text); err != nil {
		return stage.Item{}, err
	}
	return stage.Item{Value: stage.FromText(text), Labels: labels}, r.check(text)
}

// decode converts a file to UTF-8, and rejects one that is binary or empty.
func decode(data []byte, encoding string) (string, error) {
	text, err := charset.Decode(data, encoding)
	// UTF-16 is full of zero bytes, so those in the raw data count only if it did not decode.
	hasZeroByte := bytes.IndexByte(text, 0) >= 0 || err != nil && bytes.IndexByte(data, 0) >= 0
	switch {
	case hasZeroByte || bytes.HasPrefix(data, []byte("%PDF-")):
		return "", errors.New(`binary data, not text: save it as plain text or as a document, or set clean = false to pass its bytes on, or encoding = "utf-16le" if it is UTF-16`)
	case err != nil:
		return "", err
	case len(bytes.TrimSpace(text)) == 0:
		return "", errors.New("the text is empty")
	}
	return string(text), nil
}

func unixLines(text string) string {
	if strings.IndexByte(text, '\r') < 0 {
		return text
	}
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n")
}

// apply cuts a text to its start and end patterns, and cleans it.
func (r prepareOptions) apply(text string) (_ string, err error) {
	if !r.Clean && r.Start == "" && r.End == "" {
		return text, nil
	}
	part := excerpt{whole: unixLines(text)}
	part.to = len(part.whole)
	ebook := r.Clean && isGutenberg(part.whole)
	if ebook {
		if part, err = gutenbergBody(part.whole, r.End != ""); err != nil {
			return "", err
		}
	}
	if part, err = part.between(r.Start, r.End); err != nil {
		return "", err
	}
	text = part.text()
	if r.Clean {
		if !ebook {
			text = document.WithoutTags(text)
		}
		text = clean(text, r.Paragraphs, ebook)
		if ebook {
			err = checkNoLicence(text)
		}
	}
	if strings.TrimSpace(text) == "" {
		return "", errors.New("the text is empty once it is cut and cleaned")
	}
	return text, err
}

// An excerpt is a part of a text. It keeps the whole text so that messages can give line numbers.
type excerpt struct {
	whole    string
	from, to int
}

func (e excerpt) text() string { return e.whole[e.from:e.to] }

func (e excerpt) line(offset int) int { return strings.Count(e.whole[:offset], "\n") + 1 }

// between returns the part from where start matches to where end does.
func (e excerpt) between(start, end string) (excerpt, error) {
	from, startErr := e.find("start", start, e.from)
	to, endErr := e.find("end", end, e.to)
	if err := cmp.Or(startErr, endErr); err != nil {
		return e, err
	}
	if to <= from && start+end != "" {
		return e, fmt.Errorf("the slice is empty: it starts on line %d and ends on line %d", e.line(from), e.line(to))
	}
	return excerpt{e.whole, from, to}, nil
}

// find returns the offset of the only match of pattern, or unset if pattern is empty.
func (e excerpt) find(name, pattern string, unset int) (int, error) {
	if pattern == "" {
		return unset, nil
	}
	compiled, err := regexp.Compile(pattern)
	if err != nil {
		return 0, fmt.Errorf("%s: %w", name, err)
	}
	switch matches := compiled.FindAllStringIndex(e.text(), 2); len(matches) {
	case 0:
		hint := ""
		if strings.HasPrefix(pattern, "^") {
			hint = "; for ^ and $ to match at each line, put (?m) first"
		}
		return 0, fmt.Errorf("the %s pattern `%s` never matches%s", name, pattern, hint)
	case 1:
		return e.from + matches[0][0], nil
	default:
		return 0, fmt.Errorf("the %s pattern `%s` matches twice, on lines %d and %d; make it longer", name, pattern, e.line(e.from+matches[0][0]), e.line(e.from+matches[1][0]))
	}
}

// check compares a prepared text with the length and digest that the manifest gives.
func (r prepareOptions) check(text string) error {
	length := func(unit string, want, got int) error {
		if math.Abs(float64(got-want)) <= lengthTolerance*float64(want) {
			return nil
		}
		return fmt.Errorf("the text has %d %s, and the manifest says %d; correct start and end, or the manifest's %s",
			got, unit, want, unit)
	}
	var problems []error
	if r.Words > 0 {
		problems = append(problems, length("words", r.Words, len(strings.Fields(text))))
	}
	if r.Characters > 0 {
		problems = append(problems, length("characters", r.Characters, utf8.RuneCountInString(text)))
	}
	if r.SHA256 != "" {
		if got := hexSHA256([]byte(text)); got != r.SHA256 {
			problems = append(problems, fmt.Errorf("the text's SHA-256 is %s, and the manifest's text_sha256 is %s",
				got, r.SHA256))
		}
	}
	return cmp.Or(problems...)
}

func hexSHA256(data []byte) string { return fmt.Sprintf("%x", sha256.Sum256(data)) }
