package eipe

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/expr"
	"github.com/flow/flow/internal/outline"
	"github.com/flow/flow/internal/shape"
	"github.com/flow/flow/internal/stats"
)

// Steer holds the parameters of the steer block of an infer stage.
type Steer struct {
	Curve any         `flow:"curve" doc:"low, rising, early_peak, late_climax or repeated_peaks; a list of evenly spaced levels from 1 to 7; or a list of [position, level] pairs, with positions from 0 to 1."`
	Like  stage.Input `flow:"like" doc:"In place of curve: a curve stage that has one text, whose shape is followed."`

	Rater  stage.Func `flow:"rater" doc:"The last of a chain of stages that starts at an argument. It gets a segment for each passage so far, and gives a row for each."`
	Column string     `flow:"column" doc:"The rater's column of ratings."`
	Scale  []float64  `flow:"scale" doc:"The ratings that stand for the levels 1 and 7. One beyond them counts as that level."`

	Candidates int    `flow:"candidates" min:"1" max:"40" doc:"How many drafts of each passage are written. With 1, the writer is only told the levels."`
	Pick       string `flow:"pick" enum:"nearest,random" doc:"Which usable draft is kept: the one rated nearest its level or, as a control, a random one."`
	Seed       int    `flow:"seed" doc:"Draws the random picks."`
	Revise     int    `flow:"revise" min:"0" max:"1000" doc:"How many of the finished story's passages, those farthest from their level, get one more round of drafts."`

	MinRelevance float64 `flow:"min_relevance" min:"0" max:"1" doc:"A draft is rejected if its relevance to its nodes and the topic is below this share of the highest relevance in its round."`
	MaxAlarm     float64 `flow:"max_alarm" min:"0" max:"1" doc:"A draft is rejected if more than this share of its words are in the lexicons threat and fear."`
}

// SetDefaults implements stage.Defaulter.
func (s *Steer) SetDefaults() {
	*s = Steer{
		Column: "suspense", Scale: []float64{shape.LowestLevel, shape.HighestLevel},
		Candidates: 4, Pick: "nearest", MinRelevance: 0.4, MaxAlarm: 0.2,
	}
}

func targetResult() stage.Result {
	return stage.Result{Name: "target", Role: "target",
		Doc: "The curve that was asked for: a row for each of 40 bins, with its `level` from 1 to 7."}
}

// extend adds what steering needs to the spec of an infer stage. writes is false if the stage only plans.
func (s *Steer) extend(spec *stage.Spec, writes bool) {
	spec.Whole = append(spec.Whole, givenInputs(s.Like)...)
	spec.Results = append(spec.Results, targetResult())
	if writes {
		spec.Results = append(spec.Results, stage.Result{Name: "drafts", Role: "drafts",
			Doc: "A row for each draft: its rating, and why it lost."})
	}
	if s.Pick == "random" {
		spec.Labels = []string{stage.IDLabel}
	}
}

func (s *Steer) validate(writes bool) error {
	var errs []error
	refuse := func(invalid bool, param, message string) {
		if invalid {
			errs = append(errs, stage.Invalid("steer."+param, "%s", message))
		}
	}
	refuse((s.Curve == nil) == (s.Like == ""), "curve", "give either curve or like")
	if _, err := targetOf(s.Curve); s.Curve != nil && err != nil {
		refuse(true, "curve", err.Error())
	}
	refuse(len(s.Scale) != 2 || s.Scale[0] == s.Scale[1], "scale",
		"give two different ratings: those for the levels 1 and 7")
	refuse(writes && s.Rater == "" && s.Candidates > 1 && s.Pick == "nearest", "rater",
		"is needed to choose among drafts; to state the levels alone, set candidates = 1")
	refuse(s.Revise > 0 && (s.Rater == "" || s.Pick != "nearest"), "revise", `needs a rater, and pick = "nearest"`)
	return errors.Join(errs...)
}

