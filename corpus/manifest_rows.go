package corpus

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"maps"
	"path"
	"slices"
	"strings"

	"go.yaml.in/yaml/v3"

	"github.com/flow/flow/internal/charset"
	"github.com/flow/flow/internal/tabular"
	"github.com/flow/flow/table"
)

// A row of a manifest holds only its cells that are not empty.
type row struct {
	line  int
	cells map[string]string
}

// take removes a cell, so that it does not become a label.
func (r row) take(name string) string {
	cell := r.cells[name]
	delete(r.cells, name)
	return cell
}

// textColumns lists the manifest's columns that are always read as text, and never as numbers.
func textColumns() []string {
	return []string{"id", "file", "path", "filename", "source", "url", "sha256", "start", "end", "encoding",
		"text_sha256", "title", "author", "genre", "language", "licence"}
}

func numberColumns() []string { return []string{"ebook", "words", "characters", "year"} }

func (c *Corpus) manifestRows(data []byte, warn func(string, ...any)) (rows []row, err error) {
	switch strings.ToLower(path.Ext(c.Manifest)) {
	case ".yaml", ".yml":
		rows, err = c.yamlRows(data)
	default:
		rows, err = c.tableRows(data, warn)
	}
	if err == nil && len(rows) == 0 {
		err = fmt.Errorf("%s lists no texts", c.Manifest)
	}
	return rows, err
}

func (c *Corpus) tableRows(data []byte, warn func(string, ...any)) ([]row, error) {
	if _, ok := tabular.FormatOf(c.Manifest); !ok {
		return nil, fmt.Errorf("%s: a manifest is a .yaml file, or a table such as .csv or .xlsx", c.Manifest)
	}
	read, lines, err := tabular.Read(c.Manifest, data, tabular.Options{
		Layout: c.Layout, Strings: append(textColumns(), c.Strings...), Optional: numberColumns(),
		Require: c.Numbers, Numbers: c.Numbers, Warn: warn,
	})
	if err != nil {
		return nil, err
	}
	rows := make([]row, len(read.Rows))
	for r, cells := range read.Rows {
		rows[r] = row{lines[r], map[string]string{}}
		for at, cell := range cells {
			if text := cellText(cell); text != "" {
				rows[r].cells[read.Columns[at]] = text
			}
		}
	}
	return rows, nil
}

func cellText(cell any) string { return trimmed(table.Format(cell)) }

func trimmed(text string) string { return strings.TrimSpace(unixLines(text)) }

// yamlRows reads a list of rows, or a mapping of one such list and the defaults for its rows.
func (c *Corpus) yamlRows(data []byte) ([]row, error) {
	text, err := charset.Decode(data, c.Encoding)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", c.Manifest, err)
	}
	var rows []row
	for decoder := yaml.NewDecoder(bytes.NewReader(text)); ; {
		var document yaml.Node
		if err := decoder.Decode(&document); errors.Is(err, io.EOF) {
			return rows, nil
		} else if err != nil {
			return nil, fmt.Errorf("%s: %s", c.Manifest, explainYAML(err))
		}
		more, err := yamlDocument(document.Content[0])
		if err != nil {
			return nil, fmt.Errorf("%s:%w", c.Manifest, err)
		}
		rows = append(rows, more...)
	}
}

func explainYAML(err error) string {
	message := strings.TrimPrefix(err.Error(), "yaml: ")
	if strings.Contains(message, "mapping values are not allowed") || strings.Contains(message, "escape character") {
		message += "; put a value that holds a colon or a backslash in 'single quotes'"
	}
	return message
}

func yamlErrorf(node *yaml.Node, format string, args ...any) error {
	return fmt.Errorf("%d: %s", node.Line, fmt.Sprintf(format, args...))
}

func yamlDocument(top *yaml.Node) (rows []row, err error) {
	list, defaults := top, map[string]string{}
	for i := 0; top.Kind == yaml.MappingNode && i < len(top.Content); i += 2 {
		switch key, value := top.Content[i], top.Content[i+1]; {
		case strings.EqualFold(key.Value, "defaults"):
			if err := yamlCells(value, defaults, 0); err != nil {
				return nil, err
			}
		case value.Kind == yaml.SequenceNode && list == top:
			list = value
		case value.Kind != yaml.ScalarNode: // a name or a note may stand beside the list
			return nil, yamlErrorf(key, "unexpected %q: a manifest holds one list of rows, and may hold defaults",
				key.Value)
		}
	}
	if list.Kind != yaml.SequenceNode && list.Tag != "!!null" {
		return nil, yamlErrorf(top, "expected a list of rows, each starting with a dash: - file: story.txt")
	}
	for _, node := range list.Content {
		cells := maps.Clone(defaults)
		if node.Tag == "!!str" {
			cells["source"] = node.Value
		} else if node.Tag == "!!null" {
			continue
		} else if err := yamlCells(node, cells, 0); err != nil {
			return nil, err
		}
		maps.DeleteFunc(cells, func(_, cell string) bool { return cell == "" })
		rows = append(rows, row{node.Line, cells})
	}
	return rows, nil
}

// maxMergeDepth limits the depth of YAML merge keys (<<), by which one row inherits the cells of another.
const maxMergeDepth = 8

// maxYAMLValue bounds a value, since a list of aliases can repeat a long text any number of times.
const maxYAMLValue = 64 << 10

func unalias(node *yaml.Node) *yaml.Node {
	if node.Kind == yaml.AliasNode {
		return node.Alias
	}
	return node
}

// yamlCells adds a mapping's values to cells as they were typed, so that 007 and "no" stay text.
func yamlCells(node *yaml.Node, cells map[string]string, depth int) error {
	node = unalias(node)
	if node.Kind != yaml.MappingNode || depth > maxMergeDepth {
		return yamlErrorf(node, "expected a row's names and values, such as file: story.txt")
	}
	known := append(textColumns(), numberColumns()...)
	own := map[string]string{}
	for i := 0; i < len(node.Content); i += 2 {
		name, value := strings.TrimSpace(node.Content[i].Value), unalias(node.Content[i+1])
		if lower := strings.ToLower(name); slices.Contains(known, lower) {
			name = lower
		}
		if _, twice := own[name]; twice {
			return yamlErrorf(node.Content[i], "%q is given twice in one row; is the dash that starts a row missing?", name)
		}
		var err error
		own[name] = ""
		if name == "<<" {
			err = yamlCells(value, cells, depth+1)
		} else {
			own[name], err = yamlText(name, value)
		}
		if err != nil {
			return err
		}
	}
	maps.Copy(cells, own)
	return nil
}

// yamlText joins a list, such as several authors, with commas.
func yamlText(name string, value *yaml.Node) (string, error) {
	parts := []*yaml.Node{value}
	if value.Kind == yaml.SequenceNode {
		parts = value.Content
	}
	var texts []string
	size := 0
	for _, part := range parts {
		part = unalias(part)
		size += len(part.Value)
		if size > maxYAMLValue {
			return "", yamlErrorf(value, "%s is over the limit of 64 KiB for a value", name)
		}
		if part.Kind != yaml.ScalarNode {
			return "", yamlErrorf(part, "%s must be text or a number; put it in 'single quotes' if it starts with a bracket",
				name)
		} else if part.Tag != "!!null" {
			texts = append(texts, strings.TrimSuffix(part.Value, "\n"))
		}
	}
	return strings.Join(texts, ", "), nil
}
