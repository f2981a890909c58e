package models

import (
	"encoding/json"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/neural"
)

// Classifier implements stage.Models.
func (s *Session) Classifier(handle stage.Model) (stage.Classifier, error) {
	m, err := s.localModel(handle, "classifying text")
	if err != nil {
		return nil, err
	}
	opened, err := m.local.classifier.get(func() (*neural.Classifier, error) {
		return neural.OpenClassifier(s.ctx, m.local.source, m.config.Context)
	})
	if err != nil {
		return nil, s.haltOnLocalError(m, err)
	}
	return classifier{s, m, opened}, nil
}

// A classifier gives one task the use of a local model with a trained head.
type classifier struct {
	session *Session
	model   *model
	opened  *neural.Classifier
}

func (c classifier) Head() stage.Head { return stage.Head(c.opened.Head) }
func (c classifier) Labels() []string { return c.opened.Labels }

func (c classifier) Reject(reason error) error { return c.model.halt(reason) }

func (c classifier) load() error {
	if err := c.opened.Load(c.session.ctx, c.session.Task); err != nil {
		return c.session.haltOnLocalError(c.model, err)
	}
	return nil
}

func (c classifier) Classify(texts ...string) ([][]float32, error) {
	s := c.session
	return s.localVectors(c.model, "classify", texts, func(texts []string) ([][]float32, error) {
		if err := c.load(); err != nil {
			return nil, err
		}
		return c.opened.Classify(s.ctx, s.Task, texts)
	})
}

func (c classifier) Entities(texts ...string) ([][]stage.Entity, error) {
	s := c.session
	saved, err := s.memoizeEach(c.model, "entities", texts, func(texts []string) ([][]byte, error) {
		if err := c.load(); err != nil {
			return nil, err
		}
		found, err := c.opened.Entities(s.ctx, s.Task, texts)
		encoded := make([][]byte, len(found))
		for i := 0; i < len(found) && err == nil; i++ {
			encoded[i], err = json.Marshal(found[i])
		}
		return encoded, err
	})
	entities := make([][]stage.Entity, len(saved))
	for i := 0; i < len(saved) && err == nil; i++ {
		if saved[i] != nil {
			err = json.Unmarshal(saved[i], &entities[i])
		}
	}
	return entities, err
}
