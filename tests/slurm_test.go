//go:build services

package tests

import (
	"os"
	"testing"
)

// .ci/slurm.sh provides the cluster.
func TestSlurm(t *testing.T) {
	if os.Getenv("SLURM_CONF") == "" {
		t.Fatal("there is no test cluster: run this under .ci/slurm.sh")
	}
	runScripts(t, "slurm")
}
