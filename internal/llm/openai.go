package llm

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"

	"github.com/openai/openai-go/v3"
	"github.com/openai/openai-go/v3/option"
	"github.com/openai/openai-go/v3/shared"
	"github.com/tidwall/gjson"
)

type openAI struct {
	*transport
	Settings
	// inference holds the options for requests to the model, and account those for files and batches.
	inference, account []option.RequestOption
	batchPath          string
	// isOllama is nil until the server has said whether it is Ollama.
	isOllama atomic.Pointer[bool]
	// allowsNonObjectSchema says that a schema need not describe an object.
	allowsNonObjectSchema bool
}

// NewOpenAI returns a provider for OpenAI or a compatible server.
func NewOpenAI(s Settings) Provider {
	p := &openAI{transport: newTransport(s), Settings: s, batchPath: "/v1/chat/completions"}
	p.inference = p.options(s.BaseURL)
	if s.Key != "" {
		p.inference = append(p.inference, option.WithAPIKey(s.Key))
	}
	p.account = p.inference
	return p
}

// NewAzure returns a provider for a deployment on the Azure OpenAI resource at BaseURL.
func NewAzure(s Settings) Provider {
	p := &openAI{transport: newTransport(s), Settings: s, batchPath: "/chat/completions"}
	root := strings.TrimSuffix(strings.TrimSuffix(strings.TrimRight(s.BaseURL, "/"), "/v1"), "/openai") + "/openai"
	key := option.WithHeader("Api-Key", s.Key)
	if s.APIVersion == "" {
		p.inference = append(p.options(root+"/v1"), key)
		p.account = p.inference
		return p
	}
	version := option.WithQuery("api-version", s.APIVersion)
	p.inference = append(p.options(root+"/deployments/"+url.PathEscape(s.Model)), key, version)
	p.account = append(p.options(root), key, version)
	return p
}

// options leave out the SDK's defaults, which would read other keys from the environment.
func (p *openAI) options(baseURL string) []option.RequestOption {
	return []option.RequestOption{option.WithBaseURL(baseURL), option.WithHTTPClient(p.transport), option.WithMaxRetries(0)}
}

func (p *openAI) chatBody(chat Chat) ([]byte, error) {
	params := openai.ChatCompletionNewParams{Model: p.Model, Temperature: openai.Float(chat.Temperature)}
	if p.MaxTokensField == "max_tokens" {
		params.MaxTokens = openai.Int(int64(chat.MaxTokens))
	} else {
		params.MaxCompletionTokens = openai.Int(int64(chat.MaxTokens))
	}
	if chat.System != "" {
		params.Messages = append(params.Messages, openai.SystemMessage(chat.System))
	}
	for _, message := range chat.Messages {
		if message.Role == "assistant" {
			params.Messages = append(params.Messages, openai.AssistantMessage(message.Content))
		} else {
			params.Messages = append(params.Messages, openai.UserMessage(message.Content))
		}
	}
	if chargesForCacheWrites(p.Model) {
		markCacheable(&params, chat)
	}
	if len(chat.Choices) > 0 {
		const mostAlternatives = 20 // OpenAI's limit, and vLLM's default
		params.Logprobs, params.TopLogprobs = openai.Bool(true), openai.Int(mostAlternatives)
	}
	switch {
	case len(chat.Schema) == 0 || p.Structured == "none":
	case p.Structured == "json":
		params.ResponseFormat.OfJSONObject = &shared.ResponseFormatJSONObjectParam{}
	default:
		schema := chat.Schema
		if !p.allowsNonObjectSchema {
			schema = asObject(schema)
		}
		params.ResponseFormat.OfJSONSchema = &shared.ResponseFormatJSONSchemaParam{
			JSONSchema: shared.ResponseFormatJSONSchemaJSONSchemaParam{
				Name: "reply", Schema: schema, Strict: openai.Bool(isStrict(gjson.ParseBytes(schema))),
			},
		}
	}
	return p.chatRequest(params, chat)
}

// markCacheable asks for only the shared start of a chat to be cached. By default each whole prompt is, at a higher
// price, and no other row can use it.
func markCacheable(params *openai.ChatCompletionNewParams, chat Chat) {
	prefix, ok := chat.cacheable()
	if !ok {
		return
	}
	shared := openai.ChatCompletionContentPartTextParam{Text: cmp.Or(prefix, chat.System)}
	shared.PromptCacheBreakpoint.Mode = "explicit"
	if prefix == "" {
		params.Messages[0] = openai.SystemMessage([]openai.ChatCompletionContentPartTextParam{shared})
	} else {
		params.Messages[len(params.Messages)-1] = openai.UserMessage([]openai.ChatCompletionContentPartUnionParam{
			{OfText: &shared}, openai.TextContentPart(chat.Messages[0].Content[len(prefix):]),
		})
	}
	params.PromptCacheOptions.Mode = "explicit"
	params.PromptCacheKey = openai.String(fmt.Sprintf("flow-%.8x", sha256.Sum256([]byte(chat.System+prefix))))
}

