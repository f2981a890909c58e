// Package neural runs GPT-2 language models and the encoders of the BERT family. Start with Find, and then
// OpenScorer, OpenEncoder or OpenClassifier. network.go holds the forward pass, and package kernel explains tiles,
// lanes and panels.
//
// A token's result depends only on its own sequence: not on the batch, the number
// of cores, or which of the vector kernels runs.
package neural

import (
	"context"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/zeebo/blake3"

	"github.com/flow/flow/internal/charset"
	"github.com/flow/flow/internal/hub"
)

// Version must be part of the key of every model result. Raise it when the same files give different numbers.
const Version = 1

// A Source is a model's files, found but neither downloaded nor read.
type Source struct {
	// Digest covers every file that can change a result. It is the same for a repository and a copy of it in a folder.
	Digest string
	Repo   *hub.Repo
	// Int8 makes the models that are opened afterwards compute in int8. It changes their results, and not Digest.
	Int8 bool

	weights []string
	digests map[string]string
}

// Find returns the model in the folder name, if there is one relative to dir, or else in that Hugging Face repository.
func Find(ctx context.Context, client *hub.Client, dir, name, revision string) (*Source, error) {
	repo, err := findRepo(ctx, client, dir, name, revision)
	if err != nil {
		return nil, err
	}
	s := &Source{Repo: repo, digests: map[string]string{}}
	sum := blake3.New()
	for _, file := range repo.Files() {
		shard, _ := path.Match("model-*-of-*.safetensors", file)
		switch {
		case file == "model.safetensors" || (shard && !repo.Has("model.safetensors")):
			s.weights = append(s.weights, file)
		case !describesModel(file) && (repo.Has("tokenizer.json") || !slices.Contains(vocabularyFiles, file)):
			continue
		}
		if s.digests[file], err = repo.Digest(file); err != nil {
			return nil, err
		}
		fmt.Fprintf(sum, "%s %s\n", s.digests[file], file)
	}
	s.Digest = hex.EncodeToString(sum.Sum(nil))
	switch {
	case !repo.Has("config.json"):
		return nil, fmt.Errorf("%s has no config.json, so it is not a model saved by transformers or sentence-transformers",
			repo.Name)
	case len(s.weights) == 0:
		return nil, fmt.Errorf("%s has no model.safetensors, the only form of weights that flow reads: save_pretrained writes one",
			repo.Name)
	case !repo.Has("tokenizer.json") && !repo.Has("vocab.txt") && !repo.Has("vocab.json"):
		return nil, s.noTokenizer()
	}
	return s, nil
}

func findRepo(ctx context.Context, client *hub.Client, dir, name, revision string) (*hub.Repo, error) {
	folder := name
	if !filepath.IsAbs(name) {
		folder = filepath.Join(dir, name)
	}
	info, err := os.Stat(folder)
	switch {
	case err == nil && info.IsDir():
		return client.Folder(folder)
	case err == nil:
		return nil, fmt.Errorf("%s is a file: name the folder that holds config.json and model.safetensors", folder)
	case filepath.IsAbs(name) || strings.HasPrefix(name, "."):
		return nil, fmt.Errorf("there is no folder %s", folder)
	}
	return client.Find(ctx, name, revision)
}

func describesModel(file string) bool {
	return strings.HasSuffix(file, "_Pooling/config.json") || slices.Contains([]string{
		"config.json", "tokenizer.json", "tokenizer_config.json", "modules.json", "sentence_bert_config.json",
		"config_sentence_transformers.json",
	}, file)
}

// checkUnchanged returns an error if a file has changed since Digest was computed.
func (s *Source) checkUnchanged(file string) error {
	digest, err := s.Repo.Digest(file)
	if err == nil && digest != s.digests[file] {
		err = fmt.Errorf("%s of %s changed during the run: run again", file, s.Repo.Name)
	}
	return err
}

// parse calls read with the text of a configuration file. It does nothing if the model has no such file.
func (s *Source) parse(ctx context.Context, file string, read func([]byte) error) error {
	if s.digests[file] == "" {
		return nil
	}
	data, err := s.Repo.Read(ctx, file)
	if err != nil {
		return err
	}
	text, err := charset.DecodeUTF8(data)
	if err == nil {
		err = read(text)
	}
	if err != nil {
		return fmt.Errorf("%s of %s: %w", file, s.Repo.Name, err)
	}
	return s.checkUnchanged(file)
}

func (s *Source) decode(ctx context.Context, file string, target any) error {
	return s.parse(ctx, file, func(data []byte) error { return json.Unmarshal(data, target) })
}

// decodeConfig decodes config.json into config, if the model is of one of the types wanted.
func (s *Source) decodeConfig(ctx context.Context, want []string, purpose string, config any) error {
	var header struct {
		Type string `json:"model_type"`
	}
	if err := s.decode(ctx, "config.json", &header); err != nil {
		return err
	}
	if !slices.Contains(want, header.Type) {
		return fmt.Errorf("%s has the model_type %q, which is not supported here: %s", s.Repo.Name, header.Type, purpose)
	}
	return s.decode(ctx, "config.json", config)
}
