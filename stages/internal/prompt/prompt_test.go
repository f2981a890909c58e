package prompt

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/engine/stage/stagetest"
)

func file(t *testing.T, name, text string) stage.File {
	path := filepath.Join(t.TempDir(), name)
	if err := os.WriteFile(path, []byte(text), 0o666); err != nil {
		t.Fatal(err)
	}
	return stage.File(path)
}

func newPrompt(change func(*Prompt)) *Prompt {
	p := Kind().New().(*Prompt)
	p.Input, p.Model, p.Prompt = "in", "m", `"Label: ${text}"`
	change(p)
	return p
}

func saying(text string) *stagetest.Script {
	return &stagetest.Script{Answer: func(stage.Request) stage.Reply { return stagetest.Says(text) }}
}

func speech() stagetest.Inputs {
	return stagetest.Inputs{"in": {{Labels: map[string]string{"party": "Green"}, Value: stage.FromText("More ${nurses}.")}}}
}

// The request is pinned, since any change to it would repeat users' calls.
func TestFieldsBecomeASchemaADescriptionAndColumns(t *testing.T) {
	for _, template := range []string{"${vars.book}\n${labels.party}: ${text}",
		"\uFEFF${vars.book}\r\n${labels.party}: ${text}\r\n"} {
		model := saying(`{"heat": 2, "topic": "health", "why": "nurses", "tags": ["a"]}`)
		got := stagetest.RunWith(t, newPrompt(func(p *Prompt) {
			p.Prompt, p.Template, p.Vars = "", file(t, "t.txt", template), map[string]any{"book": "Codes."}
			p.Fields = `{why = "string", topic = ["health", "other"], heat = {type = "integer", minimum = 1, maximum = 5, description = "anger"}, tags = {type = "array"}}`
		}), speech(), model).Table(stage.Main)

		wantPrompt := "Codes.\nGreen: More ${nurses}.\n\nReply with one JSON object and nothing else. Its fields:\n" +
			"- \"why\": a string\n- \"topic\": one of \"health\", \"other\"\n- \"heat\": a whole number from 1 up to 5: anger\n" +
			`- "tags": a value that meets the JSON Schema {"type":"array"}`
		wantSchema := `{"type":"object","properties":{"why":{"type":"string"},"topic":{"type":"string","enum":["health","other"]},` +
			`"heat":{"type":"integer","minimum":1,"maximum":5,"description":"anger"},"tags":{"type":"array"}},` +
			`"required":["why","topic","heat","tags"],"additionalProperties":false}`
		if asked := model.Asked[0]; asked.Prompt != wantPrompt || string(asked.Schema) != wantSchema {
			t.Errorf("asked:\n%s\n%s", asked.Prompt, asked.Schema)
		}
		if text := fmt.Sprint(got); text != "&{[why topic heat tags status] [[nurses health 2 [a] ok]]}" {
			t.Error(text)
		}
	}
}

func TestRowsSamplesAndFailures(t *testing.T) {
	rows := stage.NewTable("n", "text")
	for i, text := range []any{"fine", nil, "rude"} {
		rows.Append(i+1, text)
	}
	model := &stagetest.Script{Answer: func(r stage.Request) stage.Reply {
		if strings.HasPrefix(r.Prompt, "3 rude") {
			return stage.Reply{Status: stage.StatusRefused, Problem: "no"}
		}
		return stagetest.Says(fmt.Sprintf(`{"x": %d}`, 10*r.Sample))
	}}
	task := stagetest.RunWith(t, newPrompt(func(p *Prompt) {
		p.Prompt, p.Samples, p.Temperature = `"${row.n} ${text}"`, 2, 1
		p.Schema = file(t, "s.json", "\uFEFF{\r\n  \"properties\": {\"x\": {\"type\": \"number\"}, \"b\": {}}\r\n}")
	}), stagetest.Inputs{"in": {{Value: stage.FromTable(rows)}}}, model)
	want := "&{[n sample x b status] [[1 1 10 <nil> ok] [1 2 20 <nil> ok] [2 1 <nil> <nil> blank] [2 2 <nil> <nil> blank] [3 1 <nil> <nil> refused] [3 2 <nil> <nil> refused]]}"
	if got := fmt.Sprint(task.Table(stage.Main)); got != want || len(model.Asked) != 4 {
		t.Errorf("%d calls gave %s", len(model.Asked), got)
	}
	if len(task.Warnings) != 1 || !strings.Contains(task.Warnings[0], "2 of 4") {
		t.Errorf("warnings: %q", task.Warnings)
	}
}

func TestAnEmptyCellIsNamed(t *testing.T) {
	rows := stage.NewTable("n", "age")
	rows.Append(1, nil)
	_, err := stagetest.TryWith(t, newPrompt(func(p *Prompt) {
		p.Prompt = `"${row.n} is ${row.age}"`
	}), stagetest.Inputs{"in": {{Value: stage.FromTable(rows)}}}, saying(""))
	if err == nil || !strings.HasSuffix(err.Error(), "the row has no age") {
		t.Error(err)
	}
}

