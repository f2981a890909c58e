package eipe

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/expr"
	"github.com/flow/flow/internal/rubric"
)

// JudgeKind is the "judge" stage.
func JudgeKind() stage.Kind {
	return stage.Kind{
		Name:    "judge",
		Version: 4,
		Summary: "Compare two sets of narratives, topic by topic, with controls for order and length.",
		Doc: "Each pair is judged equally often in both orders, and a side wins it with more than half of the votes or, " +
			"with `probabilities`, of the mean probability. A model that only follows the order gives no verdict. " +
			"Wins and losses are `a`'s. With `ballots`, it counts people's votes instead. See [EIPE-text](eipe.md#judge).",
		New: func() stage.Stage {
			return &Judge{Prompting: defaultPrompting(), Rubric: rubric.Default(), Votes: 4, ReasonWords: 150,
				Temperature: 0.7}
		},
	}
}

// Judge holds the stage's parameters.
type Judge struct {
	A       stage.Input `flow:"a,required" doc:"One side's narratives."`
	B       stage.Input `flow:"b,required" doc:"The other side's, under the same ids."`
	Topics  stage.Input `flow:"topics" doc:"The topic of each pair, which the model needs."`
	Model   stage.Model `flow:"model" doc:"The model that judges."`
	Ballots stage.Input `flow:"ballots" doc:"Votes that were cast elsewhere, in place of model: rows with pair (an id), criterion, winner (a, b or tie) and perhaps first (the side shown first)."`

	rubric.Rubric

	Probabilities bool    `flow:"probabilities" doc:"Read the model's probability for each side, once in each order and for each criterion, and take the mean. votes, reason_words and temperature then do not apply."`
	Votes         int     `flow:"votes" min:"2" max:"100" doc:"Votes on each pair: an even number, half in each order. Raising it asks only for the further ones."`
	ReasonWords   int     `flow:"reason_words" min:"10" max:"200" doc:"How long the reasoning before a verdict may be."`
	Temperature   float64 `flow:"temperature" min:"0" max:"2" doc:"The sampling temperature."`
	Seed          int     `flow:"seed" doc:"Draws which side of each pair is first in its first vote."`
	Prompting
}

// Spec implements stage.Stage.
func (j *Judge) Spec() stage.Spec {
	return stage.Spec{Gather: true, Whole: givenInputs(j.Ballots), Results: []stage.Result{
		{Name: "summary", Role: "judge-summary",
			Doc: "A row for each criterion: rates with 95% Wilson intervals, a sign test, and the measures of bias."},
		{Name: "pairs", Role: "judge-pairs", Doc: "A row for each pair and criterion: the winner, the votes, both lengths and, with probabilities, the mean for a."},
		{Name: "votes", Role: "judge-votes", Doc: "A row for each vote and criterion, with its order, and its reasoning or probability."},
	}}
}

// reasonField is not named "reasoning", which some providers refuse as a request for the model's hidden thoughts.
const reasonField = "assessment"

// Validate implements stage.Validator.
func (j *Judge) Validate() error {
	errs := []error{j.checkPrompts("judge")}
	if (j.Model == "") == (j.Ballots == "") {
		errs = append(errs, stage.Invalid("model", "give either model or ballots"))
	} else if j.Model != "" && j.Topics == "" {
		errs = append(errs, stage.Invalid("model", "needs topics, to judge by"))
	}
	if j.Probabilities && j.Model == "" {
		errs = append(errs, stage.Invalid("probabilities", "needs model"))
	}
	if j.Votes%2 == 1 {
		errs = append(errs, stage.Invalid("votes",
			"must be even, or a judge that favours one position would decide every pair"))
	}
	for _, name := range []string{reasonField, ""} {
		if _, found := j.Criteria[name]; found {
			errs = append(errs, stage.Invalid("criteria", "none may be named %q", name))
		}
	}
	return errors.Join(errs...)
}

// ProbabilitiesFrom implements stage.ProbabilityReader.
func (j *Judge) ProbabilitiesFrom() []stage.Model {
	if !j.Probabilities {
		return nil
	}
	return []stage.Model{j.Model}
}

// Probe implements stage.Prober.
func (j *Judge) Probe(_ context.Context, files stage.Files) (stage.Facts, error) {
	return j.probe(files)
}

const tie = rubric.Tie

// A pair is two narratives on one topic. texts holds that of side a, and then that of side b.
type pair struct {
	id, topic string
	texts     [2]string
}

// A vote is one verdict on one criterion. Its winner is "a", "b" or tie, and is empty if the vote does not count.
type vote struct {
	// first is the side that was shown first.
	pair, criterion, first, winner string
	// number counts the votes on one pair, from 1.
	number            int
	status, reasoning string
	// hasProbabilities says that the vote has probabilities: forA is that of side a, and outside that of neither side.
	hasProbabilities bool
	forA, outside    float64
}

// Run implements stage.Stage.
func (j *Judge) Run(_ context.Context, t stage.Task) error {
	pairs, err := j.pairs(t)
	if err != nil {
		return err
	}
	var votes []vote
	switch {
	case j.Probabilities:
		votes, err = j.collectProbabilities(newRequester(t, &j.Prompting), pairs)
	case j.Model != "":
		votes, err = j.collectVotes(newRequester(t, &j.Prompting), pairs)
	default:
		votes, err = readBallots(t.Items(j.Ballots), pairs)
	}
	if err != nil {
		return err
	}
	return emitTally(t, pairs, votes, j.Model != "")
}

