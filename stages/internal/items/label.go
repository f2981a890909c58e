package items

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/expr"
	"github.com/flow/flow/table"
)

// LabelKind is the "label" stage.
func LabelKind() stage.Kind {
	return stage.Kind{
		Name:    "label",
		Version: 2,
		Summary: "Set items' labels, from expressions or from a table.",
		Doc: "Items keep their ids, values and other labels, so only the stages that read a changed label run again. See [Items and tables](tables.md).\n\n" +
			"```hcl\nstage \"label\" \"era\" {\n  input = corpus.stories\n  set   = { era = labels.year < 1900 ? \"early\" : \"late\" }\n}\n```",
		New: func() stage.Stage { return &Label{On: stage.IDLabel} },
	}
}

// Label holds the stage's parameters.
type Label struct {
	Input stage.Input `flow:"input,required" doc:"The items."`

	Set   stage.Expr  `flow:"set" vars:"id,labels,text,row,rows,draw" doc:"An object of new labels. It can read the labels that were looked up in table. A null leaves that label as it was."`
	Using stage.Input `flow:"using" doc:"A collection with the same ids, such as scores, from which set takes text, row and rows."`
	Seed  int         `flow:"seed" doc:"The seed of the random number draw."`

	Together string `flow:"together" doc:"A label, such as author. Items with the same value get the same draw. By default, the parts of a text do. With id, each item has its own."`

	Table          stage.Input `flow:"table" doc:"A collection to look each item up in. It is read as one table, with its ids and labels as columns."`
	On             string      `flow:"on" doc:"The item's label to look up, or id."`
	Key            string      `flow:"key" doc:"The table's column to look in. By default it is the column that on names, or else id."`
	Columns        []string    `flow:"columns" doc:"The table's columns that become labels. By default, these are all columns except the key, id and text."`
	AllowUnmatched bool        `flow:"allow_unmatched" doc:"Keep an item that has no row in the table, instead of failing it."`
}

// Spec implements stage.Stage.
func (l *Label) Spec() stage.Spec {
	sc := newScope(parse(l.Set))
	spec := stage.Spec{Labels: sc.labels, Light: true}
	if sc.draw {
		spec.Labels = append(spec.Labels, drawLabels(l.Together)...)
	}
	if l.Table != "" {
		spec.Whole = []stage.Input{l.Table}
		spec.Labels = slices.Concat(spec.Labels, []string{l.On, l.Key}, l.Columns)
		if len(l.Columns) == 0 {
			spec.Labels = append(spec.Labels, stage.AllLabels)
		}
	}
	spec.Labels = distinct(spec.Labels)
	return spec
}

// Validate implements stage.Validator.
func (l *Label) Validate() error {
	sc := newScope(parse(l.Set))
	if !sc.draw {
		l.Seed, l.Together = 0, ""
	}
	switch {
	case l.Set == "" && l.Table == "":
		return errors.New("there is nothing to set; give set, or a table to look items up in")
	case l.Table == "" && (l.On != stage.IDLabel || l.Key != "" || len(l.Columns) > 0 || l.AllowUnmatched):
		return stage.Invalid("table", "is needed for on, key, columns and allow_unmatched")
	case l.Using != "" && !sc.readsValue():
		return stage.Invalid("using", "is not read; use text, row or rows in set")
	case slices.Contains(l.Columns, stage.IDLabel):
		return stage.Invalid("columns", "a label cannot be named id")
	}
	return check("set", l.Set, (*expr.Expr).CheckObject)
}

// A labeller holds the state that all tasks of a Label share.
type labeller struct {
	set   *expr.Expr
	scope *scope
	// found holds the labels of each key in the table.
	found map[string]map[string]string
}

// Run implements stage.Stage.
func (l *Label) Run(_ context.Context, t stage.Task) error {
	shared, err := stage.Once(t, func() (*labeller, error) {
		set := parse(l.Set)
		shared := &labeller{set: set, scope: newScope(set)}
		return shared, l.index(t, shared)
	})
	if err != nil {
		return err
	}
	item, err := stage.One(t, l.Input)
	if err != nil {
		return err
	}
	labels := map[string]string{}
	if l.Table != "" {
		if err := l.lookUp(shared, item, labels); err != nil {
			return err
		}
	}
	if shared.set != nil {
		if err := l.evaluate(t, shared, item, labels); err != nil {
			return err
		}
	}
	if err := warnIfHidden(t, item.Value, labels); err != nil {
		return err
	}
	return t.Emit(stage.Main, stage.Item{Labels: labels, Value: item.Value})
}

