package stage

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/flow/flow/table"
)

// A Table has named columns and rows of JSON-like cells.
type Table = table.Table

// NewTable returns a table with no rows.
func NewTable(columns ...string) *Table { return table.New(columns...) }

// A Type says how a Value's bytes are read. The numbers are stored.
type Type uint8

// The types of value.
const (
	BytesType Type = iota // text, or anything else
	TableType
	JSONType
)

func (t Type) String() string {
	switch t {
	case TableType:
		return "table"
	case JSONType:
		return "json"
	default:
		return "bytes"
	}
}

// MaxInMemory is the largest value that Bytes, Text, Table and JSON read. Open has no limit.
const MaxInMemory = 1 << 30

// A Value is bytes, a table or a JSON document. One that comes from the engine
// is only a digest until it is read. The zero Value is empty text.
type Value struct {
	typ     Type
	data    []byte
	content Content
	err     error // from building it: reported when it is read or emitted
}

// Content is bytes that are not in memory.
type Content interface {
	Open() (io.ReadCloser, error)
	Size() int64
}

// StoredContent is content in the engine's store.
type StoredContent interface {
	Content
	Digest() string
}

// FromText returns a text value.
func FromText(text string) Value { return Value{data: []byte(text)} }

// FromBytes returns a value that holds data, which must not be changed afterwards.
func FromBytes(data []byte) Value { return Value{data: data} }

// FromTable returns a value that holds the table as it is now.
func FromTable(rows *Table) Value {
	data, err := rows.Encode()
	return Value{typ: TableType, data: data, err: err}
}

// FromJSON returns a document that holds what encoding/json makes of v.
func FromJSON(v any) Value {
	data, err := table.JSON(v)
	return Value{typ: JSONType, data: data, err: err}
}

// FromFile returns bytes that stream from a file, which must last until they are emitted.
func FromFile(path string) Value {
	info, err := os.Stat(path)
	if err != nil {
		return Value{err: err}
	}
	return Value{content: fileContent{path, info.Size()}}
}

// FromContent returns a value that reads its encoded form from content.
func FromContent(typ Type, content Content) Value { return Value{typ: typ, content: content} }

type fileContent struct {
	path string
	size int64
}

func (f fileContent) Open() (io.ReadCloser, error) { return os.Open(f.path) }
func (f fileContent) Size() int64                  { return f.size }

// Type says what the value is.
func (v Value) Type() Type { return v.typ }

// Content returns where the bytes are, or nil if they are in memory.
func (v Value) Content() Content { return v.content }

// Digest is the hex BLAKE3 of a value that came from the engine, and otherwise empty.
func (v Value) Digest() string {
	if stored, ok := v.content.(StoredContent); ok {
		return stored.Digest()
	}
	return ""
}

// Size is the length of what Open gives.
func (v Value) Size() int64 {
	if v.content != nil {
		return v.content.Size()
	}
	return int64(len(v.data))
}

// Open streams the value's bytes; for a table, those of its binary encoding.
func (v Value) Open() (io.ReadCloser, error) {
	switch {
	case v.err != nil:
		return nil, v.err
	case v.content != nil:
		return v.content.Open()
	}
	return io.NopCloser(bytes.NewReader(v.data)), nil
}

// Bytes returns all that Open gives. The caller must not change it.
func (v Value) Bytes() ([]byte, error) {
	if v.content == nil {
		return v.data, v.err
	}
	if v.Size() > MaxInMemory {
		return nil, fmt.Errorf("a value of %d bytes is over the limit of %d for reading at once", v.Size(), MaxInMemory)
	}
	reader, err := v.content.Open()
	if err != nil {
		return nil, err
	}
	data := bytes.NewBuffer(make([]byte, 0, v.Size()+bytes.MinRead))
	_, err = data.ReadFrom(reader)
	return data.Bytes(), errors.Join(err, reader.Close())
}

// Text returns UTF-8 text, or a JSON document's source.
func (v Value) Text() (string, error) {
	if v.typ == TableType {
		return "", errors.New("expected text, got a table")
	}
	data, err := v.Bytes()
	if err != nil {
		return "", err
	}
	if !utf8.Valid(data) {
		return "", errors.New("expected text, got bytes that are not UTF-8")
	}
	return string(data), nil
}

// Table decodes a table, which the caller may change.
func (v Value) Table() (*Table, error) {
	if v.typ != TableType {
		return nil, fmt.Errorf("expected a table, got %s", v.typ)
	}
	data, err := v.Bytes()
	if err != nil {
		return nil, err
	}
	return table.Decode(data)
}

// JSON decodes a document into target.
func (v Value) JSON(target any) error {
	if v.typ != JSONType {
		return fmt.Errorf("expected a JSON document, got %s", v.typ)
	}
	data, err := v.Bytes()
	if err != nil {
		return err
	}
	return json.Unmarshal(data, target)
}

// Document decodes a document as a cell. A whole number that is too long for a float, such as a 64-bit id, becomes text.
func (v Value) Document() (any, error) {
	var source json.RawMessage
	if err := v.JSON(&source); err != nil {
		return nil, err
	}
	decoder := json.NewDecoder(bytes.NewReader(source))
	decoder.UseNumber()
	var document any
	err := decoder.Decode(&document)
	return withFloats(document), err
}

func withFloats(part any) any {
	switch part := part.(type) {
	case json.Number:
		if x, err := part.Float64(); err == nil && (math.Abs(x) < 1<<53 || strings.ContainsAny(string(part), ".eE")) {
			return x
		}
		return string(part)
	case []any:
		for i := range part {
			part[i] = withFloats(part[i])
		}
	case map[string]any:
		for name := range part {
			part[name] = withFloats(part[name])
		}
	}
	return part
}
