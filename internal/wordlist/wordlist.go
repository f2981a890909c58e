// Package wordlist reads a user's word lists, which may be spreadsheets, for the parsers of package text.
package wordlist

import (
	"bytes"
	"encoding/hex"
	"fmt"
	"regexp"

	"github.com/zeebo/blake3"

	"github.com/flow/flow/internal/tabular"
	"github.com/flow/flow/internal/text"
)

// Parse gives the contents of the named file to parse, as text.
func Parse[T any](name string, data []byte, parse func([]byte) (*T, error)) (*T, error) {
	format, _ := tabular.FormatOf(name)
	if format == tabular.XLSX {
		rows, _, err := tabular.Read(name, data, tabular.Options{})
		if err != nil {
			return nil, err
		}
		if data, err = tabular.Encode(tabular.TSV, rows, tabular.Style{}); err != nil {
			return nil, err
		}
	}
	if format == tabular.XLSX || format == tabular.CSV || format == tabular.TSV {
		data = withoutLoneHeader(data)
	}
	parsed, err := parse(data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return parsed, nil
}

// withoutLoneHeader blanks the header of a spreadsheet that has one column, so that "word" is not counted.
func withoutLoneHeader(data []byte) []byte {
	header := regexp.MustCompile(`^\x{feff}?"?(?i:word|term)s?"?\r?\n`).Find(data)
	return data[len(bytes.TrimSuffix(header, []byte("\n"))):]
}

// BuiltinDigests identifies the contents of the named built-in lexicons, for a stage's key.
func BuiltinDigests(names ...string) map[string]string {
	digests := map[string]string{}
	for _, name := range names {
		digest := blake3.Sum256([]byte(text.BuiltinLexiconSource(name)))
		digests["built-in lexicon "+name] = hex.EncodeToString(digest[:8])
	}
	return digests
}
