package tables

import (
	"errors"
	"maps"
	"slices"
	"strings"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/expr"
	"github.com/flow/flow/table"
)

// A Round is one pass of operations over a table. Its fields are in the order in which the operations run.
type Round struct {
	Join      []Join            `flow:"join,block" doc:"Add the columns of another table, where its keys match."`
	Unpivot   *Unpivot          `flow:"unpivot,block" doc:"Turn columns into rows."`
	Derive    stage.Expr        `flow:"derive" vars:"row" doc:"An object of columns to add or replace."`
	Filter    stage.Expr        `flow:"filter" vars:"row" doc:"The condition for keeping a row. It can read what derive added."`
	By        []string          `flow:"by" doc:"The columns whose values make the groups for summarise. By default, all rows are one group."`
	Summarise stage.Expr        `flow:"summarise" vars:"rows" doc:"An object of columns, computed from each group's rows. The result has a row for each group, in order."`
	KeepRows  bool              `flow:"keep_rows" doc:"Keep all rows, and add their group's summaries to each."`
	Rank      *Rank             `flow:"rank,block" doc:"Add a column of ranks, from 1."`
	Pivot     *Pivot            `flow:"pivot,block" doc:"Turn rows into columns."`
	Sort      []string          `flow:"sort" doc:"The columns to sort by. A minus sign before a name sorts largest first. Missing cells come last, and ties keep their order."`
	Limit     *int              `flow:"limit" min:"0" doc:"Keep this many rows from the top."`
	Columns   []string          `flow:"columns" doc:"The columns to keep, in this order."`
	Drop      []string          `flow:"drop" doc:"The columns to leave out."`
	Rename    map[string]string `flow:"rename" doc:"A map from old column names to new ones."`
	Distinct  bool              `flow:"distinct" doc:"Leave out each row that repeats an earlier one."`
}

func (r *Round) validate(path string) error {
	var problems stage.Problems
	check := func(param string, source stage.Expr, test func(*expr.Expr) error) {
		e, err := expr.Optional(source)
		if e != nil {
			err = test(e)
		}
		if err != nil {
			problems = append(problems, stage.Invalid(path+param, "%v", err))
		}
	}
	check("derive", r.Derive, (*expr.Expr).CheckObject)
	check("filter", r.Filter, (*expr.Expr).CheckCondition)
	check("summarise", r.Summarise, (*expr.Expr).CheckObject)
	problems.AddIf(len(r.By) > 0 && r.Summarise == "", path+"by",
		"needs summarise; to count each group, add summarise = { n = length(rows) }")
	problems.AddIf(r.KeepRows && r.Summarise == "", path+"keep_rows", "needs summarise")
	problems.AddIf(len(r.Columns) > 0 && len(r.Drop) > 0, path+"drop", "cannot go with columns")
	problems.AddIf(repeats(r.By), path+"by", "names a column twice")
	problems.AddIf(repeats(r.Columns), path+"columns", "names a column twice")
	problems.AddIf(r.Unpivot != nil && len(r.Unpivot.Columns) == 0, path+"unpivot.columns", "is empty")
	problems.AddIf(r.Rank != nil && len(r.Rank.By) == 0, path+"rank.by", "is empty")
	problems.AddIf(r.Pivot != nil && (len(r.Pivot.Columns) == 0 || len(r.Pivot.Values) == 0), path+"pivot",
		"needs at least one name in columns and in values")
	for _, join := range r.Join {
		problems.AddIf(len(join.On) == 0, path+"join", "needs at least one column in on")
		problems.AddIf(len(join.Key) > 0 && len(join.Key) != len(join.On), path+"join", "key must name as many columns as on")
	}
	return errors.Join(problems...)
}

func repeats(names []string) bool {
	return len(slices.Compact(slices.Sorted(slices.Values(names)))) < len(names)
}

