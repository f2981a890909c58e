package items

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/expr"
)

const (
	selectedResult = "selected"
	restResult     = "rest"
)

// SelectKind is the "select" stage.
func SelectKind() stage.Kind {
	return stage.Kind{
		Name:    "select",
		Version: 3,
		Summary: "Choose items by a condition, by id, by rank or at random, and give the rest too.",
		Doc: "`where`, `in` and `ids` narrow the items first. Then one of `share`, `count` and `pick` takes from what is left: " +
			"in the order of `rank`, or else in a random order that depends on the seed and the ids alone. See [Items and tables](tables.md).\n\n" +
			"```hcl\nstage \"select\" \"battery\" {\n  input = corpus.stories\n  per   = [\"genre\"]\n  rank  = length(words(text))\n  pick  = [\"first\", \"median\"]\n}\n```",
		New: func() stage.Stage { return &Select{} },
	}
}

// Select holds the stage's parameters.
type Select struct {
	Input stage.Input `flow:"input,required" doc:"The items to choose from."`
	Using stage.Input `flow:"using" doc:"A collection with the same ids, such as scores, from which expressions take text, row and rows."`

	Where stage.Expr  `flow:"where" vars:"id,labels,text,row,rows,draw" doc:"A condition that an item must meet."`
	In    stage.Input `flow:"in" doc:"A collection that must have an item with the same id."`
	IDs   *[]string   `flow:"ids" doc:"The ids to choose. Each must be the id of an input item."`

	Share *float64 `flow:"share" min:"0" max:"1" doc:"The share of items to take. Without exact, per or rank, each item is chosen with this probability, so adding an item never changes whether another is chosen."`
	Exact bool     `flow:"exact" doc:"Take exactly the share, rounded to the nearest item, as is always done with per or rank. Adding items can then change which earlier ones are chosen."`
	Count *int     `flow:"count" min:"0" doc:"How many items to take. With per, this many are taken from each group."`
	Pick  []string `flow:"pick" enum:"first,median,last" doc:"The positions to take, in the order of rank. If two items are in the middle, the median is the later one."`

	Per        []string   `flow:"per" doc:"The labels that define groups. Each group is ranked or sampled separately."`
	Rank       stage.Expr `flow:"rank" vars:"id,labels,text,row,rows,draw" doc:"The value to order by, smallest first. With a list, later elements break ties, and the id breaks any that remain. An item whose rank is null is not taken."`
	Descending bool       `flow:"descending" doc:"Rank the largest first."`
	Seed       int        `flow:"seed" doc:"The seed of the random order. If you sample again from the rest of an earlier sample, use a different seed."`
	Together   string     `flow:"together" doc:"A label, such as author. Items with the same value get the same random number, so they are chosen or left together. By default, share and draw keep the parts of a text together. With id, each item is drawn by itself."`

	Uncertainty stage.Expr `flow:"uncertainty" vars:"id,labels,text,row,rows" doc:"How unsure a model is of the item, such as 1 - row.topic_p. With count or share, unsure items are likelier to be drawn, and each drawn item gets the label sampling_probability. Null counts as the least sure."`
}

// ranks reports whether choosing an item depends on how it is ordered among the others.
func (s *Select) ranks() bool {
	return s.Count != nil || len(s.Pick) > 0 ||
		s.Share != nil && (s.Exact || len(s.Per) > 0 || s.Rank != "" || s.Uncertainty != "")
}

// gathers reports whether the stage needs all items in one task. It avoids that where it can, so that an edit
// reruns only one task and a failed item does not stop the others.
func (s *Select) gathers() bool { return s.ranks() || s.In != "" || s.IDs != nil }

// draws reports whether the stage uses random numbers.
func (s *Select) draws(sc *scope) bool {
	return sc.draw || s.Rank == "" && (s.Share != nil || s.Count != nil)
}

