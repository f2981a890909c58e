package feature

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/text"
	"github.com/flow/flow/internal/wordlist"
)

// wordLists are a stage's lexicons, parsed once for all of its tasks.
type wordLists struct {
	named map[string]*lexicon
	// userSupplied names the lexicons that the user gave, and extra those of them that replace no built-in one.
	userSupplied, extra []string
	arousal             *text.Norms
}

type lexicon struct {
	*text.Dictionary
	// english means that the lexicon's words are English, so that it does not apply to texts in other languages.
	userSupplied, english bool
	// names holds each class's column name without "sem_": the lexicon's name and the class, as in liwc_anger.
	names []string
	// polarity, if not nil, holds the weight of each class in the lexicon's overall score.
	polarity []float64
}

func (l *lexicon) appliesTo(language text.Language) bool {
	return !l.english || language.MayBeEnglish()
}

func (f *Feature) load(t stage.Task) (*wordLists, error) {
	lists := &wordLists{named: map[string]*lexicon{}, extra: slices.Sorted(maps.Keys(f.ExtraLexicons))}
	for _, name := range append(text.LexiconNames(), lists.extra...) {
		file, isExtra := cmp.Or(f.Lexicons[name], f.ExtraLexicons[name]), slices.Contains(lists.extra, name)
		if file == "" && !isExtra {
			lists.named[name] = &lexicon{Dictionary: &text.Dictionary{Lexicon: text.BuiltinLexicon(name)}, english: true}
			continue
		}
		l, err := loadLexicon(t, name, file)
		if err != nil {
			return nil, err
		}
		if !isExtra && !l.IsList() {
			return nil, fmt.Errorf("%s has scores or classes, so it cannot replace the list %s: name it in extra_lexicons",
				file, name)
		}
		lists.named[name] = l
		// The lists title, place and not_name only help to classify names, so coverage leaves them out.
		if isExtra || !slices.Contains([]string{"title", "place", "not_name"}, name) {
			lists.userSupplied = append(lists.userSupplied, name)
		}
	}
	var err error
	if f.VAD != "" {
		lists.arousal, err = parseFile(t, f.VAD, text.ParseArousal)
	}
	return lists, err
}

func loadLexicon(t stage.Task, name string, file stage.File) (*lexicon, error) {
	d, err := parseFile(t, file, text.ParseDictionary)
	if err != nil {
		return nil, err
	}
	if d.Len() == 0 {
		t.Warn("the lexicon %s has no entries, so it counts nothing", name)
	} else if warning := d.Warning(); warning != "" {
		t.Warn("the lexicon %s, %s", name, warning)
	}
	l := &lexicon{Dictionary: d, userSupplied: true, english: d.IsEnglish(), polarity: d.Polarity()}
	for _, class := range d.Classes {
		if class != "" {
			class = "_" + class
		}
		l.names = append(l.names, name+class)
	}
	return l, nil
}

func parseFile[T any](files stage.Files, file stage.File, parse func([]byte) (*T, error)) (*T, error) {
	data, err := files.Read(file)
	if err != nil {
		return nil, err
	}
	return wordlist.Parse(string(file), data, parse)
}

// englishNote names the user's lexicons that are English, for the warning about a text that is not.
func (l *wordLists) englishNote() string {
	english := slices.DeleteFunc(slices.Clone(l.userSupplied), func(name string) bool { return !l.named[name].english })
	if len(english) == 0 {
		return ""
	}
	return ", and so are those of your English lexicons: " + strings.Join(english, ", ")
}

// coverage says how much of a text each of the user's lexicons found, and how much of the lexicon the text used.
func (l *wordLists) coverage(language text.Language, results []segmentResult) *stage.Table {
	rows := stage.NewTable("lexicon", "entries", "entries_found", "words", "words_found", "coverage")
	for _, name := range l.userSupplied {
		entries, words, wordsFound := map[int]bool{}, 0, 0
		for _, r := range results {
			words += r.words
			for _, f := range r.found[name] {
				entries[f.entry] = true
				wordsFound += f.words
			}
		}
		if lexicon := l.named[name]; lexicon.appliesTo(language) {
			rows.Append(name, lexicon.Len(), len(entries), words, wordsFound, share(wordsFound, words))
		} else {
			rows.Append(name, lexicon.Len(), nil, words, nil, nil)
		}
	}
	return rows
}
