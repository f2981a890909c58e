package tabular

import (
	"bytes"
	"encoding/csv"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/flow/flow/table"
)

func TestTablesAndBatchesAreWrittenCellForCell(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	parts := []string{"a", "é", ",", "\t", `"`, "\r", "\n", " ", "\u00a0", "\u2003", `\`, ".", "=", "-", "1", "@", "\xff"}
	others := []any{nil, true, false, -0.5, 1e30, 7.0}
	for range 2000 {
		style := Style{NoHeader: true, NoFormulas: random.IntN(2) == 0, Missing: []string{"", "-x", "n,a"}[random.IntN(3)]}
		format, want := CSV, &bytes.Buffer{}
		oracle := csv.NewWriter(want)
		if random.IntN(2) == 0 {
			format, oracle.Comma = TSV, '\t'
		}
		rows := table.New([]string{"a", "b", "c"}[:1+random.IntN(3)]...)
		for range 4 {
			var row []any
			var texts []string
			for range rows.Columns {
				var typed strings.Builder
				for range random.IntN(4) {
					typed.WriteString(parts[random.IntN(len(parts))])
				}
				var cell any = typed.String()
				if random.IntN(4) == 0 {
					cell = others[random.IntN(len(others))]
				}
				if row = append(row, cell); cell == nil {
					cell = style.Missing
				}
				if text, ok := cell.(string); ok && style.NoFormulas && isFormula(text) {
					cell = "'" + text
				}
				texts = append(texts, table.Format(cell))
			}
			if rows.Rows = append(rows.Rows, row); len(texts) == 1 && texts[0] == "" {
				want.WriteString("\"\"\n")
			} else if err := oracle.WriteAll([][]string{texts}); err != nil {
				t.Fatal(err)
			}
		}
		if got, err := Encode(format, rows, style); err != nil || string(got) != want.String() {
			t.Fatalf("Encode gives %q, %v, and should give %q", got, err, want)
		}
		stored, err := rows.Encode()
		if err != nil {
			t.Fatal(err)
		}
		var got []byte
		for _, batch := range table.Batches(stored, 3) {
			got = AppendBatch(got, format, batch, style)
		}
		if string(got) != want.String() {
			t.Fatalf("AppendBatch gives %q, and should give %q", got, want)
		}
	}
}
