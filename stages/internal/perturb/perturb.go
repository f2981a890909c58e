// Package perturb has two stage kinds. "perturb" makes altered versions of each text, and "sensitivity" measures how a
// rater's ratings respond to them. Start with Perturb.Run and the table of methods.
package perturb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/stats"
	"github.com/flow/flow/internal/text"
	"github.com/flow/flow/internal/wordlist"
)

const (
	// methodLabel holds a version's method, or original.
	methodLabel = "perturbation"
	original    = "original"
	// originalColumn holds the number that a version's segment has in the original.
	originalColumn = "original"
	changesResult  = "changes"
	// A version has the status changed if its method altered the text, and unrated if no ratings can be compared.
	statusChanged = "changed"
	statusUnrated = "unrated"

	shuffleSegments = "shuffle_segments"
	deleteWords     = "delete_words"
	rename          = "rename"
)

// Kind is the "perturb" stage.
func Kind() stage.Kind {
	return stage.Kind{
		Name: "perturb",
		// The sentence splitter, the tagger and the rules for names are all part of this version.
		Version: 1,
		Summary: "Make versions of each text with its words or scenes shuffled, its ending moved, or its characters renamed.",
		Doc: "The versions of `emma` are `emma/original`, `emma/shuffle_words` and so on, with the label `perturbation`. " +
			"A method that cannot change a text gives no version of it, and a warning. " +
			"[Does a rater read structure?](perturb.md) describes the methods.\n\n" +
			"```hcl\nstage \"perturb\" \"versions\" {\n  input   = segment.bins\n  methods = [\"shuffle_segments\", \"rename\"]\n}\n```",
		New: func() stage.Stage { return defaults() },
	}
}

func defaults() *Perturb {
	return &Perturb{Copies: 1, Seed: 1, WordsWithin: "all", Ending: 0.2}
}

// Perturb holds the stage's parameters.
type Perturb struct {
	Input   stage.Input `flow:"input,required" doc:"Texts, or a segment stage. Segments keep their identity in every version, so that their ratings can be compared."`
	Methods []string    `flow:"methods" doc:"Any of shuffle_words, shuffle_sentences, shuffle_segments, shuffle_scenes, move_ending, delete_words and rename. The default is all that suit the input."`
	Copies  int         `flow:"copies" min:"1" max:"1000" doc:"How many versions each random method makes."`
	Seed    int         `flow:"seed" doc:"The random seed. Each id and method gets its own random numbers."`

	WordsWithin  string     `flow:"words_within" enum:"all,paragraph,sentence" doc:"For shuffle_words: how far a word may move. With all, it may go anywhere in its text or segment."`
	ScenePattern string     `flow:"scene_pattern" doc:"For shuffle_scenes: a regular expression (RE2) for the line between two scenes. By default it is a row of stars or dashes, a number, or a heading."`
	Ending       float64    `flow:"ending" min:"0.01" max:"0.99" doc:"For move_ending: the share of the words that is the ending."`
	MoveTo       float64    `flow:"move_to" min:"0" max:"0.99" doc:"For move_ending: the share of the rest that comes before the moved ending. 0 is the start."`
	Lexicon      stage.File `flow:"lexicon" doc:"For delete_words: a lexicon of your own, in any layout that feature reads."`
	Classes      []string   `flow:"classes" doc:"For delete_words: which classes of your lexicon to delete, by default all. Without a lexicon, which built-in lexicons, by default threat."`
}

// A method is one way to alter a text.
type method struct {
	name string
	// random methods give a version for each of the copies. reorders says that the method moves whole segments.
	random, reorders bool
	apply            func(*source, randomness) (version, error)
}

// randomness gives the random numbers for one of a version's passages, so that editing one does not reshuffle another.
type randomness func(passage int) *stats.Rand

var methods = []method{
	{name: "shuffle_words", random: true, apply: (*source).shuffleWords},
	{name: "shuffle_sentences", random: true, apply: (*source).shuffleSentences},
	{name: shuffleSegments, random: true, reorders: true, apply: (*source).shuffleSegments},
	{name: "shuffle_scenes", random: true, reorders: true, apply: (*source).shuffleScenes},
	{name: "move_ending", reorders: true, apply: (*source).moveEnding},
	{name: deleteWords, apply: (*source).deleteWords},
	{name: rename, random: true, apply: (*source).rename},
}

func methodNames() (names []string) {
	for _, m := range methods {
		names = append(names, m.name)
	}
	return names
}

// A noChangeError says why a method cannot change a text.
type noChangeError string

