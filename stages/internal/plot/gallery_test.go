package plot

import (
	"fmt"
	"math"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/engine/stage/stagetest"
)

// noise is a fixed sequence of roughly normal numbers, in thousandths so that it is the same on every processor.
func noise() func() float64 {
	state := uint64(1)
	return func() float64 {
		sum := 0
		for range 12 {
			state = state*6364136223846793005 + 1442695040888963407
			sum += int(state >> 33 % 1000)
		}
		return float64(sum-5994) / 1000
	}
}

func thousandths(x float64) float64 { return math.Round(x*1000) / 1000 }

func one(rows *stage.Table) []stage.Item { return []stage.Item{{Value: stage.FromTable(rows)}} }

func samples() stagetest.Inputs {
	next, inputs := noise(), stagetest.Inputs{}
	for i := range 60 {
		curve, level := stage.NewTable("bin", "position", "value", "raw"), 0.0
		for bin := range 40 {
			position := (float64(bin) + 0.5) / 40
			level = float64(0.85*level) + float64(0.25*next())
			value := level + float64(float64(i%4)*0.5*(position-0.5))
			curve.Append(bin+1, position, thousandths(value), thousandths(4+value+next()/2))
		}
		story := stage.NewTable("words", "peak", "rho")
		words := 3000 + math.Round(1500*math.Abs(next()*float64(1+i%4)))
		story.Append(words, thousandths(0.6+next()/8), thousandths(0.4+next()/8+words/50000))
		id := fmt.Sprintf("story-%d", i+1)
		labels := map[string]string{"genre": []string{"ghost", "adventure", "detective", "science fiction"}[i%4],
			"year": fmt.Sprint(1840 + i*7%90), "era": []string{"early", "middle", "late"}[i%3]}
		inputs["curves"] = append(inputs["curves"], stage.Item{ID: id, Labels: labels, Value: stage.FromTable(curve)})
		inputs["stories"] = append(inputs["stories"], stage.Item{ID: id, Labels: labels, Value: stage.FromTable(story)})
	}
	centres := stage.NewTable("k", "cluster", "size", "position", "value", "low", "high")
	silhouettes := stage.NewTable("k", "silhouette", "null", "null_mean", "null_p95")
	for k := 2; k <= 6; k++ {
		for cluster := 1; cluster <= k; cluster++ {
			for bin := range 40 {
				position := (float64(bin) + 0.5) / 40
				value := thousandths(1 - float64(3*math.Abs(position-float64(cluster)/float64(k))) + next()/20)
				centres.Append(k, cluster, 92/k, position, value, value-0.5, value+0.4)
			}
		}
		for i, null := range []string{"smoothed", "raw", "shifted", "rotated"} {
			mean := thousandths(float64(3+3*i)/100 - float64(k)/400)
			silhouettes.Append(k, 0.17-float64(k)/100, null, mean, mean+0.02)
		}
	}
	models := stage.NewTable("model", "folds", "r2", "low", "high", "chance")
	for i, model := range []string{"Mean", "Position alone", "TF-IDF ridge", "Ridge on features",
		"Boosting on features and embeddings"} {
		for _, folds := range []string{"by story", "by author"} {
			r2 := thousandths(float64(i)/9 - 0.05 + next()/40)
			models.Append(model, folds, r2, r2-0.04, r2+0.04, 0.03)
		}
	}
	pairs := stage.NewTable("a", "b", "rho")
	measures := []string{"suspense", "intensity", "composite", "surprisal", "sentiment", "uncertainty"}
	for i, a := range measures {
		for j, b := range measures {
			pairs.Append(a, b, thousandths(1-math.Sqrt(math.Abs(float64(i-j)))/1.6))
		}
	}
	effects := stage.NewTable("instance", "model", "prompt", "estimate", "low", "high", "naive")
	for i := range 12 {
		at, estimate := i*5%12, float64(20+2*i)/100
		effects.Append(at, []string{"small", "medium", "large"}[at%3],
			[]string{"plain", "with a codebook", "with examples", "as a reader"}[at/3],
			estimate, estimate-0.25, estimate+0.25, thousandths(0.6+next()/4))
	}
	inputs["effects"] = one(effects)
	inputs["centres"], inputs["silhouettes"], inputs["models"], inputs["pairs"] = one(centres), one(silhouettes),
		one(models), one(pairs)
	return inputs
}

