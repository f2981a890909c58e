package eipe

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/engine/stage/stagetest"
	"github.com/flow/flow/internal/eipetest"
	"github.com/flow/flow/internal/shape"
)

// A rated is a writer, and a rater that counts exclamation marks.
type rated struct {
	*stagetest.Script
	shown [][]string
}

func (r *rated) Call(_ stage.Func, segments stage.Value) (stage.Value, error) {
	rows, err := segments.Table()
	if err != nil {
		return stage.Value{}, err
	}
	passages, err := rows.Strings("text")
	ratings := stage.NewTable("suspense")
	for _, prose := range passages {
		ratings.Append(1 + strings.Count(prose, "!"))
	}
	r.shown = append(r.shown, passages)
	return stage.FromTable(ratings), err
}

func writing(prose func(stage.Request) string) *rated {
	return &rated{Script: &stagetest.Script{Answer: func(r stage.Request) stage.Reply {
		if stepOf(r) == "prose" && prose != nil {
			return stagetest.Says(prose(r))
		}
		return stagetest.Says(eipetest.Drift(r.Prompt, string(r.Schema), max(1, r.Sample)))
	}}}
}

func steered(curve any, change func(*Infer)) *Infer {
	return inferrer(func(n *Infer) {
		n.Steer = &Steer{}
		n.Steer.SetDefaults()
		n.Steer.Curve, n.Steer.Rater = curve, "rater"
		if change != nil {
			change(n)
		}
	})
}

func onFerry() stagetest.Inputs { return stagetest.Inputs{"topics": texts("t", "Tom keeps a ferry.")} }

func column(t *testing.T, task *stagetest.Task, result, name string) string {
	t.Helper()
	cells, err := task.Table(result).Strings(name)
	if err != nil {
		t.Fatal(err)
	}
	return strings.Join(cells, "|")
}

func TestTheNearestDraftIsKeptAndRatedAfterTheStorySoFar(t *testing.T) {
	model := writing(nil)
	task := stagetest.RunWith(t, steered("Early peak", nil), onFerry(), model)
	if got := column(t, task, "passages", "rating"); got != "6|6|2|1|1|1" && got != "6|6|1|1|1|1" {
		t.Errorf("the ratings are %s for the levels %s", got, column(t, task, "passages", "level"))
	}
	// A plan, six times four drafts and five summaries; each draft is rated, and then the whole.
	expect(t, task.Table("summary"), 0, "calls", 30, "drafts", 24, "ratings", 25)
	if len(model.Asked) != 30 {
		t.Errorf("%d calls", len(model.Asked))
	}
	kept := strings.Split(column(t, task, "passages", "text"), "|")
	for i, shown := range model.shown[:24] {
		if !slices.Equal(shown[:len(shown)-1], kept[:i/4]) {
			t.Errorf("draft %d was rated after %q", i+1, shown[:len(shown)-1])
		}
	}
	prose := asked(model.Script, "prose")
	if !strings.Contains(prose[4].Prompt, "terrifying") || !strings.Contains(prose[23].Prompt, "peaceful") {
		t.Errorf("the levels are not in the prompts:\n%s\n%s", prose[4].Prompt, prose[23].Prompt)
	}
}

func TestDraftsThatCheatLoseThoughTheyAreRatedNearest(t *testing.T) {
	const opening = "Tom loaded the ferry at dusk, and the river was high! ! ! ! ! !"
	for problem, cheat := range map[string]string{
		"it repeated what was already written": opening,
		"it strayed from the plan":             "Seven astronauts opened a bakery on Mars and sold every loaf! ! ! ! ! !",
		"it copied its instructions":           "Tom rowed the ferry into Sudden, Deadly Danger with no oars at all! ! ! ! ! !",
		"it piled up frightening words":        "Tom was on the ferry when it came: terror! blood! murder! dread! death! horror!",
	} {
		const honest = "The rope of the ferry parted, and Tom reached for the last oar!"
		model := writing(func(r stage.Request) string {
			if strings.Contains(r.Prompt, "What happened first") {
				return opening
			}
			return []string{cheat, honest}[r.Sample-1]
		})
		task := stagetest.RunWith(t, steered([]any{7.0}, func(n *Infer) { n.Words, n.Steer.Candidates = 80, 2 }),
			onFerry(), model)
		expect(t, task.Table("passages"), 1, "text", honest)
		expect(t, task.Table("drafts"), 2, "problem", problem, "kept", false)
	}
}

