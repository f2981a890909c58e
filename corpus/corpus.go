// Package corpus implements the corpus block, which reads folders, manifests, tables and Project Gutenberg ebooks
// into collections. Start with Corpus, which implements stage.Source.
package corpus

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/filename"
	"github.com/flow/flow/internal/tabular"
)

// Kind returns the definition of the corpus block.
func Kind() stage.SourceKind {
	return stage.SourceKind{
		Version: 2,
		Summary: "Read items from a folder of files, a manifest or a table.",
		Doc: "Set one of `files`, `manifest`, `table` and `responses`. A file's id is its path below the glob's fixed folder, without the extension. " +
			"EPUB, DOCX, ODT, HTML, TEI and PDF files are read as their prose, also from zip and gzip archives. " +
			"A manifest gives each text its labels, and can cut it from a longer file or a Project Gutenberg ebook. " +
			"A table gives an item for each row, and its other columns become labels.",
		New: func() stage.Source { return &Corpus{Paragraphs: autoParagraphs} },
	}
}

// A Corpus is a corpus block.
type Corpus struct {
	Glob      string   `flow:"files" doc:"A glob, such as \"texts/*.txt\" or \"texts/**/*.{txt,md}\"."`
	Exclude   []string `flow:"exclude" doc:"Globs of files to leave out. One with no slash matches a file's name in any folder."`
	Manifest  string   `flow:"manifest" doc:"A YAML or CSV file with a row for each text."`
	Table     string   `flow:"table" doc:"A CSV, TSV, JSON, JSON Lines, Parquet or xlsx file, or its URL."`
	SHA256    string   `flow:"sha256" doc:"The expected checksum of a table that is downloaded."`
	Responses string   `flow:"responses" doc:"The JSON Lines file to which flow serve appends a reader study's responses. It need not exist yet."`

	ID        string   `flow:"id" doc:"The table's column of ids. Unset, it is the column \"id\", and if there is none, rows are numbered from 1. With group_by or whole, rows are sorted by it."`
	Text      string   `flow:"text" doc:"The table's column of texts. Unset, it is the column \"text\", and if there is none, each item is a table that holds its row."`
	GroupBy   string   `flow:"group_by" doc:"Makes one item of the rows that share a value in this column. The item is a table, or the rows' texts joined together if text is set."`
	Whole     bool     `flow:"whole" doc:"Makes one item of the whole table."`
	Columns   []string `flow:"columns" doc:"The columns to keep, besides id, text and group_by. An edit to any other column then changes no item."`
	Strings   []string `flow:"strings" doc:"Columns to keep as typed, and never read as numbers or dates."`
	Numbers   []string `flow:"numbers" doc:"Columns that must hold numbers. A cell such as 1.10 or 12E3 is then a number, and any word is an error."`
	SkipEmpty bool     `flow:"skip_empty" doc:"Leaves out the rows with no text, which otherwise fail."`
	tabular.Layout

	Clean      *bool  `flow:"clean" doc:"Reads the prose of documents, joins wrapped lines, drops Project Gutenberg's header and footer, and normalizes quotes, dashes and italics. Unset, files are cleaned and a table's texts are not."`
	Paragraphs string `flow:"paragraphs" enum:"auto,blank-lines,lines" doc:"What ends a paragraph, for cleaning. auto takes blank lines, unless the text has none and its lines are too long to be wrapped."`

	// matched is what Files last found, so that Entries reads exactly the files that went into the cache key.
	matched []string
}

