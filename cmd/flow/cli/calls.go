package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/mattn/go-runewidth"
	"github.com/spf13/cobra"

	"github.com/flow/flow/cmd/flow/internal/console"
	"github.com/flow/flow/engine"
	"github.com/flow/flow/internal/engine/calls"
	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/internal/engine/query"
	"github.com/flow/flow/internal/llm"
	"github.com/flow/flow/internal/tabular"
	"github.com/flow/flow/table"
)

// A callFilter picks recorded replies. Each field that is set must match.
type callFilter struct {
	model, served, server, stage, item string
	within                             age
}

func (f callFilter) matches(e query.Call) bool {
	is := func(want, got string) bool { return want == "" || want == got }
	return is(f.model, e.Model) && is(f.served, e.Answer.Served) && is(f.server, e.Server) && is(f.item, e.Item) &&
		(is(f.stage, e.Stage) || strings.HasPrefix(e.Stage, f.stage+"[") || strings.HasPrefix(e.Stage, f.stage+".")) &&
		(f.within == 0 || time.Since(e.Time) <= time.Duration(f.within))
}

func (a *app) callsCommand() *cobra.Command {
	var filter callFilter
	var undo bool
	// subcommand returns a command that calls do with the replies that match the filter and the IDs.
	subcommand := func(use, short string,
		do func(cmd *cobra.Command, paths engine.Paths, picked []query.Call, byID bool) error) *cobra.Command {
		return &cobra.Command{Use: use, Short: short, ValidArgsFunction: completeFile,
			RunE: func(cmd *cobra.Command, args []string) error {
				paths, ids, err := a.paths(args)
				if err != nil {
					return err
				}
				entries, err := a.recordedCalls(cmd, paths)
				if err != nil {
					return err
				}
				if entries, err = pickCalls(entries, ids); err != nil {
					return err
				}
				return do(cmd, paths, slices.DeleteFunc(entries, func(e query.Call) bool {
					return !filter.matches(e)
				}), len(ids) > 0)
			}}
	}
	root := subcommand("calls [FILE] [ID...]", "List the recorded calls to models, and what they cost",
		func(_ *cobra.Command, _ engine.Paths, picked []query.Call, byID bool) error {
			if byID {
				return a.showCalls(picked)
			}
			return a.listCalls(picked, latestCalls)
		})
	root.Long = `List the latest replies, and totals by model and stage. Pipelines in one folder share a store and its replies.
A reply's stage and item are those that use it now, or else those that first asked for it. Costs are at the prices
that the model blocks have now. An ID is the start of a request's digest.`
	root.Example = `  flow calls study.hcl
  flow calls list study.hcl --stage rate.main --item the-signal-man
  flow calls show study.hcl 3f9a1c
  flow calls retire study.hcl --served old-model`
	root.Args = cobra.ArbitraryArgs
	retire := subcommand("retire [FILE] [ID...]",
		"Stop using replies, so that the next run asks again; nothing is deleted",
		func(cmd *cobra.Command, paths engine.Paths, picked []query.Call, byID bool) error {
			if !byID && filter == (callFilter{}) {
				return engine.Usagef("say which replies: by ID, or with --model, --served, --server, --stage, --item or --within")
			}
			return a.retireCalls(cmd, paths, picked, undo)
		})
	retire.Flags().BoolVar(&undo, "undo", false, "bring retired replies back")
	root.AddCommand(
		subcommand("list [FILE] [ID...]", "List every reply",
			func(_ *cobra.Command, _ engine.Paths, picked []query.Call, _ bool) error {
				return a.listCalls(picked, len(picked))
			}),
		subcommand("show [FILE] [ID...]", "Show in full what was asked and answered",
			func(_ *cobra.Command, _ engine.Paths, picked []query.Call, _ bool) error {
				return a.showCalls(picked)
			}),
		retire,
	)
	flags := root.PersistentFlags()
	flags.StringVar(&filter.model, "model", "", "only replies from the model of this `name`, as in its block")
	flags.StringVar(&filter.served, "served", "", "only replies for which the server gave this model's `name`")
	flags.StringVar(&filter.server, "server", "", "only replies from this `host:port`")
	flags.StringVar(&filter.stage, "stage", "", "only replies to this `stage`, sweep or module")
	flags.StringVar(&filter.item, "item", "", "only replies about the item with this `id`")
	flags.Var(&filter.within, "within", "only replies younger than this, such as 2h or 3d")
	return root
}

