package neural

import (
	"cmp"
	"context"
	"fmt"

	"github.com/flow/flow/internal/neural/token"
)

// vocabularyFiles describe the tokenizer of a model that has no tokenizer.json.
var vocabularyFiles = []string{"vocab.txt", "vocab.json", "merges.txt", "special_tokens_map.json", "added_tokens.json"}

// tokenizer reads the model's tokenizer. class is the one that Hugging Face uses if the files name none, and
// vocabulary is how many tokens the model has embeddings for.
func (s *Source) tokenizer(ctx context.Context, class string, vocabulary int) (t *token.Tokenizer, err error) {
	err = s.parse(ctx, "tokenizer.json", func(data []byte) (err error) {
		t, err = token.Parse(data)
		return err
	})
	if t == nil && err == nil {
		t, err = s.tokenizerFromVocabulary(ctx, class)
	}
	if err == nil && t.Size > vocabulary {
		err = fmt.Errorf("the tokenizer of %s has more tokens than the model's vocab_size", s.Repo.Name)
	}
	return t, err
}

func (s *Source) tokenizerFromVocabulary(ctx context.Context, class string) (*token.Tokenizer, error) {
	v := token.Vocabulary{Class: class}
	text := func(file string, target *string) error {
		return s.parse(ctx, file, func(data []byte) error {
			*target = string(data)
			return nil
		})
	}
	if err := cmp.Or(
		s.decode(ctx, "tokenizer_config.json", &v),
		s.decode(ctx, "special_tokens_map.json", &v),
		s.decode(ctx, "added_tokens.json", &v.Added),
		s.decode(ctx, "vocab.json", &v.Pieces),
		text("vocab.txt", &v.Lines),
		text("merges.txt", &v.Merges),
	); err != nil {
		return nil, err
	}
	t, err := v.Tokenizer()
	switch {
	case err != nil:
		return nil, fmt.Errorf("the tokenizer of %s: %w", s.Repo.Name, err)
	case t == nil:
		return nil, fmt.Errorf("flow cannot build a %s from the vocabulary files, and %w", v.Class, s.noTokenizer())
	}
	return t, nil
}

func (s *Source) noTokenizer() error {
	return fmt.Errorf("%s has no tokenizer.json: a fast tokenizer's save_pretrained writes one", s.Repo.Name)
}
