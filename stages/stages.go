// Package stages lists the built-in stage kinds. Each family of kinds has a package under stages/internal, and
// none of those imports another. Start with Builtin.
package stages

import (
	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/stages/internal/agree"
	"github.com/flow/flow/stages/internal/battery"
	"github.com/flow/flow/stages/internal/classify"
	"github.com/flow/flow/stages/internal/cluster"
	"github.com/flow/flow/stages/internal/compare"
	"github.com/flow/flow/stages/internal/curve"
	"github.com/flow/flow/stages/internal/eipe"
	"github.com/flow/flow/stages/internal/embed"
	"github.com/flow/flow/stages/internal/estimate"
	"github.com/flow/flow/stages/internal/exec"
	"github.com/flow/flow/stages/internal/feature"
	"github.com/flow/flow/stages/internal/items"
	"github.com/flow/flow/stages/internal/perturb"
	"github.com/flow/flow/stages/internal/plot"
	"github.com/flow/flow/stages/internal/predict"
	"github.com/flow/flow/stages/internal/prompt"
	"github.com/flow/flow/stages/internal/rate"
	"github.com/flow/flow/stages/internal/segment"
	"github.com/flow/flow/stages/internal/study"
	"github.com/flow/flow/stages/internal/summary"
	"github.com/flow/flow/stages/internal/surprisal"
	"github.com/flow/flow/stages/internal/tables"
	"github.com/flow/flow/stages/internal/trainrater"
	"github.com/flow/flow/stages/internal/vote"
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
		perturb.Kind(),
		perturb.SensitivityKind(),
		trainrater.Kind(),
		prompt.Kind(),
		vote.Kind(),
		embed.Kind(),
		classify.Kind(),
		eipe.ExtractKind(),
		eipe.LearnKind(),
		eipe.InferKind(),
		eipe.JudgeKind(),
		study.ExcerptsKind(),
		study.Kind(),
		study.PairKind(),
		study.LabelKind(),
		study.ScreenKind(),
		study.GoldKind(),
		study.ReliabilityKind(),
		study.ValidityKind(),
		study.MixedKind(),
		eipe.GenerateKind(),
		agree.Kind(),
		estimate.Kind(),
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
		items.BestKind(),
		items.ArgumentKind(),
		tables.Kind(),
	}
}