// mentionedNames lists every name that the round may read as a column.
func (r *Round) mentionedNames() []string {
	sorts := r.Sort
	names := slices.Concat(r.By, r.Columns, r.Drop, slices.Collect(maps.Keys(r.Rename)))
	for _, source := range []stage.Expr{r.Derive, r.Filter, r.Summarise} {
		if e, _ := expr.Optional(source); e != nil {
			names = append(names, e.Mentions()...)
		}
	}
	for _, join := range r.Join {
		names = slices.Concat(names, join.On, join.Key)
	}
	if r.Unpivot != nil {
		names = append(names, r.Unpivot.Columns...)
	}
	if r.Rank != nil {
		names = append(names, r.Rank.Within...)
		sorts = slices.Concat(sorts, r.Rank.By)
	}
	if r.Pivot != nil {
		names = slices.Concat(names, r.Pivot.Rows, r.Pivot.Columns, r.Pivot.Values)
	}
	for _, name := range sorts {
		names = append(names, strings.TrimPrefix(name, "-"))
	}
	return names
}

// steps gives the round's operations after its joins.
func (r *Round) steps(path string) []step {
	var steps []step
	// Validate has parsed these.
	derive, _ := expr.Optional(r.Derive)
	filter, _ := expr.Optional(r.Filter)
	summaries, _ := expr.Optional(r.Summarise)
	rowByRow := []string{"filter", "columns", "drop", "rename"}
	if derive != nil && keysOf(derive).Complete {
		rowByRow = append(rowByRow, "derive")
	}
	add := func(set bool, param string, apply func(*table.Table) (*table.Table, error)) {
		if set {
			steps = append(steps, step{param: path + param, apply: apply, rowByRow: slices.Contains(rowByRow, param)})
		}
	}

	add(r.Unpivot != nil, "unpivot", r.Unpivot.apply)
	add(derive != nil, "derive", func(t *table.Table) (*table.Table, error) { return deriveColumns(t, derive) })
	add(filter != nil, "filter", func(t *table.Table) (*table.Table, error) { return filterRows(t, filter) })
	add(summaries != nil, "summarise", func(t *table.Table) (*table.Table, error) {
		return summarise(t, r.By, summaries, r.KeepRows)
	})
	add(r.Rank != nil, "rank", r.Rank.apply)
	add(r.Pivot != nil, "pivot", r.Pivot.apply)
	add(len(r.Sort) > 0, "sort", func(t *table.Table) (*table.Table, error) { return sortRows(t, r.Sort) })
	add(r.Limit != nil, "limit", func(t *table.Table) (*table.Table, error) {
		t.Rows = t.Rows[:min(*r.Limit, len(t.Rows))]
		return t, nil
	})
	add(len(r.Columns) > 0, "columns", func(t *table.Table) (*table.Table, error) { return keepColumns(t, r.Columns) })
	add(len(r.Drop) > 0, "drop", func(t *table.Table) (*table.Table, error) { return dropColumns(t, r.Drop) })
	add(len(r.Rename) > 0, "rename", func(t *table.Table) (*table.Table, error) { return renameColumns(t, r.Rename) })
	add(r.Distinct, "distinct", distinctRows)
	return steps
}

// neededColumns lists the columns that summarise can depend on, or returns nil if any column may matter. Loading only
// those saves memory, since most of a large table is in columns, such as text, that a summary never reads.
func (r *Round) neededColumns() []string {
	summaries, _ := expr.Optional(r.Summarise)
	if summaries == nil || !summaries.ReadsByColumn("rows") || r.KeepRows || len(r.Join) > 0 || r.Unpivot != nil {
		return nil
	}
	for _, source := range []stage.Expr{r.Derive, r.Filter} {
		if e, _ := expr.Optional(source); e != nil {
			if _, whole := e.Attrs("row"); whole {
				return nil
			}
		}
	}
	return append(r.mentionedNames(), stage.IDLabel)
}
