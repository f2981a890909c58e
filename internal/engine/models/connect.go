package models

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"path/filepath"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/llm"
)

// connect makes the provider, when the first live call needs it.
func (m *model) connect() error {
	m.connecting.Do(func() {
		m.provider, m.connectErr = m.newProvider()
		if m.connectErr == nil {
			m.batches, m.connectErr = openBatches(m)
		}
	})
	if m.connectErr != nil {
		return m.halt(m.connectErr)
	}
	if m.client.begin != nil {
		if err := m.client.begin(); err != nil {
			return m.client.halt(err)
		}
	}
	return nil
}

func (m *model) newProvider() (llm.Provider, error) {
	c := m.config
	if c.Provider == "azure" && c.BaseURL == "" {
		return nil, errors.New("set base_url to the resource's endpoint, https://NAME.openai.azure.com")
	}
	key, withheld, err := m.apiKey()
	if err != nil {
		return nil, err
	}
	settings := llm.Settings{
		Model: c.Name, BaseURL: m.baseURL(), Key: key, KeyWithheld: withheld, APIVersion: c.APIVersion,
		Structured: c.Structured, MaxTokensField: m.tokenLimitField(), ExtraBody: c.ExtraBody, Omit: c.Omit,
		Connections: c.Concurrency, Compatible: m.can.HasURL() && !m.isHostedService(),
	}
	switch c.Provider {
	case "openai":
		if m.adapter != nil {
			settings.Model = stage.AdapterName(m.adapter)
		}
		return llm.NewOpenAI(settings), nil
	case "azure":
		return llm.NewAzure(settings), nil
	case "anthropic":
		return llm.NewAnthropic(settings), nil
	case "claude-cli":
		return llm.NewClaudeCLI(settings, m.command())
	case "llama":
		return m.newLlama(settings)
	}
	return nil, fmt.Errorf("the provider %q cannot answer prompts", c.Provider)
}

func (m *model) baseURL() string {
	return cmp.Or(m.config.BaseURL, m.can.DefaultURL)
}

// server names where the model runs. It is recorded, so it leaves out the parts of a URL that may hold a secret.
func (m *model) server() string {
	if address, err := url.Parse(m.baseURL()); err == nil && address.Host != "" {
		return address.Host
	}
	return m.config.Provider
}

func (m *model) keyVariable() string {
	return cmp.Or(m.config.APIKeyEnv, m.can.KeyVariable)
}

// isHostedService says whether the server is the provider's own service.
func (m *model) isHostedService() bool {
	return m.can.AlwaysHosted || m.server() == "api.openai.com" || m.server() == "api.anthropic.com"
}

// tokenLimitField returns the name of the request field that holds the token limit.
func (m *model) tokenLimitField() string {
	switch c := m.config; {
	case !m.can.TwoTokenLimitFields:
	case c.MaxTokensField != "auto":
		return c.MaxTokensField
	case m.isHostedService():
		return "max_completion_tokens"
	}
	return "max_tokens"
}

// command is a name to look for on the PATH, or a path.
func (m *model) command() string {
	if command := cmp.Or(m.config.Command, m.can.Program); filepath.Base(command) == command {
		return command
	}
	return m.path(m.config.Command)
}
