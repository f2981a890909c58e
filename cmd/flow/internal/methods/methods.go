// Package methods drafts a paper's methods section from a run: its models, prompts, failures, agreement and cost.
package methods

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/flow/flow/cmd/flow/internal/console"
	"github.com/flow/flow/engine"
	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/internal/engine/lang"
	"github.com/flow/flow/internal/engine/query"
	"github.com/flow/flow/internal/provider"
	"github.com/flow/flow/table"
)

// Write returns the section as Markdown. calls are the recorded replies, with their costs.
func Write(project *engine.UpToDateProject, calls []query.Call) (string, error) {
	calls = slices.DeleteFunc(slices.Clone(calls), func(call query.Call) bool { return !call.Used })
	sentences := []string{fmt.Sprintf("We ran the analysis with flow %s.", project.Run.Flow)}
	var appendix []string
	lastModels := ""
	for _, node := range project.Pipeline.Nodes {
		sentences = append(sentences, describeDownload(node)...)
		if len(node.Models) > 0 {
			models := describeModels(node, calls)
			if models == lastModels {
				models = "the same model and settings"
			} else {
				lastModels = models
			}
			sentences = append(sentences, fmt.Sprintf("The stage `%s` used %s.", node.Name, models))
			prompt, err := describePrompt(node)
			if err != nil {
				return "", err
			}
			appendix = append(appendix, prompt...)
		}
		for _, result := range project.Run.Stage(node.Name).Results {
			describe := describers[result.Role]
			if describe == nil {
				continue
			}
			items, err := result.Load(project.Store)
			if err != nil {
				return "", err
			}
			rows, err := stage.Rows(item.Values(items, project.Store))
			if err != nil {
				return "", err
			}
			sentences = append(sentences, describe(node, rows)...)
		}
	}
	if len(calls) > 0 {
		sentences = append(sentences, describeCost(calls, onlyLocalModels(project.Pipeline)))
	}
	return strings.Join(slices.Insert(appendix, 0, strings.Join(sentences, " ")), "\n\n") + "\n", nil
}

// describeDownload says where a corpus's table came from, if that is the web.
func describeDownload(node *lang.Node) []string {
	var address, checksum string
	if json.Unmarshal([]byte(node.Params["table"]), &address) != nil ||
		json.Unmarshal([]byte(node.Params["sha256"]), &checksum) != nil || node.Source == nil {
		return nil
	}
	return []string{fmt.Sprintf("The data in `%s` came from <%s> (SHA-256 %s).", node.Name, address, checksum)}
}

func onlyLocalModels(pipeline *lang.Pipeline) bool {
	for _, node := range pipeline.Nodes {
		for _, use := range node.Models {
			if d := provider.Describe(use.Model.Config.Provider); !d.InProcess && !d.LocalServer {
				return false
			}
		}
	}
	return true
}

// describeModels names a stage's models and their settings.
func describeModels(node *lang.Node, calls []query.Call) string {
	var names, settings []string
	for _, use := range node.Models {
		config := use.Model.Config
		details := []string{"provider " + config.Provider}
		if config.Revision != "" {
			details = append(details, "revision "+config.Revision)
		}
		if config.Precision != "" {
			details = append(details, "precision "+config.Precision)
		}
		if extra := use.Model.Params["extra_body"]; extra != "" {
			details = append(details, "request options "+extra)
		}
		if len(config.Omit) > 0 {
			details = append(details, "not sent: "+strings.Join(config.Omit, ", "))
		}
		served := map[string]bool{}
		for _, call := range calls {
			if name := call.Answer.Served; call.Stage == node.Name && call.Model == config.Name && name != "" && name != config.Name {
				served["served as "+name] = true
			}
		}
		details = append(details, slices.Sorted(maps.Keys(served))...)
		names = append(names, fmt.Sprintf("%s (%s)", config.Name, strings.Join(details, "; ")))
	}
	for _, name := range []string{"temperature", "max_tokens", "samples", "attempts"} {
		if value := cmp.Or(node.Params[name], node.Defaults[name]); value != "" && value != "null" {
			settings = append(settings, name+" = "+value)
		}
	}
	if node.Params["probabilities"] == "true" {
		settings = append(settings, "answers read from the model's probabilities")
	}
	if examples := inputName(node, "examples"); examples != "" {
		choice := cmp.Or(node.Params["example_choice"], node.Defaults["example_choice"])
		settings = append(settings, fmt.Sprintf("up to %s %s examples from %s",
			cmp.Or(node.Params["example_count"], node.Defaults["example_count"]), strings.Trim(choice, `"`), examples))
	}
	phrase := strings.Join(names, " and ")
	if len(settings) > 0 {
		phrase += ", with " + strings.Join(settings, ", ")
	}
	return phrase
}

func inputName(node *lang.Node, param string) string {
	if i := slices.IndexFunc(node.Inputs, func(in lang.Input) bool { return in.Param == param }); i >= 0 {
		return "`" + node.Inputs[i].Ref.String() + "`"
	}
	return ""
}

