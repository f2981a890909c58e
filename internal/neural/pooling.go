package neural

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math"
	"path"
	"strings"

	"github.com/flow/flow/internal/stats"
)

// A sentenceConfig holds the steps that sentence-transformers applies before and after the network.
type sentenceConfig struct {
	// maxTokens, if set, is the longest sequence, in place of the tokenizer's limit.
	maxTokens float64
	lowercase bool
	// modes lists the pooling modes. Their vectors are concatenated.
	modes     []string
	normalize bool
	// dimensions, if set, is how many of a vector's numbers are kept. They are not normalised again.
	dimensions int
}

// sentenceConfig reads the configuration files of sentence-transformers. Without them it uses mean pooling, as
// that library does.
func (s *Source) sentenceConfig(ctx context.Context) (sentenceConfig, error) {
	var (
		modules  []struct{ Path, Type string }
		sentence struct {
			Window    float64 `json:"max_seq_length"`
			Lowercase bool    `json:"do_lower_case"`
			Prompt    string  `json:"default_prompt_name"`
			Keep      int     `json:"truncate_dim"`
		}
	)
	if err := cmp.Or(
		s.decode(ctx, "modules.json", &modules),
		s.decode(ctx, "sentence_bert_config.json", &sentence),
		s.decode(ctx, "config_sentence_transformers.json", &sentence),
	); err != nil {
		return sentenceConfig{}, err
	}
	if sentence.Prompt != "" {
		return sentenceConfig{}, fmt.Errorf("%s sets a default_prompt_name, which is not supported", s.Repo.Name)
	}
	r := sentenceConfig{maxTokens: sentence.Window, lowercase: sentence.Lowercase, modes: []string{"mean"}}
	r.dimensions = sentence.Keep
	for _, module := range modules {
		var err error
		switch kind := module.Type[strings.LastIndex(module.Type, ".")+1:]; kind {
		case "Transformer":
		case "Pooling":
			r.modes, err = s.poolingModes(ctx, path.Join(module.Path, "config.json"))
		case "Normalize":
			r.normalize = true
		default:
			err = fmt.Errorf("%s has a %s module, and only Transformer, Pooling and Normalize are supported",
				s.Repo.Name, kind)
		}
		if err != nil {
			return sentenceConfig{}, err
		}
	}
	return r, nil
}

func (s *Source) poolingModes(ctx context.Context, file string) (modes []string, err error) {
	// Older files have a switch for each mode, in this order. Newer ones name one, or list several.
	switches := [][2]string{
		{"cls", "cls_token"}, {"max", "max_tokens"}, {"mean", "mean_tokens"},
		{"mean_sqrt_len_tokens", "mean_sqrt_len_tokens"}, {"weightedmean", "weightedmean_tokens"},
		{"lasttoken", "lasttoken"},
	}
	err = s.parse(ctx, file, func(data []byte) error {
		var config map[string]any
		if err := json.Unmarshal(data, &config); err != nil {
			return err
		}
		named, isList := config["pooling_mode"].([]any)
		if name, ok := config["pooling_mode"].(string); ok && !isList {
			named = []any{name}
		}
		for _, mode := range switches {
			if config["pooling_mode"] == nil && config["pooling_mode_"+mode[1]] == true {
				named = append(named, mode[0])
			}
		}
		for _, name := range named {
			modes = append(modes, fmt.Sprint(name))
			if reducer(fmt.Sprint(name)) == nil {
				return fmt.Errorf("the pooling mode %q is not supported", fmt.Sprint(name))
			}
		}
		return nil
	})
	if err == nil && len(modes) == 0 {
		err = fmt.Errorf("%s of %s is missing, or names no pooling mode", file, s.Repo.Name)
	}
	return modes, err
}

// reducer returns the function that pools one feature over a sequence's tokens, or nil.
func reducer(mode string) func([]float64) float64 {
	switch mode {
	case "cls":
		return func(x []float64) float64 { return x[0] }
	case "lasttoken":
		return func(x []float64) float64 { return x[len(x)-1] }
	case "max":
		return func(x []float64) float64 {
			_, greatest := stats.Range(x)
			return greatest
		}
	case "mean":
		return func(x []float64) float64 { return stats.Sum(x) / float64(len(x)) }
	case "mean_sqrt_len_tokens":
		return func(x []float64) float64 { return stats.Sum(x) / math.Sqrt(float64(len(x))) }
	case "weightedmean":
		return func(x []float64) (sum float64) {
			for i, value := range x {
				sum += float64(float64(i+1) * value)
			}
			return sum / float64(len(x)*(len(x)+1)/2)
		}
	}
	return nil
}

func (r sentenceConfig) pool(x tiles, tokens span) []float32 {
	vector, values := make([]float64, len(r.modes)*x.rows), make([]float64, 0, tokens.length())
	for m, mode := range r.modes {
		reduce := reducer(mode)
		for f := range x.rows {
			values = values[:0]
			for t := tokens.from / lanes; t*lanes < tokens.to; t++ {
				for _, value := range x.at(t)[f*lanes:][max(0, tokens.from-t*lanes):min(lanes, tokens.to-t*lanes)] {
					values = append(values, float64(value))
				}
			}
			vector[m*x.rows+f] = reduce(values)
		}
	}
	return r.finish(vector)
}

// finish rounds a vector to float32, at unit length if the model asks for that.
func (r sentenceConfig) finish(vector []float64) []float32 {
	length := 1.0
	if r.normalize {
		length = max(math.Sqrt(stats.Dot(vector, vector)), 1e-12)
	}
	rounded := make([]float32, len(vector))
	for i, x := range vector {
		rounded[i] = float32(x / length)
	}
	return rounded
}
