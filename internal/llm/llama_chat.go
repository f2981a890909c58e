package llm

import (
	"context"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/tidwall/sjson"
)

// A llamaClient talks to one running llama-server.
type llamaClient struct{ *openAI }

// newLlamaClient returns a client for the server at s.BaseURL. Thinking is off unless the extra body turns it on.
func newLlamaClient(s Settings) llamaClient {
	arguments := map[string]any{"enable_thinking": false}
	given, _ := s.ExtraBody["chat_template_kwargs"].(map[string]any)
	maps.Copy(arguments, given)
	extra := map[string]any{}
	maps.Copy(extra, s.ExtraBody)
	extra["chat_template_kwargs"] = arguments
	s.ExtraBody = extra
	client := NewOpenAI(s).(*openAI)
	client.allowsNonObjectSchema = true
	return llamaClient{client}
}

// Chat implements Provider. The server's chat route can prefill too, but it then writes the model's empty thinking
// block in a form that the model was not trained on. So the template is applied first, and the text is completed.
func (c llamaClient) Chat(ctx context.Context, chat Chat) (Reply, error) {
	if chat.Prefill == "" && len(chat.Choices) == 0 {
		return c.openAI.Chat(ctx, chat)
	}
	prompt, err := c.applyTemplate(ctx, chat)
	if err != nil {
		return Reply{}, err
	}
	// The token of a word or a minus sign includes the space before it, so a prompt that ends in a space is unlike any
	// that the model has seen. A digit's token does not.
	startsWithNonDigit := func(choice string) bool { return strings.IndexFunc(choice, unicode.IsDigit) != 0 }
	if len(chat.Choices) == 0 || slices.ContainsFunc(chat.Choices, startsWithNonDigit) {
		prompt += strings.TrimRight(chat.Prefill, " ")
	} else {
		prompt += chat.Prefill
	}
	if len(chat.Choices) == 0 {
		return c.complete(ctx, chat, map[string]any{
			"prompt": prompt, "max_tokens": chat.MaxTokens, "temperature": chat.Temperature,
		})
	}
	return c.choose(ctx, prompt, chat.Choices)
}

// choose reads the probability of each choice after a prompt. Further lookups reuse the prompt from the server's cache.
func (c llamaClient) choose(ctx context.Context, prompt string, choices []string) (Reply, error) {
	oneToken := func(start string) (Reply, []Token, error) {
		// The list must have room for a few spellings of each choice, such as "Yes" and " yes", and for other tokens.
		const spellings, otherTokens = 3, 20
		reply, err := c.complete(ctx, Chat{}, map[string]any{
			"prompt": prompt + start, "max_tokens": 1, "temperature": 0, "logprobs": spellings*len(choices) + otherTokens,
		})
		if len(reply.Steps) == 0 { // the server leaves out a token that is only part of a character
			return reply, nil, err
		}
		return reply, reply.Steps[0].Likely, err
	}
	reply, first, err := oneToken("")
	if err == nil {
		err = reply.weighChoices(choices, first, false, func(start string) ([]Token, error) {
			_, likely, err := oneToken(start)
			return likely, err
		})
	}
	return reply, err
}

// applyTemplate returns the text that the model reads before its reply.
func (c llamaClient) applyTemplate(ctx context.Context, chat Chat) (string, error) {
	body, err := c.chatBody(Chat{System: chat.System, Messages: chat.Messages, MaxTokens: chat.MaxTokens})
	if err == nil { // a reply that has begun leaves no room for thinking
		body, err = sjson.SetBytes(body, "chat_template_kwargs.enable_thinking", false)
	}
	if err != nil {
		return "", err
	}
	document, err := c.post(ctx, "../apply-template", body, "prompt")
	return document.Get("prompt").Str, err
}

func (c llamaClient) complete(ctx context.Context, chat Chat, params map[string]any) (Reply, error) {
	params["model"] = c.Model
	body, err := c.chatRequest(params, chat)
	if err != nil {
		return Reply{}, err
	}
	document, err := c.post(ctx, "completions", body, "choices.0.text")
	if err != nil {
		return Reply{}, err
	}
	reply, err := c.readChoice(document)
	reply.Content = new(document.Get("choices.0.text").Str)
	return reply, err
}