// Spec implements stage.Stage.
func (s *Select) Spec() stage.Spec {
	sc := newScope(parse(s.Where), parse(s.Rank), parse(s.Uncertainty))
	labels := slices.Concat(sc.labels, s.Per, []string{s.Together})
	if s.draws(sc) {
		labels = append(labels, drawLabels(s.Together)...)
	}
	spec := stage.Spec{Gather: s.gathers(), Splits: true, Light: true, Labels: distinct(labels), Results: []stage.Result{
		{Name: selectedResult, Doc: "The items that were chosen, with their ids, labels and values."},
		{Name: restResult, Doc: "The items that were not chosen."},
	}}
	if s.In != "" {
		spec.Whole = []stage.Input{s.In}
	}
	return spec
}

// Validate implements stage.Validator.
func (s *Select) Validate() error {
	problems := stage.Problems{
		check("where", s.Where, (*expr.Expr).CheckCondition),
		check("rank", s.Rank, func(e *expr.Expr) error {
			if e.Constant() {
				return errors.New("is the same for every item; write an expression without quotes, such as labels.year or row.score")
			}
			return nil
		}),
		check("uncertainty", s.Uncertainty, func(e *expr.Expr) error {
			if e.Constant() {
				return errors.New("is the same for every item; write an expression without quotes, such as 1 - row.topic_p")
			}
			return nil
		}),
	}
	sc := newScope(parse(s.Where), parse(s.Rank), parse(s.Uncertainty))
	takes := s.Share != nil || s.Count != nil || len(s.Pick) > 0
	problems.AddIf(s.Count != nil && s.Share != nil, "count", "cannot go with share")
	problems.AddIf(len(s.Pick) > 0 && (s.Count != nil || s.Share != nil), "pick", "cannot go with share or count")
	problems.AddIf(len(s.Pick) > 0 && s.Rank == "", "pick", "needs rank, which gives the order")
	problems.AddIf(s.Rank != "" && !takes, "rank", "needs count, share or pick, to say how many to take")
	problems.AddIf(s.Uncertainty != "" && s.Rank != "", "uncertainty", "draws at random, so it cannot go with rank")
	problems.AddIf(s.Uncertainty != "" && !takes, "uncertainty", "needs count or share, to say how many to draw")
	problems.AddIf(s.Descending && s.Rank == "", "descending", "needs rank")
	problems.AddIf(s.Using != "" && !sc.readsValue(), "using", "is not read; use text, row or rows in where or rank")
	problems.AddIf(s.Together != "" && s.Together != stage.IDLabel && s.ranks(), "together",
		"goes with share alone, not with count, exact, per or rank")
	// Clear the parameters that have no effect instead of rejecting them, so that a variable can switch sampling
	// off.
	if !takes {
		s.Per = nil
	}
	if !s.draws(sc) {
		s.Seed, s.Together = 0, ""
	}
	s.Exact = s.Exact && s.Share != nil && len(s.Per) == 0 && s.Rank == ""
	s.Per, s.Pick = distinct(s.Per), distinct(s.Pick)
	if s.IDs != nil {
		*s.IDs = distinct(*s.IDs)
	}
	return errors.Join(problems...)
}

// A selector is a Select with its expressions compiled.
type selector struct {
	*Select
	where, rank, uncertainty *expr.Expr
	scope                    *scope
}

// A candidate is an input item, and whether it is still chosen.
type candidate struct {
	stage.Item
	chosen bool
	// order holds the item's sort keys: its rank, or its random number.
	order       []any
	uncertainty float64
	newLabels   map[string]string
}

// Run implements stage.Stage.
func (s *Select) Run(ctx context.Context, t stage.Task) error {
	sel, err := stage.Once(t, func() (*selector, error) {
		where, rank, uncertainty := parse(s.Where), parse(s.Rank), parse(s.Uncertainty)
		return &selector{s, where, rank, uncertainty, newScope(where, rank, uncertainty)}, nil
	})
	if err != nil {
		return err
	}
	candidates, err := s.narrow(t)
	if err != nil {
		return err
	}
	if err := sel.evaluateAll(ctx, t, candidates); err != nil {
		return err
	}
	if s.ranks() {
		if err := s.takeByOrder(t, candidates); err != nil {
			return err
		}
	}
	for i := range candidates {
		c := &candidates[i]
		result := restResult
		if c.chosen {
			result = selectedResult
		}
		item := unchanged(c.Item, s.gathers())
		item.Labels = c.newLabels
		if err := t.Emit(result, item); err != nil {
			return err
		}
	}
	return nil
}

