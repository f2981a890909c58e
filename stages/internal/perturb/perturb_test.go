package perturb

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/engine/stage/stagetest"
	"github.com/flow/flow/internal/stats/statstest"
	"github.com/flow/flow/internal/text"
)

func using(methods ...string) *Perturb {
	p := defaults()
	p.Input, p.Methods = "input", methods
	return p
}

func run(t *testing.T, p *Perturb, id string, value stage.Value) *stagetest.Task {
	return stagetest.Run(t, p, stagetest.Inputs{"input": {{ID: id, Value: value}}})
}

// altered returns the one version of a text.
func altered(t *testing.T, p *Perturb, story string) string {
	t.Helper()
	task := run(t, p, "tale", stage.FromText(story))
	texts, err := task.Table("versions").Strings("text")
	if err != nil || len(texts) != 2 || texts[0] != story {
		t.Fatalf("versions %q, %v; warnings %q", texts, err, task.Warnings)
	}
	return texts[1]
}

func segments(texts ...string) stage.Value {
	rows, n := text.SegmentTable("text"), float64(len(texts))
	for i, passage := range texts {
		rows.Append(i+1, float64(i)/n, float64(i+1)/n, (float64(i)+0.5)/n, passage)
	}
	return stage.FromTable(rows)
}

func sortedWords(passage string) (words []string) {
	for _, word := range text.Words(passage) {
		words = append(words, word.In(passage))
	}
	slices.Sort(words)
	return words
}

// Two things have only one other order, so these results do not depend on the seed.
func TestEachMethodOnAText(t *testing.T) {
	for _, c := range []struct{ method, story, want string }{
		{"shuffle_words", "Night fell.", "fell. Night"},
		{"shuffle_sentences", "Mr. Lee ran.\n\nIt rained!\n", "It rained!\n\nMr. Lee ran.\n"},
		{"shuffle_sentences", "他走了。她笑了！", "她笑了！他走了。"},
		{"shuffle_sentences", "Er kam am 3. Mai, und es war nicht so kalt. Sie ist mit dem Hund in die Stadt gegangen.",
			"Sie ist mit dem Hund in die Stadt gegangen. Er kam am 3. Mai, und es war nicht so kalt."},
		{"shuffle_scenes", "A day.\n\nNoon.\n\n* * *\n\nA night.\n", "A night.\n\n* * *\n\nA day.\n\nNoon.\n"},
		{"shuffle_scenes", "# One\n\nA day.\n\nII.\n\nA night.", "# One\n\nA night.\n\nII.\n\nA day."},
		{"shuffle_scenes", "A day.\r\n\r\nCHAPTER 2\r\n\r\nA night.", "A night.\r\n\r\nCHAPTER 2\r\n\r\nA day."},
		{"move_ending", "One ran. Two ran. Three ran. Four ran. Five ran.", "Five ran. One ran. Two ran. Three ran. Four ran."},
		{"delete_words", "Danger came. The blood-red knife's edge killed, and he saw \"blood on it\".",
			"came. The red edge, and he saw \"on it\"."},
	} {
		if got := altered(t, using(c.method), c.story); got != c.want {
			t.Errorf("%s gives %q, want %q", c.method, got, c.want)
		}
	}
}

func TestOptions(t *testing.T) {
	lexicon := filepath.Join(t.TempDir(), "mood.csv")
	if err := os.WriteFile(lexicon, []byte("word,class\nglad,Good Mood\nsad,bad\ngrim,bad\n"), 0o666); err != nil {
		t.Fatal(err)
	}
	for _, c := range []struct {
		method, story, want string
		set                 func(*Perturb)
	}{
		{"shuffle_words", "Night fell. Owls flew.", "fell. Night flew. Owls", func(p *Perturb) { p.WordsWithin = "sentence" }},
		{"shuffle_words", "Night fell\n\nOwls flew", "fell Night\n\nflew Owls", func(p *Perturb) { p.WordsWithin = "paragraph" }},
		{"shuffle_scenes", "Day.\nCUT\nNight.", "Night.\nCUT\nDay.", func(p *Perturb) { p.ScenePattern = "^CUT$" }},
		{"move_ending", "Al ran. Bo ran. Cy ran. Di ran.", "Al ran. Cy ran. Di ran. Bo ran.",
			func(p *Perturb) { p.Ending, p.MoveTo = 0.5, 0.5 }},
		{"delete_words", "So glad and sad now.", "So and now.", func(p *Perturb) { p.Lexicon = stage.File(lexicon) }},
		{"delete_words", "So glad and sad now.", "So and sad now.",
			func(p *Perturb) { p.Lexicon, p.Classes = stage.File(lexicon), []string{"Good Mood"} }},
	} {
		p := using(c.method)
		c.set(p)
		if got := altered(t, p, c.story); got != c.want {
			t.Errorf("%s gives %q, want %q", c.method, got, c.want)
		}
	}
}

