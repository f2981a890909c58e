package eipe

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/expr"
	"github.com/flow/flow/internal/outline"
	"github.com/flow/flow/internal/text"
)

// Why refinement stopped.
const (
	statusSketched    = "sketched"    // refinement was turned off
	statusUntested    = "untested"    // no question passed the filters
	statusUndertested = "undertested" // the plan passed, but on too few questions to show anything
	statusConverged   = "converged"
	statusUnconverged = "unconverged" // max_rounds ran out
	statusStalled     = "stalled"     // a round left the plan as it was
	statusFull        = "full"        // the plan outgrew the model's context
)

// A round is one iteration of refinement: its instructions, the resulting plan of each part, and their score.
// Round 0 is the sketch.
type round struct {
	plans        []*outline.Plan
	instructions []*instruction
	score
}

// A score holds the accuracy on the fitted and on the held-out questions. Each is a float64, or nil if there was
// no such question.
type score struct {
	accuracy, heldOut any
	// misses holds the fitted questions that were answered wrongly.
	misses []*question
	// right has an entry for each question that was asked. sure leaves out the right answers that were lucky guesses,
	// as far as probabilities can tell.
	right, sure map[*question]bool
}

// An instruction is an edit to the plan that should let it answer a question.
type instruction struct {
	outline.Edit
	question *question
	// skipped says why the edit was not applied, or is nil if it was.
	skipped error
}

// refine alternates between evaluating and editing the plan. It sets x.rounds and x.status.
func (x *extraction) refine() (err error) {
	if x.rounds[0].score, err = x.evaluate(x.rounds[0].plans); err != nil {
		return err
	}
	tested := len(x.withStatus(fitted))
	if tested == 0 {
		x.status = statusUntested
		x.Warn("filtering questions: none of %d needs a plan and can be answered from the text, so the plan is the sketch, untested", len(x.questions))
		return nil
	}
	for x.status = ""; x.status == ""; {
		last := x.rounds[len(x.rounds)-1]
		switch {
		case last.accuracy.(float64) >= x.Pass:
			x.status = statusConverged
		case len(x.rounds) > x.MaxRounds:
			x.status = statusUnconverged
		default:
			next, err := x.nextRound(last)
			if _, full := errors.AsType[*sizeError](err); full {
				x.status = statusFull
				break
			} else if err != nil {
				return err
			}
			x.rounds = append(x.rounds, next)
			if merge(next.plans).String() == merge(last.plans).String() {
				x.status = statusStalled
			}
		}
	}
	const fewestQuestions, mostSpansPerQuestion = 3, 5
	if x.status == statusConverged && (tested < fewestQuestions || mostSpansPerQuestion*tested < len(x.questions)) {
		x.status = statusUndertested
		x.Warn("refining the plan: it passed, but only %d of %d questions were fit to test it", tested, len(x.questions))
	} else if x.status != statusConverged && x.MaxRounds > 0 {
		x.Warn("refining the plan: %s after %d rounds; the best plan, of round %d, answers %.0f%% of its questions",
			x.status, len(x.rounds)-1, x.best(), 100*x.rounds[x.best()].accuracy.(float64))
	}
	return nil
}

// best returns the earliest round with the fewest wrong answers. Held-out questions do not count.
func (x *extraction) best() (best int) {
	for i, r := range x.rounds {
		if len(r.misses) < len(x.rounds[best].misses) {
			best = i
		}
	}
	return best
}

func (x *extraction) nextRound(last *round) (_ *round, err error) {
	next := &round{plans: slices.Clone(last.plans)}
	instruct := x.askForEdits
	if x.Edits == outline.Add {
		instruct = x.addFacts
	}
	if next.instructions, err = instruct(last); err != nil {
		return nil, err
	}
	for p, plan := range last.plans {
		forPart := slices.DeleteFunc(slices.Clone(next.instructions), func(in *instruction) bool {
			return in.question.part != p || in.skipped != nil
		})
		if next.plans[p], err = x.apply(plan, forPart); err != nil {
			return nil, err
		}
	}
	next.score, err = x.evaluate(next.plans)
	return next, err
}

