// Package rubric is the criteria by which two narratives are compared, whether a model or a person judges.
package rubric

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

// The names that a verdict's criterion and winner may have, beside the criteria and the sides.
const (
	Overall = "overall"
	Tie     = "tie"
)

// A Rubric is part of a stage's parameters.
type Rubric struct {
	Preset   string            `flow:"preset" enum:"novel,talk" doc:"novel: interesting, coherent and relevant, with a verdict for each, and ties. talk: those and inspiring, as they apply to a talk, with one verdict and no ties."`
	Criteria map[string]string `flow:"criteria" doc:"Your own criteria and their definitions, in place of the preset's."`
	Overall  *bool             `flow:"overall" doc:"Give one verdict for all criteria. Unset, the preset decides."`
	Ties     *bool             `flow:"ties" doc:"Let a vote be a tie. Unset, the preset decides."`
}

// Default is the rubric for novels.
func Default() Rubric { return Rubric{Preset: "novel"} }

// Definitions gives each criterion's, by name.
func (r Rubric) Definitions() map[string]string {
	if r.Criteria != nil {
		return r.Criteria
	}
	return map[string]map[string]string{
		"novel": {
			"interesting": "it draws the reader in, stirs feeling, and keeps its hold to the end",
			"coherent":    "its events follow from each other, with no large gap or contradiction",
			"relevant":    "it stays true to the topic",
		},
		"talk": {
			"coherent":    "it keeps to one theme, leads clearly from point to point, and closes firmly",
			"interesting": "its stories and examples keep the audience curious",
			"relevant":    "its subject is timely, and it says something new about it",
			"inspiring":   "it has conviction, and moves the audience to think or act differently",
		},
	}[r.Preset]
}

// List gives a line for each criterion. Released prompts hold it, so its form is fixed.
func (r Rubric) List() string {
	var list strings.Builder
	definitions := r.Definitions()
	for _, name := range slices.Sorted(maps.Keys(definitions)) {
		fmt.Fprintf(&list, "- %s: %s\n", name, definitions[name])
	}
	return list.String()
}

// OneVerdict reports whether a vote covers all criteria at once.
func (r Rubric) OneVerdict() bool {
	return r.Overall == nil && r.Preset == "talk" || r.Overall != nil && *r.Overall
}

// AllowsTies reports whether a verdict may be a Tie.
func (r Rubric) AllowsTies() bool {
	return r.Ties == nil && r.Preset == "novel" || r.Ties != nil && *r.Ties
}

// Verdicts names those that a vote gives.
func (r Rubric) Verdicts() []string {
	if r.OneVerdict() {
		return []string{Overall}
	}
	return slices.Sorted(maps.Keys(r.Definitions()))
}