// warnIfHidden warns when a new label has the same name as a column of the item's table. The user probably meant
// to correct the column, but later stages read the column and not the label.
func warnIfHidden(t stage.Task, value stage.Value, labels map[string]string) error {
	if value.Type() != stage.TableType {
		return nil
	}
	rows, err := value.Table()
	if err != nil {
		return err
	}
	for c, name := range rows.Columns {
		label, set := labels[name]
		if set && slices.ContainsFunc(rows.Rows, func(row []any) bool { return table.Format(row[c]) != label }) {
			t.Warn("the item's table has another value in its column %q, which tables, plots and outputs read in place of the label; give the label another name",
				name)
		}
	}
	return nil
}

// index reads the lookup table, and stores each key's labels in into.found.
func (l *Label) index(t stage.Task, into *labeller) error {
	if l.Table == "" {
		return nil
	}
	rows, err := stage.Rows(t.Items(l.Table), stage.AllLabels)
	if err != nil || len(rows.Rows) == 0 {
		return explain("table", err)
	}
	key := cmp.Or(l.Key, l.On)
	if l.Key == "" && rows.Index(key) < 0 {
		key = stage.IDLabel
	}
	keys, err := rows.Strings(key)
	if err != nil {
		return fmt.Errorf("key: %w", err)
	}
	columns := l.Columns
	if len(columns) == 0 {
		columns = slices.DeleteFunc(slices.Clone(rows.Columns), func(name string) bool {
			return name == key || name == stage.IDLabel || name == "text"
		})
	}
	positions := make([]int, len(columns))
	for i, name := range columns {
		if positions[i], err = rows.Require(name); err != nil {
			return fmt.Errorf("columns: %w", err)
		}
	}
	into.found = make(map[string]map[string]string, len(keys))
	for r, row := range rows.Rows {
		labels := make(map[string]string, len(positions))
		for i, c := range positions {
			if cell := table.Format(row[c]); cell != "" {
				labels[columns[i]] = cell
			}
		}
		if earlier, taken := into.found[keys[r]]; taken && keys[r] != "" && !maps.Equal(earlier, labels) {
			return fmt.Errorf("table: two rows with the %s %q differ; keep one of them with a table stage, or name fewer columns",
				key, keys[r])
		}
		into.found[keys[r]] = labels
	}
	delete(into.found, "")
	return nil
}

// lookUp adds the labels of the item's row in the lookup table to labels.
func (l *Label) lookUp(shared *labeller, item stage.Item, labels map[string]string) error {
	value, has := labelOf(item, l.On)
	found, matched := shared.found[value]
	switch {
	case matched || l.AllowUnmatched:
		maps.Copy(labels, found)
		return nil
	case !has:
		return fmt.Errorf("on: %w", noLabel(l.On))
	}
	return fmt.Errorf("the table has no row for the %s %q; add one, or set allow_unmatched = true", l.On, value)
}

// evaluate adds the labels that the expression set gives to labels.
func (l *Label) evaluate(t stage.Task, shared *labeller, item stage.Item, labels map[string]string) error {
	value := item.Value
	if l.Using != "" {
		others := t.Items(l.Using)
		if len(others) == 0 {
			return nil // a left join found none
		}
		value = others[0].Value
	}
	labelled := stage.Item{ID: item.ID, Labels: item.Labels}
	if len(labels) > 0 {
		labelled.Labels = map[string]string{}
		maps.Copy(labelled.Labels, item.Labels)
		maps.Copy(labelled.Labels, labels)
	}
	var draw float64
	if shared.scope.draw {
		unit, err := drawUnit(labelled, l.Together)
		if err != nil {
			return err
		}
		draw = stage.Draw(l.Seed, unit)
	}
	vars, err := shared.scope.vars(labelled, value, draw)
	if err != nil {
		return err
	}
	defer shared.scope.release(vars)
	object, err := shared.set.Object(vars)
	if err != nil {
		return explain("set", err)
	}
	for name, cell := range object.All() {
		if name == stage.IDLabel || name == "" {
			return fmt.Errorf("set: %q cannot name a label", name)
		}
		if cell == nil {
			continue
		}
		if labels[name], err = expr.String(cell); err != nil {
			return fmt.Errorf("set: %s: %w", name, err)
		}
	}
	return nil
}

// ChecksResults implements stage.ConditionalChecker.
func (l *Label) ChecksResults() bool { return l.Together == "" && newScope(parse(l.Set)).draw }

// CheckResults implements stage.ResultChecker.
func (l *Label) CheckResults(results []stage.FinishedResult) error {
	if !l.ChecksResults() {
		return nil
	}
	return checkSeveralTexts(results[0].Items)
}
