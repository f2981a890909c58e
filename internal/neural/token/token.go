// Package token turns text into the ids that Hugging Face's tokenizers give, from a tokenizer.json or the older
// vocabulary files. It reads byte-level BPE, BERT's WordPiece and SentencePiece's Unigram.
package token

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode"
)

// A Tokenizer may be used by several goroutines.
type Tokenizer struct {
	// Before and After are the ids that frame a sequence for an encoder, such as [CLS] and [SEP].
	Before, After []int32
	// Size is one more than the greatest id.
	Size int

	model   model
	added   []addedToken
	pattern *regexp.Regexp // finds added tokens; nil if there are none
}

// A model is a tokenization algorithm. encode appends the tokens of a text that starts at offset and contains no
// added token.
type model interface {
	encode(tokens []Token, text string, offset int) []Token
}

// A Token is a token's id and its position in the text.
type Token struct {
	ID int32
	// Continues says that the token is not the first of its word.
	Continues bool
	// Start and End are the byte offsets of the text that it stands for, which in byte-level BPE includes the space
	// before a word. WordPiece gives every token of a word the offsets of the whole word.
	Start, End int
}

type addedToken struct {
	ID         int32  `json:"id"`
	Content    string `json:"content"`
	SingleWord bool   `json:"single_word"`
	Normalized bool   `json:"normalized"`
	LeftStrip  bool   `json:"lstrip"`
	RightStrip bool   `json:"rstrip"`
}

// file is the part of tokenizer.json that is common to all kinds.
type file struct {
	Added        []addedToken `json:"added_tokens"`
	Normalizer   step         `json:"normalizer"`
	PreTokenizer step         `json:"pre_tokenizer"`
	Post         struct {
		Type     string
		CLS, SEP [2]any
		Single   []struct{ SpecialToken, Sequence *struct{ ID string } }
		Special  map[string]struct{ IDs []int32 } `json:"special_tokens"`
	} `json:"post_processor"`
	Model json.RawMessage `json:"model"`
}

// A step is a normalizer or a pre-tokenizer.
type step struct {
	Type           string `json:"type"`
	AddPrefixSpace bool   `json:"add_prefix_space"`
	UseRegex       *bool  `json:"use_regex"`
	CleanText      bool   `json:"clean_text"`
	SplitChinese   bool   `json:"handle_chinese_chars"`
	StripAccents   *bool  `json:"strip_accents"`
	Lowercase      bool   `json:"lowercase"`

	Normalizers, Pretokenizers []step
	Charmap                    []byte `json:"precompiled_charsmap"`
	Pattern                    struct{ Regex, String string }
	Content                    string
	StripLeft                  bool   `json:"strip_left"`
	StripRight                 bool   `json:"strip_right"`
	Marker                     string `json:"replacement"`
	Prepend                    string `json:"prepend_scheme"`
	Split                      *bool
}

// flat returns the steps of a sequence, or the step alone.
func (s step) flat() []step {
	if steps := slices.Concat(s.Normalizers, s.Pretokenizers); len(steps) > 0 {
		return steps
	}
	return []step{s}
}

func (s step) String() string {
	var names []string
	for _, one := range s.flat() {
		names = append(names, cmp.Or(one.Type, "none"))
	}
	return strings.Join(names, "+")
}

// Parse reads a tokenizer.json.
func Parse(data []byte) (*Tokenizer, error) {
	var f file
	if err := json.Unmarshal(data, &f); err != nil {
		return nil, err
	}
	return f.tokenizer()
}

func (f *file) tokenizer() (*Tokenizer, error) {
	t := &Tokenizer{}
	var err error
	switch normalizer, splitter := f.Normalizer.String(), f.PreTokenizer.String(); {
	case normalizer == "none" && splitter == "ByteLevel":
		t.model, err = t.parseBPE(f)
	case normalizer == "BertNormalizer" && splitter == "BertPreTokenizer":
		t.model, err = t.parseWordPiece(f)
	case splitter == "Metaspace" || splitter == "WhitespaceSplit+Metaspace":
		t.model, err = t.parseUnigram(f)
	default:
		err = fmt.Errorf("the tokenizer (normalizer %s, pre-tokenizer %s) is not supported: flow reads byte-level BPE, WordPiece and Unigram",
			normalizer, splitter)
	}
	if err != nil {
		return nil, err
	}
	if err := errors.Join(t.parseAdded(f), t.parsePostProcessor(f)); err != nil {
		return nil, err
	}
	return t, nil
}

