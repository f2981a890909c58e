package tables

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/expr"
)

// Header implements stage.HeaderDeclarer.
func (s *Table) Header(_ string, inputs stage.Headers) stage.Header {
	return stage.Header{Columns: s.trace(inputs).columns, Labels: stage.Only()}
}

// CheckColumns implements stage.ColumnChecker.
func (s *Table) CheckColumns(inputs stage.Headers) error { return errors.Join(s.trace(inputs).errs...) }

// A trace follows the names of the columns through the operations, as Run follows the rows.
type trace struct {
	columns stage.Names
	// labels holds the input's labels while the rows still have them, to suggest one that the stage did not name.
	labels []string
	errs   []error
}

func (s *Table) trace(inputs stage.Headers) *trace {
	asked := s.Spec().Labels
	// stacked gives the columns of an input once its items are one table. That has only the labels that the Spec asks for.
	stacked := func(input stage.Input) *trace {
		header := inputs(input)
		labels := header.Labels
		if !slices.Contains(asked, stage.AllLabels) {
			header.Labels = stage.Only(slices.DeleteFunc(slices.Clone(asked), labels.Lacks)...)
		}
		return &trace{columns: header.Row(), labels: labels.Known}
	}
	t := stacked(s.Input)
	for i, round := range s.rounds() {
		for j, join := range round.Join {
			t.join(fmt.Sprintf("%sjoin.%d.", roundPath(i), j), join, stacked(join.Table))
		}
		t.compute(roundPath(i), round)
		t.arrange(roundPath(i), round)
	}
	return t
}

// require records an error for each missing name, and then adds the name, so that it is reported only once.
func (t *trace) require(param string, names ...string) {
	for _, name := range names {
		if t.columns.Lacks(name) {
			suggested := t.columns.With(t.labels...).Without(name)
			t.errs = append(t.errs, suggested.Require(param, "column or label", name))
			t.columns = t.columns.With(name)
		}
	}
}

// requireOrder is require for the names to sort by, which may start with a minus sign.
func (t *trace) requireOrder(param string, names []string) {
	for _, name := range names {
		if t.columns.Lacks(name) {
			t.require(param, strings.TrimPrefix(name, "-"))
		}
	}
}

func (t *trace) replaceColumns(columns stage.Names) { t.columns, t.labels = columns, nil }

func (t *trace) join(path string, join Join, right *trace) {
	t.require(path+"on", join.On...)
	if len(join.Key) > 0 {
		right.require(path+"key", join.Key...)
	} else {
		right.require(path+"on", join.On...)
	}
	t.errs = append(t.errs, right.errs...)
	if join.Type == "anti" {
		return
	}
	var renamed []string
	for _, name := range right.columns.Known {
		if !t.columns.Lacks(name) {
			renamed = append(renamed, name+join.Suffix)
		}
	}
	t.columns, t.labels = t.columns.Union(right.columns).With(renamed...), slices.Concat(t.labels, right.labels)
}

func keysOf(e *expr.Expr) stage.Names {
	names, complete := e.Keys()
	return stage.Names{Known: names, Complete: complete}
}

// compute follows a round's operations from unpivot to pivot.
func (t *trace) compute(path string, r *Round) {
	if u := r.Unpivot; u != nil {
		t.require(path+"unpivot.columns", u.Columns...)
		t.columns = t.columns.Without(u.Columns...).With(u.Name, u.Value)
	}
	// Validate has parsed the expressions.
	if derive, _ := expr.Optional(r.Derive); derive != nil {
		t.require(path+"derive", derive.Requires("row")...)
		t.columns = t.columns.Union(keysOf(derive))
	}
	filter, _ := expr.Optional(r.Filter)
	t.require(path+"filter", filter.Requires("row")...)
	if summaries, _ := expr.Optional(r.Summarise); summaries != nil {
		t.require(path+"by", r.By...)
		t.require(path+"summarise", summaries.Requires("rows")...)
		if !r.KeepRows {
			t.replaceColumns(stage.Only(r.By...))
		}
		t.columns = t.columns.Union(keysOf(summaries))
	}
	if k := r.Rank; k != nil {
		t.requireOrder(path+"rank.by", k.By)
		t.require(path+"rank.within", k.Within...)
		t.columns = t.columns.With(k.Name)
	}
	if p := r.Pivot; p != nil {
		t.require(path+"pivot.rows", p.Rows...)
		t.require(path+"pivot.columns", p.Columns...)
		t.require(path+"pivot.values", p.Values...)
		t.replaceColumns(stage.Names{Known: p.Rows}) // not complete, since the data names the other columns
	}
}

// arrange follows a round's operations from sort to rename.
func (t *trace) arrange(path string, r *Round) {
	t.requireOrder(path+"sort", r.Sort)
	if len(r.Columns) > 0 {
		t.require(path+"columns", r.Columns...)
		t.replaceColumns(stage.Only(r.Columns...))
	}
	t.require(path+"drop", r.Drop...)
	t.columns = t.columns.Without(r.Drop...)
	old := slices.Sorted(maps.Keys(r.Rename))
	t.require(path+"rename", old...)
	t.columns = t.columns.Without(old...).With(slices.Sorted(maps.Values(r.Rename))...)
}