func (a *app) recordedCalls(cmd *cobra.Command, paths engine.Paths) (all []query.Call, err error) {
	config, err := a.config()
	if err != nil {
		return nil, err
	}
	err = withHistory(cmd, paths, func(hist *history.History) error {
		runs, err := query.Latest(hist)
		if err != nil {
			return err
		}
		all, err = query.Calls(hist.Store, paths.CallsFile(), runs)
		all = paths.Reprice(config, cmp.Or(runs...), all...)
		return err
	})
	return all, err
}

// pickCalls keeps the replies to the requests that ids name, or all if there are none.
func pickCalls(entries []query.Call, ids []string) ([]query.Call, error) {
	if len(ids) == 0 {
		return entries, nil
	}
	var picked []query.Call
	for _, id := range ids {
		if slices.Contains([]string{"list", "show", "retire"}, id) {
			return nil, engine.Usagef("%s goes before the file: flow calls %[1]s FILE", id)
		}
		found := slices.DeleteFunc(slices.Clone(entries), func(e query.Call) bool {
			return !strings.HasPrefix(e.Key.String(), strings.ToLower(id))
		})
		if len(found) == 0 {
			return nil, engine.Usagef("no request's digest starts with %q; `flow calls list` has them", id)
		} else if slices.ContainsFunc(found, func(e query.Call) bool { return e.Key != found[0].Key }) {
			return nil, engine.Usagef("%q starts the digests of several requests: give more of it", id)
		}
		picked = append(picked, found...)
	}
	return picked, nil
}

type callDocument struct {
	ID        string      `json:"id"`
	State     calls.State `json:"state"`
	Committed bool        `json:"committed"`
	Model     string      `json:"model"`
	Server    string      `json:"server"`
	Stage     string      `json:"stage,omitempty"`
	Item      string      `json:"item,omitempty"`
	Time      time.Time   `json:"time,omitzero"`
	Cost      *float64    `json:"cost"`
	// Request is absent for a reply that only the calls file holds.
	Request    *calls.Request `json:"request,omitempty"`
	Correction string         `json:"correction,omitempty"`
	Reply      *calls.Answer  `json:"reply"`
}

type callsDocument struct {
	Calls  []callDocument     `json:"calls"`
	Totals []*query.CallTotal `json:"totals"`
	Cost   *float64           `json:"cost"`

	sum *query.CallTotal
}

func newCallsDocument(entries []query.Call) callsDocument {
	totals, sum := query.TotalCalls(entries...)
	document := callsDocument{Calls: []callDocument{}, Totals: totals, Cost: sum.Cost, sum: sum}
	for _, e := range entries {
		document.Calls = append(document.Calls, callDocument{
			e.Key.String(), e.State, e.InCallsFile, e.Model, e.Server, e.Stage, e.Item, e.Time, e.Cost, e.Request,
			e.Correction, e.Answer,
		})
	}
	return document
}

func cost(amount *float64) string {
	if amount == nil {
		return "unknown"
	}
	return calls.FormatMoney(*amount)
}

func oneLine(text string, width int) string {
	return runewidth.Truncate(console.Printable(strings.Join(strings.Fields(text), " ")), max(20, width), "…")
}

// latestCalls is how many replies flow calls lists when it is given no subcommand.
const latestCalls = 10

func (a *app) listCalls(entries []query.Call, latest int) error {
	document := newCallsDocument(entries)
	if a.json {
		return a.printJSON(document)
	} else if len(entries) == 0 {
		a.out.Printf("No replies are recorded, or none match.")
		return nil
	}
	listed := entries[max(0, len(entries)-latest):]
	name := func(e query.Call) string { return console.Printable(item.Name(e.Stage, e.Item)) }
	width := console.Widest(listed, name)
	if earlier := len(entries) - len(listed); earlier > 0 {
		a.out.Printf("%s", a.out.Paint(console.Dim, "("+console.Number(earlier)+" earlier; `flow calls list` has all)"))
	}
	for _, e := range listed {
		text := listedReply(e)
		if e.State != calls.Current {
			text = "[" + string(e.State) + "] " + text
		}
		a.out.Printf("%s  %s  %s", a.out.Paint(console.Dim, e.Key.Short()), console.Pad(name(e), width),
			oneLine(text, a.out.Width-width-16))
	}
	totals := table.New("model", "stage", "calls", "retired", "tokens in", "tokens out", "cost")
	for _, t := range document.Totals {
		totals.Append(console.Printable(t.ModelName()), console.Printable(t.Stage), t.Calls, t.Retired, t.InputTokens,
			t.OutputTokens, t.FormatCost())
	}
	a.out.Printf("")
	if err := tabular.Write(a.out, tabular.Aligned, totals, tabular.Style{}); err != nil {
		return err
	}
	a.out.Printf("\n%s in all; the cost is %s.", console.Count(len(entries), "call"), document.sum.FormatCost())
	return nil
}