func TestAReplyWithNoFieldIsInvalid(t *testing.T) {
	const (
		optional = `{"properties": {"x": {}, "y": {}}}`
		referred = `{"$ref": "#/$defs/a", "$defs": {"a": {"properties": {"x": {}}}}}`
	)
	for _, c := range []struct{ schema, reply, status string }{
		{optional, `{}`, "invalid"}, {optional, `{"answer": {"x": 1}}`, "invalid"}, {optional, `3`, "invalid"},
		{`{"properties": {"x": {}}, "required": ["x"]}`, `["x"]`, "invalid"}, {referred, `{}`, "invalid"},
		{optional, `{"x": null}`, "ok"}, {optional, `{"y": 1}`, "ok"}, {referred, `{"x": 1}`, "ok"},
		{`{"type": "object"}`, `{}`, "ok"}, {`{"type": "array"}`, `[]`, "ok"},
	} {
		p := newPrompt(func(p *Prompt) { p.Schema = file(t, "s.json", c.schema) })
		got := stagetest.RunWith(t, p, speech(), saying(c.reply)).Table(stage.Main)
		if status := got.Rows[0][got.Index(statusColumn)]; status != c.status {
			t.Errorf("%+v: got %s", c, status)
		}
	}
}

func TestFreeText(t *testing.T) {
	model := saying("A plea.")
	got := fmt.Sprint(stagetest.RunWith(t, newPrompt(func(*Prompt) {}), speech(), model).Table(stage.Main))
	if got != "&{[reply status] [[A plea. ok]]}" || model.Asked[0].Prompt != "Label: More ${nurses}." ||
		model.Asked[0].Schema != nil {
		t.Errorf("%+v gave %s", model.Asked, got)
	}
}

func TestMistakesAreNamedBeforeAnyCall(t *testing.T) {
	template := func(text string) func(*Prompt) {
		return func(p *Prompt) { p.Prompt, p.Template = "", file(t, "t.txt", text) }
	}
	fields := func(source stage.Expr) func(*Prompt) { return func(p *Prompt) { p.Fields = source } }
	schema := func(text string) func(*Prompt) { return func(p *Prompt) { p.Schema = file(t, "s.json", text) } }
	for want, change := range map[string]func(*Prompt){
		"either template":           func(p *Prompt) { p.Prompt = "" },
		"put ${text} in it":         template("Label {text} or {{ text }}"),
		"prompt would be the same":  func(p *Prompt) { p.Prompt = `"Label {text}"` },
		`lookup(labels, "age", "")`: template("${labels.age}"),
		`labels["party"]`:           template("${row.party}"),
		"t.txt:2":                   template("${text}\n${txet}"),
		"praty":                     template("${labels.praty}"),
		`"string"`:                  fields(`{a = "strng"}`),
		"must name each field":      fields(`["a", "b"]`),
		"one or more strings":       fields(`{a = []}`),
		`no keyword "max"`:          fields(`{a = {type = "integer", max = 3}}`),
		`may be named "status"`:     fields(`{status = "string"}`),
		"s.json: line 2":            schema("{\n,}"),
		"it has no \"type\"":        schema(`{"topic": "string"}`),
		"not a JSON Schema":         schema(`{"$ref": "other.json"}`),
		`no type "int"`:             schema(`{"properties": {"type": {"items": {"type": ["null", "int"]}}}}`),
		"two columns":               func(p *Prompt) { p.Fields, p.Keep = `{text = "string"}`, &[]string{"text"} },
		"set column":                func(p *Prompt) { p.Column = "body" },
	} {
		model := saying("{}")
		if _, err := stagetest.TryWith(t, newPrompt(change), speech(), model); err == nil ||
			!strings.Contains(err.Error(), want) || len(model.Asked) > 0 {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzSchema(f *testing.F) {
	f.Add([]byte(`{"type":"object","properties":{"a":{"enum":[1,"b"],"maxLength":3},"c":{"items":{"$ref":"#"}}}}`))
	f.Fuzz(func(t *testing.T, source []byte) {
		if replyFormat, err := formatOfSchema(source); err == nil &&
			(len(replyFormat.columns) == 0 || replyFormat.description == "") {
			t.Errorf("a form with nothing in it: %+v", replyFormat)
		}
	})
}

func TestOnlyTheLinesBeforeTheItemAreShared(t *testing.T) {
	book, shared := strings.Repeat("A code.\n", 200), -1
	model := &stagetest.Script{Answer: func(r stage.Request) stage.Reply {
		shared = r.SharedPrefix
		return stagetest.Says("a")
	}}
	stagetest.RunWith(t, newPrompt(func(p *Prompt) {
		p.Prompt, p.Vars = `"${vars.book}Party: ${labels.party}\nSpeech:\n${text}"`, map[string]any{"book": book}
	}), speech(), model)
	if shared != len(book) {
		t.Errorf("%d bytes are shared, want %d", shared, len(book))
	}
}
