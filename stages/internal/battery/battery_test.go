package battery

import (
	"fmt"
	"strings"
	"testing"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/engine/stage/stagetest"
	"github.com/flow/flow/internal/tabular"
)

var positions = []float64{0.1, 0.3, 0.5, 0.7, 0.9, 0.95}

// story has a segment for each rating. A rating of 0 stands for a reply that stayed invalid.
func story(id string, stated []float64, ratings ...int) stage.Item {
	rows := stage.NewTable("position", "suspense", "confidence", "cue", "status", "attempts", "stated_position")
	for i, rating := range ratings {
		if rating == 0 {
			rows.Append(positions[i], nil, nil, nil, "invalid", 3, nil)
		} else {
			rows.Append(positions[i], rating, 0.5,
				fmt.Sprint("the Door, a door's ", []string{"creak", "key"}[rating%2]), "ok", 1+i/4, nil)
		}
		if stated != nil {
			rows.Rows[i][6] = stated[i]
		}
	}
	if stated == nil {
		rows.Columns[6] = "unused"
	}
	return stage.Item{ID: id, Value: stage.FromTable(rows)}
}

func battery(conditions ...string) *Battery {
	b := Kind().New().(*Battery)
	b.Main = "main"
	for _, name := range conditions {
		b.Conditions = append(b.Conditions, stage.Instance{Key: name, Input: stage.Input(name)})
	}
	return b
}

// The correlations and slopes are SciPy's spearmanr, pearsonr and linregress.
// The margins are those of SciPy's sem and linregress.
func TestFigures(t *testing.T) {
	b := battery("shuffled", "true")
	b.Pairs = map[string]string{"true": "shuffled"}
	task := stagetest.Run(t, b, stagetest.Inputs{
		"main":     {story("a", nil, 2, 2, 3, 5, 4, 0), story("b", nil, 7)},
		"shuffled": {story("a", []float64{0.9, 0.5, 0.95, 0.1, 0.3, 0.7}, 4, 3, 5, 5, 4, 1)},
		"true":     {story("a", positions, 2, 2, 4, 6, 6, 0)},
	})
	expect(t, task, map[string]string{
		"conditions": "shuffled,main,5,0.676,0.4,1,2.636,0.971,,1.242,1.043\n" +
			"true,main,5,0.973,0.4,0.8,2.5,,,1.039,1.591\ntrue,shuffled,5,0.583,0,-0.2,5,,,2.04,2.598\n",
		"coverage":  "main,2,7,6,0.857,4,0,3.833,1.941,0.5,0,\n",
		"histogram": "main,2,2,0.333\n",
		"cues":      "word,n\ndoor,6\ncreak,3\nkey,3\n",
	})
}

// weighed is a story rated from probabilities. A rating of 0 stands for one that was withheld as constant.
func weighed(ratings ...float64) stage.Item {
	rows := stage.NewTable("position", "suspense", "outside_scale", "status", "attempts")
	for i, rating := range ratings {
		if rating == 0 {
			rows.Append(positions[i], nil, 0.25, "constant", 1)
		} else {
			rows.Append(positions[i], rating, 0.25, "ok", 1)
		}
	}
	return stage.Item{ID: "a", Value: stage.FromTable(rows)}
}

func expect(t *testing.T, task *stagetest.Task, wants map[string]string) {
	t.Helper()
	for result, want := range wants {
		got, _ := tabular.Encode(tabular.CSV, task.Table(result), tabular.Style{Digits: new(3)})
		if !strings.Contains(string(got), want) {
			t.Errorf("%s lacks\n%s\nin\n%s", result, want, got)
		}
	}
}

func TestSampledAndWeighedRatingsAreCompared(t *testing.T) {
	expect(t, stagetest.Run(t, battery("sampled"), stagetest.Inputs{
		"main": {weighed(1.75, 2.25, 4.75, 6.25)}, "sampled": {story("a", nil, 2, 3, 5, 7)},
	}), map[string]string{
		"conditions": "sampled,main,4,1,0.5,0.5,,,,0.459,\n",
		"coverage":   "main,1,4,4,1,0,0,3.75,2.121,,0,0.25\n",
		"histogram":  "main,2,2,0.5\n",
		"cues":       "door,4\n",
	})
}

func TestRatingsThatNeverVaryGiveNoVerdict(t *testing.T) {
	varied := story("a", nil, 4, 4, 5)
	for _, c := range []struct {
		main, other stage.Item
		want        string
	}{
		{story("a", nil, 4, 4, 4), varied, "x,main,3,,,,,,no verdict: the ratings of main never vary"},
		{weighed(0, 0, 0), varied, "x,main,0,,,,,,no verdict: the ratings of main never vary"},
		{varied, story("a", nil, 4, 4, 4), "x,main,3,,,,,,no verdict: the ratings of x never vary"},
		{varied, varied, "x,main,3,1,1,0,,,,0,\n"},
	} {
		task := stagetest.Run(t, battery("x"), stagetest.Inputs{"main": {c.main}, "x": {c.other}})
		expect(t, task, map[string]string{"conditions": c.want})
		report, _ := task.Results["report"][0].Value.Text()
		if strings.Contains(report, "**No verdict") != strings.Contains(c.want, "of main") {
			t.Error(report)
		}
	}
}

func TestConditionsMustShareSegments(t *testing.T) {
	_, err := stagetest.Try(t, battery("x"), stagetest.Inputs{"main": {story("a", nil, 1)}, "x": {story("a", nil, 1, 2)}})
	if err == nil || !strings.Contains(err.Error(), "the same segments") {
		t.Errorf("got %v", err)
	}
}
