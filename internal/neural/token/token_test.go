package token

import (
	"os"
	"slices"
	"strings"
	"testing"
)

// The ids are checked against Hugging Face's in package neural.

func tiny(tb testing.TB, model string) *Tokenizer {
	data, err := os.ReadFile("../testdata/" + model + "/tokenizer.json")
	if err != nil {
		tb.Fatal(err)
	}
	t, err := Parse(data)
	if err != nil {
		tb.Fatal(err)
	}
	return t
}

func checkEncode(t *testing.T, tokenizer *Tokenizer, text string) {
	end := 0
	for _, token := range tokenizer.Encode(text) {
		if token.ID < 0 || int(token.ID) >= tokenizer.Size || token.Start < 0 || token.End < token.Start ||
			token.End > len(text) || (tokenizer.CoversEveryByte() && (token.Start != end || token.End == end)) {
			t.Fatalf("%+v follows byte %d", token, end)
		}
		end = token.End
	}
	if tokenizer.CoversEveryByte() && end != len(text) {
		t.Fatalf("the tokens cover %d bytes of %d", end, len(text))
	}
}

func TestOneHugeWordTakesNoQuadraticTime(t *testing.T) {
	for _, model := range []string{"gpt2", "bert"} {
		checkEncode(t, tiny(t, model), strings.Repeat("the", 100_000))
	}
}

const unigramFile = `{"normalizer":{"type":"Sequence","normalizers":[{"type":"Precompiled","precompiled_charsmap":"BAAAAAAAAAB4AA=="},
	{"type":"Strip","strip_right":true},{"type":"Replace","pattern":{"Regex":" {2,}"},"content":" "}]},
	"pre_tokenizer":{"type":"Metaspace","replacement":"_","prepend_scheme":"always"},
	"model":{"unk_id":0,"vocab":[["?",0],["_",-1],["a",-2],["b",-2],["_ab",-4],["_a",-1],["bb",-5]]}}`

func TestUnigramTakesTheLikeliestPieces(t *testing.T) {
	tokenizer, err := Parse([]byte(unigramFile))
	if err != nil {
		t.Fatal(err)
	}
	if got, want := IDs(tokenizer.Encode("abb   béèa ")), []int32{5, 3, 3, 1, 3, 0, 2}; !slices.Equal(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestOffsetsAreThoseOfTheOriginalText(t *testing.T) {
	tokenizer, err := Parse([]byte(unigramFile))
	if err != nil {
		t.Fatal(err)
	}
	text := "abb   béèa "
	var got []string
	for _, token := range tokenizer.Encode(text) {
		got = append(got, text[token.Start:token.End])
	}
	if want := []string{"a", "b", "b", "", "b", "éè", "a"}; !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestAVocabularyIsReadWhateverItsLinesEndIn(t *testing.T) {
	for _, end := range []string{"\n", "\r\n", "\r", " \n"} {
		text := strings.Join([]string{"[UNK]", "[CLS]", "[SEP]", "a", "##b", "", " "}, end)
		tokenizer, err := Vocabulary{Class: "BertTokenizerFast", Lines: text}.Tokenizer()
		if err != nil {
			t.Fatalf("%q: %v", end, err)
		}
		if got := IDs(tokenizer.Encode("Ab c")); !slices.Equal(got, []int32{3, 4, 0}) || tokenizer.Size != 5 {
			t.Errorf("%q: got %v of %d tokens", end, got, tokenizer.Size)
		}
	}
}

func FuzzEncode(f *testing.F) {
	bpe, pieces := tiny(f, "gpt2"), tiny(f, "bert")
	unigram, err := Parse([]byte(unigramFile))
	if err != nil {
		f.Fatal(err)
	}
	f.Add("It's  a\n\n door<|endoftext|> [SEP] é夜😱\xff ")
	f.Fuzz(func(t *testing.T, text string) {
		checkEncode(t, bpe, text)
		checkEncode(t, pieces, text)
		checkEncode(t, unigram, text)
	})
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(`{"added_tokens":[{"id":3,"content":"x","lstrip":true}],"normalizer":{"type":"BertNormalizer","lowercase":true},
		"pre_tokenizer":{"type":"BertPreTokenizer"},"post_processor":{"type":"BertProcessing","cls":["a",1],"sep":["b",2]},
		"model":{"unk_token":"?","continuing_subword_prefix":"#","max_input_chars_per_word":9,"vocab":{"?":0,"a":1,"#b":2}}}`))
	f.Add([]byte(`{"pre_tokenizer":{"type":"ByteLevel"},"model":{"vocab":{"a":0},"merges":["a a",["a","a"]]}}`))
	f.Add([]byte(unigramFile))
	f.Fuzz(func(t *testing.T, data []byte) {
		if tokenizer, err := Parse(data); err == nil {
			checkEncode(t, tokenizer, "Ab x abb, é")
		}
	})
}
