// Package items holds the stage kinds that rearrange items without changing their contents: split, select, label,
// concat, best and argument. Each has a file of its own, and scope.go holds what they share.
package items

import (
	"errors"
	"fmt"
	"slices"
	"sync"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/expr"
	"github.com/flow/flow/internal/text"
)

// A scope gives expressions an item's variables. It reads the item's value only if they use it.
type scope struct {
	// These say which variables the expressions use. draw is the item's random number.
	id, text, row, rows, draw bool
	// labels names the labels that the expressions read, which the stage's Spec must ask for.
	labels []string
	// spare holds variables that have been released, since making a map takes longer than most expressions.
	spare sync.Pool
}

func newScope(expressions ...*expr.Expr) *scope {
	s := &scope{}
	for _, e := range expressions {
		if e != nil {
			s.id = s.id || e.Uses("id")
			s.text = s.text || e.Uses("text")
			s.row = s.row || e.Uses("row")
			s.rows = s.rows || e.Uses("rows")
			s.draw = s.draw || e.Uses("draw")
			s.labels = append(s.labels, e.Labels()...)
		}
	}
	return s
}

func (s *scope) readsValue() bool { return s.text || s.row || s.rows }

// vars returns the variables of an expression. It takes id and labels from item, and text, row and rows from
// value. The caller may pass them to release when it has no more use for them.
func (s *scope) vars(item stage.Item, value stage.Value, draw float64) (expr.Vars, error) {
	vars, ok := s.spare.Get().(expr.Vars)
	if !ok {
		vars = expr.Vars{}
	}
	vars["labels"] = item.Labels
	if s.id {
		vars["id"] = item.ID
	}
	if s.draw {
		vars["draw"] = draw
	}
	if s.text {
		content, err := value.Text()
		if err != nil {
			return nil, fmt.Errorf("%w; read a table's cells as row.NAME or rows[*].NAME", err)
		}
		vars["text"] = content
	}
	if !s.row && !s.rows {
		return vars, nil
	}
	table, err := value.AsTable()
	if err != nil {
		return nil, err
	}
	rows := expr.Rows(table)
	vars["rows"] = rows
	if s.row {
		if len(rows) != 1 {
			return nil, fmt.Errorf("row needs an item of one row, and this has %d; summarise them, as in mean(rows[*].NAME)",
				len(rows))
		}
		vars["row"] = rows[0]
	}
	return vars, nil
}

func (s *scope) release(vars expr.Vars) { s.spare.Put(vars) }

// explain adds advice to an expression's error. A task sees only the labels that it names, so it cannot suggest others.
func explain(param string, err error) error {
	if err == nil {
		return nil
	}
	if unknown, ok := errors.AsType[*expr.UnknownError](err); ok {
		switch unknown.Noun {
		case "label":
			return fmt.Errorf("%s: %w; if only some items have it, write lookup(labels, %q, null)", param,
				noLabel(unknown.Name), unknown.Name)
		case "column":
			if slices.Equal(unknown.Known, []string{"text"}) {
				return fmt.Errorf("%s: the item is text, and has no column %q; a spreadsheet's other columns are labels.%s",
					param, unknown.Name, unknown.Name)
			}
		}
	}
	return fmt.Errorf("%s: %w", param, err)
}

func noLabel(name string) error { return expr.Unknown(name, nil, "the item has no label %q", name) }

// labelOf returns one of an item's labels. The name "id" gives the item's id.
func labelOf(item stage.Item, name string) (string, bool) {
	if name == stage.IDLabel {
		return item.ID, true
	}
	value, ok := item.Labels[name]
	return value, ok
}

// groupOf returns a label in the form used for sampling, where Poe and poe must fall on the same side of a split.
func groupOf(item stage.Item, name string) (string, bool) {
	value, ok := labelOf(item, name)
	return text.FoldLabel(value), ok
}

// parse compiles an expression that Validate has accepted. It returns nil if the parameter is unset.
func parse(source stage.Expr) *expr.Expr {
	e, _ := expr.Optional(source)
	return e
}

// check parses a parameter and runs a test of its shape.
func check(param string, source stage.Expr, test func(*expr.Expr) error) error {
	e, err := expr.Optional(source)
	if e != nil {
		err = test(e)
	}
	if err != nil {
		return stage.Invalid(param, "%v", err)
	}
	return nil
}

func distinct(names []string) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return name == ""
	}))))
}