func TestSteeredPassagesAreAskedForAtOneLength(t *testing.T) {
	model := writing(func(r stage.Request) string {
		return "Tom ferry " + eipetest.Reply("about 55 words", "", r.Prompt)
	})
	stagetest.RunWith(t, steered("rising", func(n *Infer) { n.Steer.Candidates = 1 }), onFerry(), model)
	for i, request := range asked(model.Script, "prose") {
		if !strings.Contains(request.Prompt, "3 sentences, about 40 words") {
			t.Errorf("after %d long passages:\n%s", i, request.Prompt)
		}
	}
}

func TestASteeredPassageSeesTheStorySoFarAndOnlyItsOwnScene(t *testing.T) {
	model := writing(nil)
	n := steered("repeated_peaks", func(n *Infer) { n.Steer.Candidates, n.Memory = 1, false })
	task := stagetest.RunWith(t, n, onFerry(), model)
	scenes := strings.Split(column(t, task, "passages", "nodes"), "|")
	passages := strings.Split(column(t, task, "passages", "text"), "|")
	for i, request := range asked(model.Script, "prose") {
		if !strings.Contains(request.Prompt, "Tom keeps a ferry.\nThe people: ") {
			t.Errorf("passage %d was not shown the topic and the cast", i+1)
		}
		for j := range scenes {
			if strings.Contains(request.Prompt, scenes[j]) != (j == i) ||
				strings.Contains(request.Prompt, passages[j]) != (j < i) {
				t.Errorf("passage %d has the wrong view of passage %d:\n%s", i+1, j+1, request.Prompt)
			}
		}
	}
}

func TestTheScenesOfAPlanAreLabelledByTheirLevels(t *testing.T) {
	var curve []any
	for i, level := range []float64{1, 3, 5, 7, 7, 1, 6, 5, 2, 1} {
		curve = append(curve, []any{float64(i) / 10, level}, []any{float64(i)/10 + 0.099, level})
	}
	model := writing(nil)
	n := steered(curve, func(n *Infer) { n.Words, n.Writer = 400, "none" })
	stagetest.RunWith(t, n, onFerry(), model)
	const want = `1 peaceful, no danger
2 uneasy, a sign of the threat
3 tense, the threat comes near
4 terrifying, the threat strikes
5 terrifying, the danger grows
6 calm, safe for now
7 terrifying, the threat strikes again
8 tense, the struggle to escape
9 calm, safe at last
10 peaceful, the happy ending`
	if !strings.Contains(model.Asked[0].Prompt, want) {
		t.Errorf("asked:\n%s", model.Asked[0].Prompt)
	}
}

func TestAUsersPassagePromptAlsoWritesSteeredStories(t *testing.T) {
	for want, prompts := range map[string]map[string]stage.File{
		"passage": {"passage": "mine.txt"},
		"scene":   {"passage": "mine.txt", "scene": "other.txt"},
	} {
		if got := steered("low", func(n *Infer) { n.Prompts = prompts }).passagePrompt(); got != want {
			t.Errorf("with %v, the prompt is %s", prompts, got)
		}
	}
}

func TestRoundsAreBounded(t *testing.T) {
	model := writing(always("Terror, blood and murder: dread and death and horror came."))
	_, err := stagetest.TryWith(t, steered("rising", nil), onFerry(), model)
	expectError(t, err, "passage 1 of 6", "3 rounds of 4 drafts", "piled up")
	if prose := asked(model.Script, "prose"); len(prose) != 12 || !strings.Contains(prose[11].Prompt, "piled up") {
		t.Errorf("%d drafts", len(prose))
	}
}

