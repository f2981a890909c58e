package token

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// A Vocabulary describes a tokenizer that was saved without a tokenizer.json. Its tagged fields are those of
// tokenizer_config.json and special_tokens_map.json.
type Vocabulary struct {
	Class          string `json:"tokenizer_class"`
	Lowercase      *bool  `json:"do_lower_case"`
	SplitChinese   *bool  `json:"tokenize_chinese_chars"`
	StripAccents   *bool  `json:"strip_accents"`
	AddPrefixSpace bool   `json:"add_prefix_space"`

	First     specialToken          `json:"cls_token"`
	Last      specialToken          `json:"sep_token"`
	Unknown   specialToken          `json:"unk_token"`
	Padding   specialToken          `json:"pad_token"`
	Mask      specialToken          `json:"mask_token"`
	Others    []specialToken        `json:"additional_special_tokens"`
	AddedByID map[string]addedToken `json:"added_tokens_decoder"`

	// Added is added_tokens.json, and Pieces is vocab.json.
	Added, Pieces map[string]int32 `json:"-"`
	// Lines is vocab.txt, and Merges is merges.txt.
	Lines, Merges string `json:"-"`
}

// A specialToken is written either as its text or as an object.
type specialToken addedToken

func (s *specialToken) UnmarshalJSON(data []byte) error {
	if data[0] == '{' {
		return json.Unmarshal(data, (*addedToken)(s))
	}
	return json.Unmarshal(data, &s.Content)
}

// usualSpecialTokens holds, for each class of tokenizer that can be built from vocabulary files, the defaults of
// First, Last, Unknown, Padding and Mask.
var usualSpecialTokens = map[string][5]string{
	"BertTokenizer":       {"[CLS]", "[SEP]", "[UNK]", "[PAD]", "[MASK]"},
	"DistilBertTokenizer": {"[CLS]", "[SEP]", "[UNK]", "[PAD]", "[MASK]"},
	"MPNetTokenizer":      {"<s>", "</s>", "[UNK]", "<pad>", "<mask>"},
	"RobertaTokenizer":    {"<s>", "</s>", "<unk>", "<pad>", "<mask>"},
}

// Tokenizer builds the tokenizer that Hugging Face builds from the same files. It returns nil if the files are not
// enough, or if the class is one that splits text in some way of its own.
func (v Vocabulary) Tokenizer() (*Tokenizer, error) {
	class := strings.TrimSuffix(v.Class, "Fast")
	usual, known := usualSpecialTokens[class]
	byteLevel := class == "RobertaTokenizer"
	if !known || (byteLevel && (v.Pieces == nil || v.Merges == "")) || (!byteLevel && v.Lines == "") {
		return nil, nil
	}
	special := append([]specialToken{v.First, v.Last, v.Unknown, v.Padding, v.Mask}, v.Others...)
	for i, content := range usual {
		special[i].Content = cmp.Or(special[i].Content, content)
	}
	var f file
	var model map[string]any
	if byteLevel {
		f.PreTokenizer = step{Type: "ByteLevel", AddPrefixSpace: v.AddPrefixSpace}
		merges := slices.DeleteFunc(lines(v.Merges), func(line string) bool {
			return line == "" || strings.HasPrefix(line, "#version")
		})
		model = map[string]any{"vocab": v.Pieces, "merges": merges}
	} else {
		v.Pieces = map[string]int32{}
		for id, piece := range lines(v.Lines) {
			v.Pieces[piece] = int32(id)
		}
		f.PreTokenizer = step{Type: "BertPreTokenizer"}
		f.Normalizer = step{Type: "BertNormalizer", CleanText: true, StripAccents: v.StripAccents,
			SplitChinese: v.SplitChinese == nil || *v.SplitChinese, Lowercase: v.Lowercase == nil || *v.Lowercase}
		model = map[string]any{"vocab": v.Pieces, "unk_token": special[2].Content, "continuing_subword_prefix": "##",
			"max_input_chars_per_word": 100}
	}
	added, err := v.addedTokens(special)
	if err != nil {
		return nil, err
	}
	for _, content := range slices.Sorted(maps.Keys(added)) {
		f.Added = append(f.Added, added[content])
	}
	f.Post.Type = "BertProcessing"
	f.Post.CLS[1], f.Post.SEP[1] = float64(added[special[0].Content].ID), float64(added[special[1].Content].ID)
	if f.Model, err = json.Marshal(model); err != nil {
		return nil, err
	}
	return f.tokenizer()
}

// addedTokens returns the tokens that are never split, by their text.
func (v Vocabulary) addedTokens(special []specialToken) (map[string]addedToken, error) {
	added := map[string]addedToken{}
	for content, id := range v.Added {
		added[content] = addedToken{ID: id, Content: content, Normalized: true}
	}
	for _, token := range special {
		id, ok := v.Pieces[token.Content]
		if !ok {
			id, ok = v.Added[token.Content]
		}
		if ok {
			token.ID = id
			added[token.Content] = addedToken(token)
		}
	}
	for number, token := range v.AddedByID {
		id, err := strconv.ParseInt(number, 10, 32)
		if err != nil {
			return nil, fmt.Errorf("added_tokens_decoder has the id %q", number)
		}
		token.ID = int32(id)
		added[token.Content] = token
	}
	for _, token := range special[:2] {
		if _, ok := added[token.Content]; !ok {
			return nil, fmt.Errorf("the vocabulary lacks %q", token.Content)
		}
	}
	return added, nil
}

// lines splits a file whose lines end in any way. Only ASCII spaces are trimmed, since other ones can be tokens.
func lines(text string) []string {
	text = strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimRight(text, " \t\r\n"))
	all := strings.Split(text, "\n")
	for i, line := range all {
		all[i] = strings.TrimRight(line, " \t")
	}
	return all
}
