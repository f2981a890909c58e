package sched

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/engine/task"
	"github.com/flow/flow/internal/expr"
)

// A MissingNameError is an error about a label or column that does not exist, such as an *expr.UnknownError.
type MissingNameError interface {
	error
	MissingName() string
}

// labelHint returns a further line for an error about a label that none of the task's items has. The task cannot
// write this hint itself, since it sees only the labels that it asked for.
func (r *runner) labelHint(work *task.Task, err error) string {
	missing, ok := errors.AsType[MissingNameError](err)
	if !ok || work == nil {
		return ""
	}
	present := map[string]bool{}
	for i, input := range work.Inputs {
		for j := range input.Items {
			for name := range input.Items[j].Labels {
				present[name] = true
			}
		}
		for _, ref := range slices.Concat(input.Chunks, r.gathered.inputs[i].Chunks) {
			for _, name := range ref.Labels {
				present[name] = true
			}
		}
	}
	name := missing.MissingName()
	asked := slices.Contains(work.Stage.Node.Spec.Labels, name)
	if !asked || len(present) == 0 || present[name] || name == stage.IDLabel {
		return ""
	}
	known := slices.Sorted(maps.Keys(present))
	if nearest := expr.Nearest(name, known); nearest != "" {
		return fmt.Sprintf("\ndid you mean the label %q?", nearest)
	}
	return fmt.Sprintf("\nthe input's labels are %.300s", strings.Join(known, ", "))
}