// describePrompt returns the paragraphs that quote a stage's prompt and what is filled into it.
func describePrompt(node *lang.Node) ([]string, error) {
	var paragraphs []string
	quote := func(title, text string) {
		paragraphs = append(paragraphs, title+":", "    "+strings.ReplaceAll(strings.TrimSpace(text), "\n", "\n    "))
	}
	for _, name := range []string{"system", "prompt", "vars", "fields", "divide"} {
		if text := node.Params[name]; text != "" {
			// A value that is not a string is shown as it is. An inline prompt has HCL's quotes inside JSON's.
			_ = json.Unmarshal([]byte(text), &text)
			if name == "prompt" {
				_ = json.Unmarshal([]byte(text), &text)
			}
			quote("`"+name+"`", text)
		}
	}
	for _, file := range node.Files {
		if file.Param != "template" && file.Param != "schema" {
			continue
		}
		data, err := os.ReadFile(file.Path)
		if err != nil {
			return nil, err
		}
		quote(fmt.Sprintf("`%s` (%s)", file.Param, filepath.Base(file.Path)), string(data))
	}
	if len(paragraphs) == 0 {
		return nil, nil
	}
	return slices.Insert(paragraphs, 0, "## The prompt of `"+node.Name+"`"), nil
}

func describeCost(calls []query.Call, local bool) string {
	_, sum := query.TotalCalls(calls...)
	var days []string
	for _, call := range calls {
		if !call.Time.IsZero() {
			days = append(days, call.Time.UTC().Format(time.DateOnly))
		}
	}
	when := "on dates that the calls file does not record"
	if len(days) > 0 {
		first, last := slices.Min(days), slices.Max(days)
		if when = "between " + first + " and " + last; first == last {
			when = "on " + first
		}
		if undated := len(calls) - len(days); undated > 0 {
			when += fmt.Sprintf(" (%s have no recorded date)", console.Number(undated))
		}
	}
	cost := "Their cost was " + sum.FormatCost()
	if local {
		cost = "They ran on our own computers, at no charge"
	}
	return fmt.Sprintf("The results rest on %s made %s, with %s input and %s output tokens. %s.",
		console.Count(sum.Calls, "model call"), when, console.Number(sum.InputTokens), console.Number(sum.OutputTokens),
		cost)
}

// describers holds, by role, the function that puts a result into sentences.
var describers = map[string]func(*lang.Node, *stage.Table) []string{
	"replies": describeFailures, "ratings": describeFailures, "agreement": describeAgreement,
	"ranking": describeChoice, "estimate-fit": describeEstimate,
}

func describeFailures(node *lang.Node, rows *stage.Table) []string {
	statuses, err := rows.Strings("status")
	if err != nil || len(node.Models) == 0 {
		return nil
	}
	counts := map[string]int{}
	for _, status := range statuses {
		counts[status]++
	}
	sentence := fmt.Sprintf("Of its %s, %s could be used", console.Count(len(statuses), "answer"), console.Number(counts["ok"]))
	delete(counts, "ok")
	var failures []string
	for _, status := range slices.Sorted(maps.Keys(counts)) {
		failures = append(failures, console.Number(counts[status])+" "+status)
	}
	if len(failures) > 0 {
		sentence += " (the rest: " + strings.Join(failures, ", ") + ")"
	}
	return []string{sentence + "."}
}

// place names a stage, and the group if the stage has a row for each.
func place(node *lang.Node, row map[string]any) string {
	if id := table.Format(row[stage.IDLabel]); id != "" {
		return fmt.Sprintf("`%s`, group %s", node.Name, id)
	}
	return "`" + node.Name + "`"
}

func describeAgreement(node *lang.Node, rows *stage.Table) (sentences []string) {
	var raters []string
	for _, input := range node.Inputs {
		raters = append(raters, "`"+input.Ref.String()+"`")
	}
	for r := range rows.Rows {
		row := rows.Record(r)
		var figures []string
		for _, figure := range [][2]string{{"exact", "exact agreement"}, {"kappa", "κ"}, {"alpha", "Krippendorff's α"}, {"rho", "Spearman's ρ"}} {
			value, ok := row[figure[0]].(float64)
			if !ok {
				continue
			}
			text := fmt.Sprintf("%s = %.2f", figure[1], value)
			if low, ok := row[figure[0]+"_low"].(float64); ok {
				text += fmt.Sprintf(" (95%% CI %.2f to %.2f)", low, row[figure[0]+"_high"])
			}
			figures = append(figures, text)
		}
		if len(figures) > 0 {
			sentences = append(sentences, fmt.Sprintf("On %s rows (%s), the ratings in %s had %s.", table.Format(row["n"]),
				place(node, row), strings.Join(raters, " and "), strings.Join(figures, ", ")))
		}
	}
	return sentences
}

func describeChoice(node *lang.Node, rows *stage.Table) []string {
	names, err := rows.Strings("instance")
	if err != nil || len(names) == 0 {
		return nil
	}
	return []string{fmt.Sprintf("Of %s, we chose %q by its %s.", console.Count(len(slices.Compact(slices.Sorted(slices.Values(names)))), "variant"),
		names[0], strings.Trim(node.Params["score"], `"`))}
}

func describeEstimate(node *lang.Node, rows *stage.Table) (sentences []string) {
	for r := range rows.Rows {
		row := rows.Record(r)
		sentence := fmt.Sprintf("The estimates for %s (%s) rest on %s rows", table.Format(row["outcome"]), place(node, row),
			table.Format(row["n"]))
		method := map[any]string{"ppi": "prediction-powered inference (PPI++)", "dsl": "design-based supervised learning"}[row["method"]]
		if method == "" {
			sentence += ", and are not corrected for labelling errors"
		} else {
			sentence += fmt.Sprintf(", and are corrected with %s gold labels by %s", table.Format(row["gold"]), method)
		}
		if row["weighted"] == true {
			sentence += ", weighted by their sampling probabilities"
		}
		if cluster := table.Format(row["cluster"]); cluster != "" {
			sentence += ", with standard errors clustered by " + cluster
		}
		sentences = append(sentences, sentence+".")
	}
	return sentences
}