// sureProbability is the least probability at which a correct answer does not count as a guess.
const sureProbability = 0.8

// evaluate has the model answer each question from the plan of its part alone. With nil plans the model sees no
// plan, which gives the baseline accuracy.
func (x *extraction) evaluate(plans []*outline.Plan) (s score, err error) {
	questions := x.withStatus(fitted, heldOut)
	requests := make([]stage.Request, len(questions))
	for i, q := range questions {
		plan := ""
		if plans != nil {
			plan = plans[q.part].String()
		}
		if requests[i], err = x.request("answer",
			expr.Vars{"plan": plan, "question": q.withOptions(), "several": !x.SingleAnswer}, x.answerFormat()); err != nil {
			return s, err
		}
	}
	replies, err := x.ask("answering from the plan", x.Model, requests...)
	if err != nil {
		return s, err
	}
	asked, right := map[string]int{}, map[string]int{}
	s.right, s.sure = map[*question]bool{}, map[*question]bool{}
	for i, q := range questions {
		if !replies[i].Usable() {
			x.Warn("answering from the plan: some replies are %s, and count as misses", replies[i].Status)
		}
		asked[q.status]++
		s.right[q] = x.answerIn(replies[i]) == q.key
		s.sure[q] = s.right[q] && (!x.Probabilities || slices.Max(replies[i].Probabilities) >= sureProbability)
		if s.right[q] {
			right[q.status]++
		} else if q.status == fitted {
			s.misses = append(s.misses, q)
		}
	}
	s.accuracy, s.heldOut = share(right[fitted], asked[fitted]), share(right[heldOut], asked[heldOut])
	return s, nil
}

// share returns part/whole as a table cell, or nil if whole is 0.
func share(part, whole int) any {
	if whole == 0 {
		return nil
	}
	return float64(part) / float64(whole)
}

const instructionTokens = 160

func instructionFormat(nodes int) replyFormat {
	return replyFormat{
		schema: objectSchema("operation", enumSchema(outline.Add, outline.Modify, outline.Adjust), "node",
			integerSchema(1, nodes),
			"text", stringSchema(nodeCharacters), "place", enumSchema(outline.Under, outline.Before, outline.After),
			"target", integerSchema(0, nodes)),
		description: `"operation", "node", "text", "place" and "target". "add" puts the sentence "text" at the "place" (under, before or after) by the node ` +
			`numbered "node". "modify" makes "text" that node's sentence. "adjust" moves that node to the "place" by the node numbered "target", which is otherwise 0.`,
		maxTokens: instructionTokens,
	}
}

// askForEdits asks the model for one editing instruction for each question that was answered wrongly.
func (x *extraction) askForEdits(last *round) (_ []*instruction, err error) {
	requests := make([]stage.Request, len(last.misses))
	for i, q := range last.misses {
		plan := last.plans[q.part]
		vars := expr.Vars{"plan": plan.Numbered(), "question": q.stem, "answer": q.correctOptions(),
			"text": q.span.In(x.text)}
		if requests[i], err = x.request("instruct", vars, instructionFormat(plan.Size())); err != nil {
			return nil, err
		}
		requests[i].Temperature = x.Temperature
	}
	replies, err := x.ask("writing instructions", x.Model, requests...)
	instructions := make([]*instruction, len(replies))
	for i, reply := range replies {
		in := &instruction{Edit: decodeReply[outline.Edit](reply), question: last.misses[i]}
		in.Text = trimField(in.Text, nodeCharacters)
		if !reply.Usable() {
			in.skipped = fmt.Errorf("the reply is %s", reply.Status)
		}
		instructions[i] = in
	}
	return instructions, err
}

