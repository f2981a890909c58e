package stage

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/flow/flow/table"
)

// A Table has named columns and rows of JSON-like cells.
type Table = table.Table

// NewTable returns a table with no rows.
func NewTable(columns ...string) *Table { return table.New(columns...) }

// A Type says how to interpret a Value's bytes. Its numeric values are stored, so they must not change.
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

// MaxInMemory is the size in bytes of the largest value that Bytes, Text, Table and JSON read. Open has no limit.
const MaxInMemory = 1 << 30

// A Value is an item's contents: bytes, a table or a JSON document. A Value from the engine is loaded from the
// store only when it is read. The zero Value is empty text.
type Value struct {
	typ     Type
	data    []byte
	content Content
	err     error // an error from creating the value, returned when it is read or emitted
}

// Content supplies the bytes of a Value that is not held in memory.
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

// FromTable returns a value that holds a copy of the table. An encoding error is reported when the value is read
// or emitted.
func FromTable(rows *Table) Value {
	data, err := rows.Encode()
	return Value{typ: TableType, data: data, err: err}
}

// FromJSON returns a value that holds v encoded as JSON, by the rules of encoding/json.
func FromJSON(v any) Value {
	data, err := table.JSON(v)
	return Value{typ: JSONType, data: data, err: err}
}

// FromEncoded returns a value of any type from the bytes that its Bytes method gave. They must not be changed
// afterwards.
func FromEncoded(typ Type, data []byte) Value { return Value{typ: typ, data: data} }

// FromFile returns a value that streams its bytes from a file. The file must exist until the value is emitted.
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

// Type reports whether the value holds bytes, a table or JSON.
func (v Value) Type() Type { return v.typ }

// Content returns the source of the value's bytes, or nil if they are in memory.
func (v Value) Content() Content { return v.content }

// Digest returns the BLAKE3 hash, in hex, of a value that came from the engine. For any other value it returns "".
func (v Value) Digest() string {
	if stored, ok := v.content.(StoredContent); ok {
		return stored.Digest()
	}
	return ""
}

// Size returns the number of bytes that Open gives.
func (v Value) Size() int64 {
	if v.content != nil {
		return v.content.Size()
	}
	return int64(len(v.data))
}

// Open streams the value's bytes. For a table, these are its binary encoding.
func (v Value) Open() (io.ReadCloser, error) {
	switch {
	case v.err != nil:
		return nil, v.err
	case v.content != nil:
		return v.content.Open()
	}
	return io.NopCloser(bytes.NewReader(v.data)), nil
}

// Bytes returns all of the bytes that Open gives. The caller must not modify them.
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
	if loaded, ok := reader.(interface{ Bytes() []byte }); ok { // The store has read the content already.
		return slices.Clip(loaded.Bytes()), reader.Close()
	}
	if sized, ok := reader.(interface{ Len() int }); ok { // The content is in memory, so its length is certain.
		data := make([]byte, sized.Len())
		_, err = io.ReadFull(reader, data)
		return data, errors.Join(err, reader.Close())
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

// Document decodes a JSON value into the types that table cells use. An integer too large for a float64 to hold
// exactly, such as a 64-bit id, becomes a string.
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

// withFloats replaces each json.Number in a decoded document with a float64, or a string if that would lose
// digits.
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