func (j *Judge) pairs(t stage.Task) ([]pair, error) {
	texts := map[stage.Input]map[string]string{}
	for _, input := range givenInputs(j.A, j.B, j.Topics) {
		texts[input] = map[string]string{}
		for _, item := range t.Items(input) {
			text, err := item.Value.Text()
			if err != nil {
				return nil, fmt.Errorf("%s, item %s: %w", input, item.ID, err)
			}
			texts[input][item.ID] = strings.TrimSpace(text)
		}
	}
	var pairs []pair
	for _, item := range t.Items(j.A) {
		for _, input := range givenInputs(j.A, j.B, j.Topics) {
			if texts[input][item.ID] == "" {
				return nil, fmt.Errorf("%s has no text for %s", input, item.ID)
			}
		}
		pairs = append(pairs, pair{item.ID, texts[j.Topics][item.ID],
			[2]string{texts[j.A][item.ID], texts[j.B][item.ID]}})
	}
	if pairs == nil {
		return nil, errors.New("there is no pair to judge")
	}
	return pairs, nil
}

func (j *Judge) voteFormat() replyFormat {
	verdicts, choices := j.Verdicts(), []string{"first", "second"}
	if j.AllowsTies() {
		choices = append(choices, tie)
	}
	// The reason has no limit in the schema, which would cut it off before the verdict that it leads to.
	fields := []string{reasonField, `{"type":"string"}`}
	for _, name := range verdicts {
		fields = append(fields, name, enumSchema(choices...))
	}
	return replyFormat{
		schema: objectSchema(fields...),
		description: fmt.Sprintf(`%q: how they compare, in at most %d words, and then the better one for %s: one of %s.`, reasonField, j.ReasonWords,
			strings.Trim(toJSON(verdicts), "[]"), strings.Trim(toJSON(choices), "[]")),
		maxTokens: 150 + 4*j.ReasonWords + 20*len(verdicts),
	}
}

// collectVotes asks the model to judge each pair. To balance position bias, votes come in twos, one in each order,
// so replies i and i^1 belong together.
func (j *Judge) collectVotes(a *requester, pairs []pair) ([]vote, error) {
	sides := [2]string{"a", "b"}
	var requests []stage.Request
	var pending []vote // a vote for each request, with no verdict yet
	for _, p := range pairs {
		for v := range j.Votes {
			first := (int(2*stage.Draw(j.Seed, p.id)) + v) % 2
			vars := expr.Vars{"topic": p.topic, "first": p.texts[first], "second": p.texts[1-first],
				"criteria": j.List(), "overall": j.OneVerdict()}
			request, err := a.request("judge", vars, j.voteFormat())
			if err != nil {
				return nil, err
			}
			if err := a.checkSize(j.Model, request); err != nil {
				return nil, fmt.Errorf("judging %s: %w", p.id, err)
			}
			request.Temperature, request.Sample = j.Temperature, v/2+1
			requests = append(requests, request)
			pending = append(pending, vote{pair: p.id, number: v + 1, first: sides[first]})
		}
	}
	replies, err := a.Ask(j.Model, requests...)
	if err != nil {
		return nil, fmt.Errorf("judging: %w", err)
	}
	stage.WarnUnusable(a, replies)
	var votes []vote
	for i, v := range pending {
		verdicts := decodeReply[map[string]string](replies[i])
		v.status, v.reasoning = string(replies[i].Status), verdicts[reasonField]
		if replies[i].Usable() && !replies[i^1].Usable() {
			// Without its counterpart in the other order, this vote would bring in position bias.
			v.status, verdicts = "unbalanced", nil
		}
		for _, v.criterion = range j.Verdicts() {
			v.winner = map[string]string{"first": v.first, "second": pending[i^1].first, tie: tie}[verdicts[v.criterion]]
			votes = append(votes, v)
		}
	}
	return votes, nil
}

// collectProbabilities reads the model's probability for each side of each pair, for one criterion in each call. As in
// collectVotes, replies i and i^1 are the two orders.
func (j *Judge) collectProbabilities(a *requester, pairs []pair) ([]vote, error) {
	sides := [2]string{"a", "b"}
	f := replyFormat{choices: []string{"first", "second"}, description: `Reply with "first" or "second".`,
		prefill: "The better " + j.Narrative + " is the"}
	var requests []stage.Request
	var votes []vote
	for _, p := range pairs {
		for _, criterion := range j.Verdicts() {
			criteria := j.List()
			if !j.OneVerdict() {
				criteria = fmt.Sprintf("- %s: %s", criterion, j.Definitions()[criterion])
			}
			for first := range sides {
				request, err := a.request("judge", expr.Vars{"topic": p.topic, "first": p.texts[first],
					"second": p.texts[1-first], "criteria": criteria, "overall": j.OneVerdict()}, f)
				if err != nil {
					return nil, err
				}
				if err := a.checkSize(j.Model, request); err != nil {
					return nil, fmt.Errorf("judging %s: %w", p.id, err)
				}
				requests = append(requests, request)
				votes = append(votes, vote{pair: p.id, criterion: criterion, number: first + 1, first: sides[first]})
			}
		}
	}
	replies, err := a.Ask(j.Model, requests...)
	if err != nil {
		return nil, fmt.Errorf("judging: %w", err)
	}
	stage.WarnUnusable(a, replies)
	for i, reply := range replies {
		v := &votes[i]
		v.status = string(reply.Status)
		if reply.Usable() && !replies[i^1].Usable() {
			v.status = "unbalanced"
		} else if reply.Usable() {
			v.hasProbabilities, v.forA, v.outside = true, reply.Probabilities[i%2], reply.OutsideChoices
			v.winner = likelier(v.forA, 0)
		}
	}
	return votes, nil
}
