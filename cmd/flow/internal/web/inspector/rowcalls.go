package inspector

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/cmd/flow/internal/console"
	"github.com/flow/flow/cmd/flow/internal/web/view"
	"github.com/flow/flow/internal/chunk"
	"github.com/flow/flow/internal/engine/calls"
	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/internal/engine/query"
	"github.com/flow/flow/internal/engine/task"
	"github.com/flow/flow/store"
)

// A rowCall says where a row of ratings or replies came from. Its key is zero if only the item is known, as for a
// result that an earlier version of flow cached. The zero rowCall means that the row needed no call.
type rowCall struct {
	item  string
	key   store.Digest
	asked bool
}

func hasRowCalls(r view.StageResult) bool {
	return view.UsesModel(r.Stage) && (r.Role == "ratings" || r.Role == "replies")
}

// outcomeOf returns the stored outcome of the stage's task that has this id. It is empty if there is none.
func (v *View) outcomeOf(s *history.StageRun, id string) (outcome task.Outcome) {
	v.ReadHistory(func(hist *history.History) (err error) {
		list := view.Cached(v.View, "parts "+s.TaskList.String(), func() (list history.PartList, _ int64) {
			list, err = s.Parts(hist.Store)
			v.Fail(err)
			return list, 400*int64(len(list.Parts)) + 160*int64(min(s.Total(), chunk.Large))
		})
		i := slices.IndexFunc(list.Parts, func(p history.Part) bool { return p.Spans(id) })
		if i < 0 {
			return err
		}
		tasks := view.Cached(v.View, fmt.Sprint("tasks ", s.TaskList, i), func() (tasks []history.Task, _ int64) {
			tasks, err = s.TasksOf(hist.Store, list, &list.Parts[i])
			v.Fail(err)
			return tasks, 160 * int64(len(tasks))
		})
		if t, found := history.FindTask(tasks, id); found {
			outcome, err = query.Outcome(hist.Store, t)
		}
		return err
	})
	outcome.Uses = slices.DeleteFunc(outcome.Uses, func(use calls.Use) bool { return use.Reply == calls.ReplyID{} })
	return outcome
}

// rowCalls returns the call behind each of the items' rows, or at least behind the first so many. These stages ask one
// question for each row that is not blank, in the order of the rows.
func (v *View) rowCalls(r view.StageResult, items []item.Item, atLeast int) (all []rowCall) {
	for i := 0; i < len(items) && len(all) < atLeast && hasRowCalls(r); i++ {
		rows, outcome := v.ItemTable(r, items[i].ID), v.outcomeOf(r.Stage, items[i].ID)
		asked := outcome.Asked
		if len(asked)+len(view.Where(rows, "status", "blank").Rows) != len(rows.Rows) {
			asked = nil
		}
		for row := range rows.Rows {
			call := rowCall{item: items[i].ID, asked: len(outcome.Uses) > 0 && view.TextAt(rows, row, "status") != "blank"}
			if call.asked && len(asked) > 0 {
				call.key, asked = asked[0], asked[1:]
			} else if len(outcome.Uses) == 1 {
				call.key = outcome.Uses[0].Request
			}
			all = append(all, call)
		}
	}
	return all
}

// callsOfRows returns the calls behind the rows of a whole result that have these indexes.
func (v *View) callsOfRows(r view.StageResult, indexes []int32) (picked []rowCall) {
	all := view.Cached(v.View, "row calls "+tableKey(r)+r.Stage.TaskList.String(), func() ([]rowCall, int64) {
		all := v.rowCalls(r, v.Items(r), len(v.Table(r).Rows))
		return all, 64 * int64(len(all))
	})
	for _, i := range indexes {
		if int(i) < len(all) {
			picked = append(picked, all[i])
		}
	}
	return picked
}

// addCallColumn adds a column that links each row of a grid to its prompt and reply.
func (v *View) addCallColumn(g *view.Grid, r view.StageResult, rows []rowCall) {
	if len(rows) < len(g.Rows) || !slices.ContainsFunc(rows, func(call rowCall) bool { return call.asked }) {
		return
	}
	g.PrependColumn("call", func(i int) view.Phrase {
		if !rows[i].asked {
			return view.Phrase{}
		} else if rows[i].key != (store.Digest{}) {
			return view.Phrase{Text: "prompt", URL: v.callURL(rows[i].key)}
		} else if page := v.ItemURL(r, rows[i].item); page != "" {
			return view.Phrase{Text: "prompts", URL: page + "#calls"}
		}
		return view.Phrase{}
	})
}

// addItemCalls lists the calls that the task with this id used, in the order in which it asked if that is known.
func (v *View) addItemCalls(s *history.StageRun, id string) {
	if !view.UsesModel(s) {
		return
	}
	outcome := v.outcomeOf(s, id)
	keys := slices.Clone(outcome.Asked)
	for _, use := range outcome.Uses {
		keys = append(keys, use.Request)
	}
	known := v.callsWith(keys...)
	var used []query.Call
	var prompts []string
	seen := map[store.Digest]bool{}
	for _, key := range keys {
		if at, found := known.byID[callID(key)]; found && !seen[key] {
			seen[key] = true
			used, prompts = append(used, known.shown[at]), append(prompts, promptText(known.shown[at]))
		}
	}
	dropSharedStart(prompts)
	g := view.NewGrid("Calls", "call", "prompt", "reply")
	for i, call := range view.Paginate(used, 1, maxItemCalls) {
		g.AddRow(v.callLink(call.Key), view.Truncate(prompts[i], 200), view.Truncate(query.ReplyText(call.Answer), 200))
	}
	v.AddGrid(g)
	if more := len(used) - len(g.Rows); more > 0 {
		v.AddParagraph("note", view.Phrase{Text: console.Count(more, "more call"), URL: v.PageURL("calls")})
	} else if len(used) == 0 && len(keys) > 0 {
		v.AddNote("Its replies are no longer in the store or the calls file.")
	}
}

const maxItemCalls = 1000

func promptText(call query.Call) string {
	if call.Request == nil {
		return ""
	} else if chat := call.Request.Chat; chat != nil && len(chat.Messages) > 0 {
		return chat.Messages[len(chat.Messages)-1].Content
	}
	return call.Request.Embed
}

// dropSharedStart removes the words with which all the texts begin, so that what tells them apart comes first.
func dropSharedStart(texts []string) {
	if len(texts) < 2 {
		return
	}
	// The prefix that the first and last texts in sorted order share is shared by all.
	first, last, same := slices.Min(texts), slices.Max(texts), 0
	for same < len(first) && first[same] == last[same] {
		same++
	}
	if same = strings.LastIndexAny(first[:same], " \n"); same > 0 && first != last {
		for i := range texts {
			texts[i] = "…" + texts[i][same:]
		}
	}
}
