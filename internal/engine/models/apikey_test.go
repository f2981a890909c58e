package models

import (
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/engine/lang"
)

// withoutConsent gives a test a user who has agreed to nothing.
func withoutConsent(t *testing.T) {
	for _, name := range []string{"XDG_CONFIG_HOME", "HOME", "AppData"} {
		t.Setenv(name, t.TempDir())
	}
	t.Setenv(routesVariable, "")
}

// This test makes no connection. It only asks which key one would get.
func TestWhereAKeyGoes(t *testing.T) {
	withoutConsent(t)
	for _, name := range []string{"GEMINI_API_KEY", "OPENROUTER_API_KEY", "LAB_OPENAI_KEY", "LAB_KEY"} {
		t.Setenv(name, testKey)
	}
	for _, c := range []struct{ provider, address, variable, want string }{
		{"openai", "", "", "sent"},
		{"openai", "https://eu.api.openai.com/v1", "", "sent"},
		{"openai", "", "LAB_OPENAI_KEY", "sent"},
		{"anthropic", "", "", "sent"},
		{"azure", "https://mine.openai.azure.com", "", "sent"},
		{"openai", "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY", "sent"},
		{"openai", "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY", "sent"},
		{"openai", "http://localhost:8000/v1", "LAB_KEY", "sent"},
		{"openai", "http://[::1]:8000/v1", "LAB_KEY", "sent"},

		{"openai", "http://127.0.0.1:11434/v1", "", "withheld"},
		{"openai", "https://lab.example/v1", "", "withheld"},
		{"openai", "https://api.openai.com.example/v1", "", "withheld"},
		{"openai", "https://api.openai.com@lab.example/v1", "", "withheld"},
		{"openai", "https://api.openaİ.com/v1", "", "withheld"},
		{"openai", "https://[2001:db8::1%25.api.openai.com]/v1", "", "withheld"},
		{"anthropic", "https://lab.example", "", "withheld"},

		{"openai", "https://lab.example/v1", "OPENAI_API_KEY", "asked"},
		{"openai", "https://lab.example/v1", "LAB_KEY", "asked"},
		{"openai", "http://localhost.example/v1", "LAB_KEY", "asked"},
		{"openai", "http://127.0.0.1:8000/v1", "OPENAI_API_KEY", "asked"},
		{"openai", "http://api.openai.com/v1", "", "asked"},
		{"openai", "", "LAB_KEY", "asked"},
		{"openai", "", "ANTHROPIC_API_KEY", "asked"},
		{"openai", "", "AZURE_OPENAI_API_KEY", "asked"},
		{"azure", "https://notopenai.azure.com", "", "asked"},
	} {
		config := stage.NewModelConfig()
		config.Provider, config.BaseURL, config.APIKeyEnv = c.provider, c.address, c.variable
		key, withheld, err := newModel(&Client{}, &lang.Model{Config: config}).apiKey()
		got := fmt.Sprint(key, withheld, err)
		switch {
		case key == testKey:
			got = "sent"
		case key == "" && withheld != "":
			got = "withheld"
		case key == "" && strings.Contains(got, "you have not agreed"):
			got = "asked"
		}
		if got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestConsentHoldsForOneSpellingOfAHost(t *testing.T) {
	withoutConsent(t)
	route := func(host string) KeyRoute { return newKeyRoute("LAB_KEY", &url.URL{Scheme: "https", Host: host}) }
	for _, host := range []string{"uni.example", "münchen.example"} {
		if _, err := route(host).Remember(); err != nil {
			t.Fatal(err)
		}
	}
	for host, want := range map[string]bool{"UNI.example": true, "münchen.example": true, "unİ.example": false} {
		if got := route(host).isAgreed(); got != want {
			t.Errorf("%s: agreed is %v", host, got)
		}
	}
}

func TestAKeyIsSentOnlyWithConsent(t *testing.T) {
	fx := newFixture(t, always(answer{Status: http.StatusUnauthorized}))
	withoutConsent(t)
	fx.sendsKeys = false
	lastKey := func() string { return fx.server.Calls()[len(fx.server.Calls())-1].Header.Get("Authorization") }
	wantError(t, fx.try(Options{}, score("a")).err, true, "FLOW_SEND_KEYS=OPENAI_API_KEY=http://127.0.0.1:")
	if lastKey() != "" {
		t.Fatal("the key was sent by default")
	}

	fx.server.SetScript(nil)
	fx.config.APIKeyEnv = "OPENAI_API_KEY"
	refused := fx.try(Options{SendKey: func(KeyRoute) bool { return false }}, scores(3)...)
	if wantError(t, refused.err, true, "you have not agreed"); refused.sent > 0 {
		t.Fatal("a request was sent after a refusal")
	}

	questions := 0
	options := Options{SendKey: func(route KeyRoute) bool {
		questions++
		_, err := route.Remember()
		return err == nil
	}}
	fx.run(options, 3, scores(3)...)
	fx.run(options, 1, scores(4)...)
	if questions != 1 || lastKey() != "Bearer "+testKey {
		t.Errorf("%d questions, and the key %q", questions, lastKey())
	}
	fx.config.APIKeyEnv = "ANTHROPIC_API_KEY"
	wantError(t, fx.try(Options{}, scores(5)...).err, true, "you have not agreed")
}
