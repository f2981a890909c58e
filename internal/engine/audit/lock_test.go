package audit

import (
	"bytes"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/flow/flow/engine/stage"
	"github.com/flow/flow/internal/engine/history"
	"github.com/flow/flow/internal/engine/key"
	"github.com/flow/flow/store"
)

func itemWithValue(t testing.TB, id string, value stage.Value) LockedItem {
	data, err := value.Bytes()
	if err != nil {
		t.Fatal(err)
	}
	return LockedItem{ID: id, Digest: PinOf(store.Sum(data)), Value: &value}
}

func awkwardLock(t testing.TB) *Lock {
	rows := stage.NewTable("a b", "<c>")
	rows.Append(0.1+0.2, "line\nbreak")
	rows.Append(nil, []any{1.0, map[string]any{"k": true}})
	var texts []LockedItem
	for _, id := range []string{"", "=", `"quoted`, "labels:x", "two words", " edge ", "é#|"} {
		texts = append(texts, itemWithValue(t, id, stage.FromText("=======\r\n"+id)))
	}
	sortItems(texts)
	return &Lock{
		Flow: "0.1.0", Vars: map[string]string{"a": `"x = y"`, "b": "[1, 2]"}, Given: []string{"b"},
		Stages: []*LockedStage{
			{
				Name:      `exec.x["a b"]`,
				GroupBy:   "sub genre",
				Inputs:    map[string]string{"input": "corpus.c"},
				Installed: history.Installed{Programs: map[string]string{"my prog": "ab"}, Packages: map[string]string{"numpy": "2.1.0"}},
				Fingerprint: key.NewFingerprint([]key.Part{
					{Class: key.Kind, Value: "exec"}, {Class: key.Param, Name: "env", Value: `{"A":"= b"}`},
					{Class: key.File, Name: "files.0/a b", Path: "lib/a b", Value: "#00"}, {Class: key.Fact, Name: "empty"},
				}),
				Results: []*LockedResult{
					{Name: "texts", Labels: "ff", Items: texts},
					{
						Name: "rows",
						Type: stage.TableType,
						Items: []LockedItem{
							itemWithValue(t, "", stage.FromTable(rows)),
							{ID: "s", Labels: "aa", Floats: summarizeFloats(stage.FromTable(rows))},
						},
					},
					{
						Type:  stage.JSONType,
						Items: []LockedItem{itemWithValue(t, "j", stage.FromJSON(map[string]any{"x": 1.5}))},
					},
				},
			},
		},
		Outputs: []*LockedOutput{{Name: "output.o", Path: "out dir", Files: []LockedItem{{ID: "a b.png", Content: &Pin{7}}}}},
		Checks:  map[string]LockedCheck{"holds": {history.CheckPassed, `a == "= #b"`}},
	}
}

func TestALockComesBackAsItWasWritten(t *testing.T) {
	lock := awkwardLock(t)
	text := string(lock.Text())
	wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
	if err != nil {
		t.Fatal(err)
	}
	for name, saved := range map[string]string{
		"as written": text, "UTF-16, as PowerShell redirects it": wide, "CRLF and a BOM": "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"),
		"tabs and blank lines": strings.ReplaceAll(text, "\n  ", "\n\n\t"), "no last newline": strings.TrimSpace(text),
	} {
		back, err := Parse("x.lock", []byte(saved))
		if err != nil {
			t.Fatalf("%s: %v", name, err)
		}
		if diff := Diff(back, lock); len(diff.Stages) > 0 || string(back.Text()) != text {
			t.Errorf("%s: %+v\n%s", name, diff, back.Text())
		}
	}
}

func TestABadLockNamesItsLine(t *testing.T) {
	for text, want := range map[string]string{
		"":                                    "x.lock: this is not a lock",
		"[[package]]\n":                       "x.lock:1: this is not a lock",
		"lock 1\nkind exec\n":                 `x.lock:2: "kind" has no place`,
		"lock 1\nstage \"a\n":                 "x.lock:2: a quote is not closed",
		"lock 1\nstage a\n| 1\n":              "x.lock:3: a value has no item",
		"lock 1\n" + strings.Repeat("0", 32):  "x.lock:2:",
		"lock 1\nstage a\nresult picture b\n": "x.lock:3:",
		"lock 2\nstage a\ncondition = true\n": "x.lock:3:",
		"lock 2\nstage a\nresult table b\ngroup 100 1 0\n":     "x.lock:4: a group needs",
		"lock 2\nstage a\nresult table b\ngroup 0f 1 00,1,2\n": "x.lock:4: \"00,1,2\" is no checksum",
		"lock 1\nstage a\n<<<<<<< HEAD\nb c\n":                 "x.lock:3: the lock has a merge conflict",
	} {
		if _, err := Parse("x.lock", []byte(text)); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(awkwardLock(f).Text())
	f.Fuzz(func(t *testing.T, data []byte) {
		lock, err := Parse("x.lock", data)
		if err != nil {
			return
		}
		Diff(lock, awkwardLock(t))
		again, err := Parse("x.lock", lock.Text())
		if err != nil || len(again.Stages) != len(lock.Stages) {
			t.Fatalf("what was read cannot be written: %v\n%s", err, bytes.TrimSpace(lock.Text()))
		}
	})
}
