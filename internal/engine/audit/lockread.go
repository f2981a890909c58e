package audit

import (
	"encoding/hex"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/charset"
	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/key"
	"github.com/flow/flow/table"
)

// ErrNewer means that a lock is in a format that this flow does not know.
var ErrNewer = errors.New("the lock was written by a newer flow")

// Read reads a lock file.
func Read(path string) (*Lock, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	return Parse(path, data)
}

// Parse reads what Text wrote. It accepts the changes of encoding, line ends and indentation that an editor or git may
// make.
func Parse(name string, data []byte) (*Lock, error) {
	if text, err := charset.Decode(data, ""); err == nil {
		data = text
	}
	p := lockParser{lock: &Lock{Vars: map[string]string{}, Checks: map[string]LockedCheck{}}}
	number := 0
	for line := range strings.Lines(string(data)) {
		number++
		if err := p.line(strings.TrimSpace(line)); err != nil {
			return nil, fmt.Errorf("%s:%d: %w", name, number, err)
		}
	}
	if !p.begun {
		return nil, fmt.Errorf("%s: %w", name, errNoLock)
	}
	p.endValue()
	for _, s := range p.lock.Stages {
		s.Fingerprint = key.NewFingerprint(s.Fingerprint)
		for _, result := range s.Results {
			sortItems(result.Items)
		}
	}
	return p.lock, nil
}

func sortItems(items []LockedItem) {
	slices.SortStableFunc(items, func(a, b LockedItem) int { return table.Natural(a.ID, b.ID) })
}

var errNoLock = errors.New("this is not a lock that `flow lock` wrote")

type lockParser struct {
	lock  *Lock
	begun bool
	// New lines are added to this check, stage, result and list of items. value holds the lines of the last item's
	// value so far.
	check  string
	stage  *LockedStage
	result *LockedResult
	items  *[]LockedItem
	value  []string
}

func (p *lockParser) line(line string) error {
	switch {
	case line == "" || line[0] == '#':
		return nil
	case strings.HasPrefix(line, "<<<<<<<"), strings.HasPrefix(line, "======="), strings.HasPrefix(line, ">>>>>>>"):
		return errors.New("the lock has a merge conflict; `flow run` and then `flow lock` fix it")
	case line[0] == '|':
		if p.result == nil || len(p.result.Items) == 0 {
			return errors.New("a value has no item")
		}
		p.value = append(p.value, strings.TrimSpace(line[1:]))
		return nil
	}
	p.endValue()
	f, value, err := splitFields(line)
	switch {
	case err != nil:
		return err
	case !p.begun:
		return p.header(f)
	case len(f[0]) == 2*len(Pin{}):
		return p.item(f)
	case f[0] == "group" && p.result != nil && len(p.result.Items) == 0:
		return p.group(f)
	case f[0] == "condition" && p.check != "":
		p.lock.Checks[p.check] = LockedCheck{p.lock.Checks[p.check].Outcome, value}
		return nil
	case p.block(f, value), p.stage != nil && p.detail(f, value):
		return nil
	}
	return fmt.Errorf("%.40q has no place here", f[0])
}

func (p *lockParser) header(f []string) error {
	format, err := strconv.Atoi(f[1])
	switch {
	case f[0] != "lock" || err != nil:
		return errNoLock
	case format > Format:
		return ErrNewer
	}
	p.begun, p.lock.Format = true, format
	return nil
}

// block parses a top-level line with the fields f, and reports whether it knows the line's keyword.
func (p *lockParser) block(f []string, value string) (known bool) {
	switch l := p.lock; f[0] {
	case "flow":
		l.Flow, l.Commit = f[1], f[2]
	case "var":
		l.Vars[f[1]] = value
		l.Given = append(l.Given, f[1])
	case "default":
		l.Vars[f[1]] = value
	case "check":
		l.Checks[f[1]] = LockedCheck{Outcome: history.CheckOutcome(f[2])}
		p.check, p.stage, p.result, p.items = f[1], nil, nil, nil
	case "stage":
		p.stage = &LockedStage{Name: f[1], Inputs: map[string]string{}}
		p.stage.Programs, p.stage.Packages = map[string]string{}, map[string]string{}
		p.check, p.result, p.items = "", nil, nil
		l.Stages = append(l.Stages, p.stage)
	case "output":
		output := &LockedOutput{Name: f[1], Path: f[2]}
		p.check, p.stage, p.result, p.items = "", nil, nil, &output.Files
		l.Outputs = append(l.Outputs, output)
	default:
		return false
	}
	return true
}

