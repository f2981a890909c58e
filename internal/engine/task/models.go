package task

import (
	"context"
	"errors"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/engine/calls"
	"github.com/flow/flow/internal/engine/lang"
	"github.com/flow/flow/store"
)

// Models gives tasks access to language models. models.Client implements it.
type Models interface {
	// NewSession is called once for each task whose stage has a model.
	NewSession(ctx context.Context, caller Caller) ModelSession
}

// A Caller is the task that a ModelSession serves.
type Caller struct {
	Node *lang.Node
	ID   string
	Task stage.Task
	// Idle gives up the task's CPU slot while it waits for a server.
	Idle func() (resume func())
}

// A ModelSession makes the calls of one task.
type ModelSession interface {
	stage.Models
	// Uses returns the recorded replies that the task has depended on.
	Uses() []calls.Use
	// Asked returns the key of each question's last attempt, in the order of the questions.
	Asked() []store.Digest
}

// noModels implements stage.Models for a stage that has no model. Every call fails.
type noModels struct{}

var errNoModel = errors.New("the stage was given no model")

func (noModels) Ask(stage.Model, ...stage.Request) ([]stage.Reply, error) { return nil, errNoModel }
func (noModels) Embed(stage.Model, ...string) ([][]float32, error)        { return nil, errNoModel }
func (noModels) Classifier(stage.Model) (stage.Classifier, error)         { return nil, errNoModel }
func (noModels) Scorer(stage.Model) (stage.Scorer, error)                 { return nil, errNoModel }
func (noModels) Train(stage.Training) ([]byte, error)                     { return nil, errNoModel }
func (noModels) Model(stage.Model) *stage.ModelConfig                     { return nil }
