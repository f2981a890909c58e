package lora

import (
	"context"
	"crypto/sha256"
	_ "embed" // for the requirements
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"github.com/flow/flow/internal/proc"
)

//go:embed requirements.txt
var requirements string

// environment returns an interpreter that has the pinned packages. It installs them once, in the user's cache.
func environment(ctx context.Context, log io.Writer, note func(string)) (string, error) {
	cache, err := os.UserCacheDir()
	if err != nil {
		return "", err
	}
	dir := filepath.Join(cache, "flow", fmt.Sprintf("lora-%.6x", sha256.Sum256([]byte(requirements))))
	python, ready := filepath.Join(dir, "bin", "python"), filepath.Join(dir, "installed")
	if runtime.GOOS == "windows" {
		python = filepath.Join(dir, "Scripts", "python.exe")
	}
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	lock := flock.New(dir + ".lock")
	if _, err := lock.TryLockContext(ctx, time.Second); err != nil {
		return "", err
	}
	defer lock.Close()
	if _, err := os.Stat(ready); err == nil {
		return python, nil
	}

	system, err := exec.LookPath("python3")
	if err != nil {
		if system, err = exec.LookPath("python"); err != nil {
			return "", errors.New("training needs Python 3.11 or later, and there is no python3 on the PATH: install it, or set python")
		}
	}
	note("installing PyTorch and PEFT in " + dir)
	install := append([]string{python, "-m", "pip", "install", "--quiet", "--no-compile"}, strings.Fields(requirements)...)
	for _, args := range [][]string{{system, "-m", "venv", dir}, install} {
		if err := run(ctx, args, log, log); err != nil {
			return "", fmt.Errorf("setting up %s: %w", dir, err)
		}
	}
	return python, os.WriteFile(ready, []byte(requirements), 0o600)
}

// run ends its error with the last of what the program said.
func run(ctx context.Context, args []string, stdout, log io.Writer) error {
	const said = 1500
	tail := proc.NewTail(said, []string{os.Getenv("HF_TOKEN")})
	err := proc.Run(ctx, proc.Command{Path: args[0], Args: args, Env: os.Environ()}, proc.Streams{Stdout: stdout, Stderr: tail})
	last := tail.Take()
	_, _ = log.Write(last) // the log is a courtesy
	if err == nil || errors.Is(err, proc.ErrStragglers) {
		return nil
	}
	return fmt.Errorf("%w\n%s", err, strings.TrimSpace(string(last)))
}