// detail is like block, for a line within a stage.
func (p *lockParser) detail(f []string, value string) (known bool) {
	s := p.stage
	switch class := key.Class(f[0]); class {
	case key.Kind, key.Version:
		s.Fingerprint = append(s.Fingerprint, key.Part{Class: class, Value: f[1]})
	case key.Param, key.Model, key.Fact, key.File:
		s.Fingerprint = append(s.Fingerprint, key.Part{Class: class, Name: f[1], Path: f[2], Value: value})
	case "input":
		s.Inputs[f[1]] = f[2]
	case "group_by":
		s.GroupBy = f[1]
	case "program":
		s.Programs[f[1]] = f[2]
	case "packages":
		for _, field := range f[1:] {
			if name, version, ok := strings.Cut(field, "="); ok {
				s.Packages[name] = version
			}
		}
	case "result":
		typ := slices.Index([]string{stage.BytesType.String(), stage.TableType.String(), stage.JSONType.String()}, f[1])
		if typ < 0 {
			return false
		}
		p.result = &LockedResult{Name: f[2], Type: stage.Type(typ)}
		s.Results = append(s.Results, p.result)
		p.items = &p.result.Items
	case "labels":
		if p.result == nil {
			return false
		}
		p.result.Labels = f[1]
	default:
		return false
	}
	return true
}

func (p *lockParser) item(f []string) error {
	it := LockedItem{ID: f[1]}
	if _, err := hex.Decode(it.Digest[:], []byte(f[0])); err != nil || p.items == nil {
		return fmt.Errorf("%q has no place here", f[0])
	}
	for _, field := range f[2:] {
		var err error
		switch name, value, _ := strings.Cut(field, ":"); name {
		case "":
		case "labels":
			it.Labels = value
		case "floats":
			it.Floats, err = parseFloatSummary(value)
		case "content":
			if digest, _ := hex.DecodeString(value); len(digest) == len(Pin{}) {
				it.Content = new(Pin(digest))
			} else {
				err = fmt.Errorf("%.40q is no digest", value)
			}
		default:
			err = fmt.Errorf("%.40q has no place here", field)
		}
		if err != nil {
			return err
		}
	}
	*p.items = append(*p.items, it)
	return nil
}

func (p *lockParser) group(f []string) error {
	at, errAt := strconv.ParseUint(f[1], 16, 8)
	count, errCount := strconv.ParseUint(f[2], 10, 31)
	if errAt != nil || errCount != nil || count == 0 || len(f) < 4 {
		return errors.New("a group needs its name, its count and its checksum")
	}
	g := Group{Count: int(count)}
	var err error
	g.Values, err = parseChecksum(f[3])
	for i := 4; err == nil && i < len(f); i++ {
		switch name, value, _ := strings.Cut(f[i], ":"); name {
		case "ids":
			g.IDs, err = hex.DecodeString(value)
		case "labels":
			g.Labels, err = parseChecksum(value)
		case "floats":
			g.Floats, err = parseFloatSummary(value)
		default:
			err = fmt.Errorf("%.40q has no place here", f[i])
		}
	}
	if p.result.Groups == nil {
		p.result.Groups, p.items = make([]Group, groupCount), nil
	}
	p.result.Groups[at] = g
	return err
}

// endValue gives the last item the value whose lines have been read, if there are any.
func (p *lockParser) endValue() {
	if len(p.value) == 0 {
		return
	}
	it := &p.result.Items[len(p.result.Items)-1]
	value, err := decodeLines(p.result.Type, p.value)
	it.Value, it.Edited = &value, err != nil || !matches(value, it.Digest)
	p.value = nil
}

// splitFields splits a line into fields, padded to at least three. value is whatever follows a lone "=".
func splitFields(line string) (fields []string, value string, err error) {
	for line != "" {
		var field string
		if line[0] == '"' {
			quoted, err := strconv.QuotedPrefix(line)
			if err != nil {
				return nil, "", errors.New("a quote is not closed")
			}
			field, _ = strconv.Unquote(quoted)
			line = line[len(quoted):]
		} else if field, line, _ = strings.Cut(line, " "); field == "=" {
			value = strings.TrimSpace(line)
			break
		}
		fields = append(fields, field)
		line = strings.TrimLeft(line, " \t")
	}
	for len(fields) < 3 {
		fields = append(fields, "")
	}
	return fields, value, nil
}