// unchanged returns an item to emit with its id and labels intact. A per-item task inherits those automatically.
func unchanged(item stage.Item, gathering bool) stage.Item {
	if !gathering {
		return stage.Item{Value: item.Value}
	}
	return stage.Item{ID: item.ID, From: item.From, Value: item.Value}
}

// narrow makes a candidate of each input item, and rejects those that the parameters `in` and `ids` exclude.
func (s *Select) narrow(t stage.Task) ([]candidate, error) {
	items := t.Items(s.Input)
	var present, among map[string]stage.Value
	if s.IDs != nil {
		present = byID(items)
		for _, id := range *s.IDs {
			if _, ok := present[id]; !ok {
				return nil, expr.Unknown(id, idsOf(items), "ids: there is no item %q", id)
			}
		}
	}
	if s.In != "" {
		others := t.Items(s.In)
		among = byID(others)
		if len(items) > 0 && len(others) > 0 &&
			!slices.ContainsFunc(items, func(item stage.Item) bool { _, ok := among[item.ID]; return ok }) {
			t.Warn("in: no id is in both collections, so nothing is chosen; their first ids are %q and %q", items[0].ID,
				others[0].ID)
		}
	}
	candidates := make([]candidate, len(items))
	for i, item := range items {
		_, isAmong := among[item.ID]
		candidates[i] = candidate{Item: item, chosen: s.In == "" || isAmong}
		if s.IDs != nil {
			_, listed := slices.BinarySearch(*s.IDs, item.ID)
			candidates[i].chosen = candidates[i].chosen && listed
		}
	}
	return candidates, nil
}

func byID(items []stage.Item) map[string]stage.Value {
	values := make(map[string]stage.Value, len(items))
	for _, item := range items {
		values[item.ID] = item.Value
	}
	return values
}

func idsOf(items []stage.Item) []string {
	ids := make([]string, len(items))
	for i, item := range items {
		ids[i] = item.ID
	}
	return ids
}

func (s *selector) evaluateAll(ctx context.Context, t stage.Task, candidates []candidate) error {
	var using map[string]stage.Value
	if s.Using != "" {
		using = byID(t.Items(s.Using))
	}
	for i := range candidates {
		c := &candidates[i]
		value := c.Value
		if s.Using != "" {
			// Under a left join, an item that the other collection lacks goes to the rest.
			other, found := using[c.ID]
			value, c.chosen = other, c.chosen && found
		}
		if !c.chosen {
			continue
		}
		if err := errors.Join(ctx.Err(), s.evaluate(c, value)); err != nil {
			if s.gathers() {
				return fmt.Errorf("item %s: %w", c.ID, err)
			}
			return err
		}
	}
	return nil
}

// evaluate applies the rules that need only one item: where, the rank's value and a random share.
func (s *selector) evaluate(c *candidate, value stage.Value) error {
	var draw float64
	if s.draws(s.scope) {
		unit, err := drawUnit(c.Item, s.Together)
		if err != nil {
			return err
		}
		if s.rank != nil && s.rank.Uses("draw") {
			unit = c.ID // a rank orders single items
		}
		draw = stage.Draw(s.Seed, unit)
	}
	vars, err := s.scope.vars(c.Item, value, draw)
	if err != nil {
		return err
	}
	defer s.scope.release(vars)
	if s.where != nil {
		c.chosen, err = s.where.Test(vars)
		if !c.chosen {
			return explain("where", err)
		}
	}
	switch {
	case s.rank != nil:
		rank, err := s.rank.Eval(vars)
		c.order = orderOf(rank)
		c.chosen = len(c.order) > 0 && c.order[0] != nil
		return explain("rank", err)
	case s.uncertainty != nil:
		value, err := s.uncertainty.Eval(vars)
		if err == nil {
			c.uncertainty, err = readUncertainty(value)
		}
		return explain("uncertainty", err)
	case s.ranks():
		c.order = []any{stage.Draw(s.Seed, c.ID)}
	case s.Share != nil:
		c.chosen = draw < *s.Share
	}
	return nil
}
