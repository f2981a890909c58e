package stage

import (
	"errors"
	"net/url"
	"regexp"
	"slices"

	"github.com/flow/flow/internal/duration"
	"github.com/flow/flow/internal/provider"
)

// A ModelConfig is a model block, tagged as a Stage's parameters are. Its keyed
// fields are the model's identity.
type ModelConfig struct {
	Provider string `flow:"provider,required" enum:"openai,azure,anthropic,claude-cli,llama,local" doc:"Who runs the model. openai also covers every compatible server, llama starts llama-server for you, and local runs inside flow."`
	Name     string `flow:"name,required" doc:"The model's name, as its provider knows it. For azure, the deployment. For local, a folder or OWNER/REPO on Hugging Face. For llama, OWNER/REPO on Hugging Face or a ./folder, which flow converts; a ready GGUF file there, as OWNER/REPO:Q4_K_M or OWNER/REPO:FILE.gguf; or a .gguf file."`
	Revision string `flow:"revision" doc:"Which version of the model this is. Change it when the weights behind a name change; for a Hugging Face name, it is the commit, tag or branch."`

	ExtraBody  map[string]any `flow:"extra_body" doc:"Further fields for the body of each request, such as chat_template_kwargs."`
	Omit       []string       `flow:"omit" doc:"Fields to leave out of each request, such as temperature for a model that rejects it."`
	Structured string         `flow:"structured" enum:"schema,json,none" doc:"What the server is asked to enforce: the schema, any JSON object, or nothing. flow checks each reply itself in every case."`
	Context    int            `flow:"context" min:"0" doc:"How many tokens the model takes, prompt and reply together; 0 if unknown. Longer texts are embedded in parts, and llama reserves this much (else 8192) for each call."`
	Precision  string         `flow:"precision" enum:"float32,int8" doc:"For local: the numbers that the model computes with. int8 is faster, and its results differ a little. Unset, it is float32."`

	BaseURL        string `flow:"base_url,unkeyed" doc:"Where the server is. Unset, it is the provider's own service."`
	APIKeyEnv      string `flow:"api_key_env,unkeyed" doc:"The environment variable that holds the key. Unset, it is OPENAI_API_KEY, AZURE_OPENAI_API_KEY or ANTHROPIC_API_KEY."`
	APIVersion     string `flow:"api_version,unkeyed" doc:"For azure: a dated API version, in place of the v1 API."`
	MaxTokensField string `flow:"max_tokens_field,unkeyed" enum:"auto,max_tokens,max_completion_tokens" doc:"The name under which the cap on a reply is sent. auto is max_completion_tokens for OpenAI and Azure, and max_tokens for other servers."`
	Command        string `flow:"command,unkeyed" doc:"For llama and claude-cli: the program, if it is not llama-server or claude on the PATH. flow installs llama-server if there is none."`
	Threads        int    `flow:"threads,unkeyed" min:"0" doc:"For llama: how many threads the server uses; 0 leaves it to the server."`

	Concurrency       int    `flow:"concurrency,unkeyed" min:"1" max:"4096" doc:"The most calls in flight at once, over all stages."`
	RequestsPerMinute int    `flow:"requests_per_minute,unkeyed" min:"0" doc:"The most requests a minute, evenly spaced; 0 for no limit."`
	TokensPerMinute   int    `flow:"tokens_per_minute,unkeyed" min:"0" doc:"The most tokens a minute, counting each prompt and its cap on the reply; 0 for no limit."`
	TimeoutText       string `flow:"timeout,unkeyed" doc:"How long to wait for one reply before trying again, such as \"30s\" or \"5m\", or a number of seconds. For llama, it is multiplied by the number of calls that share the processor."`
	Retries           int    `flow:"retries,unkeyed" min:"0" max:"100" doc:"How often a call is sent again after a rate limit, a server error, a timeout or a cut connection."`
	Batch             bool   `flow:"batch,unkeyed" doc:"Send chat calls through the provider's batch interface, which is cheaper and may take a day."`

	InputPrice  *float64 `flow:"input_price,unkeyed" min:"0" doc:"The price of a million tokens sent."`
	OutputPrice *float64 `flow:"output_price,unkeyed" min:"0" doc:"The price of a million tokens received."`

	CacheReadPrice  *float64 `flow:"cache_read_price,unkeyed" min:"0" doc:"The price of a million tokens read from the provider's prompt cache. Unset, it is a tenth of input_price for anthropic, and input_price for others."`
	CacheWritePrice *float64 `flow:"cache_write_price,unkeyed" min:"0" doc:"The price of a million tokens written to the provider's prompt cache. Unset, it is 1.25 times input_price."`

	AllowMixedModels bool `flow:"allow_mixed_models,unkeyed" doc:"Let one stage use replies for which the server named different models. Set it for a gateway that gives one model several names."`

	// Timeout is TimeoutText in seconds. Validate sets it.
	Timeout float64
	// Dir is the folder of the pipeline file that holds the block.
	Dir string
}

// NewModelConfig returns a model block's defaults.
func NewModelConfig() *ModelConfig {
	return &ModelConfig{Structured: "schema", MaxTokensField: "auto", Concurrency: 8, Retries: 8,
		TimeoutText: "10m", Timeout: 600}
}

// Validate implements Validator.
func (m *ModelConfig) Validate() error {
	var errs []error
	allowOnlyIf := func(supported bool, param string, set bool) {
		if set && !supported {
			errs = append(errs, Invalid(param, "does not apply to the provider %q", m.Provider))
		}
	}
	can := provider.Describe(m.Provider)
	allowOnlyIf(can.HasURL(), "base_url", m.BaseURL != "")
	allowOnlyIf(can.HasURL(), "api_key_env", m.APIKeyEnv != "")
	allowOnlyIf(can.Batches, "batch", m.Batch)
	allowOnlyIf(can.ExtraBody, "extra_body", len(m.ExtraBody) > 0)
	allowOnlyIf(can.APIVersion, "api_version", m.APIVersion != "")
	allowOnlyIf(can.Program != "", "command", m.Command != "")
	allowOnlyIf(can.LocalServer, "threads", m.Threads != 0)
	allowOnlyIf(can.InProcess, "precision", m.Precision != "")
	if m.Precision == "float32" {
		m.Precision = "" // so that naming the default changes no key
	}

	if limit, err := duration.Parse(m.TimeoutText); err != nil {
		errs = append(errs, Invalid("timeout", "%v", err))
	} else {
		m.Timeout = limit.Seconds()
	}
	if m.Name == "" {
		errs = append(errs, Invalid("name", "must not be empty"))
	}
	if m.BaseURL != "" {
		if u, err := url.Parse(m.BaseURL); err != nil || u.Host == "" || (u.Scheme != "http" && u.Scheme != "https") {
			errs = append(errs, Invalid("base_url", "must start with http:// or https:// and name a host"))
		} else if u.RawQuery != "" {
			errs = append(errs, Invalid("base_url", "must end before its ?, since a query is not sent: see api_key_env and api_version"))
		}
	}
	if m.APIKeyEnv != "" && !regexp.MustCompile(`^[A-Za-z_]\w*$`).MatchString(m.APIKeyEnv) {
		errs = append(errs, Invalid("api_key_env", "must be the name of an environment variable, not the key"))
	}
	for _, field := range []string{"model", "messages", "input", "stream", "n", "max_tokens", "max_completion_tokens"} {
		if _, ok := m.ExtraBody[field]; ok {
			errs = append(errs, Invalid("extra_body", "%q is flow's to set", field))
		}
	}
	slices.Sort(m.Omit)
	return errors.Join(errs...)
}