// targetOf reads the parameter curve.
func targetOf(curve any) (shape.Target, error) {
	if name, ok := curve.(string); ok {
		return shape.Trajectory(strings.NewReplacer(" ", "_", "-", "_").Replace(strings.ToLower(name)))
	}
	list, ok := curve.([]any)
	if !ok {
		return shape.Target{}, errors.New("give a curve's name, a list of levels, or a list of [position, level] pairs")
	}
	points := make([]shape.Point, len(list))
	paired := false
	if len(list) > 0 {
		_, paired = list[0].([]any)
	}
	for i, element := range list {
		pair, _ := element.([]any)
		if !paired {
			pair = []any{shape.Position(i, len(list)), element}
		}
		if len(pair) != 2 {
			return shape.Target{}, fmt.Errorf("point %d is not a [position, level] pair, as the first is", i+1)
		}
		position, positionErr := expr.Number(pair[0])
		level, levelErr := expr.Number(pair[1])
		if err := cmp.Or(positionErr, levelErr); err != nil {
			return shape.Target{}, fmt.Errorf("point %d: %w", i+1, err)
		}
		points[i] = shape.Point{Position: position, Level: level}
	}
	return shape.Interpolate(points)
}

// A steering is the state of writing one story to follow a target curve.
type steering struct {
	*Steer
	story *story
	// levels holds each passage's target, and ratings its current rating, on the same scale.
	levels, ratings []float64
	candidates      []*candidate
	// madePlan says that a call made the plan, and rated counts the calls to the rater.
	madePlan   bool
	raterCalls int
}

// setUpSteering gives each passage its target level, and emits the target curve.
func (s *story) setUpSteering() error {
	if s.Steer == nil {
		return nil
	}
	target, err := s.target()
	if err != nil {
		return err
	}
	levels := target.Levels(s.passageCount())
	s.steering = &steering{Steer: s.Steer, story: s, levels: levels}
	// stepped is the curve that passages exactly at their levels would give.
	const minCorrelation = 0.6
	stepped := make([]float64, shape.TargetBins)
	for i := range stepped {
		stepped[i] = levels[int(shape.Position(i, len(stepped))*float64(len(levels)))]
	}
	if bins := target.Bins(); !stats.Flat(bins) && !(stats.Pearson(bins, stepped) >= minCorrelation) {
		s.Warn("%d passages are too few to follow this curve: lower passage_words", len(levels))
	}
	return stage.EmitTable(s.Task, "target", target.Table())
}

func (s *story) target() (shape.Target, error) {
	if s.Steer.Like == "" {
		return targetOf(s.Steer.Curve)
	}
	item, err := stage.One(s.Task, s.Steer.Like)
	if err != nil {
		return shape.Target{}, fmt.Errorf("%w: choose it with a select stage", err)
	}
	var curve shape.Curve
	rows, err := item.Value.Table()
	if err == nil {
		curve, err = shape.Read(rows)
	}
	if err != nil {
		return shape.Target{}, fmt.Errorf("%s must be a curve stage: %w", s.Steer.Like, err)
	}
	return shape.FromCurve(curve)
}

// roundedLevel returns the rounded level that a prompt states for a passage. number counts from 1.
func (s *steering) roundedLevel(number int) int { return int(math.Round(s.levels[number-1])) }

// guidance tells the writer a passage's level and, in a revision, the passage that it must lead to.
func (s *steering) guidance(number int, following string) (string, error) {
	vars := expr.Vars{"level": s.roundedLevel(number), "before": 0, "following": following}
	if number > 1 {
		vars["before"] = s.roundedLevel(number - 1)
	}
	request, err := s.story.request("level", vars, replyFormat{})
	return request.Prompt, err
}

// curvePrompt returns the sentence that describes the target curve to a planner.
func (s *steering) curvePrompt() string {
	s.madePlan = true
	levels := make([]string, len(s.levels))
	for i := range levels {
		levels[i] = strconv.Itoa(s.roundedLevel(i + 1))
	}
	return "From the first node to the last, the suspense is to run so, where 1 is calm and 7 is extreme: " + strings.Join(levels, ", ") + "."
}

