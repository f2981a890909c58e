package corpus

import (
	"maps"

	"golang.org/x/text/unicode/norm"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/chunk"
)

// A batch of rows goes to the engine at the end of a chunk, or sooner if its values take this many bytes.
const batchBytes = 8 << 20

// A rowWriter makes an entry of each row of a table. It hands them over in batches, since a table may have millions.
type rowWriter struct {
	*sheet
	files   stage.Reader
	add     func(stage.Entry) error
	builder chunk.Builder
	lines   []int
}

// write adds a row. cells is needed only if the table has no column of texts.
func (w *rowWriter) write(id string, line int, texts []string, cells []any) error {
	value := chunk.Value{Inline: true}
	if w.text >= 0 {
		value.Data = trimmed(texts[w.text])
	} else {
		data, err := w.table([][]any{cells}).Encode()
		if err != nil {
			return err
		}
		value.Type, value.Data = uint8(stage.TableType), string(data)
	}
	if value.Data == "" {
		entry := stage.Entry{ID: id, Origin: w.name, Line: line, Labels: map[string]string{}, Err: w.errEmptyText(line)}
		w.eachLabel(texts, func(name, text string) { entry.Labels[name] = text })
		if err := w.flush(); err != nil {
			return err
		}
		return w.add(entry)
	}
	w.builder.Add(id, value)
	w.eachLabel(texts, w.builder.SetLabel)
	w.lines = append(w.lines, line)
	if !chunk.Ends(w.builder.Len(), id) && w.builder.ValueBytes() < batchBytes {
		return nil
	}
	return w.flush()
}

// eachLabel visits the labels that a row's cells give.
func (s *sheet) eachLabel(texts []string, visit func(name, text string)) {
	for _, at := range s.kept {
		switch name, text := s.Reader.Columns[at], trimmed(texts[at]); {
		case text == "":
		case name != stage.IDLabel:
			visit(name, norm.NFC.String(text))
		case at != s.group:
			visit(shadowedID, text)
		}
	}
}

// flush hands over the rows so far. A reader that takes no batches gets them one by one.
func (w *rowWriter) flush() error {
	if w.builder.Len() == 0 {
		return nil
	}
	rows := chunk.Rows{Chunk: w.builder.Take(), Origin: w.name, Lines: w.lines}
	if w.lines = make([]int, 0, len(w.lines)); w.text >= 0 {
		rows.Recipe = w.recipe
	}
	if sink, ok := w.files.(chunk.Sink); ok {
		return sink.AddRows(rows)
	}
	for i, line := range rows.Lines {
		entry := stage.Entry{ID: rows.ID(i), Origin: w.name, Line: line, Recipe: rows.Recipe, Labels: map[string]string{}}
		maps.Copy(entry.Labels, rows.LabelsOf(i))
		entry.Value = stage.FromEncoded(stage.Type(rows.Value(i).Type), []byte(rows.Value(i).Data))
		if err := w.add(entry); err != nil {
			return err
		}
	}
	return nil
}
