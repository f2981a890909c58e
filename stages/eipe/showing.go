package eipe

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/flow/flow/engine/stage"
)

// probeShowing is probe for a kind whose prompts need a second variable, without which a model would answer all the same.
func (p *Prompting) probeShowing(files stage.Files, needed map[string]string) (stage.Facts, error) {
	facts, err := p.probe(files)
	if err != nil {
		return facts, err
	}
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(p.Prompts)) {
		source, err := p.source(files, name)
		if err != nil {
			return facts, err
		}
		template, err := compilePrompt(name, string(p.Prompts[name]), source)
		if variable := needed[name]; err == nil && variable != "" && !template.Uses(variable) {
			err = fmt.Errorf("%s cannot serve as the prompt %q: put ${%s} in it", p.Prompts[name], name, variable)
		}
		errs = append(errs, err)
	}
	return facts, errors.Join(errs...)
}