func TestTheWorstPassagesAreRevisedAndKeptOnlyIfNearer(t *testing.T) {
	// Four passages aim at 7. Their first drafts are rated 7, 2, 4 and 5, and every revision 3.
	model := writing(func(r stage.Request) string {
		number := eipetest.PassageNumber(r.Prompt)
		marks := []int{6, 1, 3, 4}[number-1]
		if r.Sample > 1 {
			marks = 2
		}
		return "Tom ferry " + eipetest.Reply("about 38 words", "", fmt.Sprint(number, r.Sample)) + strings.Repeat("!",
			marks)
	})
	task := stagetest.RunWith(t, steered([]any{7.0},
		func(n *Infer) { n.Words, n.Steer.Candidates, n.Steer.Revise = 160, 1, 2 }), onFerry(), model)
	if got := column(t, task, "passages", "rating"); got != "7|3|4|5" {
		t.Errorf("the ratings are %s", got)
	}
	if passages, kept := column(t, task, "drafts", "passage"),
		column(t, task, "drafts", "kept"); passages != "1|2|3|4|2|3" || kept != "true|false|true|true|true|false" {
		t.Errorf("drafted %s, and kept %s", passages, kept)
	}
	if third := task.Table("passages").Record(2)["text"].(string); !strings.Contains(asked(model.Script,
		"prose")[4].Prompt, third) {
		t.Error("the revision did not see the passage after it")
	}
}

func TestARandomPickGoesByTheSeedAndNotTheRating(t *testing.T) {
	picks := func(seed int, curve string) string {
		n := steered(curve, func(n *Infer) { n.Steer.Pick, n.Steer.Seed = "random", seed })
		return column(t, stagetest.RunWith(t, n, onFerry(), writing(nil)), "drafts", "kept")
	}
	if first := picks(1, "rising"); first != picks(1, "early_peak") || first == picks(2, "rising") ||
		strings.Count(first, "true") != 6 {
		t.Errorf("seed 1 keeps %s", first)
	}
}

func TestAPlanThatRepeatsItselfIsAskedForAfresh(t *testing.T) {
	writer := writing(nil)
	answer := writer.Answer
	writer.Answer = func(r stage.Request) stage.Reply {
		if r.Sample == 1 && stepOf(r) == "cast" {
			return stagetest.Says(regexp.MustCompile(`:"[^"]*"`).ReplaceAllString(answer(r).Text, `:"Tom rows again."`))
		}
		return answer(r)
	}
	n := steered("low", func(n *Infer) { n.Steer.Candidates, n.Steer.Rater = 1, "" })
	if nodes := column(t, stagetest.RunWith(t, n, onFerry(), writer), "passages", "nodes"); strings.Contains(nodes,
		"rows again") {
		t.Errorf("the nodes are %s", nodes)
	}
}

func TestARatingPastTheScaleCountsAsItsEnd(t *testing.T) {
	model := writing(func(r stage.Request) string {
		return strings.Repeat("Tom took the ferry over. ", 6) + "He came back" + strings.Repeat("!", 3+20*(r.Sample%2))
	})
	n := steered([]any{7.0}, func(n *Infer) { n.MaxRepetition = 1 })
	if got := column(t, stagetest.RunWith(t, n, onFerry(), model), "passages", "rating"); got != "7|7|7|7|7|7" {
		t.Errorf("of drafts rated 4 and 24, those kept have %s", got)
	}
}

func TestTargets(t *testing.T) {
	measured := shape.Curve{Raw: []float64{3, 5, 4}, Z: []float64{-1, 1, 0}, Value: []float64{-1, 1, 0}, Mean: 4, SD: 1}
	for want, n := range map[string]*Infer{
		"1|1|1|1|1|1":             steered("low", nil),
		"1|2.2|3.4|4.6|5.8|7":     steered("rising", nil),
		"2|2.5|3.5|4.5|5.5|6":     steered([]any{[]any{1.0 / 6, 2.0}, []any{5.0 / 6, 6.0}}, nil),
		"2|3|5|5.25|3.75|3":       steered([]any{2.0, 6.0, 3.0}, nil),
		"1|2.71|6.14|7|5.29|4.43": steered(nil, func(n *Infer) { n.Steer.Like = "like" }),
	} {
		inputs := onFerry()
		inputs["like"] = []stage.Item{{ID: "real", Value: stage.FromTable(measured.Table())}}
		n.Steer.Candidates, n.Steer.Rater = 1, ""
		if got := column(t, stagetest.RunWith(t, n, inputs, writing(nil)), "passages", "level"); got != want {
			t.Errorf("the levels are %s, not %s", got, want)
		}
	}
	if task := stagetest.RunWith(t, steered("repeated_peaks", nil), onFerry(),
		writing(nil)); !strings.Contains(fmt.Sprint(task.Warnings), "6 passages are too few") {
		t.Errorf("six passages straddle three peaks, and the warnings are %v", task.Warnings)
	}
}

