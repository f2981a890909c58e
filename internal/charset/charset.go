// Package charset turns a file's bytes into UTF-8, without guessing.
package charset

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Check returns an error unless name is empty or an encoding that flow knows.
func Check(name string) error {
	_, err := decoder(name)
	return err
}

func decoder(name string) (transform.Transformer, error) {
	var withoutBOM transform.Transformer = transform.Nop
	if name != "" {
		named, err := htmlindex.Get(name)
		if err != nil {
			return nil, fmt.Errorf(`unknown encoding %q: use a name such as "utf-8", "windows-1252", "utf-16le" or "shift_jis"`, name)
		}
		if named != unicode.UTF8 {
			withoutBOM = transform.Chain(named.NewDecoder(), noReplacements{})
		}
	}
	return transform.Chain(unicode.BOMOverride(withoutBOM), validator{}), nil
}

// NewReader converts r to UTF-8. A byte-order mark decides the encoding. Without one, the named encoding is used,
// or UTF-8 if name is empty. Reading fails at the first bytes that do not decode.
func NewReader(r io.Reader, name string) (io.Reader, error) {
	d, err := decoder(name)
	if err != nil {
		return nil, err
	}
	return reader{transform.NewReader(r, d), name}, nil
}

// Decode is NewReader for bytes in memory. Its error gives the line.
func Decode(data []byte, name string) ([]byte, error) {
	d, err := decoder(name)
	if err != nil {
		return nil, err
	}
	text, _, err := transform.Bytes(d, data)
	if err != nil {
		return nil, &decodeError{line: bytes.Count(text, []byte("\n")) + 1, err: explain(err, name)}
	}
	return text, nil
}

// DecodeUTF8 is Decode for a file whose encoding the user cannot set. It differs only in the advice in its error.
func DecodeUTF8(data []byte) ([]byte, error) {
	text, err := Decode(data, "")
	if invalid, ok := errors.AsType[*decodeError](err); ok {
		return nil, fmt.Errorf("line %d is not UTF-8; save the file as UTF-8", invalid.line)
	}
	return text, err
}

// A decodeError is the first line that could not be decoded, and why.
type decodeError struct {
	line int
	err  error
}

func (e *decodeError) Error() string { return fmt.Sprintf("line %d: %v", e.line, e.err) }

type reader struct {
	io.Reader
	name string
}

func (r reader) Read(p []byte) (int, error) {
	n, err := r.Reader.Read(p)
	return n, explain(err, r.name)
}

func explain(err error, name string) error {
	switch {
	case !errors.Is(err, encoding.ErrInvalidUTF8):
		return err
	case name == "":
		return errors.New(`not UTF-8 text: save it as UTF-8, or set encoding, such as encoding = "windows-1252"`)
	}
	return fmt.Errorf("not %s text: set encoding to the one that it was saved in", name)
}

// validator is encoding.UTF8Validator, but quicker on valid text.
type validator struct{ transform.NopResetter }

func (validator) Transform(dst, src []byte, atEOF bool) (int, int, error) {
	if len(src) <= len(dst) && utf8.Valid(src) {
		return copy(dst, src), len(src), nil
	}
	return encoding.UTF8Validator.Transform(dst, src, atEOF)
}

// noReplacements fails at U+FFFD, which decoders put for bytes that they cannot read.
type noReplacements struct{ transform.NopResetter }

func (noReplacements) Transform(dst, src []byte, atEOF bool) (int, int, error) {
	written, read, err := encoding.UTF8Validator.Transform(dst, src, atEOF)
	if at := bytes.IndexRune(src[:read], utf8.RuneError); at >= 0 {
		return at, at, encoding.ErrInvalidUTF8
	}
	return written, read, err
}
