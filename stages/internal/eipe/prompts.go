// Package eipe holds the stage kinds of the EIPE-text method. The kind extract takes plans from narratives, learn
// makes a planner from those, infer plans and writes stories, and judge compares the stories. The kind generate
// writes a story in one call. Start with the Run method in the file named after a kind.
package eipe

import (
	"embed"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/expr"
)

// These prompts, and the reply formats and schemas that go with them, are part of the keys of replies that users
// have paid for. Any change makes them pay again, and the changelog must say so. Where it can, a prompt begins with
// what many calls share, because a server reads a shared prefix only once.
//
//go:embed prompts/*.txt
var builtinPrompts embed.FS

// promptVariables lists the variables that a prompt may use besides narrative, and those that it must use. Without
// the needed ones, a model would still reply, but its reply would be meaningless.
func promptVariables(name string) (all, needed []string) {
	const passage = "topic plan memories summary earlier previous covered step steps words nodes instruction " +
		"guidance problem headings"
	all = strings.Fields(map[string]string{
		"sketch":   "text before nodes part parts",
		"premise":  "plan",
		"question": "text before kind several",
		"filter":   "questions text several",
		"answer":   "question plan several",
		"instruct": "plan question answer text",
		"fact":     "answer question text",
		"writer":   "",
		"refine":   "instructions plan",
		"traits":   "plan",
		"plan":     "topic",
		"passage":  passage,
		"scene":    passage,
		"memory":   "text topic plan summary nodes step steps",
		"direct":   "topic plan words problem",
		"level":    "level before following",
		"beats":    "topic levels steps",
		"generate": "topic trajectory least most register problem",
		"judge":    "first second topic criteria overall",
	}[name])
	// Each list begins with the variables that are needed.
	if slices.Contains([]string{"filter", "answer", "refine", "judge"}, name) {
		return all, all[:2]
	}
	return all, all[:min(1, len(all))]
}

// Prompting holds the parameters that every kind here has.
type Prompting struct {
	Narrative string                `flow:"narrative" doc:"What the prompts call a text, such as story or talk."`
	Prompts   map[string]stage.File `flow:"prompts" doc:"Template files that replace the built-in prompts, by name. [EIPE-text](eipe.md#prompts) lists them and their variables."`
	Attempts  int                   `flow:"attempts" min:"1" max:"20" doc:"The most times that a request is sent, if its replies cannot be used."`
	Reasoning int                   `flow:"reasoning_tokens" min:"0" max:"1000000" doc:"Tokens to add to the token limit of every reply, for a model that reasons first."`
}

func defaultPrompting() Prompting {
	return Prompting{Narrative: "story", Attempts: stage.DefaultAttempts}
}

// checkPrompts refuses a prompt that the kind does not have.
func (p *Prompting) checkPrompts(names ...string) error {
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(p.Prompts)) {
		if !slices.Contains(names, name) {
			errs = append(errs, stage.Invalid("prompts."+name, "this kind has no prompt %q; it has %s", name,
				strings.Join(names, ", ")))
		}
	}
	return errors.Join(errs...)
}

// source returns the user's template for a prompt, or else the built-in one.
func (p *Prompting) source(files stage.Files, name string) ([]byte, error) {
	if file := p.Prompts[name]; file != "" {
		return files.Read(file)
	}
	return builtinPrompts.ReadFile("prompts/" + name + ".txt")
}

// probe compiles the user's prompts, so that a mistake in one shows before any work.
func (p *Prompting) probe(files stage.Files) (stage.Facts, error) {
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(p.Prompts)) {
		source, err := p.source(files, name)
		if err == nil {
			_, err = compilePrompt(name, string(p.Prompts[name]), source)
		}
		errs = append(errs, err)
	}
	return stage.Facts{}, errors.Join(errs...)
}

func compilePrompt(name, file string, source []byte) (*expr.Expr, error) {
	template, err := expr.Template(file, source)
	if err != nil {
		return nil, err
	}
	variables, needed := promptVariables(name)
	for _, variable := range needed {
		if !template.Uses(variable) {
			return nil, fmt.Errorf("%s cannot serve as the prompt %q: put ${%s} in it", file, name, variable)
		}
	}
	return template, template.Only(append(variables, "narrative")...)
}