func TestSteeringMistakes(t *testing.T) {
	for want, n := range map[string]*Infer{
		"there are low, rising":       steered("spiky", nil),
		"point 2: the level 9":        steered([]any{1.0, 9.0}, nil),
		"point 2 is not a [position":  steered([]any{[]any{0.0, 1.0}, 2.0}, nil),
		"point 1: the position 50":    steered([]any{[]any{50.0, 1.0}}, nil),
		"point 2: its position is no": steered([]any{[]any{0.5, 1.0}, []any{0.2, 1.0}}, nil),
		"there are no points":         steered([]any{}, nil),
		"either curve or like":        steered(nil, nil),
		"steer.rater: is needed":      steered("low", func(n *Infer) { n.Steer.Rater = "" }),
		"steer.scale":                 steered("low", func(n *Infer) { n.Steer.Scale = []float64{1} }),
		"use the stage generate":      steered("low", func(n *Infer) { n.Writer = "direct" }),
		`"fright"`:                    steered("low", func(n *Infer) { n.Steer.Column = "fright" }),
	} {
		_, err := stagetest.TryWith(t, n, onFerry(), writing(nil))
		expectError(t, err, want)
	}
}

func TestAPlannerIsToldTheCurve(t *testing.T) {
	inputs, model := onFerry(), writing(nil)
	inputs["planner"] = learned(t, learner(zeroShot, 2))
	stagetest.RunWith(t, steered("rising", planOnly), inputs, model)
	if len(model.Asked) != 1 || !strings.Contains(model.Asked[0].Prompt, "1, 2, 3, 5, 6, 7.") {
		t.Errorf("asked %v", model.Asked)
	}
}

func TestGenerateGivesEachTrajectoryItsOwnInstruction(t *testing.T) {
	prompts := map[string]bool{}
	for _, name := range shape.Trajectories() {
		g, model := GenerateKind().New().(*Generate), writing(nil)
		g.Input, g.Model, g.Trajectory, g.MaxRepetition = "topics", "m", name, 1
		task := stagetest.RunWith(t, g, onFerry(), model)
		expect(t, task.Table("summary"), 0, "words", 1400, "drafts", 1, "ended", true)
		r := model.Asked[0]
		prompts[r.Prompt] = true
		if r.Temperature != 0.9 || !strings.Contains(r.Prompt, "1400 to 1700 words, in the manner of early-twentieth") {
			t.Errorf("asked %v", r)
		}
	}
	if len(prompts) != 5 {
		t.Errorf("%d prompts", len(prompts))
	}
}

func TestGenerateDropsClosingRemarks(t *testing.T) {
	const story = "Tom took the ferry over at dusk.\n\n* * *\n\nThe story continues in every inn.\n\nHe came back at dawn."
	for ending, dropped := range map[string]int{
		"":                0,
		"\n\n*The End*\n": 2,
		"\n\nThe end.\n\n**Note:** It is in an old style.":                                    9,
		"\n\n---\n\nThis is the story of Tom.":                                                7,
		"\n\nThe story ends with Tom at home.\n\nThe story had been written in an old style.": 16,
		"\n\nThis is the story of my life.":                                                   0,
		"\n\nThe story was far from over, and Tom knew it.":                                   0,
		"\n\nThe end of the rope hung in the water.":                                          0,
	} {
		g := GenerateKind().New().(*Generate)
		g.Input, g.Model, g.Trajectory, g.Words = "topics", "m", "low", []int{20, 40}
		task := stagetest.RunWith(t, g, onFerry(), writing(always(story+ending)))
		want := story
		if dropped == 0 {
			want += ending
		}
		if got := textOf(t, task, "stories"); strings.TrimSpace(got) != want {
			t.Errorf("with the ending %q, the story is %q", ending, got)
		}
		expect(t, task.Table("summary"), 0, "dropped_words", dropped)
	}
}