func (e noChangeError) Error() string { return string(e) }

// Spec implements stage.Stage.
func (p *Perturb) Spec() stage.Spec {
	return stage.Spec{
		Splits: true,
		Labels: []string{stage.IDLabel, stage.ParentLabel, stage.WholeLabel, text.LanguageLabel},
		Results: []stage.Result{
			{Name: "versions", Doc: "An item for each version. Segments gain the column `original`, their number in the original."},
			{Name: changesResult, Doc: "For each text, a row for each `version` that was asked for: `perturbation`, " +
				"`status` (`changed`, or why there is no such version), the `count` of what was moved, deleted or " +
				"renamed, and the new `names`."},
		},
	}
}

// Validate implements stage.Validator.
func (p *Perturb) Validate() error {
	var problems stage.Problems
	for _, name := range p.Methods {
		problems.AddIf(!slices.Contains(methodNames(), name), "methods", "there is no method %q (there are %s)", name,
			strings.Join(methodNames(), ", "))
	}
	if p.Lexicon == "" {
		for _, name := range p.Classes {
			problems.AddIf(!slices.Contains(text.LexiconNames(), name), "classes",
				"no built-in lexicon is named %q (there are %s); for one of your own, set lexicon", name,
				strings.Join(text.LexiconNames(), ", "))
		}
	}
	_, err := regexp.Compile(p.ScenePattern)
	problems.AddIf(err != nil, "scene_pattern", "%v", err)
	return errors.Join(problems...)
}

func (p *Perturb) uses(method string) bool {
	return len(p.Methods) == 0 || slices.Contains(p.Methods, method)
}

// Probe implements stage.Prober. It keys the built-in lexicons that are in use.
func (p *Perturb) Probe(context.Context, stage.Files) (stage.Facts, error) {
	var inUse []string
	if p.uses(rename) {
		inUse = append(inUse, "title", "place", "not_name", "speech")
	}
	if p.uses(deleteWords) && p.Lexicon == "" {
		inUse = append(inUse, p.builtinLexicons()...)
	}
	return stage.Facts{Keyed: wordlist.BuiltinDigests(inUse...)}, nil
}

// Run implements stage.Stage.
func (p *Perturb) Run(ctx context.Context, t stage.Task) error {
	item, err := stage.One(t, p.Input)
	if err != nil {
		return err
	}
	s, err := p.newSource(t, item)
	if err != nil {
		return err
	}
	if err := s.emit(t, item, original, original, s.inOrder(s.passages)); err != nil {
		return err
	}
	changes := stage.NewTable("version", methodLabel, "status", "count", "names")
	for _, m := range methods {
		if !p.uses(m.name) || m.name == shuffleSegments && !s.segmented && len(p.Methods) == 0 {
			continue
		}
		for n := 1; n == 1 || m.random && n <= p.Copies; n++ {
			if err := errors.Join(ctx.Err(), s.makeVersion(t, item, m, n, changes)); err != nil {
				return err
			}
		}
	}
	return stage.EmitTable(t, changesResult, changes)
}

// makeVersion emits a method's nth version, if it differs from the original, and adds its row to changes.
func (s *source) makeVersion(t stage.Task, item stage.Item, m method, n int, changes *stage.Table) error {
	name := m.name
	if n > 1 {
		name = fmt.Sprintf("%s-%d", name, n)
	}
	v, err := m.apply(s, func(passage int) *stats.Rand { return stats.NamedRand(s.Seed, item.ID+"/"+name, passage) })
	if err == nil && slices.Equal(v.passages, s.passages) {
		err = noChangeError("too short")
	}
	var reason noChangeError
	switch {
	case errors.As(err, &reason):
		if n == 1 {
			t.Warn("%s gives no version: %s", m.name, reason)
		}
		changes.Append(name, m.name, string(reason), 0, "")
		return nil
	case err != nil:
		return fmt.Errorf("%s: %w", m.name, err)
	}
	changes.Append(name, m.name, statusChanged, v.count, v.names)
	return s.emit(t, item, name, m.name, v)
}

// emit emits a version, labelled as a part of its text. Tests and samples then keep a text's versions together.
func (s *source) emit(t stage.Task, of stage.Item, name, method string, v version) error {
	labels := map[string]string{methodLabel: method}
	if whole := cmp.Or(of.Labels[stage.WholeLabel], of.Labels[stage.ParentLabel]); whole != "" {
		labels[stage.WholeLabel] = whole
	}
	return t.Emit(stage.Main, stage.Item{ID: name, Labels: labels, Value: s.value(v)})
}
