package sched

import (
	"path/filepath"
	"strings"
	"testing"
)

func TestACommonFolderHoldsEveryFile(t *testing.T) {
	dir := t.TempDir()
	for list, want := range map[string]string{
		"a b":                 ".",
		"in/a in/b/c":         "in",
		"in/ab/c in/a/c":      "in",
		"in/a input/a":        ".",
		"../in/a ../in/b":     "../in",
		"in/a ../b":           "",
		"in/a in/../../b":     "",
		"a " + dir + "/other": "",
	} {
		names := strings.SplitN(list, " ", 2)
		folder, skip, ok := CommonFolder(dir, names)
		if ok != (want != "") || ok && folder != filepath.Join(dir, want) {
			t.Errorf("%q: got %q, %v; want %q", names, folder, ok, want)
		}
		for _, name := range names {
			if ok && filepath.Join(folder, name[skip:]) != ResolvePath(dir, name) {
				t.Errorf("%q: %s is not %s in %s", names, name, name[skip:], folder)
			}
		}
	}
}
