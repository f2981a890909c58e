package corpus

import (
	"context"
	"os"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/tabular"
	"github.com/flow/flow/internal/text"
)

// ReadHeader implements stage.HeaderReader. It lists the columns and labels that the items can have, and returns the
// zero Header, which means unknown, if it cannot tell.
func (c *Corpus) ReadHeader(dir string, limit int64) stage.Header {
	documentLabels := []string{"title", "author", "date", text.LanguageLabel}
	switch {
	case c.Glob != "":
		return stage.Header{Columns: stage.Only("text"), Labels: stage.Only(documentLabels...)}
	case c.Manifest != "":
		return stage.Header{Columns: stage.Only("text")}
	case c.Table == "" || isURL(c.Table):
		return stage.Header{}
	}
	if format, _ := tabular.FormatOf(c.Table); format == tabular.XLSX || format == tabular.Parquet {
		limit /= 8 // they are compressed
	}
	info, err := os.Stat(resolve(dir, onDisk(dir, c.Table)))
	if err != nil || !info.Mode().IsRegular() || info.Size() > limit {
		return stage.Header{}
	}
	s, err := c.openSheet(context.Background(), diskReader{dir: dir})
	if err != nil {
		return stage.Header{}
	}
	header := stage.Header{Columns: stage.Only(s.table(nil).Columns...), Labels: stage.Only()}
	if !c.Whole {
		header.Labels = header.Columns
		if !header.Labels.Lacks(stage.IDLabel) {
			header.Labels = header.Labels.With(shadowedID)
		}
	}
	if s.text >= 0 {
		header.Columns = stage.Only("text")
	}
	if c.Clean != nil && *c.Clean {
		header.Labels = header.Labels.With(documentLabels...)
	}
	return header
}

// A diskReader reads files straight from disk. It implements only the methods of stage.Reader that openSheet calls.
type diskReader struct {
	stage.Reader
	dir string
}

func (r diskReader) Dir() string       { return r.dir }
func (diskReader) Warn(string, ...any) {}

func (r diskReader) Snapshot(name string) (stage.Value, error) {
	return stage.FromFile(resolve(r.dir, name)), nil
}