// sceneLabel gives the mood of a passage and its part in the plot, which both follow from the levels. number counts
// from 1.
func (s *steering) sceneLabel(number int) string {
	const uneasy, tense, frightening = 3, 5, 6
	levels := make([]int, len(s.levels)+1) // levels[0] stays 0, for the time before the story.
	for i := 1; i < len(levels); i++ {
		levels[i] = s.roundedLevel(i)
	}
	level, previous := levels[number], levels[number-1]
	switch {
	case level >= frightening && previous >= frightening:
		return "terrifying, the danger grows"
	case level >= frightening && slices.Max(levels[:number]) >= frightening:
		return "terrifying, the threat strikes again"
	case level >= frightening:
		return "terrifying, the threat strikes"
	case level == tense && previous >= frightening:
		return "tense, the struggle to escape"
	case level == tense:
		return "tense, the threat comes near"
	case level >= uneasy:
		return "uneasy, a sign of the threat"
	case previous >= tense && slices.Max(levels[number:]) >= tense:
		return "calm, safe for now"
	case previous >= tense:
		return "calm, safe at last"
	case number == len(s.levels):
		return "peaceful, the happy ending"
	}
	return "peaceful, no danger"
}

// planScenes asks for a plan with one node for each passage. The name of each JSON field holds the scene's label, so
// the model sees it directly before it writes the scene. The cast, the goal and the threat come first, so that the
// scenes belong to one story. The goal gives the calm scenes something to be about.
func (s *steering) planScenes() error {
	// The limit only stops a model that would never end a field. It is far above the one sentence that is asked for.
	const characters = 600
	var names []string
	field := stringSchema(characters)
	fields := []string{"cast", field, "goal", field, "threat", field}
	for i := range s.levels {
		names = append(names, fmt.Sprintf("%d %s", i+1, s.sceneLabel(i+1)))
		fields = append(fields, names[i], field)
	}
	story := s.story
	request, err := story.request("beats", expr.Vars{"topic": story.topic.text, "levels": joinLines(names),
		"steps": len(names)},
		replyFormat{schema: objectSchema(fields...),
			description: `"cast", "goal", "threat", and a field for each scene, named as above.`,
			maxTokens:   20 + (3+len(names))*(12+nodeTokens)})
	if err != nil {
		return err
	}
	nodesIn := func(reply stage.Reply) (nodes []outline.Line) {
		scenes := decodeReply[map[string]string](reply)
		for _, name := range names {
			nodes = append(nodes, outline.Line{Level: 2, Text: trimField(scenes[name], characters)})
		}
		return nodes
	}
	request.Temperature, request.Attempts = story.Temperature, 1
	request.Check = func(reply stage.Reply) error {
		nodes := nodesIn(reply)
		if slices.ContainsFunc(nodes, func(node outline.Line) bool { return len(terms(node.Text)) < 2 }) {
			return errors.New("each scene needs a sentence of its own")
		}
		return checkNodes(outline.FromLines("", nodes), instructionsIn(request.Prompt, story.topic.text), "")
	}
	// Each try starts afresh: a small model that is shown its failed plan copies it.
	const step = "planning a scene for each passage"
	var last stage.Reply
	for attempt := range story.Attempts {
		request.Sample = story.sampleNumber(attempt)
		replies, err := story.ask(step, cmp.Or(story.PlannerModel, story.Model), request)
		if err != nil {
			return err
		}
		last = replies[0]
		if last.Usable() {
			// The cast is the heading of all scenes, so the writer sees it for each of them.
			cast := trimField(decodeReply[map[string]string](last)["cast"], characters)
			heading := outline.Line{Level: 1, Text: "The people: " + strings.TrimRight(cast, ".")}
			story.plan, s.madePlan = outline.FromLines(story.topic.text, slices.Insert(nodesIn(last), 0, heading)), true
			return nil
		}
	}
	return fmt.Errorf("%s: the model could not do this in %d attempts: its reply is %s: %s", step, story.Attempts,
		last.Status, last.Problem)
}

// addColumns adds the target levels, the ratings and the counts of calls to infer's tables.
func (s *steering) addColumns(summary, passages *stage.Table) {
	passages.Columns = append(passages.Columns, "level", "rating")
	for i, row := range passages.Rows {
		passages.Rows[i] = append(row, s.levels[i], cell(s.ratings[i]))
	}
	calls := len(s.candidates)
	if s.story.Memory {
		calls += len(s.levels) - 1
	}
	if s.madePlan {
		calls++
	}
	summary.Columns = append(summary.Columns, "calls", "ratings")
	summary.Rows[0] = append(summary.Rows[0], float64(calls), float64(s.raterCalls))
}

// cell converts a number to a table cell. NaN becomes an empty cell.
func cell(number float64) any {
	if math.IsNaN(number) {
		return nil
	}
	return number
}
