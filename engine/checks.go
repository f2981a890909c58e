package engine

import (
	"fmt"
	"slices"

	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/lang"
)

// checks evaluates the pipeline's checks. It reuses an outcome of the last run, which may be nil, if the check read
// the same results.
func (r *results) checks(pipeline *lang.Pipeline, last *history.Run) ([]*history.Check, error) {
	var checks []*history.Check
	for _, c := range pipeline.Checks {
		n := r.needs(pipeline, c.Name, slices.Concat(c.Condition.Needs(), c.Message.Needs()))
		check := &history.Check{Name: c.Name, Key: n.key, Needs: n.addresses}
		switch earlier := last.Check(n.key); {
		case n.absent: // the run left out a stage that the check reads
			continue
		case n.incomplete != "":
			check.Outcome, check.Message = history.CheckSkipped, n.incomplete
		case earlier != nil && earlier.Condition != "":
			check = earlier
		default:
			check.Outcome, check.Message = r.evaluate(c)
		}
		if check.Condition == "" {
			check.Condition = c.Source()
		}
		checks = append(checks, check)
	}
	return checks, r.lost
}

func (r *results) evaluate(c *lang.Check) (history.CheckOutcome, string) {
	holds, err := c.Condition.Eval(r.rows)
	if err != nil {
		return history.CheckFailed, "it could not be evaluated: " + err.Error()
	}
	message, err := c.Message.Eval(r.rows)
	if err != nil {
		message = "its message could not be evaluated: " + err.Error()
	}
	if holds != true {
		return history.CheckFailed, fmt.Sprint(message)
	}
	return history.CheckPassed, fmt.Sprint(message)
}
