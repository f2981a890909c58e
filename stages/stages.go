// Package stages lists the built-in stage kinds. Each family has a folder, and none imports another.
package stages

import (
	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/stages/agree"
	"github.com/flow/flow/stages/battery"
	"github.com/flow/flow/stages/cluster"
	"github.com/flow/flow/stages/compare"
	"github.com/flow/flow/stages/curve"
	"github.com/flow/flow/stages/eipe"
	"github.com/flow/flow/stages/embed"
	"github.com/flow/flow/stages/exec"
	"github.com/flow/flow/stages/feature"
	"github.com/flow/flow/stages/items"
	"github.com/flow/flow/stages/plot"
	"github.com/flow/flow/stages/predict"
	"github.com/flow/flow/stages/prompt"
	"github.com/flow/flow/stages/rate"
	"github.com/flow/flow/stages/segment"
	"github.com/flow/flow/stages/study"
	"github.com/flow/flow/stages/summary"
	"github.com/flow/flow/stages/surprisal"
	"github.com/flow/flow/stages/tables"
	"github.com/flow/flow/stages/trainrater"
)

// Builtin returns the kinds that ship with flow.
func Builtin() []stage.Kind {
	return []stage.Kind{
		// One line for each kind.
		segment.Kind(),
		surprisal.Kind(),
		feature.Kind(),
		rate.Kind(),
		battery.Kind(),
		trainrater.Kind(),
		prompt.Kind(),
		embed.Kind(),
		eipe.ExtractKind(),
		eipe.LearnKind(),
		eipe.InferKind(),
		eipe.JudgeKind(),
		study.ExcerptsKind(),
		study.Kind(),
		study.PairKind(),
		study.ScreenKind(),
		study.ReliabilityKind(),
		study.ValidityKind(),
		study.MixedKind(),
		eipe.GenerateKind(),
		agree.Kind(),
		compare.Kind(),
		summary.Kind(),
		exec.Kind(),
		curve.Kind(),
		cluster.Kind(),
		predict.Kind(),
		predict.ForecastKind(),
		plot.Kind(),
		items.SplitKind(),
		items.SelectKind(),
		items.LabelKind(),
		items.ConcatKind(),
		items.ArgumentKind(),
		tables.Kind(),
	}
}
