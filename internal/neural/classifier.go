package neural

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/flow/flow/internal/stats"
)

// A Head is the sort of answer that a classifier was trained to give.
type Head string

// The heads that a Classifier can have.
const (
	// OneLabel gives a text probabilities that sum to 1.
	OneLabel Head = "one label"
	// ManyLabels gives a text an independent probability for each label.
	ManyLabels Head = "many labels"
	// Regression gives a text a number for each label, on the model's own scale.
	Regression Head = "regression"
	// TokenLabels gives each token probabilities that sum to 1. Classifier.Entities reads them.
	TokenLabels Head = "token labels"
)

// A headConfig is what config.json says of a model's head.
type headConfig struct {
	Architectures []string          `json:"architectures"`
	Names         map[string]string `json:"id2label"`
	Problem       string            `json:"problem_type"`
}

// kind returns the head, or "" if the model has none for classification. It decides as the pipelines of
// transformers do.
func (c headConfig) kind() Head {
	is := func(suffix string) bool {
		return slices.ContainsFunc(c.Architectures, func(name string) bool { return strings.HasSuffix(name, suffix) })
	}
	switch {
	case is("ForTokenClassification"):
		return TokenLabels
	case !is("ForSequenceClassification"):
		return ""
	case c.Problem == "regression":
		return Regression
	case c.Problem == "multi_label_classification" || len(c.Names) == 1:
		return ManyLabels
	}
	return OneLabel
}

// labels returns the name of each output, which is "" where id2label has a gap.
func (c headConfig) labels() []string {
	if len(c.Names) == 0 {
		return []string{"LABEL_0", "LABEL_1"} // the default of transformers, which it does not save
	}
	labels := make([]string, len(c.Names))
	for i := range labels {
		labels[i] = c.Names[strconv.Itoa(i)]
	}
	return labels
}

// loadHead leaves the head out if the file has none, since the model can still embed.
func (c *bertConfig) loadHead(l *loader, n *network) {
	kind, name := c.head.kind(), c.variant.head
	if kind == TokenLabels {
		name = "classifier"
	}
	if kind == "" || l.tensors[name+".weight"] == nil {
		return
	}
	if kind != TokenLabels {
		n.pooler = l.whole(l.linear(c.variant.pooler, c.width, c.width, false))
	}
	n.head = l.whole(l.linear(name, len(c.head.labels()), c.width, false))
}

// A Classifier is an encoder with a trained head. It may be used by several goroutines.
type Classifier struct {
	*bert
	Head Head
	// Labels names the head's outputs.
	Labels []string

	activation func(float32) float32
}

// OpenClassifier reads the configuration and the tokenizer. The weights are loaded on first use. A window above 0
// lowers the token limit of a sequence.
func OpenClassifier(ctx context.Context, source *Source, window int) (*Classifier, error) {
	config, err := source.bertConfig(ctx, "classifying", "distilbert/distilbert-base-uncased-finetuned-sst-2-english")
	if err != nil {
		return nil, err
	}
	m := &Classifier{Head: config.head.kind(), Labels: config.head.labels(), activation: config.variant.activation}
	if m.Head == "" {
		return nil, noHead(source, "its config.json names the architecture "+
			cmp.Or(strings.Join(config.head.Architectures, ", "), "nowhere"))
	}
	if i := slices.Index(m.Labels, ""); i >= 0 {
		return nil, fmt.Errorf("config.json of %s: id2label has no name for label %d", source.Repo.Name, i)
	}
	m.bert, err = openBERT(ctx, source, config, 0, window)
	return m, err
}

func noHead(source *Source, evidence string) error {
	return fmt.Errorf("%s has no trained classification head (%s): choose a model that was fine-tuned for text "+
		"classification or token classification", source.Repo.Name, evidence)
}

// Load downloads and packs the weights now, for a caller that handles a failure to load separately.
func (m *Classifier) Load(ctx context.Context, work Work) error {
	n, err := m.network(ctx, work)
	if err == nil && n.head.rows == 0 {
		err = noHead(m.source, "its weights include none")
	}
	return err
}

// Classify returns, for each text, each label's probability, or its number if the head is Regression. For a long
// text it is the mean over the text's parts, weighted by their token counts.
func (m *Classifier) Classify(ctx context.Context, work Work, texts []string) ([][]float32, error) {
	if m.Head == TokenLabels {
		return nil, errors.New("the model labels tokens, not whole texts")
	}
	parts, partsOfText := divideAll(texts, m.parts)
	ofParts, err := m.Predict(ctx, work, parts)
	if err != nil {
		return nil, err
	}
	results := make([][]float32, len(texts))
	for i, own := range partsOfText {
		results[i] = ofParts[own.from]
		if own.length() > 1 {
			for label, mean := range m.average(ofParts[own.from:own.to], parts[own.from:own.to]) {
				results[i][label] = float32(mean)
			}
		}
	}
	return results, nil
}

// Predict returns each label's probability or number for each sequence. If the head is TokenLabels, it returns them
// for each token of the sequence in turn.
func (m *Classifier) Predict(ctx context.Context, work Work, sequences [][]int32) ([][]float32, error) {
	if err := m.Load(ctx, work); err != nil {
		return nil, err
	}
	return m.encode(ctx, work, sequences, m.Head != TokenLabels, func(p *pass, results [][]float32) {
		logits := m.logits(p)
		for i, s := range p.sequences {
			for t := s.from; t < s.to; t++ {
				results[i] = m.appendOutputs(results[i], logits.column(t))
			}
		}
	})
}

// logits applies the head to the tokens that a finished pass holds.
func (m *Classifier) logits(p *pass) (logits tiles) {
	input := p.x
	if m.Head != TokenLabels {
		input = p.mixed.slice(0, p.x.count)
		p.pooler.apply(p.k, input, p.x, false)
		for i := range p.sequences {
			column := input.column(i)
			for f := range p.width {
				column[f*lanes] = m.activation(column[f*lanes])
			}
		}
	}
	logits.resize(input.count, p.head.rows)
	p.head.apply(p.k, logits, input, false)
	return logits
}

// appendOutputs turns one token's column of logits into probabilities, unless the head is Regression.
func (m *Classifier) appendOutputs(outputs, column []float32) []float32 {
	values := make([]float64, len(m.Labels))
	for i := range values {
		values[i] = float64(column[i*lanes])
	}
	total := 1.0
	switch m.Head {
	case Regression:
	case ManyLabels:
		for i, x := range values {
			values[i] = sigmoid(x)
		}
	default:
		peak := slices.Max(values)
		for i, x := range values {
			values[i] = stats.Exp(x - peak)
		}
		total = stats.Sum(values)
	}
	for _, x := range values {
		outputs = append(outputs, float32(x/total))
	}
	return outputs
}

func sigmoid(x float64) float64 { return 1 / (1 + stats.Exp(-x)) }

// tanh avoids math.Tanh, whose last bits depend on the processor.
func tanh(x float32) float32 { return float32(float64(2*sigmoid(2*float64(x))) - 1) }

func relu(x float32) float32 { return max(x, 0) }
