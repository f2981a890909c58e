package tests

import (
	"fmt"
	"strings"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/flow/flow/internal/eipetest"
	"github.com/flow/flow/internal/llm/llmtest"
)

func init() { commands["drifter"] = drifter }

// drifter has the script's server write stories that head for a late climax, and rate passages by their exclamation marks.
func drifter(ts *testscript.TestScript, neg bool, args []string) {
	usage(ts, !neg && len(args) == 0, "drifter")
	serverOf(ts).SetScript(func(c llmtest.Call) llmtest.Answer {
		if c.Schema.Get("properties.suspense").Exists() {
			return llmtest.Answer{
				Content: fmt.Sprintf(
					`{"suspense":%d,"intensity":1,"confidence":1,"cue":""}`,
					min(7, 1+strings.Count(c.Question, "!")),
				),
			}
		}
		if strings.Contains(c.Question, "Rate its SUSPENSE") {
			return llmtest.Answer{Content: fmt.Sprint(min(7, 1+strings.Count(c.Question, "!")))}
		}
		return llmtest.Answer{Content: eipetest.Drift(c.Question, c.Schema.Raw, c.Try)}
	})
}
