package eipe

import (
	"errors"
	"fmt"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/outline"
)

func emitText(t stage.Task, result, text string) error {
	return t.Emit(result, stage.Item{Value: stage.FromText(text)})
}

func (x *extraction) emit() error {
	return errors.Join(
		emitText(x.Task, "plans", merge(x.rounds[x.best()].plans).String()),
		emitText(x.Task, "topics", x.topic+"\n"),
		stage.EmitTable(x.Task, "summary", x.summaryTable()),
		stage.EmitTable(x.Task, "questions", x.questionTable()),
		stage.EmitTable(x.Task, "rounds", x.roundTable()),
		stage.EmitTable(x.Task, "edits", x.editTable()),
		emitText(x.Task, "diffs", x.diffs()),
		stage.EmitTable(x.Task, "accuracy", x.accuracyTable()),
	)
}

// operationCounts returns four table cells, which count the rounds' instructions: add, modify, adjust, and those skipped.
func operationCounts(rounds ...*round) []any {
	counts := map[string]int{}
	for _, r := range rounds {
		for _, in := range r.instructions {
			if in.skipped != nil {
				counts["skipped"]++
			} else {
				counts[in.Operation]++
			}
		}
	}
	return []any{counts[outline.Add], counts[outline.Modify], counts[outline.Adjust], counts["skipped"]}
}

func (x *extraction) summaryTable() *stage.Table {
	first, best := x.rounds[0], x.rounds[x.best()]
	sketch, plan := merge(first.plans), merge(best.plans)
	// The columns floor and held_out_floor hold the accuracy with no plan.
	rows := stage.NewTable("status", "converged", "words", "parts", "spans", "questions", "held_out",
		"guessable", "rounds", "best_round",
		"floor", "sketch_accuracy", "accuracy", "held_out_floor", "held_out_sketch_accuracy", "held_out_accuracy",
		"nodes", "nodes_gained", "sections_gained", "add", "modify", "adjust", "skipped")
	rows.Append(append([]any{
		x.status, x.status == statusConverged, countWords(x.text), len(x.parts), len(x.questions),
		len(x.withStatus(fitted, heldOut)), len(x.withStatus(heldOut)), len(x.withStatus(guessable)),
		len(x.rounds) - 1, x.best(), x.noPlanScore.accuracy, first.accuracy, best.accuracy, x.noPlanScore.heldOut, first.heldOut,
		best.heldOut,
		plan.Size(), plan.Size() - sketch.Size(), len(plan.Nodes) - len(sketch.Nodes),
	}, operationCounts(x.rounds[:x.best()+1]...)...)...)
	return rows
}

func (x *extraction) questionTable() *stage.Table {
	rows := stage.NewTable("question", "part", "start", "end", "kind", "status", "text", "a", "b", "c", "d", "key",
		"right_with_no_plan", "right_from_sketch", "right_from_plan")
	for _, q := range x.questions {
		cells := []any{q.number, q.part + 1, q.span.Start, q.span.End, q.kind, q.status, nil, nil, nil, nil, nil, nil}
		if q.status != unwritten {
			// These are the columns from text to key.
			copy(cells[6:], []any{q.stem, q.options[0], q.options[1], q.options[2], q.options[3], q.key})
		}
		for _, s := range []score{x.noPlanScore, x.rounds[0].score, x.rounds[x.best()].score} {
			if right, asked := s.right[q]; asked {
				cells = append(cells, right)
			} else {
				cells = append(cells, nil)
			}
		}
		rows.Append(cells...)
	}
	return rows
}

func (x *extraction) roundTable() *stage.Table {
	rows := stage.NewTable("round", "best", "accuracy", "held_out_accuracy", "misses", "nodes", "plan", "add",
		"modify", "adjust", "skipped")
	for i, r := range x.rounds {
		plan, misses := merge(r.plans), []any{}
		for _, q := range r.misses {
			misses = append(misses, float64(q.number))
		}
		rows.Append(append([]any{i, i == x.best(), r.accuracy, r.heldOut, misses, plan.Size(), plan.String()},
			operationCounts(r)...)...)
	}
	return rows
}

func (x *extraction) editTable() *stage.Table {
	rows := stage.NewTable("round", "question", "part", "operation", "instruction", "skipped")
	for i, r := range x.rounds {
		for _, in := range r.instructions {
			cells := []any{i, in.question.number, in.question.part + 1, nil, nil, nil}
			if in.Operation != "" {
				cells[3], cells[4] = in.Operation, in.String()
			}
			if in.skipped != nil {
				cells[5] = in.skipped.Error()
			}
			rows.Append(cells...)
		}
	}
	return rows
}

func (x *extraction) accuracyTable() *stage.Table {
	rows := stage.NewTable("round", "accuracy", "held_out_accuracy", "floor", "held_out_floor", "stopped")
	for i := 0; i <= x.MaxRounds && x.rounds[0].accuracy != nil; i++ {
		r := x.rounds[min(i, len(x.rounds)-1)]
		rows.Append(i, r.accuracy, r.heldOut, x.noPlanScore.accuracy, x.noPlanScore.heldOut, i >= len(x.rounds))
	}
	return rows
}

// diffs returns each round's changes as Markdown. The model's words appear only inside code fences and never at
// the start of a line, so they cannot close a fence.
func (x *extraction) diffs() string {
	var page strings.Builder
	for i, r := range x.rounds {
		fmt.Fprintf(&page, "## Round %d\n\n", i)
		if r.accuracy != nil {
			asked := len(x.withStatus(fitted))
			fmt.Fprintf(&page, "It answers %d of %d questions.\n\n", asked-len(r.misses), asked)
		}
		if i == 0 {
			fmt.Fprintf(&page, "```\n%s```\n\n", merge(r.plans))
			continue
		}
		page.WriteString("```\n")
		for _, in := range r.instructions {
			fmt.Fprintf(&page, "Q%d %s\n", in.question.number, in.question.stem)
			if in.Operation != "" {
				fmt.Fprintf(&page, "   %s\n", in)
			}
			if in.skipped != nil {
				fmt.Fprintf(&page, "   skipped: %v\n", in.skipped)
			}
		}
		page.WriteString("```\n\n")
		before, after := merge(x.rounds[i-1].plans).String(), merge(r.plans).String()
		if changes := diff.Diff(fmt.Sprint("round-", i-1), []byte(before), fmt.Sprint("round-", i),
			[]byte(after)); changes != nil {
			fmt.Fprintf(&page, "```diff\n%s```\n\n", changes)
		}
	}
	fmt.Fprintf(&page, "Status: %s. The plan of round %d is kept.\n", x.status, x.best())
	return page.String()
}
