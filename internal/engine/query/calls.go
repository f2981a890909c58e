package query

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/engine/calls"
	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/internal/engine/key"
	"github.com/flow/flow/internal/engine/task"
	"github.com/flow/flow/store"
	"github.com/flow/flow/table"
)

// Uses returns the recorded calls that a run's results depend on. If a task is no longer in the store, it returns the
// other tasks' calls together with an error.
func Uses(st store.Reader, run *history.Run) (uses []calls.Use, missingErr error) {
	for _, s := range modelStages(run) {
		list, err := s.Parts(st)
		for i := 0; i < len(list.Parts) && err == nil; i++ {
			if digest := list.Parts[i].Uses; digest != nil {
				var own []calls.Use
				own, err = history.Load[[]calls.Use](st, *digest)
				uses = append(uses, own...)
			}
		}
		if err == nil && s.Settings == nil { // The stage has no parts, so only its tasks say what it used.
			err = visitUses(st, &history.Run{Stages: []*history.StageRun{s}},
				func(_ *history.StageRun, _ string, use calls.Use) { uses = append(uses, use) })
		}
		missingErr = cmp.Or(missingErr, err)
	}
	return uses, missingErr
}

func modelStages(run *history.Run) []*history.StageRun {
	return slices.DeleteFunc(slices.Clone(run.Stages), func(s *history.StageRun) bool {
		return !slices.ContainsFunc(s.Fingerprint, func(i key.Part) bool { return i.Class == key.Model })
	})
}

func visitUses(
	st store.Reader, run *history.Run, visit func(s *history.StageRun, id string, use calls.Use),
) (missingErr error) {
	for _, s := range modelStages(run) {
		taskList, err := s.Tasks(st)
		if err != nil {
			return err
		}
		for _, t := range taskList {
			outcome, found, err := history.Get[task.Outcome](st, history.Tasks, t.Key[:])
			if err != nil {
				return err
			} else if !found && t.State == item.Ready {
				missingErr = fmt.Errorf(
					"the store no longer says which calls %s made; `flow run --force '%[1]s'` replays them", s.Name)
			}
			for _, use := range outcome.Uses {
				visit(s, t.ID, use)
			}
		}
	}
	return missingErr
}

// A Call is a recorded reply. Used says whether a result depends on it.
type Call struct {
	calls.Entry
	Used bool
}

// Calls lists the replies in a store and a calls file. A reply keeps the stage and item that first asked for it, unless
// only others use it in the runs, as after a stage is renamed. A stage that another calls uses its own replies.
func Calls(st store.Reader, file string, runs []*history.Run) ([]Call, error) {
	entries, err := calls.List(st, file)
	if err != nil {
		return nil, err
	}
	type user struct {
		stage *history.StageRun
		id    string
	}
	users := map[calls.Use][]user{}
	for _, run := range runs {
		inRun := map[calls.Use][]user{}
		// The replies of a task that is no longer in the store keep their recorded names.
		_ = visitUses(st, run, func(s *history.StageRun, id string, use calls.Use) {
			if users[use] == nil {
				inRun[use] = append(inRun[use], user{s, id})
			}
		})
		maps.Copy(users, inRun)
	}
	all := make([]Call, len(entries))
	for i, e := range entries {
		now := users[e.Use()]
		askedFirst := func(u user) bool {
			return u.stage.Name == e.Stage && u.id == e.Item || slices.Contains(u.stage.Steps, e.Stage)
		}
		if len(now) > 0 && !slices.ContainsFunc(now, askedFirst) {
			e.Stage, e.Item = now[0].stage.Name, now[0].id
		}
		all[i] = Call{e, len(now) > 0}
	}
	return all, nil
}

// A CallTotal adds up calls.
type CallTotal struct {
	Model        string `json:"model"`
	Served       string `json:"served"`
	Stage        string `json:"stage"`
	Calls        int    `json:"calls"`
	Retired      int    `json:"retired"`
	InputTokens  int    `json:"input_tokens"`
	OutputTokens int    `json:"output_tokens"`
	// Cost is null if one of the calls had no price.
	Cost *float64 `json:"cost"`
	// Used counts the calls that a result depends on.
	Used int `json:"used"`

	unpriced  int
	knownCost float64
}

func (t *CallTotal) add(call Call) {
	t.Calls++
	t.InputTokens += call.Answer.InputTokens
	t.OutputTokens += call.Answer.OutputTokens
	if call.Used {
		t.Used++
	}
	if call.State == calls.Retired {
		t.Retired++
	}
	if call.Cost == nil {
		t.unpriced++
		t.Cost = nil
	} else {
		t.knownCost += *call.Cost
	}
}

func newCallTotal() *CallTotal {
	t := &CallTotal{}
	t.Cost = &t.knownCost
	return t
}

// ModelName names the model, and also what the server called it if that differs.
func (t *CallTotal) ModelName() string {
	if t.Served == "" || t.Served == t.Model {
		return t.Model
	}
	return t.Model + ", served as " + t.Served
}

// FormatCost gives as much of the cost as is known.
func (t *CallTotal) FormatCost() string {
	switch t.unpriced {
	case 0:
		return calls.FormatMoney(t.knownCost)
	case t.Calls:
		return "unknown"
	}
	return fmt.Sprintf("%s, without the %d that have no price", calls.FormatMoney(t.knownCost), t.unpriced)
}

// TotalCalls adds up the calls for each model and stage, and in all.
func TotalCalls(all ...Call) (groups []*CallTotal, sum *CallTotal) {
	groups, sum = []*CallTotal{}, newCallTotal()
	byName := map[[3]string]*CallTotal{}
	for _, call := range all {
		name := [3]string{call.Model, call.Answer.Served, call.Stage}
		if byName[name] == nil {
			t := newCallTotal()
			t.Model, t.Served, t.Stage = name[0], name[1], name[2]
			byName[name], groups = t, append(groups, t)
		}
		byName[name].add(call)
		sum.add(call)
	}
	slices.SortFunc(groups, func(a, b *CallTotal) int {
		return cmp.Or(cmp.Compare(a.Model, b.Model), cmp.Compare(a.Served, b.Served), table.Natural(a.Stage, b.Stage))
	})
	return groups, sum
}

// ReplyText returns a reply as text, or describes one that is not text.
func ReplyText(answer *calls.Answer) string {
	switch {
	case len(answer.Vector) > 0:
		return fmt.Sprintf("(a vector of %d numbers)", len(answer.Vector)/4) // 4 bytes for each float32
	case answer.Adapter != nil:
		return fmt.Sprintf("(the adapter %s, of %s bytes)", stage.AdapterName(answer.Adapter),
			humanize.Comma(int64(len(answer.Adapter))))
	}
	return answer.Text()
}

// Probabilities lists the model's probability for each of the choices that a call offered, one on each line.
func (c Call) Probabilities() string {
	var lines []string
	for i, p := range c.Answer.Probabilities {
		choice := fmt.Sprintf("choice %d", i+1)
		if c.Request != nil && c.Request.Chat != nil && i < len(c.Request.Chat.Choices) {
			choice = c.Request.Chat.Choices[i]
		}
		lines = append(lines, fmt.Sprintf("%s: %.3f", choice, p))
	}
	return strings.Join(lines, "\n")
}
