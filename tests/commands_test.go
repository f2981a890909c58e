package tests

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/flow/flow/internal/engine/audit"
	"github.com/flow/flow/store"
)

func init() {
	maps.Copy(commands, map[string]func(*testscript.TestScript, bool, []string){
		"ran": ran, "verdict": verdict, "json": jsonAt, "status": status, "replace": replace,
		"append": appendLine, "copydir": copyDir, "stories": stories, "await": await, "repin": repin,
	})
}

func usage(ts *testscript.TestScript, ok bool, form string) {
	if !ok {
		ts.Fatalf("usage: %s", form)
	}
}

type stageLine struct {
	Name, Verdict, Reason string
	Ran                   int
}

func stageLines(ts *testscript.TestScript) []stageLine {
	var document struct{ Stages []stageLine }
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &document))
	if len(document.Stages) == 0 {
		ts.Fatalf("the last command printed no stages")
	}
	return document.Stages
}

func ran(ts *testscript.TestScript, neg bool, args []string) {
	usage(ts, !neg, "ran [STAGE=N...]")
	want, got := map[string]string{}, map[string]string{}
	for _, arg := range args {
		cut := strings.LastIndexByte(arg, '=')
		usage(ts, cut > 0, "ran [STAGE=N...]")
		want[arg[:cut]] = arg[cut+1:]
	}
	for _, s := range stageLines(ts) {
		if want[s.Name] == "*" {
			got[s.Name] = "*"
		} else if s.Ran > 0 || want[s.Name] == "0" {
			got[s.Name] = strconv.Itoa(s.Ran)
		}
	}
	if !maps.Equal(want, got) {
		ts.Fatalf("tasks that ran: got %v, want %v", got, want)
	}
}

func verdict(ts *testscript.TestScript, neg bool, args []string) {
	usage(ts, !neg && (len(args) == 2 || len(args) == 3), "verdict STAGE VERDICT [REASON-PATTERN]")
	for _, s := range stageLines(ts) {
		if s.Name == args[0] {
			if s.Verdict != args[1] || !regexp.MustCompile(strings.Join(args[2:], "")).MatchString(s.Reason) {
				ts.Fatalf("%s is %s: %s", s.Name, s.Verdict, s.Reason)
			}
			return
		}
	}
	ts.Fatalf("no verdict on %s", args[0])
}

func jsonAt(ts *testscript.TestScript, neg bool, args []string) {
	usage(ts, len(args) == 2, "json PATH VALUE")
	var value any
	ts.Check(json.Unmarshal([]byte(ts.ReadFile("stdout")), &value))
	for step := range strings.SplitSeq(args[0], "/") {
		value = descend(value, step)
	}
	text, ok := value.(string)
	if !ok {
		encoded, err := json.Marshal(value)
		ts.Check(err)
		text = string(encoded)
	}
	if (text == args[1]) == neg {
		ts.Fatalf("%s is %s", args[0], text)
	}
}

func descend(value any, step string) any {
	list, ok := value.([]any)
	if !ok {
		object, _ := value.(map[string]any)
		return object[step]
	}
	for i, element := range list {
		if step == strconv.Itoa(i) || descend(element, "name") == step {
			return element
		}
	}
	if step == "#" {
		return len(list)
	}
	return nil
}

func status(ts *testscript.TestScript, neg bool, args []string) {
	usage(ts, !neg && len(args) >= 2, "status CODE PROGRAM [ARG...]")
	code, err := 0, ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit status %d, want %s", code, args[0])
	}
}

var escapes = strings.NewReplacer(`\n`, "\n", `\r`, "\r", `\t`, "\t")

func replace(ts *testscript.TestScript, neg bool, args []string) {
	usage(ts, !neg && len(args) == 3, "replace FILE OLD NEW")
	text, old := ts.ReadFile(args[0]), escapes.Replace(args[1])
	if !strings.Contains(text, old) {
		ts.Fatalf("%s does not hold %q", args[0], old)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), []byte(strings.ReplaceAll(text, old, escapes.Replace(args[2]))), 0o666))
}

// repin edits a lock so that it pins the bytes of one file in place of another's.
func repin(ts *testscript.TestScript, neg bool, args []string) {
	usage(ts, !neg && len(args) == 3, "repin LOCK OLD-FILE NEW-FILE")
	pin := func(name string) string { return audit.PinOf(store.Sum([]byte(ts.ReadFile(name)))).String() }
	replace(ts, false, []string{args[0], pin(args[1]), pin(args[2])})
}

func appendLine(ts *testscript.TestScript, neg bool, args []string) {
	usage(ts, !neg && len(args) == 2, "append FILE LINE")
	file, err := os.OpenFile(ts.MkAbs(args[0]), os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o666)
	ts.Check(err)
	_, err = fmt.Fprintln(file, escapes.Replace(args[1]))
	ts.Check(errors.Join(err, file.Close()))
}

// copyDir copies a folder without its stores, as a git clone would.
func copyDir(ts *testscript.TestScript, neg bool, args []string) {
	usage(ts, !neg && len(args) == 2, "copydir FROM TO")
	from := os.DirFS(ts.MkAbs(args[0]))
	ts.Check(os.CopyFS(ts.MkAbs(args[1]), withoutStores{from}))
}

func stories(ts *testscript.TestScript, neg bool, args []string) {
	usage(ts, !neg && len(args) == 2, "stories DIR N")
	n, err := strconv.Atoi(args[1])
	ts.Check(err)
	paths, err := filepath.Glob(filepath.Join(ts.Getenv("REPO"), "corpus/starter/*.txt"))
	ts.Check(errors.Join(err, os.MkdirAll(ts.MkAbs(args[0]), 0o777)))
	for _, path := range paths[:n] {
		ts.Check(os.WriteFile(filepath.Join(ts.MkAbs(args[0]), filepath.Base(path)), []byte(ts.ReadFile(path)), 0o666))
	}
}

// await waits for a file to match a pattern. Its time limit only ends a test that has gone wrong.
func await(ts *testscript.TestScript, neg bool, args []string) {
	usage(ts, !neg && (len(args) == 1 || len(args) == 2), "await FILE [PATTERN]")
	pattern := regexp.MustCompile("(?m)" + strings.Join(args[1:], ""))
	for began := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		data, err := os.ReadFile(ts.MkAbs(args[0]))
		if err == nil && pattern.Match(data) {
			return
		}
		if time.Since(began) > time.Minute {
			ts.Fatalf("%s does not match after a minute: %v\n%s", args[0], err, data)
		}
	}
}

type withoutStores struct{ fs.FS }

func (w withoutStores) ReadDir(name string) ([]fs.DirEntry, error) {
	entries, err := fs.ReadDir(w.FS, name)
	return slices.DeleteFunc(entries, func(entry fs.DirEntry) bool {
		return entry.Name() == ".flow" || entry.Name() == ".replies"
	}), err
}