func TestRenamingIsConsistentAndChangesOnlyPersons(t *testing.T) {
	const layout = `Mr. %[1]s %[2]s lived in London. "Come, %[3]s," said %[2]s. But %[3]s said no, but softly. ` +
		`"%[4]s!" Will you take %[1]s's hat? I will.`
	got := altered(t, using(rename), fmt.Sprintf(layout, "John", "Harker", "Will", "HARKER"))
	names := regexp.MustCompile(`Mr\. (\w+) (\w+) .*Come, (\w+)`).FindStringSubmatch(got)
	if names == nil || got != fmt.Sprintf(layout, names[1], names[2], names[3], strings.ToUpper(names[2])) ||
		len(slices.Compact(slices.Sorted(slices.Values(append(names[1:], "John", "Harker", "Will"))))) != 6 {
		t.Error(got)
	}
}

func TestAMethodThatCannotChangeATextGivesNoVersion(t *testing.T) {
	for story, want := range map[string][]any{
		"Rain.":   {"too short", "too short", "no scenes", "too short", "no listed words", "no names"},
		"Murder!": {"too short", "too short", "no scenes", "too short", "only listed words", "no names"},
		"Und dann ist der Mann mit dem Hund in die Stadt gegangen, aber es war nicht so kalt wie im Winter.": {
			"changed", "too short", "no scenes", "too short", "not English", "not English"},
	} {
		task := run(t, using(), "tale", stage.FromText(story))
		statstest.Columns{"status": want}.Check(t, task.Table(changesResult), 0)
		if versions := len(task.Table("versions").Rows) - 1; versions+len(task.Warnings) != len(want) {
			t.Errorf("%d versions, and the warnings %q", versions, task.Warnings)
		}
	}
}

var parts = []string{"One came in. He sat down.", "Two left. * is a star.\n\n* * *", "Three woke up. She ran far.",
	"Four slept. All was still.", "IV\n\nFive rose. The sun shone."}

func TestSegmentsKeepTheirWordsAndCanBeTraced(t *testing.T) {
	p := using("shuffle_words", "shuffle_sentences", shuffleSegments, "shuffle_scenes", "move_ending")
	p.Copies = 20
	versions := run(t, p, "tale", segments(parts...)).Results["versions"]
	if len(versions) != 1+4*20+1 {
		t.Fatalf("%d versions", len(versions))
	}
	for _, item := range versions {
		rows, _ := item.Value.Table()
		read, err := text.ReadSegments(rows)
		origins, _ := rows.Floats(originalColumn)
		if err != nil || !slices.Equal(slices.Sorted(slices.Values(origins)), []float64{1, 2, 3, 4, 5}) || read[4].End != 1 {
			t.Fatalf("%s: %v, %v", item.ID, rows.Rows, err)
		}
		for i, segment := range read {
			if !slices.Equal(sortedWords(segment.Text), sortedWords(parts[int(origins[i])-1])) {
				t.Errorf("%s: segment %v has become %q", item.ID, origins[i], segment.Text)
			}
		}
		switch order := fmt.Sprint(origins); item.Labels[methodLabel] {
		case "shuffle_scenes":
			if !strings.Contains(order, "1 2") || !strings.Contains(order, "3 4") || slices.IsSorted(origins) {
				t.Errorf("the scenes have the order %s", order)
			}
		case "move_ending":
			if order != "[5 1 2 3 4]" {
				t.Errorf("with the ending moved, the order is %s", order)
			}
		}
	}
}

func TestRandomnessDependsOnTheSeedAndIDAlone(t *testing.T) {
	shuffled := func(seed int, id, first string) string {
		p := using("shuffle_words")
		p.Seed = seed
		texts, _ := run(t, p, id, segments(first, "a b c d e f g h i j k")).Table("versions").Strings("text")
		return texts[3]
	}
	usual := shuffled(1, "tale", "one two")
	if shuffled(1, "tale", "one two three four") != usual {
		t.Error("an edit to one segment reshuffled another")
	}
	if shuffled(2, "tale", "one two") == usual || shuffled(1, "other", "one two") == usual {
		t.Error("another seed or id gave the same order")
	}
}

func TestRefusals(t *testing.T) {
	windows := text.SegmentTable("text")
	windows.Append(1, 0.0, 0.6, 0.3, "a b c")
	windows.Append(2, 0.4, 1.0, 0.7, "c d e")
	for want, c := range map[string]struct {
		p     *Perturb
		value stage.Value
	}{
		"segments overlap":              {using(), stage.FromTable(windows)},
		"input must be a segment stage": {using(shuffleSegments), stage.FromText("a b")},
		`no method "shuffle"`:           {using("shuffle"), stage.FromText("a b")},
		"no words":                      {using(), stage.FromText("* * *")},
	} {
		_, err := stagetest.Try(t, c.p, stagetest.Inputs{"input": {{ID: "tale", Value: c.value}}})
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %s", err, want)
		}
	}
}
