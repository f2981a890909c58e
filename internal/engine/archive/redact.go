package archive

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"maps"
	"path/filepath"
	"slices"

	"github.com/flow/flow/engine"
	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/engine/audit"
	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/snapshot"
	"github.com/flow/flow/internal/engine/unpacked"
)

// A WithheldReport tells the author what was left out, and what was not.
type WithheldReport struct {
	Corpora    []string `json:"corpora"`
	StartsFrom []string `json:"starts_from"`
	Labels     []string `json:"labels"`
	// Results lists the results that were left out because they may be text. Skipped lists the outputs and checks that
	// were left out with them.
	Results []Omission `json:"results"`
	Skipped []Omission `json:"skipped"`
}

// An Omission is something that was left out of an archive, with the reason.
type Omission struct {
	Name   string `json:"name"`
	Reason string `json:"reason"`
}

// redact removes the values of hidden results from the lock, leaving their digests. If a result's ids may be text, its
// items are removed altogether.
func (b *redactionBoundary) redact(lock *audit.Lock) {
	if b == nil {
		return
	}
	for _, s := range lock.Stages {
		for _, result := range s.Results {
			at := history.Input{Stage: s.Name, Result: result.Name}
			if b.idsHidden[at] {
				result.Items, result.Groups = nil, nil
			}
			for i := 0; b.hidden[at] != "" && i < len(result.Items); i++ {
				result.Items[i].Value = nil
			}
		}
	}
	for _, o := range lock.Outputs {
		if b.alwaysSkipped[o.Name] {
			o.Files = nil // The files may be named after ids.
		}
	}
}

func keysOf(set map[string]bool) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(set)), func(name string) bool { return !set[name] })
}

// describeWithheld records in the index and the report what was withheld. It returns the files of the results that an
// audit starts from.
func (e *exporter) describeWithheld(root string) (startingFiles []member, err error) {
	b := e.boundary
	if b == nil {
		return nil, nil
	}
	published := b.labels.where(func(l *label) bool { return l.published })
	if i := slices.IndexFunc(published, b.labels.private); i >= 0 {
		return nil, engine.Usagef(
			"the audit needs the label %s, and a later stage gives it values that may be text: have that stage use another name, or pass --withhold-label",
			published[i],
		)
	}
	withheld := &unpacked.Withheld{
		Corpora: keysOf(b.corpora),
		Skipped: slices.Sorted(maps.Keys(b.skipped)),
		Always:  keysOf(b.alwaysSkipped),
		Labels:  published,
	}
	report := &WithheldReport{
		Corpora:    withheld.Corpora,
		Labels:     published,
		StartsFrom: []string{},
		Results:    []Omission{},
		Skipped:    []Omission{},
	}
	e.index.Withheld, e.report.Withheld = withheld, report
	for _, node := range e.Pipeline.Nodes {
		for _, at := range resultsOf(node) {
			if b.hidden[at] != "" && node.Source == nil {
				report.Results = append(report.Results, Omission{at.String(), "it holds " + b.hidden[at]})
			}
			if !b.startingResults[at] {
				continue
			}
			m := member{name: fmt.Sprintf("%sresults/%d.jsonl", ownFolder, len(startingFiles)+1), role: startingResultRole}
			if m.value, err = b.encodeResult(at, published); err != nil {
				return nil, err
			}
			startingFiles = append(startingFiles, m)
			report.StartsFrom = append(report.StartsFrom, at.String())
			withheld.Results = append(withheld.Results, unpacked.Result{Stage: at.Stage, Result: at.Result, Path: m.name})
		}
	}
	for _, name := range withheld.Skipped {
		if e.Run.Stage(name) == nil {
			report.Skipped = append(report.Skipped, Omission{name, b.skipped[name]})
		}
	}
	if len(startingFiles) == 0 {
		e.warn(
			"no result that follows from the withheld texts can be audited; --share names a stage whose results hold no text",
		)
	}
	withheld.Files, err = b.digests(root)
	return startingFiles, err
}

// encodeResult returns a result as JSON Lines, with only the published labels.
func (b *redactionBoundary) encodeResult(at history.Input, published []string) (stage.Value, error) {
	items, err := b.items(at)
	if err != nil {
		return stage.Value{}, err
	}
	for i := range items {
		items[i].Labels = b.labels.strip(items[i].Labels, published)
	}
	var text bytes.Buffer
	err = unpacked.WriteItems(&text, items)
	return stage.FromBytes(text.Bytes()), err
}

// digests returns the size and digest of each withheld file. A download, or a file named by an absolute path, has no
// path, because it would not be inside the archive's folder.
func (b *redactionBoundary) digests(root string) ([]unpacked.File, error) {
	files, seen := []unpacked.File{}, map[string]bool{}
	add := func(origin, path string, value stage.Value) error {
		if seen[origin] {
			return nil
		}
		file, err := copyValue(io.Discard, value)
		file.Path, seen[origin] = path, true
		files = append(files, file)
		return err
	}
	var err error
	for _, node := range b.Pipeline.Nodes {
		if !b.corpora[node.Name] {
			continue
		}
		sources := b.sources[node]
		for i, path := range sources.paths() {
			name := ""
			if !filepath.IsAbs(sources.names[i]) {
				name = snapshot.Relative(root, path)
			}
			err = errors.Join(err, add(path, name, stage.FromFile(path)))
		}
		for _, name := range slices.Sorted(maps.Keys(sources.downloads)) {
			err = errors.Join(err, add(name, "", sources.downloads[name]))
		}
	}
	return files, err
}

// refuseQuotes fails if any file of the archive quotes a withheld text. It is the last check, and the only one that
// covers the author's own files, such as a prompt with an example or a copy of a text.
func (b *redactionBoundary) refuseQuotes(ctx context.Context, members []member) error {
	if b == nil {
		return nil
	}
	for _, name := range b.MayQuote {
		if !slices.ContainsFunc(members, func(m member) bool { return m.name == filepath.ToSlash(name) }) {
			return engine.Usagef("--may-quote: the archive has no file %s", name)
		}
	}
	var found []string
	for _, m := range members {
		if m.role == weightsRole ||
			slices.ContainsFunc(b.MayQuote, func(name string) bool { return m.name == filepath.ToSlash(name) }) {
			continue
		}
		content, err := m.value.Open()
		if err != nil {
			return err
		}
		text := bufio.NewReader(content)
		if start, _ := text.Peek(4); m.role == extraRole && isCompressed(start) {
			found = append(found, m.name+" is compressed, and cannot be searched")
		}
		quote, err := b.quotes.find(text)
		if err = errors.Join(err, content.Close(), context.Cause(ctx)); err != nil {
			return err
		}
		if quote != "" {
			found = append(found, fmt.Sprintf("%s has %q", m.name, quote))
		}
	}
	if len(found) > 0 {
		return fmt.Errorf(
			"the archive would quote a withheld text, so none was written: %s\nTake the words out or, if they may be published, pass --may-quote FILE",
			audit.Brief(found),
		)
	}
	return nil
}

// isCompressed recognises zip (which includes Word and Excel files), gzip, Parquet and PDF by their first bytes.
func isCompressed(start []byte) bool {
	return slices.ContainsFunc(
		[]string{"PK\x03\x04", "\x1f\x8b", "PAR1", "%PDF"},
		func(magic string) bool { return bytes.HasPrefix(start, []byte(magic)) },
	)
}
