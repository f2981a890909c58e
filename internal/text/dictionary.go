package text

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"
)

const (
	maxClasses = 1000
	// maxTablePhrase is the most tokens in an entry of a table. It is above maxPhrase, because a table has one entry
	// in each row, so entries cannot run together.
	maxTablePhrase = 32
)

// A Dictionary is a user's lexicon, in which each entry may have a score, or belong to classes. A plain list has one
// class with no name.
type Dictionary struct {
	*Lexicon
	// Classes are the names of the classes or columns of scores, in a form that suits a column's name.
	Classes []string
	// Weighted is true if entries have scores, and do not only belong to classes.
	Weighted bool
	// weights holds each entry's weights. It is nil for a plain list.
	weights [][]Weight
}

// A Weight is an entry's value in one of the Classes. It is 1 if the entry only belongs to the class.
type Weight struct {
	Class int
	Value float64
}

var memberOfList = []Weight{{Value: 1}}

// Weights returns the weights of a match's entry.
func (d *Dictionary) Weights(entry int) []Weight {
	if d.IsList() {
		return memberOfList
	}
	return d.weights[entry]
}

// Class returns the index in Classes of a class, however its name is typed, or -1.
func (d *Dictionary) Class(typed string) int { return slices.Index(d.Classes, columnName(typed)) }

// IsList reports whether the dictionary is a plain list of words.
func (d *Dictionary) IsList() bool { return d.weights == nil }

// Polarity returns what each class adds to an overall score, or nil unless there is a positive and a negative class.
func (d *Dictionary) Polarity() []float64 {
	find := func(names ...string) int {
		return slices.IndexFunc(d.Classes, func(class string) bool { return slices.Contains(names, class) })
	}
	positive := find("positive", "posemo", "tone_pos", "positiv", "positif", "positivo")
	negative := find("negative", "negemo", "tone_neg", "negativ", "négatif", "negativo")
	if positive < 0 || negative < 0 {
		return nil
	}
	signs := make([]float64, len(d.Classes))
	signs[positive], signs[negative] = 1, -1
	for _, weights := range d.weights {
		if slices.ContainsFunc(weights, func(w Weight) bool { return w.Class == negative && w.Value < 0 }) {
			signs[negative] = 1 // The scores carry their own sign.
		}
	}
	return signs
}

// ParseDictionary reads a LIWC dictionary, a table of words with scores or classes, or a list as ParseLexicon does.
func ParseDictionary(data []byte) (*Dictionary, error) {
	lines, err := decodeLines(data)
	if err != nil {
		return nil, err
	}
	var b dictionaryBuilder
	if isLIWC(lines) {
		err = b.readLIWC(lines)
	} else if t := findWordTable(lines); t != nil {
		err = b.readTable(t)
	} else {
		list, err := ParseLexicon(data)
		return &Dictionary{Lexicon: list, Classes: []string{""}}, err
	}
	if err != nil {
		return nil, err
	}
	return b.finish()
}

// A dictionaryBuilder collects what a file says about its words.
type dictionaryBuilder struct {
	classes []string
	// positions maps a class as it was typed to its position in classes.
	positions   map[string]int
	wordWeights []wordWeight
	// scored is true if the values are scores, and not just 0 or 1 for membership of a class.
	scored   bool
	warnings []string
	// skipped holds the lines that cannot be used.
	skipped []int
}

type wordWeight struct {
	line int
	word string
	Weight
}

// class returns the position of a class, and adds it if it is new.
func (b *dictionaryBuilder) class(line int, typed string) (int, error) {
	if at, ok := b.positions[typed]; ok {
		return at, nil
	}
	name := columnName(typed)
	at := slices.Index(b.classes, name)
	if at < 0 {
		at, b.classes = len(b.classes), append(b.classes, name)
	}
	if at == maxClasses {
		return 0, fmt.Errorf("line %d: a lexicon may have at most %d classes", line, maxClasses)
	}
	if b.positions == nil {
		b.positions = map[string]int{}
	}
	b.positions[typed] = at
	return at, nil
}

// columnName turns "Positive Emotion" into "positive_emotion".
func columnName(typed string) string {
	return strings.Join(strings.FieldsFunc(Fold(typed), func(r rune) bool {
		return !isAlphanumeric(r) && !unicode.IsMark(r)
	}), "_")
}

func (b *dictionaryBuilder) add(line int, word, class string, value float64) error {
	at, err := b.class(line, class)
	b.wordWeights = append(b.wordWeights, wordWeight{line, word, Weight{at, value}})
	b.scored = b.scored || value != 0 && value != 1
	return err
}

// finish builds the dictionary. An entry that is listed twice in one class gets the mean of its weights.
func (b *dictionaryBuilder) finish() (*Dictionary, error) {
	d := &Dictionary{Lexicon: &Lexicon{}, Classes: b.classes, Weighted: b.scored}
	entries, timesListed := map[string]int{}, map[[2]int]float64{}
	for _, f := range b.wordWeights {
		if f.Value == 0 && !b.scored {
			continue
		}
		entry, ok := d.entryFor(f.word, entries)
		if !ok {
			b.skipped = append(b.skipped, f.line)
			continue
		}
		listing := [2]int{entry, f.Class}
		timesListed[listing]++
		weights := d.weights[entry]
		if at := slices.IndexFunc(weights, func(w Weight) bool { return w.Class == f.Class }); at >= 0 {
			weights[at].Value += (f.Value - weights[at].Value) / timesListed[listing]
		} else {
			d.weights[entry] = append(weights, f.Weight)
		}
	}
	if d.Len() == 0 {
		return nil, errors.New("the file has no word with a score or a class")
	}
	slices.Sort(b.skipped)
	if len(b.skipped) > 0 {
		b.warnings = append(b.warnings, fmt.Sprintf(
			"line %d: an entry that is not a word or phrase, such as an emoticon or a rule, is left out (%d in all)",
			b.skipped[0], len(slices.Compact(b.skipped))))
	}
	d.warning = strings.Join(b.warnings, "; ")
	return d, nil
}

// entryFor returns a word's entry, and adds it if it is new. Such entries are not inflected, because published
// lexicons list each form, often with a score of its own.
func (d *Dictionary) entryFor(word string, entries map[string]int) (entry int, ok bool) {
	word, isPrefix := strings.CutSuffix(strings.TrimPrefix(Fold(word), "="), "*")
	phrase := phraseOf(word)
	if !strings.ContainsFunc(word, unicode.IsLetter) || strings.ContainsFunc(word, isNotInWords) ||
		!isAlphanumeric(firstRune(word)) && !isClitic(word) || strings.HasSuffix(word, "-") ||
		len(phrase) > maxTablePhrase || isPrefix && len(phrase) > 1 && !IsIdeograph(lastRune(word)) {
		return 0, false
	}
	isPrefix = isPrefix && len(phrase) == 1
	key := strings.Join(phrase, " ")
	if isPrefix {
		key += "*"
	}
	if entry, ok := entries[key]; ok {
		return entry, true
	}
	entries[key], d.weights = d.Len(), append(d.weights, nil)
	if isPrefix {
		d.addPrefix(phrase[0])
	} else {
		d.add(phrase, true)
	}
	return entries[key], true
}

func isNotInWords(r rune) bool {
	return !isAlphanumeric(r) && !unicode.IsMark(r) && !isSpace(r) && !strings.ContainsRune("'-.,&", r)
}
