package table

import (
	"fmt"
	"math"
	"reflect"

	"github.com/fxamacker/cbor/v2"
)

// formatVersion leads every encoded table. Locks pin digests of these bytes,
// so a change to the encoding needs a migration.
const formatVersion = 1

type encoded struct {
	_       struct{} `cbor:",toarray"`
	Version int
	Columns []string
	Rows    [][]any
}

var encoder, decoder = codec()

func codec() (cbor.EncMode, cbor.DecMode) {
	options := cbor.CoreDetEncOptions()
	options.NilContainers = cbor.NilContainerAsEmpty
	enc, err := options.EncMode()
	if err != nil {
		panic(err)
	}
	dec, err := cbor.DecOptions{
		MaxArrayElements: math.MaxInt32,
		MaxMapPairs:      math.MaxInt32,
		MaxNestedLevels:  1024,
		DefaultMapType:   reflect.TypeFor[map[string]any](),
		UTF8:             cbor.UTF8DecodeInvalid,
	}.DecMode()
	if err != nil {
		panic(err)
	}
	return enc, dec
}

// Decode reads what Encode wrote.
func Decode(data []byte) (*Table, error) {
	if t, ok := decodeFlat(data); ok {
		return t, nil
	}
	var e encoded
	if err := decoder.Unmarshal(data, &e); err != nil {
		return nil, fmt.Errorf("not a stored table: %w", err)
	}
	if e.Version != formatVersion {
		return nil, fmt.Errorf("a table of format %d needs a newer flow", e.Version)
	}
	for r, row := range e.Rows {
		if len(row) != len(e.Columns) {
			return nil, fmt.Errorf("not a stored table: row %d has %d cells for %d columns", r+1, len(row), len(e.Columns))
		}
	}
	return &Table{Columns: e.Columns, Rows: e.Rows}, nil
}
