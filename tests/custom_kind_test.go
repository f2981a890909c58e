//go:build services

package tests

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestAKindInAnotherModuleBuildsAndRuns(t *testing.T) {
	repo, err := filepath.Abs("..")
	must(t, err)
	dir := t.TempDir()
	must(t, os.CopyFS(dir, withoutStores{os.DirFS("../examples/custom-kind")}))
	run := func(args ...string) string {
		cmd := exec.CommandContext(t.Context(), args[0], args[1:]...)
		cmd.Dir = dir
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v: %v\n%s", args, err, out)
		}
		return string(out)
	}
	sums, err := os.ReadFile("../go.sum")
	must(t, err)
	must(t, os.WriteFile(filepath.Join(dir, "go.sum"), sums, 0o666))
	run("go", "mod", "edit", "-replace", "github.com/flow/flow="+repo)
	run("go", "build", "-mod=mod", "-o", "myflow", ".")
	for _, step := range []struct{ command, want string }{
		{"run", "2 ran"}, {"run", "Nothing to do"}, {"show shout.loud challenge", "WHO GOES THERE!!!"},
		{"verify", "Verified"}, {"stages shout", "exclamation marks"},
	} {
		if out := run(append([]string{"./myflow"}, strings.Fields(step.command)...)...); !strings.Contains(out, step.want) {
			t.Errorf("myflow %s lacks %q:\n%s", step.command, step.want, out)
		}
	}
}