// registerID raises Size so that it covers an id.
func (t *Tokenizer) registerID(id int32) error {
	if id < 0 {
		return fmt.Errorf("the token id %d is negative", id)
	}
	t.Size = max(t.Size, int(id)+1)
	return nil
}

func (t *Tokenizer) parseAdded(f *file) error {
	// If two added tokens start at the same position, the longer one wins.
	slices.SortStableFunc(f.Added, func(a, b addedToken) int { return len(b.Content) - len(a.Content) })
	t.added = f.Added
	var choices []string
	for _, token := range f.Added {
		// Hugging Face looks for a normalized token in the normalized text. If the token is plain ASCII, as
		// MPNet's <unk> is, a search of the text itself needs only to ignore letter case.
		normalized := token.Normalized && f.Normalizer.Type != ""
		plain := !strings.ContainsFunc(token.Content, func(r rune) bool { return r <= ' ' || r > '~' })
		if token.Content == "" || token.SingleWord || (normalized && !plain) {
			return fmt.Errorf("the added token %q is not supported: only those matched letter for letter are",
				token.Content)
		}
		if err := t.registerID(token.ID); err != nil {
			return err
		}
		choice := regexp.QuoteMeta(token.Content)
		if normalized && f.Normalizer.flat()[0].Lowercase {
			choice = "(?i:" + choice + ")"
		}
		choices = append(choices, choice)
	}
	var err error
	if len(choices) > 0 {
		t.pattern, err = regexp.Compile(strings.Join(choices, "|"))
	}
	return err
}

func (t *Tokenizer) parsePostProcessor(f *file) error {
	switch f.Post.Type {
	case "", "ByteLevel":
	case "BertProcessing", "RobertaProcessing":
		first, _ := f.Post.CLS[1].(float64)
		last, _ := f.Post.SEP[1].(float64)
		t.Before, t.After = []int32{int32(first)}, []int32{int32(last)}
	case "TemplateProcessing":
		side := &t.Before
		for _, piece := range f.Post.Single {
			if piece.SpecialToken == nil {
				side = &t.After
				continue
			}
			*side = append(*side, f.Post.Special[piece.SpecialToken.ID].IDs...)
		}
	default:
		return fmt.Errorf("the post-processor %s is not supported", f.Post.Type)
	}
	for _, id := range slices.Concat(t.Before, t.After) {
		if err := t.registerID(id); err != nil {
			return err
		}
	}
	return nil
}

// Encode returns a text's tokens, without Before and After.
func (t *Tokenizer) Encode(text string) []Token {
	tokens, done := make([]Token, 0, len(text)/4), 0
	for t.pattern != nil {
		match := t.pattern.FindStringIndex(text[done:])
		if match == nil {
			break
		}
		before, after := text[done:done+match[0]], text[done+match[1]:]
		token := t.findAdded(text[done+match[0] : done+match[1]])
		if token.LeftStrip {
			before = strings.TrimRightFunc(before, unicode.IsSpace)
		}
		if token.RightStrip {
			after = strings.TrimLeftFunc(after, unicode.IsSpace)
		}
		tokens = t.model.encode(tokens, before, done)
		start := done + len(before)
		done = len(text) - len(after)
		tokens = append(tokens, Token{ID: token.ID, Start: start, End: done})
	}
	return t.model.encode(tokens, text[done:], done)
}

// findAdded returns the added token that pattern matched.
func (t *Tokenizer) findAdded(match string) addedToken {
	i := slices.IndexFunc(t.added, func(a addedToken) bool { return a.Content == match })
	if i < 0 {
		i = slices.IndexFunc(t.added, func(a addedToken) bool { return strings.EqualFold(a.Content, match) })
	}
	return t.added[i]
}

// IDs returns the tokens' ids.
func IDs(tokens []Token) []int32 {
	ids := make([]int32, len(tokens))
	for i, token := range tokens {
		ids[i] = token.ID
	}
	return ids
}

// CoversEveryByte reports whether a text's tokens spell it exactly, with nothing added or left out.
func (t *Tokenizer) CoversEveryByte() bool {
	b, ok := t.model.(*bpe)
	return ok && !b.prefixSpace
}
