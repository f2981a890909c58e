package prompt

import (
	"fmt"
	"strings"
	"testing"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/engine/stage/stagetest"
)

func TestPartsFitHoweverThePromptUsesTheText(t *testing.T) {
	const context, maxTokens, sentences = 1000, 72, 600
	const room = (context - maxTokens - reservedTokens) * bytesPerToken
	var text strings.Builder
	for i := range sentences {
		fmt.Fprintf(&text, "Sentence number %d.\n", i)
	}
	text.WriteString(strings.Repeat(`"" `, 800)) // jsonencode makes this part much longer than the others
	for template, mostParts := range map[stage.Expr]int{
		`"Read: ${text}"`: 8, `"Read: ${text}\nAgain: ${text}"`: 16, `"${text} ${upper(text)} ${text}"`: 24,
		`"Read: ${text}\nAgain: ${row.text}"`: 16, `"Read: ${jsonencode(text)}"`: 14,
		`"It starts ${substr(text, 0, 9)}: ${text}"`: 8,
	} {
		model := saying("Yes.")
		model.Configs = map[stage.Model]*stage.ModelConfig{"m": {Context: context}}
		stagetest.RunWith(t, newPrompt(func(p *Prompt) {
			p.Prompt, p.MaxTokens, p.Divide = template, maxTokens, map[string]string{"reply": "join"}
		}), stagetest.Inputs{"in": {{Value: stage.FromText(text.String())}}}, model)
		all := ""
		for _, request := range model.Asked {
			if all += request.Prompt; len(request.Prompt) > room {
				t.Errorf("%s: a prompt has %d bytes", template, len(request.Prompt))
			}
		}
		if len(model.Asked) > mostParts {
			t.Errorf("%s: %d parts", template, len(model.Asked))
		}
		for i := range sentences {
			if !strings.Contains(all, fmt.Sprintf("Sentence number %d.", i)) {
				t.Fatalf("%s: sentence %d is in no part", template, i)
			}
		}
	}
}
