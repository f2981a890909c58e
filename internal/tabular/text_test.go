package tabular

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"
)

func TestEachTextGivesWhatEachWouldFormat(t *testing.T) {
	numbers := rapid.StringMatching(`-?(0|[1-9][0-9]{0,16})(\.0{0,7}[0-9]{1,9})?`)
	cells := []*rapid.Generator[string]{
		numbers, rapid.OneOf(numbers, rapid.SampledFrom([]string{"", "NA", " 7 ", "77", "77.0", "1e3", "+4"})),
		rapid.SampledFrom([]string{"TRUE", "false", ""}), rapid.SampledFrom([]string{"2024-02-01", "13/02/2024", ""}),
		rapid.SampledFrom([]string{" word ", "NA", "77", "1.50"}),
	}
	rapid.Check(t, func(t *rapid.T) {
		csv := "a,b,c,d,e\n"
		for range rapid.IntRange(1, 4).Draw(t, "rows") {
			var row []string
			for _, cell := range cells {
				row = append(row, cell.Draw(t, "cell"))
			}
			csv += strings.Join(row, ",") + "\n"
		}
		reader, err := Open("t.csv", inMemory([]byte(csv)), Options{Layout: Layout{Missing: []any{77.0}, HeaderRow: 1}})
		if err != nil {
			t.Fatal(err)
		}
		rows, _, _ := reader.All()
		want, notString := make([]string, len(cells)), make([]bool, len(cells))
		_ = reader.EachText(func(line int, texts []string, got []bool) error {
			FormatCells(rows.Rows[line-2], want, notString)
			for i := range texts {
				if !slices.Equal(texts, want) || texts[i] != "" && got[i] != notString[i] {
					t.Fatalf("line %d gives %q %v, and not %q %v", line, texts, got, want, notString)
				}
			}
			return nil
		})
	})
}
