package perturb

import (
	"fmt"
	"slices"
	"strings"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/text"
	"github.com/flow/flow/internal/wordlist"
)

const notEnglish = noChangeError("not English")

// A deletion is the lexicon whose words delete_words removes.
type deletion struct {
	*text.Dictionary
	english bool // An English lexicon is not applied to a text in another language.
	// classes holds the indices of the classes to delete. If it is empty, all entries are deleted.
	classes []int
}

func (p *Perturb) builtinLexicons() []string {
	if len(p.Classes) == 0 {
		return []string{"threat"}
	}
	return p.Classes
}

func (p *Perturb) loadDeletion(t stage.Task) (*deletion, error) {
	if p.Lexicon == "" {
		var lists []string
		for _, name := range p.builtinLexicons() {
			lists = append(lists, text.BuiltinLexiconSource(name))
		}
		lexicon, err := text.ParseLexicon([]byte(strings.Join(lists, "\n")))
		return &deletion{Dictionary: &text.Dictionary{Lexicon: lexicon}, english: true}, err
	}
	data, err := t.Read(p.Lexicon)
	if err != nil {
		return nil, err
	}
	dictionary, err := wordlist.Parse(string(p.Lexicon), data, text.ParseDictionary)
	if err != nil {
		return nil, err
	}
	if warning := dictionary.Warning(); warning != "" {
		t.Warn("%s, %s", p.Lexicon, warning)
	}
	d := &deletion{Dictionary: dictionary, english: dictionary.IsEnglish()}
	for _, name := range p.Classes {
		class := dictionary.Class(name)
		if class < 0 {
			return nil, fmt.Errorf("classes: %s has no class %q (it has %q)", p.Lexicon, name, dictionary.Classes)
		}
		d.classes = append(d.classes, class)
	}
	return d, nil
}

func (d *deletion) deletes(entry int) bool {
	return len(d.classes) == 0 || slices.ContainsFunc(d.Weights(entry), func(w text.Weight) bool {
		return w.Value != 0 && slices.Contains(d.classes, w.Class)
	})
}

func (s *source) deleteWords(randomness) (version, error) {
	if s.deletion.english && !s.language.MayBeEnglish() {
		return version{}, notEnglish
	}
	v := s.rewrite(func(i int, passage string) (string, int) {
		tokens := s.analyze()[i].Tokens
		var spans []text.Span
		for _, match := range s.deletion.FindIn(s.language, tokens) {
			if !s.deletion.deletes(match.Entry) {
				continue
			}
			if match.End < len(tokens) && tokens[match.End].Class == text.Clitic {
				match.End++ // the 's of "the murderer's hand"
			}
			spans = append(spans, text.Span{Start: tokens[match.First].Start, End: tokens[match.End-1].End})
		}
		return removeSpans(passage, spans), len(spans)
	})
	if v.count == 0 {
		return version{}, noChangeError("no listed words")
	}
	if !slices.ContainsFunc(v.passages, text.HasLetters) {
		return version{}, noChangeError("only listed words") // A rater would fail on a text with no words.
	}
	return v, nil
}

// removeSpans removes the spans from a passage, each with the hyphen or space that it would leave over.
func removeSpans(passage string, spans []text.Span) string {
	kept, at := make([]byte, 0, len(passage)), 0
	for _, span := range spans {
		kept = append(kept, passage[at:max(at, span.Start)]...)
		at = max(at, span.End)
		last := byte('\n')
		if len(kept) > 0 {
			last = kept[len(kept)-1]
		}
		switch rest := passage[at:]; {
		case strings.HasPrefix(rest, "-"):
			at++
		case last == ' ' || last == '-':
			kept = kept[:len(kept)-1]
		case strings.HasPrefix(rest, " ") && strings.IndexByte("\n\"'(", last) >= 0:
			at++
		}
	}
	if left := string(kept) + passage[at:]; strings.TrimSpace(left) != "" {
		return left
	}
	return "…" // A segment may not be empty.
}
