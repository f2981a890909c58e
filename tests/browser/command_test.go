//go:build services

// Package browser drives the pages of flow serve and flow report in Chromium.
package browser

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/rogpeppe/go-internal/txtar"

	"github.com/flow/flow/cmd/flow/cli"
)

func TestMain(m *testing.M) { testscript.Main(m, map[string]func(){"flow": func() { cli.Main() }}) }

// project writes the files of a txtar archive into a new folder.
func project(t *testing.T, archive string) (dir string) {
	t.Helper()
	dir = t.TempDir()
	if err := txtar.Write(txtar.Parse([]byte(archive)), dir); err != nil {
		t.Fatal(err)
	}
	return dir
}

// flow runs the command in a folder, and returns its stdout.
func flow(t *testing.T, dir string, args ...string) string {
	t.Helper()
	var stderr bytes.Buffer
	cmd := exec.CommandContext(t.Context(), "flow", args...)
	cmd.Dir, cmd.Stderr = dir, &stderr
	stdout, err := cmd.Output()
	if err != nil {
		t.Fatalf("flow %v: %v\n%s%s", args, err, stdout, &stderr)
	}
	return string(stdout)
}

// serve starts flow serve on a free loopback port until the test ends. Its URL has no final slash.
func serve(t *testing.T, dir string, args ...string) (url string) {
	t.Helper()
	cmd := exec.Command("flow", append([]string{"serve", "--json", "--addr", "127.0.0.1:0"}, args...)...)
	cmd.Dir, cmd.Stderr = dir, os.Stderr
	stdout, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	var announced struct{ URL, Error string }
	if err := json.NewDecoder(stdout).Decode(&announced); err != nil || announced.URL == "" {
		t.Fatal("flow serve:", announced.Error, err)
	}
	return announced.URL[:len(announced.URL)-1]
}
