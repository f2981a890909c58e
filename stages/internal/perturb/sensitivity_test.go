package perturb

import (
	"math"
	"path"
	"strings"
	"testing"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/engine/stage/stagetest"
	"github.com/flow/flow/internal/stats/statstest"
)

// A ratedVersion has no segments if its method could not change the text.
type ratedVersion struct {
	Name              string
	Segments, Ratings statstest.Columns
}

type ratedText struct {
	ID       string
	Versions []ratedVersion
}

func trySensitivity(t *testing.T, texts ...ratedText) (*stagetest.Task, error) {
	inputs := stagetest.Inputs{}
	for _, text := range texts {
		changes := stage.NewTable("version", methodLabel, "status")
		for _, v := range text.Versions {
			status, id := "no names", text.ID+"/"+v.Name
			if v.Segments != nil {
				status = statusChanged
				inputs["versions"] = append(inputs["versions"], stage.Item{ID: id, Value: stage.FromTable(v.Segments.Table())})
				inputs["ratings"] = append(inputs["ratings"], stage.Item{ID: id, Value: stage.FromTable(v.Ratings.Table())})
			}
			if method, _, _ := strings.Cut(v.Name, "-"); method != original {
				changes.Append(v.Name, method, status)
			}
		}
		inputs["changes"] = append(inputs["changes"], stage.Item{ID: text.ID, Value: stage.FromTable(changes),
			Labels: map[string]string{stage.ParentLabel: strings.Trim(path.Dir(text.ID), ".")}})
	}
	s := &Sensitivity{Changes: "changes", Versions: "versions", Ratings: "ratings", Column: "suspense", Control: rename}
	return stagetest.Try(t, s, inputs)
}

func TestTheTestsAgreeWithSciPy(t *testing.T) {
	oracle := statstest.Load[struct {
		Texts []ratedText
		Want  statstest.Columns
	}](t)[0]
	task, err := trySensitivity(t, oracle.Texts...)
	if err != nil {
		t.Fatal(err)
	}
	oracle.Want.Check(t, task.Table("tests"), 1e-9)
}

// reversed is a text of three segments, whose one version has them in reverse.
func reversed(id string, before, after statstest.Columns) ratedText {
	positions := []any{0.0, 0.5, 1.0}
	return ratedText{id, []ratedVersion{
		{original, statstest.Columns{originalColumn: {1.0, 2.0, 3.0}, "position": positions}, before},
		{shuffleSegments, statstest.Columns{originalColumn: {3.0, 2.0, 1.0}, "position": positions}, after},
	}}
}

func suspense(ratings ...any) statstest.Columns { return statstest.Columns{"suspense": ratings} }

func TestRatersWhoseAnswerIsKnown(t *testing.T) {
	// The rows are agreement, loss, shift and position.
	for name, c := range map[string]struct {
		before, after statstest.Columns
		means, status []any
	}{
		"reads only words": {suspense(0.1, 0.7, 0.3), suspense(0.3, 0.7, 0.1),
			[]any{1.0, nil, 0.0, 0.0}, []any{"ok", "no control", "ok", "ok"}},
		"reads only position": {suspense(1.0, 4.0, 7.0), suspense(1.0, 4.0, 7.0),
			[]any{-1.0, nil, 0.0, 6.0}, []any{"ok", "no control", "ok", "ok"}},
		"numbers its rows": {suspense(1.0, 5.0, 2.0),
			statstest.Columns{"segment": {3.0, 1.0, 2.0}, "suspense": {1.0, 2.0, 5.0}},
			[]any{1.0, nil, 0.0, 0.0}, []any{"ok", "no control", "ok", "ok"}},
		"gives up on the version": {suspense(2.0, 4.0, 6.0), suspense(1.0, 1.0, 1.0),
			[]any{0.0, nil, -3.0, 2.0}, []any{"ok", "no control", "ok", "ok"}},
		"gives z-scores": {suspense(-0.3, 0.1, 0.2), suspense(0.2, 0.1, -0.3),
			[]any{1.0, nil, nil, 0.0}, []any{"ok", "no control", "relative ratings", "ok"}},
		"gives no ratings": {suspense(2.0, 4.0, 6.0), suspense(nil, nil, nil),
			[]any{nil, nil, nil, nil},
			[]any{"no ratings to compare", "no control", "no ratings to compare", "no ratings to compare"}},
	} {
		t.Run(name, func(t *testing.T) {
			task, err := trySensitivity(t, reversed("a", c.before, c.after), reversed("b", c.before, c.after))
			if err != nil {
				t.Fatal(err)
			}
			tests := task.Table("tests")
			statstest.Columns{"mean": c.means, "status": c.status}.Check(t, tests, 1e-12)
			ps, _ := tests.Floats("p")
			for row, mean := range c.means[1:] {
				if p := ps[row+1]; mean == 0.0 && p != 1 || mean == nil != math.IsNaN(p) {
					t.Errorf("a mean of %v has p = %v", mean, p)
				}
			}
		})
	}
}

func TestRatingsThatCannotBeTracedAreRefused(t *testing.T) {
	for want, after := range map[string]statstest.Columns{
		"2 ratings for 3 segments": suspense(1.0, 2.0),
		"numbers from 1 to 3":      {"segment": {0.0, 1.0, 2.0}, "suspense": {1.0, 2.0, 3.0}},
		"at most once":             {"segment": {1.0, 1.0, 2.0}, "suspense": {1.0, 2.0, 3.0}},
		`no column "suspense"`:     {"score": {1.0, 2.0, 3.0}},
	} {
		_, err := trySensitivity(t, reversed("a", suspense(1.0, 2.0, 3.0), after))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
