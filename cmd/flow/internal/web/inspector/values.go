package inspector

import (
	"bytes"
	"encoding/json"
	"io"
	"path"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/flow/flow/cmd/flow/internal/console"
	"github.com/flow/flow/cmd/flow/internal/web/view"
	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/item"
)

// StoredFile responds with an item's stored bytes. rest is "RESULT/ID.EXT", as slugs.
func (v *View) StoredFile(rest string) {
	name, id, _ := strings.Cut(rest, "/")
	r, ok := v.ResultBySlug(name)
	if !ok {
		return
	}
	it, ok := v.ItemBySlug(r, strings.TrimSuffix(id, path.Ext(id)))
	if !ok || it.Ref.Size > view.MaxValueBytes {
		v.Fail(view.ErrNotFound)
		return
	}
	data := v.Bytes(it.Ref)
	_, mediaType := view.DetectType(data)
	v.File = &view.File{MediaType: mediaType, Write: func(w io.Writer) error {
		_, err := w.Write(data)
		return err
	}}
}

// addValue shows one item of any type.
func (v *View) addValue(r view.StageResult, it item.Item) {
	size := humanize.Bytes(uint64(it.Ref.Size))
	if it.Ref.Size > view.MaxValueBytes {
		v.AddNote("At %s this is too large to show here. An output block writes it to a file.", size)
		return
	}
	if it.Ref.Type == stage.TableType {
		rows := v.ItemTable(r, it.ID)
		shown := view.FirstRows(rows, max(20, view.ReportCells/max(1, len(rows.Columns))))
		g := view.TableGrid(r.FullName(), shown, rows.Columns...)
		v.addCallColumn(g, r, v.rowCalls(r, []item.Item{it}, len(g.Rows)))
		v.AddGrid(g)
		if len(shown.Rows) < len(rows.Rows) || len(rows.Rows) == 0 {
			v.AddParagraph("note", view.Textf("%s of %s. ", console.Number(len(shown.Rows)),
				console.Count(len(rows.Rows), "row")), v.TableLink(r, "The whole table"))
		}
		return
	}
	data := v.Bytes(it.Ref)
	extension, mediaType := view.DetectType(data)
	var indented bytes.Buffer
	switch {
	case strings.HasPrefix(mediaType, "image/"):
		v.add("figure", view.Figure{Image: v.ValueURL(r, it.ID, extension),
			Title: item.Name(view.ShortName(r.FullName()), it.ID)})
	case it.Ref.Type == stage.JSONType && json.Indent(&indented, data, "", "  ") == nil:
		v.AddVerbatim("", view.Truncate(indented.String(), view.MaxTextBytes))
	case extension == ".txt" && (r.Stage.Kind == history.Corpus || r.Role == "stories"):
		v.AddProse(view.Truncate(string(data), view.MaxTextBytes))
	case extension == ".txt":
		v.AddVerbatim("", view.Truncate(string(data), view.MaxTextBytes))
	}
	if extension != ".txt" && !strings.HasPrefix(mediaType, "image/") || len(data) > view.MaxTextBytes {
		v.AddParagraph("", view.Phrase{Text: "Download (" + size + ")", URL: v.ValueURL(r, it.ID, extension)})
	}
}
