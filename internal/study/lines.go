package study

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"
)

// Version is that of each line, in the file of responses and in that of participants.
const Version = 1

// Whole returns a file without a last line whose writing was cut short. Such a line was never acknowledged.
func Whole(data []byte) []byte {
	start := bytes.LastIndexByte(bytes.TrimSuffix(data, []byte("\n")), '\n') + 1
	last := data[start:]
	if len(last) == 0 || last[0] != '{' && last[0] != 0 {
		return data
	}
	// After a loss of power, what had not reached the disk reads as zeros.
	if bytes.IndexByte(last, 0) >= 0 {
		return data[:start]
	}
	var value json.RawMessage
	if last[len(last)-1] != '\n' && errors.Is(json.NewDecoder(bytes.NewReader(last)).Decode(&value), io.ErrUnexpectedEOF) {
		return data[:start]
	}
	return data
}

// EachLine decodes a file's lines, and puts the file's name and the line's number before any error.
func EachLine[T any](name string, data []byte, use func(number int, line *T) error) error {
	number := 0
	for text := range bytes.Lines(data) {
		number++
		if text = bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\uFEFF"))); len(text) == 0 {
			continue
		}
		var line T
		err := decode(text, &line)
		if err == nil {
			err = use(number, &line)
		}
		if err != nil {
			return fmt.Errorf("%s:%d: %w", name, number, err)
		}
	}
	return nil
}

func decode(text []byte, line any) error {
	if !utf8.Valid(text) {
		return errors.New("this is not UTF-8; save the file as that")
	}
	var head struct {
		Version int `json:"v"`
	}
	switch err := json.Unmarshal(text, &head); {
	case err != nil:
		return fmt.Errorf("this line is not a JSON object as flow serve writes them: %w", err)
	case head.Version > Version:
		return fmt.Errorf("this line has version %d, and this flow reads %d; use a newer flow", head.Version, Version)
	case head.Version < 1:
		return errors.New(`this line has no "v", so flow serve did not write it; read ratings from elsewhere with table = "FILE"`)
	}
	return json.Unmarshal(text, line)
}
