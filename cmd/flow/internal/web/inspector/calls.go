package inspector

import (
	"cmp"
	"encoding/hex"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/flow/flow/cmd/flow/internal/console"
	"github.com/flow/flow/cmd/flow/internal/web/view"
	"github.com/flow/flow/internal/engine/calls"
	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/internal/engine/query"
	"github.com/flow/flow/internal/llm"
	"github.com/flow/flow/store"
)

// callIDLength is the number of digits of a request's digest that identify a call in a URL.
const callIDLength = 16

func callID(key store.Digest) string { return key.String()[:callIDLength] }

// A callIndex holds the calls that the page of calls uses. counted are those in its totals, and shown are those whose
// prompts and replies can be read. A served site counts every call in the store, as flow calls does, but does not show
// what the folder's other pipelines asked. A report has only the calls that its results depend on.
type callIndex struct {
	counted, shown []query.Call
	// byID holds indexes in shown.
	byID map[string]int
}

func (v *View) readCalls() callIndex {
	index := callIndex{byID: map[string]int{}}
	v.ReadHistory(func(hist *history.History) (err error) {
		runs := []*history.Run{v.Run}
		if v.followsRuns() {
			if runs, err = query.Latest(hist); err != nil {
				return err
			}
		}
		index.counted, err = query.Calls(hist.Store, v.Paths.CallsFile(), runs)
		return err
	})
	if v.InReport() {
		index.counted = slices.DeleteFunc(index.counted, func(call query.Call) bool { return !call.Used })
	}
	for _, call := range index.counted {
		if !call.Used && v.Run.Stage(call.Stage) == nil {
			continue
		}
		// Of several replies to one request, the one that is used is shown.
		if at, seen := index.byID[callID(call.Key)]; !seen {
			index.byID[callID(call.Key)] = len(index.shown)
			index.shown = append(index.shown, call)
		} else if !index.shown[at].Used {
			index.shown[at] = call
		}
	}
	return index
}

// knownCalls is like readCalls, but may lack calls that were made after the run.
func (v *View) knownCalls() callIndex {
	return view.Cached(v.View, "calls "+v.RunDigest.String(), func() (index callIndex, size int64) {
		index = v.readCalls()
		for _, call := range index.counted {
			size += 1024 + 8*int64(call.Answer.Total()) + int64(len(call.Answer.Vector))
		}
		if v.InReport() { // the prices cannot change while it is written
			index.counted = v.Paths.Reprice(v.Config, v.Run, index.counted...)
			index.shown = v.Paths.Reprice(v.Config, v.Run, index.shown...)
		}
		return index, size
	})
}

// findsCallsByKey reports whether the run is too large for a page about a few calls to read them all.
func (v *View) findsCallsByKey() bool { return !v.InReport() && v.TaskCount() > maxLineageTasks }

// callsWith returns an index that has at least the calls with these keys.
func (v *View) callsWith(keys ...store.Digest) callIndex {
	if !v.findsCallsByKey() {
		return v.knownCalls()
	}
	index := callIndex{byID: map[string]int{}}
	v.ReadHistory(func(hist *history.History) (err error) {
		index.shown, err = query.CurrentCalls(hist.Store, v.Paths.CallsFile(), keys...)
		return err
	})
	for at, call := range index.shown {
		index.byID[callID(call.Key)] = at
	}
	return index
}

// priced returns calls at the prices that the pipeline has now.
func (v *View) priced(all ...query.Call) []query.Call {
	if v.InReport() {
		return all
	}
	return v.Paths.Reprice(v.Config, v.Run, all...)
}

// callURL returns the URL of a call's page, or "" if a report has none.
func (v *View) callURL(key store.Digest) string {
	if v.InReport() {
		if at, found := v.knownCalls().byID[callID(key)]; !found || at >= view.ReportCalls {
			return ""
		}
	}
	var query url.Values
	if v.findsCallsByKey() {
		query = url.Values{"key": {key.String()}}
	}
	return v.URL("calls/"+callID(key), true, query)
}

func (v *View) callLink(key store.Digest) view.Phrase {
	return view.Phrase{Text: key.String()[:8], URL: v.callURL(key), Class: "name"}
}

// CallsPage lists the calls and their cost, or shows the call whose id is rest.
func (v *View) CallsPage(rest string) {
	page, paged := strings.CutPrefix(rest, "page-")
	var index callIndex
	if key, _ := hex.DecodeString(v.Query.Get("key")); len(key) == len(store.Digest{}) {
		index = v.callsWith(store.Digest(key))
		// readCalls decides whether a call may be shown that another stage asked for, since that may be another pipeline's.
		if len(index.shown) == 1 && v.Run.Stage(index.shown[0].Stage) == nil {
			index = v.knownCalls()
		}
	} else if rest != "" || v.InReport() {
		index = v.knownCalls()
	}
	if _, known := index.byID[rest]; !known && !v.InReport() {
		index = v.readCalls()
	}
	if at, found := index.byID[rest]; found {
		v.callPage(v.priced(index.shown[at])[0])
	} else if rest == "" || paged {
		v.addCallTotals(v.priced(index.counted...))
		v.OptionalSection("Replies", func() { v.addReplies(index.shown, page) })
	} else {
		v.Fail(view.ErrNotFound)
	}
}

