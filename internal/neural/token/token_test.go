package token

import (
	"os"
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
		if token.ID < 0 || int(token.ID) >= tokenizer.Size || (tokenizer.KeepsPlaces() && token.End <= end) {
			t.Fatalf("%+v follows byte %d", token, end)
		}
		end = token.End
	}
	if tokenizer.KeepsPlaces() && end != len(text) {
		t.Fatalf("the tokens cover %d bytes of %d", end, len(text))
	}
}

func TestOneHugeWordTakesNoQuadraticTime(t *testing.T) {
	for _, model := range []string{"gpt2", "bert"} {
		checkEncode(t, tiny(t, model), strings.Repeat("the", 100_000))
	}
}

func FuzzEncode(f *testing.F) {
	bpe, pieces := tiny(f, "gpt2"), tiny(f, "bert")
	f.Add("It's  a\n\n door<|endoftext|> [SEP] é夜😱\xff ")
	f.Fuzz(func(t *testing.T, text string) {
		checkEncode(t, bpe, text)
		checkEncode(t, pieces, text)
	})
}

func FuzzParse(f *testing.F) {
	f.Add([]byte(`{"added_tokens":[{"id":3,"content":"x","lstrip":true}],"normalizer":{"type":"BertNormalizer","lowercase":true},
		"pre_tokenizer":{"type":"BertPreTokenizer"},"post_processor":{"type":"BertProcessing","cls":["a",1],"sep":["b",2]},
		"model":{"unk_token":"?","continuing_subword_prefix":"#","max_input_chars_per_word":9,"vocab":{"?":0,"a":1,"#b":2}}}`))
	f.Add([]byte(`{"pre_tokenizer":{"type":"ByteLevel"},"model":{"vocab":{"a":0},"merges":["a a",["a","a"]]}}`))
	f.Fuzz(func(t *testing.T, data []byte) {
		if tokenizer, err := Parse(data); err == nil {
			checkEncode(t, tokenizer, "Ab x abb, é")
		}
	})
}