// chargesForCacheWrites reports whether a model is GPT-5.6 or later. Only those take cache breakpoints.
func chargesForCacheWrites(model string) bool {
	var major, minor int
	_, _ = fmt.Sscanf(model, "gpt-%d.%d", &major, &minor) // either number may be absent
	const azureGPT35 = 35                                 // Azure writes GPT-3.5 as "gpt-35".
	return major != azureGPT35 && (major > 5 || (major == 5 && minor >= 6))
}

func (p *openAI) Chat(ctx context.Context, chat Chat) (Reply, error) {
	body, err := p.chatBody(chat)
	if err != nil {
		return Reply{}, err
	}
	var answer []byte
	service := openai.NewChatCompletionService(p.inference...)
	if _, err := service.New(ctx, openai.ChatCompletionNewParams{},
		option.WithRequestBody("application/json", body), option.WithResponseBodyInto(&answer)); err != nil {
		return replyOrError(p.failure(ctx, err))
	}
	reply, err := p.readCompletion(answer)
	if err == nil && gjson.GetBytes(answer, "system_fingerprint").Str == "fp_ollama" {
		err = p.checkOllamaReadAll(ctx, chat, reply.InputTokens)
	}
	return reply, err
}

// readCompletion goes by the JSON itself, since compatible servers add fields and vary their types.
func (p *openAI) readCompletion(answer []byte) (Reply, error) {
	document, err := p.readAnswer(answer, "choices.0")
	if err != nil {
		return replyOrError(err)
	}
	return p.readChoice(document)
}

func (p *openAI) readChoice(document gjson.Result) (Reply, error) {
	if failure := document.Get("choices.0.error"); failure.IsObject() { // OpenRouter's model failed after it began
		err := p.errorInAnswer(document.Get("choices.0"))
		if err.Class == Busy {
			err.Class = Lost
		}
		return replyOrError(err)
	}
	message, reason := document.Get("choices.0.message"), document.Get("choices.0.finish_reason").Str
	reply := Reply{
		Reasoning: cmp.Or(message.Get("reasoning_content").Str, message.Get("reasoning").Str),
		Refusal:   message.Get("refusal").Str,
		Finish:    finishOf(reason),
		Steps:     readSteps(document),
		Served:    document.Get("model").Str,
		Usage: Usage{
			InputTokens:      tokens(document.Get("usage.prompt_tokens")),
			OutputTokens:     tokens(document.Get("usage.completion_tokens")),
			CacheReadTokens:  tokens(document.Get("usage.prompt_tokens_details.cached_tokens")),
			CacheWriteTokens: tokens(document.Get("usage.prompt_tokens_details.cache_write_tokens")),
		},
	}
	if reply.InputTokens > 0 { // some services charge for reasoning, and count it only in the total
		reply.OutputTokens = max(reply.OutputTokens, tokens(document.Get("usage.total_tokens"))-reply.InputTokens)
	}
	if content := message.Get("content"); content.Type == gjson.String {
		reply.Content = &content.Str
	} else if content.IsArray() {
		reply.Content = new(joinBlocks(content, "text"))
	}
	switch {
	case reason == "error" || reason == "abort":
		return Reply{}, errorf(Lost, "the server gave up on its reply")
	case reply.Finish == Filtered && reason != "content_filter":
		reply.Refusal = cmp.Or(reply.Refusal, Clip(reason, maxErrorText))
	case reply.Finish != Filtered && reply.Refusal != "":
		reply.Finish = Refused
	}
	return p.redacted(reply), nil
}

// readAnswer parses a body that came with status 200, which some gateways also give to their errors.
func (s Settings) readAnswer(answer []byte, needed string) (gjson.Result, error) {
	text := strings.ToValidUTF8(string(answer), "\uFFFD")
	document := gjson.Parse(text)
	switch valid := isJSON(text); {
	case valid && document.Get(needed).Exists():
		return document, nil
	case valid && document.Get("error").Type != gjson.Null:
		return document, s.errorInAnswer(document)
	}
	return document, errorf(Lost, "the server's answer is not a model's reply: %q", Clip(s.redact(text), maxErrorText/2))
}

