package stagetest

import (
	"encoding/json"
	"errors"
	"slices"
	"testing"

	"github.com/flow/flow/engine/stage"
)

// TryWith is like Try, for a stage that calls models. A *Script is the usual value of models.
func TryWith(tb testing.TB, s stage.Stage, inputs Inputs, models stage.Models) (*Task, error) {
	tb.Helper()
	return try(tb, s, inputs, models)
}

// RunWith is like TryWith, but fails the test if the task returns an error.
func RunWith(tb testing.TB, s stage.Stage, inputs Inputs, models stage.Models) *Task {
	tb.Helper()
	t, err := TryWith(tb, s, inputs, models)
	if err != nil {
		tb.Fatal(err)
	}
	return t
}

// A Script is a fake stage.Models whose replies a test supplies. Unlike the engine, it does not record replies,
// retry invalid ones or check schemas. It is not safe for concurrent use.
type Script struct {
	// Configs, Answer, Vector and Scores supply the results of Model, Ask, Embed and Scorer, in that order. To a
	// request with Choices, Answer returns the result of Weighs, or of Says with one of the choices.
	Configs map[stage.Model]*stage.ModelConfig
	Answer  func(stage.Request) stage.Reply
	Vector  func(text string) []float32
	Scores  stage.Scorer
	// Labeller supplies the result of Classifier.
	Labeller stage.Classifier
	// Trained, if set, is called in place of Training.Run.
	Trained func(stage.Training) []byte

	// Asked holds the requests so far.
	Asked []stage.Request
}

// Says returns a successful reply with the given text. If the text is valid JSON, it also sets Reply.JSON.
func Says(text string) stage.Reply {
	reply := stage.Reply{Status: stage.StatusOK, Text: text, Attempts: 1}
	if json.Valid([]byte(text)) {
		reply.JSON = json.RawMessage(text)
	}
	return reply
}

// Weighs returns a successful reply to a request with Choices. It takes one weight for each choice, and scales the
// weights to sum to 1.
func Weighs(request stage.Request, weights ...float64) stage.Reply {
	reply := Says(request.Choices[slices.Index(weights, slices.Max(weights))])
	reply.JSON = nil
	total := 0.0
	for _, weight := range weights {
		total += weight
	}
	for _, weight := range weights {
		reply.Probabilities = append(reply.Probabilities, weight/total)
	}
	return reply
}

// asChoice gives all the probability to the choice that a reply names. If it names none, the reply is invalid.
func asChoice(request stage.Request, reply stage.Reply) stage.Reply {
	reply.JSON = nil
	chosen := slices.Index(request.Choices, reply.Text)
	if chosen < 0 {
		reply.Status, reply.Problem, reply.OutsideChoices = stage.StatusInvalid, "it is none of the choices", 1
		return reply
	}
	reply.Probabilities = make([]float64, len(request.Choices))
	reply.Probabilities[chosen] = 1
	return reply
}

// Ask implements stage.Models.
func (s *Script) Ask(_ stage.Model, requests ...stage.Request) ([]stage.Reply, error) {
	if s.Answer == nil {
		return nil, errors.New("the test gave no answers")
	}
	s.Asked = append(s.Asked, requests...)
	replies := make([]stage.Reply, len(requests))
	for i, request := range requests {
		replies[i] = s.Answer(request)
		if len(request.Choices) > 0 && replies[i].Usable() && replies[i].Probabilities == nil {
			replies[i] = asChoice(request, replies[i])
		}
		if request.Check != nil && replies[i].Usable() {
			if err := request.Check(replies[i]); err != nil {
				replies[i].Status, replies[i].Problem = stage.StatusInvalid, err.Error()
				replies[i].JSON, replies[i].Probabilities = nil, nil
			}
		}
	}
	return replies, nil
}

// Embed implements stage.Models.
func (s *Script) Embed(_ stage.Model, texts ...string) ([][]float32, error) {
	if s.Vector == nil {
		return nil, errors.New("the test gave no vectors")
	}
	vectors := make([][]float32, len(texts))
	for i, text := range texts {
		vectors[i] = s.Vector(text)
	}
	return vectors, nil
}

// Scorer implements stage.Models.
func (s *Script) Scorer(stage.Model) (stage.Scorer, error) {
	if s.Scores == nil {
		return nil, errors.New("the test gave no scorer")
	}
	return s.Scores, nil
}

// Classifier implements stage.Models.
func (s *Script) Classifier(stage.Model) (stage.Classifier, error) {
	if s.Labeller == nil {
		return nil, errors.New("the test gave no classifier")
	}
	return s.Labeller, nil
}

// Train implements stage.Models.
func (s *Script) Train(training stage.Training) ([]byte, error) {
	if s.Trained == nil {
		return training.Run()
	}
	return s.Trained(training), nil
}

// Model implements stage.Models.
func (s *Script) Model(m stage.Model) *stage.ModelConfig { return s.Configs[m] }