func plotOf(input stage.Input, kind string, change func(*Plot)) *Plot {
	p := Kind().New().(*Plot)
	p.Input, p.Type = input, kind
	if change != nil {
		change(p)
	}
	return p
}

// gallery returns one figure of every plot type.
func gallery() map[string]*Plot {
	return map[string]*Plot{
		"curves":        plotOf("curves", "curves", nil),
		"curves-facets": plotOf("curves", "curves", func(p *Plot) { p.Facet, p.Title = "genre", "Suspense by genre" }),
		"centres":       plotOf("centres", "centres", func(p *Plot) { p.K = new(3) }),
		"centres-all":   plotOf("centres", "centres", nil),
		"silhouettes":   plotOf("silhouettes", "silhouettes", nil),
		"line": plotOf("curves", "line",
			func(p *Plot) { p.X, p.Y, p.Group, p.HLines = "position", "value", "genre", []float64{0} }),
		"line-columns": plotOf("curves", "line",
			func(p *Plot) { p.X, p.Y, p.Group, p.FreeY = "bin", []any{"value", "raw"}, "era", true }),
		"line-clipped": plotOf("silhouettes", "line", func(p *Plot) {
			p.X = "k"
			p.Y = "null_p95"
			p.Group = "null"
			p.Reference = "silhouette"
			p.YRange = []float64{0.04, 0.14}
		}),
		"bar": plotOf("stories", "bar", func(p *Plot) { p.X, p.Y, p.Each = "genre", "rho", "id" }),
		"bar-groups": plotOf("models", "bar",
			func(p *Plot) { p.X, p.Y, p.Group, p.Low, p.High = "model", "r2", "folds", "low", "high" }),
		"bar-stacked": plotOf("stories", "bar",
			func(p *Plot) { p.X, p.Group, p.Stack, p.ShowValues = "genre", "era", true, new(true) }),
		"bar-horizontal": plotOf("models", "bar", func(p *Plot) {
			p.X = "model"
			p.Y = "r2"
			p.Facet = "folds"
			p.Reference = "chance"
			p.Horizontal = true
			p.ShowValues = new(true)
			p.Sort = "value"
		}),
		"point": plotOf("stories", "point", func(p *Plot) { p.X, p.Y, p.Group, p.XLog = "words", "rho", "genre", true }),
		"point-labels": plotOf("stories", "point", func(p *Plot) {
			p.X = "peak"
			p.Y = "rho"
			p.Text = "id"
			p.Diagonal = true
			p.Where = map[string]any{"genre": "ghost"}
		}),
		"point-interval": plotOf("models", "point", func(p *Plot) {
			p.X = "model"
			p.Y = "r2"
			p.Group = "folds"
			p.Low = "low"
			p.High = "high"
			p.Horizontal = true
			p.HLines = []float64{0}
			p.Names, p.XLabel = map[string]string{"r2": "R² <held out> & ρ"}, new("")
		}),
		"point-settings": plotOf("effects", "point", func(p *Plot) {
			p.X, p.Y, p.Low, p.High, p.Reference = "instance", "estimate", "low", "high", "naive"
			p.Settings, p.HLines, p.Sort = []string{"model", "prompt"}, []float64{0}, "value"
		}),
		"histogram":        plotOf("stories", "histogram", func(p *Plot) { p.X, p.Width = "words", new(3.3) }),
		"histogram-groups": plotOf("curves", "histogram", func(p *Plot) { p.X, p.Group, p.Density = "value", "era", true }),
		"heatmap":          plotOf("pairs", "heatmap", func(p *Plot) { p.X, p.Y, p.Value = "a", "b", "rho" }),
		"heatmap-dense":    plotOf("curves", "heatmap", func(p *Plot) { p.X, p.Y, p.Value = "bin", "genre", "raw" }),
	}
}