// errorInAnswer classifies an object's error field, whose code may be the status that it stands for.
func (s Settings) errorInAnswer(object gjson.Result) *Error {
	status := int(object.Get("error.code").Int())
	if status < http.StatusBadRequest {
		status = http.StatusInternalServerError
	}
	return s.statusError(status, nil, []byte(object.Raw))
}

// tokens reads a server's token count, clamped so that sums cannot overflow.
func tokens(count gjson.Result) int { return int(min(max(0, count.Int()), 1<<30)) }

// joinBlocks joins the content blocks of one type, each of which holds its text under that name.
func joinBlocks(blocks gjson.Result, kind string) string {
	var text strings.Builder
	for _, block := range blocks.Array() {
		if block.Get("type").Str == kind {
			text.WriteString(block.Get(kind).Str)
		}
	}
	return text.String()
}

func (p *openAI) Embed(ctx context.Context, texts []string) (Embeddings, error) {
	if result, handled, err := p.embedWithOllama(ctx, texts); handled {
		return result, err
	}
	body, err := p.body(openai.EmbeddingNewParams{
		Model: p.Model, Input: openai.EmbeddingNewParamsInputUnion{OfArrayOfStrings: texts},
	})
	if err != nil {
		return Embeddings{}, err
	}
	var answer []byte
	service := openai.NewEmbeddingService(p.inference...)
	if _, err := service.New(ctx, openai.EmbeddingNewParams{},
		option.WithRequestBody("application/json", body), option.WithResponseBodyInto(&answer)); err != nil {
		return Embeddings{}, p.failure(ctx, err)
	}
	return p.readEmbeddings(answer, len(texts))
}

func (p *openAI) readEmbeddings(answer []byte, count int) (Embeddings, error) {
	document, err := p.readAnswer(answer, "data")
	if err != nil {
		return Embeddings{}, err
	}
	result := Embeddings{
		Vectors: make([][]float32, count),
		Served:  p.redact(document.Get("model").Str),
		Usage:   Usage{InputTokens: tokens(document.Get("usage.prompt_tokens"))},
	}
	data := document.Get("data").Array()
	if len(data) != count {
		return Embeddings{}, errorf(Lost, "the server gave %d vectors for %d texts", len(data), count)
	}
	for place, element := range data {
		if index := element.Get("index"); index.Exists() {
			place = int(index.Int())
		}
		vector, ok := readVector(element.Get("embedding"))
		if !ok || place < 0 || place >= count || result.Vectors[place] != nil {
			return Embeddings{}, errorf(Lost, "the server's answer does not hold one list of numbers for each text")
		}
		result.Vectors[place] = vector
	}
	return result, nil
}

func readVector(list gjson.Result) (vector []float32, ok bool) {
	list.ForEach(func(_, number gjson.Result) bool {
		value := float32(number.Num)
		ok = number.Type == gjson.Number && value-value == 0 // That is false for NaN and infinity.
		vector = append(vector, value)
		return ok
	})
	return vector, ok && list.IsArray()
}

// post sends a request to a path below the base URL. The answer must hold the needed field.
func (p *openAI) post(ctx context.Context, path string, body []byte, needed string) (gjson.Result, error) {
	var answer []byte
	client := openai.Client{Options: p.inference}
	if err := client.Post(ctx, path, nil, &answer, option.WithRequestBody("application/json", body)); err != nil {
		return gjson.Result{}, p.failure(ctx, err)
	}
	return p.readAnswer(answer, needed)
}

// get is like post, for a request with no body.
func (p *openAI) get(ctx context.Context, path, needed string) (gjson.Result, error) {
	var answer []byte
	client := openai.Client{Options: p.inference}
	if err := client.Get(ctx, path, nil, &answer); err != nil {
		return gjson.Result{}, p.failure(ctx, err)
	}
	return p.readAnswer(answer, needed)
}

// Inspect implements Inspector. Each kind of server has its own name for the context's length.
func (p *openAI) Inspect(ctx context.Context) ModelInfo {
	if length := p.ollamaContext(ctx); length > 0 {
		return ModelInfo{Context: length}
	}
	list, _ := p.get(ctx, "models", "data") // a server need not list its models
	for _, model := range list.Get("data").Array() {
		if model.Get("id").Str == p.Model {
			return ModelInfo{
				Context:  cmp.Or(tokens(model.Get("max_model_len")), tokens(model.Get("context_length"))),
				Shutdown: Clip(model.Get("shutdown_date").Str, maxErrorText),
			}
		}
	}
	return ModelInfo{}
}