// addFacts asks the model for the fact that each missed question needs, and adds it where the text has it.
func (x *extraction) addFacts(last *round) (_ []*instruction, err error) {
	f := replyFormat{prefill: "Fact:", maxTokens: nodeTokens}
	requests := make([]stage.Request, len(last.misses))
	for i, q := range last.misses {
		vars := expr.Vars{"question": q.stem, "answer": q.correctOptions(), "text": q.span.In(x.text)}
		if requests[i], err = x.request("fact", vars, f); err != nil {
			return nil, err
		}
		requests[i].Temperature = x.Temperature
	}
	replies, err := x.askText("stating missing facts", x.Model, requests, func(i int, reply textReply) error {
		q := last.misses[i]
		return checkSentence(reply.firstLine(f.prefill),
			instructionsIn(requests[i].Prompt, q.span.In(x.text), q.stem, q.correctOptions()))
	})
	instructions := make([]*instruction, len(replies))
	for i, reply := range replies {
		q := last.misses[i]
		instructions[i] = &instruction{question: q, skipped: reply.problem}
		if reply.problem == nil {
			instructions[i].Edit = x.editFor(q, last.plans[q.part])
			instructions[i].Text = reply.firstLine(f.prefill)
		}
	}
	return instructions, err
}

// editFor returns an edit that adds a node for a question's span. The node goes into the span's section, as far
// along its points as the span is along its text.
func (x *extraction) editFor(q *question, plan *outline.Plan) outline.Edit {
	sections, middle := x.sections[q.part], (q.span.Start+q.span.End)/2
	at := max(0, slices.IndexFunc(sections, func(s text.Span) bool { return middle <= s.End }))
	span := sections[at]
	at = min(at, len(plan.Nodes)-1) // A model that rewrites the plan may have merged sections.
	heading := (&outline.Plan{Nodes: plan.Nodes[:at]}).Size() + 1
	points := plan.Nodes[at].Children
	before := int(math.Round(float64(len(points)*max(0, middle-span.Start)) / float64(span.End-span.Start)))
	if before == len(points) {
		return outline.Edit{Operation: outline.Add, Place: outline.Under, Node: heading}
	}
	return outline.Edit{Operation: outline.Add, Place: outline.Before,
		Node: heading + (&outline.Plan{Nodes: points[:before]}).Size() + 1}
}

// apply returns the plan after the instructions, applied in code or by the model. It sets skipped on each
// instruction that could not be applied.
func (x *extraction) apply(plan *outline.Plan, instructions []*instruction) (*outline.Plan, error) {
	edits := make([]outline.Edit, len(instructions))
	for i, in := range instructions {
		edits[i] = in.Edit
	}
	edited, skipped := plan.Apply(edits...)
	var usable []string
	for i, in := range instructions {
		if x.Apply == "model" {
			// The model can reconcile two changes to one node.
			_, alone := plan.Apply(in.Edit)
			skipped[i] = alone[0]
		}
		in.skipped = skipped[i]
		if in.skipped == nil {
			usable = append(usable, "- "+in.String())
		}
	}
	if x.Apply == "exact" || usable == nil {
		return edited, nil
	}

	f := planFormat(plan.Size() + len(usable))
	f.maxTokens = min(f.maxTokens, textTokens(planJSON(plan))*3/2+nodeTokens*len(usable))
	request, err := x.request("refine", expr.Vars{"plan": plan.Numbered(), "instructions": joinLines(usable)}, f)
	if err != nil {
		return nil, err
	}
	request.Check = checkPlan
	replies, err := x.ask("applying instructions", x.Model, request)
	if err != nil {
		return nil, err
	}
	if replies[0].Usable() {
		return parsePlan(replies[0], plan.Topic), nil
	}
	for _, in := range instructions {
		if in.skipped == nil {
			in.skipped = fmt.Errorf("the model's new plan is %s", replies[0].Status)
		}
	}
	return plan, nil
}
