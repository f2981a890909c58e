package classify

import (
	"slices"

	"github.com/flow/flow/engine/stage"
)

// Header implements stage.HeaderDeclarer.
func (c *Classify) Header(result string, inputs stage.Headers) stage.Header {
	input := inputs(c.Input).Columns
	var columns stage.Names
	switch result {
	case charactersResult:
		columns = stage.Only(characterColumns...)
	case mentionsResult:
		columns = stage.Only(mentionColumns...)
		columns.Complete = input.Complete
		if slices.Contains(input.Known, segmentColumn) {
			columns = columns.With(segmentColumn)
		}
	default:
		// The other columns depend on the model's labels, and its files are not read before a run.
		columns = input.Without(c.Column).With(labelColumn)
		columns.Complete = false
		if c.Characters {
			columns = columns.With(entityColumns...)
		}
	}
	return stage.Header{Columns: columns, Labels: stage.Only()}
}

// CheckColumns implements stage.ColumnChecker.
func (c *Classify) CheckColumns(inputs stage.Headers) error {
	return inputs(c.Input).Columns.Require("column", "column", c.Column)
}
