//go:build services

package tests

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/flow/flow/internal/sandbox"
)

// TestInstalledSoftware needs Landlock, pyenv, /usr/bin/python3, the package registries, and what
// .ci/steps/50-scripts.sh installs.
func TestInstalledSoftware(t *testing.T) {
	if err := sandbox.Check(); err != nil {
		t.Fatal(err)
	}
	pyenv, err := exec.Command("pyenv", "root").Output()
	if err != nil {
		t.Fatal("pyenv:", err)
	}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "hello") }))
	t.Cleanup(server.Close)
	repo, err := filepath.Abs("..")
	must(t, err)
	tools := os.Getenv("FLOW_CI_TOOLS")
	testscript.Run(t, testscript.Params{Dir: "software", Cmds: commands, Setup: func(env *testscript.Env) error {
		env.Setenv("CONDA", filepath.Join(tools, "scripts", "conda"))
		env.Setenv("READERS", filepath.Join(tools, "scripts", "readers"))
		env.Setenv("REPO", repo)
		env.Setenv("TORCH", filepath.Join(tools, "llama", "torch"))
		env.Setenv("PYENV", strings.TrimSpace(string(pyenv)))
		env.Setenv("SERVER", server.URL)
		// Downloads are kept between tests. What flow builds from them is not.
		env.Setenv("UV_CACHE_DIR", filepath.Join(tools, "scripts", "uv"))
		env.Setenv("PIXI_CACHE_DIR", filepath.Join(tools, "scripts", "pixi"))
		for _, name := range []string{"SSL_CERT_FILE", "SSL_CERT_DIR", "HTTPS_PROXY", "UV_DEFAULT_INDEX"} {
			if value, ok := os.LookupEnv(name); ok {
				env.Setenv(name, value)
			}
		}
		return nil
	}})
}
