package archive

import (
	"slices"

	"github.com/flow/flow/internal/engine/history"
)

// A consumer is an output or a check. The only way to learn which labels it reads is to evaluate it without them.
type consumer struct {
	name  string
	needs []history.Input
	// same reports whether the consumer gives the same result on another run as it gave on the real one.
	same func(*history.Run) (bool, error)
}

// consumers returns the pipeline's outputs and checks.
func (b *redactionBoundary) consumers() ([]consumer, error) {
	var consumers []consumer
	for _, o := range b.Pipeline.Outputs {
		was, err := b.Render(b.Run, o)
		if err != nil {
			return nil, err
		}
		consumers = append(consumers, consumer{was.Name, was.Needs, func(run *history.Run) (bool, error) {
			now, err := b.Render(run, o)
			return now.Error == "" && slices.Equal(now.Files, was.Files), err
		}})
	}
	for _, check := range b.Pipeline.Checks {
		was, err := b.Check(b.Run, check)
		if err != nil {
			return nil, err
		}
		consumers = append(consumers, consumer{"check." + was.Name, was.Needs, func(run *history.Run) (bool, error) {
			now, err := b.Check(run, check)
			return err == nil && now.Outcome == was.Outcome && now.Message == was.Message, err
		}})
	}
	return consumers, nil
}

// classifyConsumers skips the outputs and checks that an auditor could not evaluate, and publishes the fewest labels
// that the others need.
func (b *redactionBoundary) classifyConsumers() error {
	consumers, err := b.consumers()
	if err != nil {
		return err
	}
	for _, r := range consumers {
		why := b.missingInput(r.needs)
		if why == "" {
			if why, err = b.publishNeededLabels(r); err != nil {
				return err
			}
		}
		if why != "" {
			b.skip(r.name, why, r.needs)
		} else {
			b.markStartingResults(r.needs)
		}
	}
	return nil
}

// publishNeededLabels publishes the labels without which the consumer's result would change. If it needs a private
// label, the reason to skip it is returned instead.
func (b *redactionBoundary) publishNeededLabels(r consumer) (why string, err error) {
	// sameWithOnly reports whether the consumer gives the same result if it sees only these labels. It sets err.
	sameWithOnly := func(kept []string) (same bool) {
		var run *history.Run
		if err == nil {
			run, err = b.runWithLabels(r.needs, kept)
		}
		if err == nil {
			same, err = r.same(run)
		}
		return same
	}
	if sameWithOnly(b.labels.where(func(l *label) bool { return l.published && !l.private })) {
		return "", nil
	}
	kept := b.labels.where(func(l *label) bool { return !l.private })
	if !sameWithOnly(kept) {
		return "it reads a label that is withheld or may hold text", err
	}
	for _, name := range b.labels.where(func(l *label) bool { return !l.private && !l.published }) {
		fewer := slices.DeleteFunc(slices.Clone(kept), func(other string) bool { return other == name })
		if sameWithOnly(fewer) {
			kept = fewer
		}
	}
	b.labels.publish(kept...)
	return "", err
}

// runWithLabels returns a copy of the run in which the given results have only the kept labels, as an auditor would
// see them.
func (b *redactionBoundary) runWithLabels(results []history.Input, kept []string) (*history.Run, error) {
	run := *b.Run
	run.Stages = slices.Clone(run.Stages)
	for i, s := range run.Stages {
		own := *s
		own.Results, run.Stages[i] = slices.Clone(s.Results), &own
	}
	for _, at := range results {
		if !b.downstream[at.Stage] {
			continue
		}
		result := run.Stage(at.Stage).Result(at.Result)
		items, err := result.Load(b.Store)
		if err != nil {
			return nil, err
		}
		for i := range items {
			items[i].Labels = b.labels.strip(items[i].Labels, kept)
		}
		if _, err := result.Put(b.Store, history.Items{List: items}); err != nil {
			return nil, err
		}
	}
	return &run, nil
}
