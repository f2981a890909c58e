package eipe

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/expr"
	"github.com/flow/flow/internal/llm"
)

// A requester builds and sends the model requests of one task. It is not safe for concurrent use.
type requester struct {
	stage.Task
	prompting *Prompting
	templates map[string]*expr.Expr
}

func newRequester(t stage.Task, p *Prompting) *requester {
	return &requester{Task: t, prompting: p, templates: map[string]*expr.Expr{}}
}

// A replyFormat describes the reply that a request asks for. It is JSON if there is a schema, one token if there
// are choices, and otherwise text. The description is added to the prompt, so that it also holds for a user's own.
type replyFormat struct {
	schema, description, prefill string
	choices                      []string
	maxTokens                    int
}

// request renders the named prompt. The variables may be strings, ints and bools.
func (a *requester) request(name string, vars expr.Vars, f replyFormat) (stage.Request, error) {
	if a.templates[name] == nil {
		source, err := a.prompting.source(a, name)
		if err != nil {
			return stage.Request{}, err
		}
		if a.templates[name], err = compilePrompt(name, cmp.Or(string(a.prompting.Prompts[name]), name),
			source); err != nil {
			return stage.Request{}, err
		}
	}
	values := expr.Vars{"narrative": a.prompting.Narrative}
	for variable, value := range vars {
		switch v := value.(type) {
		case int:
			value = float64(v)
		case string:
			value = strings.TrimSpace(v)
		}
		values[variable] = value
	}
	prompt, err := a.templates[name].Render(values)
	if err != nil {
		return stage.Request{}, fmt.Errorf("the prompt %q: %w", name, err)
	}
	request := stage.Request{Prompt: strings.TrimSpace(prompt), MaxTokens: f.maxTokens + a.prompting.Reasoning,
		Attempts: a.prompting.Attempts, Prefill: f.prefill, Choices: f.choices}
	if f.schema != "" {
		request.Prompt += "\n\nReply in JSON with " + f.description
		request.Schema, request.Mend = json.RawMessage(f.schema), true
	} else if f.description != "" {
		request.Prompt += "\n\n" + f.description
	}
	return request, nil
}

// contextSize returns the model's context window in tokens, or 0 if it is unknown.
func (a *requester) contextSize(model stage.Model) int {
	config := a.Model(model)
	switch {
	case config == nil:
		return 0
	case config.Provider == "llama":
		return cmp.Or(config.Context, llm.LlamaContext)
	}
	return config.Context
}

// textTokens estimates a text's tokens on the high side, because a request that does not fit the context fails.
func textTokens(text string) int { return llm.EstimateTokens(text) * 9 / 8 }

// requestTokens estimates how much context a request needs, including its reply and the correction that a retry adds.
func requestTokens(request stage.Request) int {
	const turn, correction = 8, 250 // tokens of markup around a message, and tokens of a correction
	tokens := textTokens(request.System) + textTokens(request.Prompt) + request.MaxTokens + correction
	for _, message := range request.History {
		tokens += textTokens(message.Content) + turn
	}
	return tokens
}

// A sizeError says that a request would not fit its model.
type sizeError struct{ needs, context int }

func (e *sizeError) Error() string {
	return fmt.Sprintf("the request needs about %d tokens with its reply, and the model's context is %d", e.needs,
		e.context)
}

func (a *requester) checkSize(model stage.Model, requests ...stage.Request) error {
	for _, request := range requests {
		if context, needs := a.contextSize(model), requestTokens(request); context > 0 && needs > context {
			return &sizeError{needs, context}
		}
	}
	return nil
}

// ask sends requests. It names the step in its errors, and logs the replies that cannot be used.
func (a *requester) ask(step string, model stage.Model, requests ...stage.Request) ([]stage.Reply, error) {
	if len(requests) == 0 {
		return nil, nil
	}
	if err := a.checkSize(model, requests...); err != nil {
		return nil, fmt.Errorf("%s: %w", step, err)
	}
	replies, err := a.Ask(model, requests...)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", step, err)
	}
	for i, reply := range replies {
		if !reply.Usable() {
			fmt.Fprintf(a.Log(), "%s: reply %d is %s: %s\n%s\n", step, i+1, reply.Status, reply.Problem, reply.Text)
		}
	}
	return replies, nil
}

// askRequired is like ask, but returns an error if any reply cannot be used.
func (a *requester) askRequired(step string, model stage.Model, requests ...stage.Request) ([]stage.Reply, error) {
	replies, err := a.ask(step, model, requests...)
	for _, reply := range replies {
		if !reply.Usable() {
			return nil, fmt.Errorf("%s: the model could not do this in %d attempts: its reply is %s: %s", step,
				reply.Attempts, reply.Status, reply.Problem)
		}
	}
	return replies, err
}

// decodeReply decodes a reply's JSON. It returns the zero value if the reply is unusable or does not decode.
func decodeReply[T any](reply stage.Reply) (document T) {
	if reply.Usable() && json.Unmarshal(reply.JSON, &document) != nil {
		return *new(T)
	}
	return document
}
