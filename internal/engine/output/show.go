package output

import (
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/dustin/go-humanize"
	"golang.org/x/term"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/tabular"
	"github.com/flow/flow/table"
)

// shownWidth is where the table format cuts text, if there is more than one row.
const shownWidth = 60

// Show prints items as "csv", "json" or "table", and texts with their labels. The table format is for people. It prints
// a single text or document in full. Otherwise it cuts long text and rounds numbers to six figures.
func Show(w io.Writer, format string, items []stage.Item) error {
	as, known := map[string]tabular.Format{
		"": tabular.Aligned, "table": tabular.Aligned, "csv": tabular.CSV, "json": tabular.JSON,
	}[format]
	if !known {
		return fmt.Errorf("no format %q: use table, csv or json", format)
	}
	if as == tabular.Aligned && len(items) == 1 && items[0].Value.Type() != stage.TableType {
		return showWhole(w, items[0].Value)
	}
	items = slices.Clone(items)
	for i, item := range items {
		if item.Value.Type() != stage.BytesType {
			continue
		}
		if isBinary(item.Value) {
			items[i].Value = stage.FromText(describe(item.Value))
		} else if text, err := item.Value.Bytes(); err == nil {
			items[i].Value = stage.FromText(strings.ToValidUTF8(string(text), "\uFFFD"))
		}
	}
	var labels []string
	if len(items) > 0 && items[0].Value.Type() == stage.BytesType {
		labels = stage.LabelNames(items)
	}
	rows, err := stack(items, labels)
	if err != nil {
		return err
	}
	style := tabular.Style{NoFormulas: true}
	if as == tabular.Aligned {
		abridge(rows)
		if len(rows.Rows) > 1 {
			style.CellWidth = shownWidth
		}
	}
	return tabular.Write(w, as, rows, style)
}

func describe(value stage.Value) string {
	extension, _ := sniff(value) // isBinary has already read the value without error.
	return fmt.Sprintf("(%s, %s)", extension, humanize.Bytes(uint64(value.Size())))
}

// abridge rounds a table's numbers to six figures, and trims line ends from its texts.
func abridge(rows *table.Table) {
	for _, row := range rows.Rows {
		for c, cell := range row {
			switch v := cell.(type) {
			case string:
				row[c] = strings.TrimRight(v, "\r\n")
			case float64:
				row[c] = math.Round(v)
				if math.Abs(v) < 1e6 {
					row[c], _ = strconv.ParseFloat(strconv.FormatFloat(v, 'g', 6, 64), 64)
				}
			}
		}
	}
}

// showWhole prints one value. A pipe gets the exact bytes, and a terminal gets them with control characters escaped.
func showWhole(w io.Writer, value stage.Value) (err error) {
	if value.Type() == stage.JSONType {
		if value, err = (&Options{}).renderDocument(tabular.JSON, value); err != nil {
			return err
		}
	}
	if file, ok := w.(*os.File); ok && term.IsTerminal(int(file.Fd())) {
		if value, err = forTerminal(value); err != nil {
			return err
		}
	}
	reader, err := value.Open()
	if err != nil {
		return err
	}
	_, err = io.Copy(w, reader)
	return errors.Join(err, reader.Close())
}

func forTerminal(value stage.Value) (stage.Value, error) {
	if isBinary(value) {
		return stage.FromText(describe(value) + " is not text; send it to a file with >\n"), nil
	}
	data, err := value.Bytes()
	var safe strings.Builder
	for line := range strings.Lines(string(data)) {
		cells := strings.Split(strings.TrimRight(line, "\r\n"), "\t")
		for i, cell := range cells {
			cells[i] = tabular.EscapeControls(cell)
		}
		safe.WriteString(strings.Join(cells, "\t") + "\n")
	}
	return stage.FromText(safe.String()), err
}