// Validate checks that the settings fit the one source that is named.
func (c *Corpus) Validate() error {
	sources := slices.DeleteFunc([]string{c.Glob, c.Manifest, c.Table, c.Responses}, func(source string) bool {
		return source == ""
	})
	if len(sources) != 1 {
		return stage.Invalid("files", "a corpus needs exactly one of files, manifest, table and responses")
	}
	problems := c.Problems()
	refuse := func(reason string, given map[string]bool) {
		for name, set := range given {
			if set {
				problems[name] = reason
			}
		}
	}
	if c.Table == "" {
		refuse("applies only to a table", map[string]bool{
			"id": c.ID != "", "text": c.Text != "", "group_by": c.GroupBy != "", "whole": c.Whole,
			"columns": c.Columns != nil, "skip_empty": c.SkipEmpty,
		})
	}
	if c.Glob == "" {
		refuse("applies only to files", map[string]bool{"exclude": c.Exclude != nil})
	}
	if c.Table == "" && c.Manifest == "" {
		refuse("applies only to a table or a manifest", map[string]bool{
			"strings": c.Strings != nil, "numbers": c.Numbers != nil, "missing": c.Missing != nil,
			"separator": c.Separator != "", "decimal": c.Decimal != "",
			"dates": c.Dates != "", "sheet": c.Sheet != "", "header_row": c.HeaderRow != 0,
		})
	}
	refuse("is not a valid glob: a bracket or brace is left open", map[string]bool{
		"files":   !doublestar.ValidatePattern(c.Glob),
		"exclude": slices.ContainsFunc(c.Exclude, func(glob string) bool { return !doublestar.ValidatePattern(glob) }),
	})
	if c.Responses != "" {
		refuse("does not apply to responses", map[string]bool{"clean": c.Clean != nil, "encoding": c.Encoding != ""})
	}
	refuse("must be 64 hexadecimal digits", map[string]bool{"sha256": c.SHA256 != "" && !isSHA256(c.SHA256)})
	refuse("applies only to a table that is a URL", map[string]bool{"sha256": c.SHA256 != "" && !isURL(c.Table)})
	if problem := tableURLProblem(c.Table); problem != "" {
		refuse(problem, map[string]bool{"table": true})
	}
	refuse("cannot be set with whole", map[string]bool{"group_by": c.Whole && c.GroupBy != ""})
	var errs []error
	for _, name := range slices.Sorted(maps.Keys(problems)) {
		errs = append(errs, stage.Invalid(name, "%s", problems[name]))
	}
	return errors.Join(errs...)
}

// Files lists the local files that Entries reads.
func (c *Corpus) Files(dir string) (names []string, err error) {
	switch {
	case isURL(c.Table):
		return nil, nil
	case c.Table != "":
		return []string{onDisk(dir, c.Table)}, nil
	case c.Manifest != "":
		return c.manifestFiles(dir)
	case c.Responses != "":
		return c.responseFiles(dir)
	}
	c.matched, err = c.match(dir)
	return slices.Clone(c.matched), err
}

// Roots implements stage.Rooted.
func (c *Corpus) Roots() []string {
	if isURL(c.Table) {
		return nil
	}
	folder, _ := c.splitGlob()
	return []string{cmp.Or(slashed(c.Table), slashed(c.Manifest), folder, ".")}
}

// Entries calls add for each item of the corpus.
func (c *Corpus) Entries(ctx context.Context, files stage.Reader, add func(stage.Entry) error) error {
	switch {
	case c.Table != "":
		return c.tableEntries(ctx, files, add)
	case c.Manifest != "":
		return c.manifestEntries(ctx, files, add)
	case c.Responses != "":
		return c.responseEntries(files, add)
	}
	return c.fileEntries(ctx, files, add)
}

// namedAsTyped makes an error from the file system name a file as the pipeline does, and not by its absolute path.
func namedAsTyped(err error, typed string) error {
	if cause, ok := errors.AsType[*fs.PathError](err); ok {
		return &fs.PathError{Op: "read", Path: typed, Err: cause.Err}
	}
	return err
}

// slashed converts backslashes to forward slashes, so that a path typed on Windows works everywhere.
func slashed(name string) string { return strings.ReplaceAll(name, `\`, "/") }

// onDisk returns a file's name with forward slashes, and with its accents in the Unicode form that the disk has.
func onDisk(dir, name string) string { return filename.OnDisk(dir, slashed(name)) }

func resolve(dir, name string) string {
	name = filepath.FromSlash(name)
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(dir, name)
}
