package plot

import (
	"errors"
	"maps"
	"slices"

	"github.com/flow/flow/engine/stage"
)

// CheckColumns implements stage.ColumnChecker. It leaves out the ready-made figures, which add columns of their own.
func (p *Plot) CheckColumns(inputs stage.Headers) error {
	if p.Input == "" || p.Optional || !slices.Contains([]string{"line", "bar", "point", "histogram", "heatmap"}, p.Type) {
		return nil
	}
	row := inputs(p.Input).Row()
	if len(p.ys()) > 1 {
		row = row.With(variableColumn)
	}
	var errs []error
	for param, names := range map[string][]string{
		"x": {p.X}, "y": p.ys(), "value": {p.Value}, "group": {p.Group}, "facet": {p.Facet}, "facet_row": {p.FacetRow},
		"each": {p.Each}, "low": {p.Low}, "high": {p.High}, "reference": {p.Reference}, "text": {p.Text},
		"where": slices.Sorted(maps.Keys(p.Where)), "settings": p.Settings,
	} {
		errs = append(errs, row.Require(param, "column or label", stage.Only(names...).Without("").Known...))
	}
	return errors.Join(errs...)
}