func (v *View) addCallTotals(all []query.Call) {
	groups, sum := query.TotalCalls(all...)
	intro := "These results rest on %s to models, each paid for once. The cost is %s."
	if sum.Used < sum.Calls {
		intro = "There are %s to models, each paid for once. The cost is %s."
	}
	v.AddHeading("Calls", fmt.Sprintf(intro, console.Count(sum.Calls, "recorded call"), sum.FormatCost()))
	g := view.NewGrid("Cost", "model", "stage", "calls", "in use", "tokens in", "tokens out", "cost")
	for _, t := range groups {
		g.AddRow(t.ModelName(), view.Phrase{Text: view.ShortName(t.Stage), Class: "name"}, view.NumberPhrase(t.Calls),
			view.NumberPhrase(t.Used), view.NumberPhrase(t.InputTokens), view.NumberPhrase(t.OutputTokens),
			view.Phrase{Text: t.FormatCost(), Class: "number"})
	}
	v.AddGrid(g)
	if sum.Used < sum.Calls {
		v.AddNote("The results rest on %s of them. The others were made for items that failed, for earlier versions of "+
			"the pipeline, or for other pipelines in its folder.", console.Number(sum.Used))
	}
}

func (v *View) addReplies(all []query.Call, page string) {
	if v.InReport() && len(all) > view.ReportCalls {
		all = all[:view.ReportCalls]
		v.AddNote("The report holds the first %s.", console.Number(view.ReportCalls))
	}
	number, pages := view.PageNumber(page, len(all), view.RowsPerPage)
	g := view.NewGrid("Replies", "call", "stage", "item", "in use", "reply")
	for _, call := range view.Paginate(all, number, view.RowsPerPage) {
		g.AddRow(v.callLink(call.Key), view.Phrase{Text: view.ShortName(call.Stage), Class: "name"}, call.Item,
			map[bool]string{true: "yes", false: "no"}[call.Used], view.Truncate(query.ReplyText(call.Answer), 200))
	}
	v.AddGrid(g)
	v.AddPager(number, pages, func(page string) string { return v.PageURL("calls", "page-"+page) })
}

func (v *View) callPage(e query.Call) {
	v.AddHeading("Call "+e.Key.Short(), "", view.Phrase{Text: "Calls", URL: v.PageURL("calls")})
	_, total := query.TotalCalls(e)
	facts := []view.Fact{
		view.TextFact("Model", e.Model), view.TextFact("Served as", e.Answer.Served),
		view.TextFact("Asked by", item.Name(view.ShortName(e.Stage), e.Item)),
		view.TextFact("Tokens", fmt.Sprintf("%s in, %s out", console.Number(total.InputTokens),
			console.Number(total.OutputTokens))),
		view.TextFact("Cost", total.FormatCost()),
		view.TextFact("Ended", string(cmp.Or(e.Answer.Finish, llm.Stopped))),
	}
	if !e.Time.IsZero() {
		facts = append(facts, view.TextFact("Made", e.Time.UTC().Format(view.TimeLayout)))
	}
	request := cmp.Or(e.Request, &calls.Request{})
	chat := cmp.Or(request.Chat, &llm.Chat{})
	if request.Chat != nil {
		facts = slices.Insert(facts, 3,
			view.TextFact("Settings", fmt.Sprintf("temperature %g, at most %s; sample %d, attempt %d",
				chat.Temperature, console.Count(chat.MaxTokens, "token"), request.Sample, request.Attempt)))
	}
	v.AddFacts(facts...)
	v.AddSection("Prompt")
	if e.Request == nil {
		v.AddNote("Only the calls file has this reply, and it holds no prompts. flow run fills them in.")
	}
	v.AddVerbatim("system", chat.System)
	for _, message := range chat.Messages {
		v.AddVerbatim(message.Role, message.Content)
	}
	v.AddVerbatim("start of the reply", chat.Prefill)
	v.AddVerbatim("text to embed", request.Embed)
	v.AddVerbatim("correction", e.Correction)
	v.AddVerbatim("schema", string(chat.Schema))
	v.AddSection("Reply")
	v.AddVerbatim("reasoning", e.Answer.Reasoning)
	text := query.ReplyText(e.Answer)
	if e.Answer.Content != nil {
		text = *e.Answer.Content
	}
	v.AddVerbatim("", cmp.Or(text, "(none)"))
	v.AddVerbatim("probabilities", e.Probabilities())
}