// listedReply returns the likeliest choice of a reply that is read by its probabilities, since its own text is only
// the first token of an answer. For any other reply it returns the text.
func listedReply(e query.Call) string {
	p := e.Answer.Probabilities
	if len(p) == 0 || e.Request == nil || e.Request.Chat == nil || len(e.Request.Chat.Choices) != len(p) {
		return query.ReplyText(e.Answer)
	}
	best := slices.Index(p, slices.Max(p))
	return fmt.Sprintf("%s (p = %.3f)", e.Request.Chat.Choices[best], p[best])
}

func (a *app) showCalls(entries []query.Call) error {
	return a.print(newCallsDocument(entries), func() {
		if len(entries) == 0 {
			a.out.Printf("No replies are recorded, or none match.")
		}
		for _, e := range entries {
			a.showCall(e)
		}
	})
}

func (a *app) showCall(e query.Call) {
	part := func(heading, text string) {
		if text != "" {
			a.out.Printf("%s\n%s", a.out.Paint(console.Bold, heading),
				console.Indent(console.Printable(strings.TrimSpace(text))))
		}
	}
	facts := []string{
		fmt.Sprintf("%s at %s, served as %s", e.Model, e.Server, cmp.Or(e.Answer.Served, "(not said)")),
		fmt.Sprintf("%s in and %s out; the cost is %s", console.Count(e.Answer.InputTokens, "token"),
			console.Number(e.Answer.OutputTokens), cost(e.Cost)),
		string(e.State) + map[bool]string{
			true: ", and in the calls file", false: ", and not in the calls file",
		}[e.InCallsFile],
	}
	if e.Stage != "" {
		facts = append(facts, "for "+item.Name(e.Stage, e.Item))
	}
	if !e.Time.IsZero() {
		facts = append(facts, "on "+e.Time.Local().Format(timeLayout))
	}
	var chat llm.Chat
	if e.Request == nil {
		facts = append(facts, "a calls file holds no requests: `flow run` fills them in")
	} else if e.Request.Chat != nil {
		chat = *e.Request.Chat
		facts = append(facts, fmt.Sprintf("sample %d, attempt %d, temperature %g, at most %s", e.Request.Sample,
			e.Request.Attempt, chat.Temperature, console.Count(chat.MaxTokens, "token")))
	}
	part("call "+e.Key.Short(), strings.Join(facts, "\n"))
	part("system", chat.System)
	for _, message := range chat.Messages {
		part(message.Role, message.Content)
	}
	part("start of the reply", chat.Prefill)
	if e.Request != nil {
		part("text", e.Request.Embed)
	}
	part("correction", e.Correction)
	part("schema", string(chat.Schema))
	part("reasoning", e.Answer.Reasoning)
	text := query.ReplyText(e.Answer)
	if e.Answer.Content != nil {
		text = *e.Answer.Content
	}
	part(fmt.Sprintf("reply (%s)", console.Printable(string(cmp.Or(e.Answer.Finish, llm.Stopped)))), cmp.Or(text, "(none)"))
	part("probabilities", e.Probabilities())
	a.out.Printf("")
}

func (a *app) retireCalls(cmd *cobra.Command, paths engine.Paths, entries []query.Call, undo bool) error {
	entries = slices.DeleteFunc(entries, func(e query.Call) bool { return (e.State == calls.Retired) != undo })
	if len(entries) == 0 {
		return engine.Usagef("no reply matches that is %s; `flow calls` lists the models and stages",
			map[bool]string{true: "retired", false: "not retired yet"}[undo])
	}
	records := make([]calls.Entry, len(entries))
	for i, e := range entries {
		records[i] = e.Entry
	}
	if err := paths.RetireCalls(cmd.Context(), records, undo); err != nil {
		return err
	}
	if undo {
		return a.print(map[string]int{"restored": len(entries)}, func() {
			a.out.Printf("Brought back %s.", replies(len(entries)))
		})
	}
	return a.print(map[string]int{"retired": len(entries)}, func() {
		a.out.Printf("Retired %s; the next run asks again. Nothing was deleted, and --undo brings them back.",
			replies(len(entries)))
	})
}
