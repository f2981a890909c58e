// Package feature is the stage kind that counts lexical, semantic and narrative features in each segment.
package feature

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/text"
	"github.com/flow/flow/internal/wordlist"
)

const (
	matchesResult  = "matches"
	coverageResult = "coverage"
)

// Kind is the "feature" stage.
func Kind() stage.Kind {
	return stage.Kind{
		Name: "feature",
		// The sentence splitter, the tagger and the rules of inflection are all part of this version.
		Version: 3,
		Summary: "Count lexical, semantic and narrative features in each segment, and the words of your own lexicons.",
		Doc: "Gives each story a table with a row for each segment: `segment`, `start`, `end`, `position`, and 50 features " +
			"named `lex_`, `sem_` and `nar_`. [Measuring suspense](suspense.md) defines each, and says which " +
			"are left empty for a text that is not English. [Your own lexicons](lexicons.md) has the layouts of a lexicon. " +
			"With lexicons of your own there is a third result, `coverage`: how much of each text they found.\n\n" +
			"```hcl\nstage \"feature\" \"hand\" {\n  input          = segment.bins\n  lexicons       = { threat = \"my-threat.txt\" }\n" +
			"  extra_lexicons = { money = \"money.txt\" }\n}\n```",
		New: func() stage.Stage { return &Feature{} },
	}
}

// Feature holds the stage's parameters.
type Feature struct {
	Input         stage.Input           `flow:"input,required" doc:"The segments."`
	Lexicons      map[string]stage.File `flow:"lexicons" doc:"Files that replace built-in lexicons, by name."`
	ExtraLexicons map[string]stage.File `flow:"extra_lexicons" doc:"Further lexicons, by name: lists of words, or tables with scores or classes. Each adds the column sem_NAME, or sem_NAME_CLASS for each class."`
	VAD           stage.File            `flow:"vad" doc:"Your copy of the NRC-VAD lexicon, which may not be redistributed. It adds the column sem_arousal_vad."`
}

// Spec implements stage.Stage.
func (f *Feature) Spec() stage.Spec {
	spec := stage.Spec{Labels: []string{text.LanguageLabel}, Results: []stage.Result{
		{Name: "features", Role: "features", Doc: "A row for each segment."},
		{Name: matchesResult, Role: "matches",
			Doc: "A row for each word that a sem_ feature counted: segment, lexicon, word, " +
				"and offset (the characters before it in the segment's text)."},
	}}
	if f.hasUserLexicons() {
		spec.Results = append(spec.Results, stage.Result{Name: coverageResult, Doc: "A row for each of your lexicons."})
	}
	return spec
}

func (f *Feature) hasUserLexicons() bool { return len(f.Lexicons)+len(f.ExtraLexicons) > 0 }

// Validate implements stage.Validator.
func (f *Feature) Validate() error {
	var errs []error
	builtin := text.LexiconNames()
	for _, name := range slices.Sorted(maps.Keys(f.Lexicons)) {
		if !slices.Contains(builtin, name) {
			errs = append(errs, stage.Invalid("lexicons",
				"no built-in lexicon is named %q (there are %s); a new one goes in extra_lexicons",
				name, strings.Join(builtin, ", ")))
		}
	}
	for _, name := range slices.Sorted(maps.Keys(f.ExtraLexicons)) {
		switch {
		case slices.Contains(builtin, name):
			errs = append(errs, stage.Invalid("extra_lexicons",
				"%q is built in: replace it in lexicons, or choose another name", name))
		case slices.Contains([]string{"negative", "valence", "arousal_lex", "arousal_vad"}, name):
			errs = append(errs, stage.Invalid("extra_lexicons", "the column sem_%s is taken: choose another name", name))
		case !regexp.MustCompile(`^[\pL\pN_]+$`).MatchString(name):
			errs = append(errs, stage.Invalid("extra_lexicons",
				"%q names a column, so it may hold only letters, digits and _", name))
		}
	}
	return errors.Join(errs...)
}

// Probe implements stage.Prober. It keys the built-in lexicons that are in use.
func (f *Feature) Probe(context.Context, stage.Files) (stage.Facts, error) {
	inUse := slices.DeleteFunc(text.LexiconNames(), func(name string) bool { return f.Lexicons[name] != "" })
	return stage.Facts{Keyed: wordlist.BuiltinDigests(inUse...)}, nil
}

// Run implements stage.Stage.
func (f *Feature) Run(ctx context.Context, t stage.Task) error {
	lists, err := stage.Once(t, func() (*wordLists, error) { return f.load(t) })
	if err != nil {
		return err
	}
	segments, err := readSegments(t, f.Input)
	if err != nil {
		return err
	}
	texts := make([]string, len(segments))
	for i, segment := range segments {
		texts[i] = segment.Text
	}
	label := t.Items(f.Input)[0].Labels[text.LanguageLabel]
	language := text.LanguageOf(label, texts...)
	if !language.MayBeEnglish() {
		t.Warn("%s, so the features that know only English are empty%s", text.WhyNotEnglish(label, texts...),
			lists.englishNote())
	}
	results := make([]segmentResult, len(segments))
	err = t.Parallel(len(segments), func(i int) error {
		results[i] = lists.read(language, texts[i])
		return ctx.Err()
	})
	if err != nil {
		return err
	}
	addNameFeatures(results, language)
	if err := emit(t, segments, results); err != nil || !f.hasUserLexicons() {
		return err
	}
	return stage.EmitTable(t, coverageResult, lists.coverage(language, results))
}

func readSegments(t stage.Task, input stage.Input) ([]text.Segment, error) {
	rows, err := stage.TableOf(t, input)
	if err != nil {
		return nil, fmt.Errorf("%w: input must be a segment stage", err)
	}
	return text.ReadSegments(rows)
}

func emit(t stage.Task, segments []text.Segment, results []segmentResult) error {
	names := results[0].features.names
	for i, name := range names {
		if slices.Contains(names[:i], name) {
			return fmt.Errorf("extra_lexicons: two columns would be named %s; give the lexicon another name", name)
		}
	}
	features := text.SegmentTable(names...)
	matches := stage.NewTable("segment", "lexicon", "word", "offset")
	for i, r := range results {
		features.Append(segments[i].Row(r.features.values...)...)
		for _, m := range r.matches {
			matches.Append(segments[i].Number, m.lexicon, m.word, m.offset)
		}
	}
	return errors.Join(stage.EmitTable(t, stage.Main, features), stage.EmitTable(t, matchesResult, matches))
}
