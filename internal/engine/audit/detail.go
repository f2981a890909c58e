package audit

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/item"
	"github.com/flow/flow/internal/engine/key"
	"github.com/flow/flow/store"
)

// These limits, in bytes, bound what a lock holds in full. Anything larger appears only as a digest.
const (
	maxLockedParam  = 200
	maxLockedText   = 1 << 10
	maxLockedResult = 12 << 10
)

// Detail adds what an auditor with no store needs to see how a result differs: the values of small final results,
// summaries of floats that may vary between processors, and what compressed files hold. The lock must come from
// FromRun. outputFile returns a file as the run wrote it, if it can.
func (l *Lock) Detail(run *history.Run, outputFile func(*history.Output, history.File) (stage.Value, bool)) error {
	final := finalResults(run)
	mayVary := downstreamOf(run, func(s *history.StageRun) bool { return s.External || s.Inexact })
	mayBePacked := downstreamOf(run, func(s *history.StageRun) bool {
		return s.External || slices.ContainsFunc(s.Results, func(r history.Result) bool { return r.Role == figureRole })
	})
	for i, s := range run.Stages {
		for j, result := range s.Results {
			pinned, figure := l.Stages[i].Results[j], result.Role == figureRole
			var err error
			switch {
			case result.Unrepeatable:
			case pinned.Groups == nil:
				err = pinned.detailItems(details{
					values:  final[history.Input{Stage: s.Name, Result: result.Name}] && !figure,
					floats:  mayVary[s.Name] && !figure,
					content: mayBePacked[s.Name] && pinned.Type == stage.BytesType,
				})
			case mayVary[s.Name]:
				err = pinned.summarizeGroups(func(int) bool { return true })
			}
			if err != nil {
				return err
			}
		}
	}
	l.detailOutputs(run, outputFile)
	return nil
}

// details says which of Value, Floats and Content to add to a listed result's items.
type details struct{ values, floats, content bool }

func (r *LockedResult) detailItems(add details) error {
	if add == (details{}) {
		return nil
	}
	var refs []item.Ref
	var size int64
	if err := r.stored.each(func(it *storedItem) error {
		refs, size = append(refs, it.ref), size+it.ref.Size+int64(len(it.ID)+len(Pin{}))
		return nil
	}); err != nil {
		return err
	}
	add.values = add.values && size <= maxLockedResult
	for i, ref := range refs {
		if add == (details{}) || ref.Size > maxCompared || ref.Type != r.Type {
			continue
		}
		data, err := ref.Value(r.stored.store).Bytes()
		if err != nil {
			return err
		}
		it, value := &r.Items[i], inMemory(ref.Type, data)
		if add.content {
			it.Content = contentOf(value)
		}
		if add.values && roundTrips(value, it.Digest) {
			it.Value = &value
		} else if add.floats {
			it.Floats = summarizeFloats(value)
		}
	}
	return nil
}

func (l *Lock) detailOutputs(run *history.Run, outputFile func(*history.Output, history.File) (stage.Value, bool)) {
	// A figure is an item as well as a file, and is unpacked once.
	contentByDigest := map[Pin]*Pin{}
	for _, s := range l.Stages {
		for _, result := range s.Results {
			for _, it := range result.Items {
				if it.Content != nil {
					contentByDigest[it.Digest] = it.Content
				}
			}
		}
	}
	for i, o := range run.Outputs {
		for j, file := range o.Files {
			pinned := &l.Outputs[i].Files[j]
			if pinned.Content = contentByDigest[pinned.Digest]; pinned.Content != nil {
				continue
			}
			if value, found := outputFile(o, file); found {
				pinned.Content = contentOf(value)
			}
		}
	}
}

const figureRole = "figure"

// finalResults returns the results that outputs and checks read, and the results of stages that no other stage reads.
func finalResults(run *history.Run) map[history.Input]bool {
	final, read := map[history.Input]bool{}, map[string]bool{}
	for _, o := range run.Outputs {
		for _, need := range o.Needs {
			final[need] = true
		}
	}
	for _, check := range run.Checks {
		for _, need := range check.Needs {
			final[need] = true
		}
	}
	for _, s := range run.Stages {
		for _, input := range s.Inputs {
			read[input.Stage] = true
		}
	}
	for _, s := range run.Stages {
		for _, result := range s.Results {
			of := history.Input{Stage: s.Name, Result: result.Name}
			// A corpus is never final, because the author may have no right to publish its texts.
			final[of] = (final[of] || !read[s.Name]) && s.Kind != history.Corpus
		}
	}
	return final
}

// downstreamOf returns the stages for which source is true, and every stage that depends on one of them.
func downstreamOf(run *history.Run, source func(*history.StageRun) bool) map[string]bool {
	found := map[string]bool{}
	for _, s := range run.Stages {
		found[s.Name] = source(s)
		for _, input := range s.Inputs {
			found[s.Name] = found[s.Name] || found[input.Stage]
		}
	}
	return found
}

// roundTrips reports whether a value may be written in a lock, and has the same digest when it is read back.
func roundTrips(value stage.Value, pin Pin) bool {
	if value.Type() == stage.BytesType && value.Size() > maxLockedText {
		return false
	}
	lines, err := encodeLines(value)
	if err != nil {
		return false
	}
	back, err := decodeLines(value.Type(), lines)
	return err == nil && matches(back, pin)
}

func matches(value stage.Value, pin Pin) bool {
	data, err := value.Bytes()
	return err == nil && PinOf(store.Sum(data)) == pin
}

// pinValue returns a key part's value as a lock holds it: in full if it is one short line, and otherwise as a digest.
func pinValue(part key.Part) string {
	value := part.Value
	if part.Class == key.File || len(value) > maxLockedParam || !oneLine(value) {
		return key.HashedPrefix + PinOf(store.Sum([]byte(value))).String()
	}
	return value
}

func oneLine(text string) bool {
	return utf8.ValidString(text) && text == strings.TrimSpace(text) && !strings.ContainsAny(text, "\r\n\x00")
}

func inMemory(typ stage.Type, data []byte) stage.Value { return stage.FromContent(typ, memory(data)) }

type memory []byte

func (m memory) Open() (io.ReadCloser, error) { return io.NopCloser(bytes.NewReader(m)), nil }
func (m memory) Size() int64                  { return int64(len(m)) }

func readUpTo(st store.Reader, digest store.Digest, limit int64) ([]byte, error) {
	stream, err := st.OpenBlob(digest)
	if err != nil {
		return nil, err
	}
	data, err := io.ReadAll(io.LimitReader(stream, limit+1))
	if err == nil && int64(len(data)) > limit {
		err = fmt.Errorf("a value is over %d bytes", limit)
	}
	return data, errors.Join(err, stream.Close())
}
