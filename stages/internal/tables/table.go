// Package tables is the stage kind that filters, derives, joins, summarises and reshapes tables.
package tables

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/shape"
	"github.com/flow/flow/table"
)

// Kind is the "table" stage.
func Kind() stage.Kind {
	return stage.Kind{
		Name:    "table",
		Version: 1,
		Summary: "Join, derive, filter, summarise, rank, pivot and sort tables.",
		Doc: "Stacks the items into one table, with `id` first. A label is a column as soon as the stage names it. The operations " +
			"run in the order listed here, whatever order they are written in, and each `then` block takes the same arguments " +
			"for another round. See [Items and tables](tables.md).\n\n" +
			"```hcl\nstage \"table\" \"by_genre\" {\n  input     = rate.main\n  filter    = row.position > 0.5\n  by        = [\"genre\"]\n" +
			"  summarise = { n = length(rows), suspense = mean(rows[*].suspense) }\n  sort      = [\"-suspense\"]\n}\n```",
		New: func() stage.Stage { return &Table{Gather: true} },
	}
}

// Table holds the stage's parameters.
type Table struct {
	Input  stage.Input `flow:"input,required" doc:"Tables, JSON documents, or texts, each of which is a row with the column text."`
	Gather bool        `flow:"gather" doc:"Stack all items. If false, each item's table is processed separately and stays a separate item."`
	Labels []string    `flow:"labels" doc:"More labels to add as columns. \"*\" adds all labels."`
	Round
	Then []Round `flow:"then,block" doc:"A further round, on the result of the one before. It takes the arguments from join to distinct."`
}

func (s *Table) rounds() []*Round {
	rounds := []*Round{&s.Round}
	for i := range s.Then {
		rounds = append(rounds, &s.Then[i])
	}
	return rounds
}

// roundPath returns the prefix of a round's parameter names in messages.
func roundPath(i int) string {
	if i == 0 {
		return ""
	}
	return fmt.Sprintf("then.%d.", i-1)
}

// Spec implements stage.Stage. When gathering, it also asks for the labels that give each chapter's position in its
// book, so that later stages put the chapters one after another.
func (s *Table) Spec() stage.Spec {
	spec := s.mentionedSpec()
	if s.Gather {
		spec.Labels = slices.Compact(slices.Sorted(slices.Values(append(spec.Labels, positionLabels...))))
	}
	return spec
}

var positionLabels = []string{shape.PartStart, shape.PartEnd}

// mentionedSpec asks for every column that the stage mentions as a label, since any of them may be one. A name with a
// join's suffix, such as year_right, also asks for the label year.
func (s *Table) mentionedSpec() stage.Spec {
	spec := stage.Spec{Gather: s.Gather, Labels: slices.Clone(s.Labels)}
	for _, round := range s.rounds() {
		spec.Labels = append(spec.Labels, round.mentionedNames()...)
		for _, join := range round.Join {
			spec.Whole = append(spec.Whole, join.Table)
		}
	}
	for _, round := range s.rounds() {
		for _, join := range round.Join {
			for _, name := range spec.Labels {
				if label, ok := strings.CutSuffix(name, join.Suffix); ok && label != "" {
					spec.Labels = append(spec.Labels, label)
				}
			}
		}
	}
	slices.Sort(spec.Labels)
	spec.Labels = slices.Compact(spec.Labels)
	return spec
}

// Validate implements stage.Validator.
func (s *Table) Validate() error {
	var problems []error
	for i, round := range s.rounds() {
		problems = append(problems, round.validate(roundPath(i)))
	}
	return errors.Join(problems...)
}

// Run implements stage.Stage.
func (s *Table) Run(ctx context.Context, t stage.Task) error {
	steps, err := stage.Once(t, func() ([]step, error) { return s.plan(t) })
	if err != nil {
		return err
	}
	if result, ok := s.runChunks(ctx, t, steps); ok {
		return t.Emit(stage.Main, stage.Item{Value: result})
	}
	if err := ctx.Err(); err != nil {
		return err
	}
	var needed []string
	if s.Gather {
		needed = s.neededColumns()
	}
	// With a join, a listed label may belong to the other table, so there is no warning.
	if s.Gather && len(s.Labels) > 0 && len(s.Spec().Whole) == 0 {
		stage.WarnOfLabels(t, s.Labels, t.Items(s.Input))
	}
	rows, err := s.apply(ctx, steps, t.Items(s.Input), needed, t.Warn)
	if err != nil && needed != nil && ctx.Err() == nil {
		// Try again with every column, so that the message can list them.
		rows, err = s.apply(ctx, steps, t.Items(s.Input), nil, func(string, ...any) {})
	}
	if err != nil {
		return err
	}
	return stage.EmitTable(t, stage.Main, rows)
}

func (s *Table) apply(
	ctx context.Context, steps []step, items []stage.Item, columns []string, warn func(string, ...any),
) (*table.Table, error) {
	rows, err := s.stack(items, columns)
	if err != nil {
		return nil, err
	}
	return applySteps(ctx, steps, rows, warn)
}

func applySteps(
	ctx context.Context, steps []step, rows *table.Table, warn func(string, ...any),
) (_ *table.Table, err error) {
	for _, step := range steps {
		if err := ctx.Err(); err != nil {
			return nil, err
		}
		if step.join != nil {
			if problem := step.join.mismatch(rows); problem != "" {
				warn("%s: %s", step.param, problem)
			}
		}
		if rows, err = step.apply(rows); err != nil {
			return nil, fmt.Errorf("%s: %w", step.param, err)
		}
	}
	return rows, nil
}

// A step is one operation. It may change the table that it is given, and may serve several tasks at once.
type step struct {
	param string
	apply func(*table.Table) (*table.Table, error)
	// join is set if the step is a join.
	join *joiner
	// rowByRow means that what the step makes of a row, and which columns it gives, do not depend on the other rows.
	rowByRow bool
}

// plan returns the operations of all rounds, in order.
func (s *Table) plan(t stage.Task) ([]step, error) {
	var steps []step
	for i, round := range s.rounds() {
		for _, join := range round.Join {
			joiner, err := s.prepareJoin(join, t.Items(join.Table))
			if err != nil {
				return nil, fmt.Errorf("%sjoin: %w", roundPath(i), err)
			}
			steps = append(steps, step{param: roundPath(i) + "join", apply: joiner.apply, join: joiner})
		}
		steps = append(steps, round.steps(roundPath(i))...)
	}
	return steps, nil
}

// stack makes one table of items.
func (s *Table) stack(items []stage.Item, columns []string) (*table.Table, error) {
	return stage.NarrowRows(items, columns, s.labelColumns(stage.LabelNames(items))...)
}

// labelColumns returns the labels that become columns. Those that were listed come before the others.
func (s *Table) labelColumns(carried []string) []string {
	var labels []string
	for _, name := range slices.Concat(s.Labels, carried) {
		if slices.Contains(carried, name) && !slices.Contains(labels, name) && name != stage.IDLabel {
			labels = append(labels, name)
		}
	}
	return labels
}

func (s *Table) prepareJoin(join Join, items []stage.Item) (*joiner, error) {
	right, err := s.stack(items, nil)
	if err != nil {
		return nil, err
	}
	labels := stage.LabelNames(items)
	if len(labels) > 0 {
		first, err := items[0].Value.AsTable()
		if err != nil {
			return nil, err
		}
		mentioned := s.Spec().Labels
		labels = slices.DeleteFunc(labels, func(name string) bool {
			return first.Index(name) >= 0 || slices.Contains(mentioned, name+join.Suffix)
		})
	}
	return join.prepare(right, labels)
}
