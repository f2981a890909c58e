package proc

import (
	"os/exec"
	"path/filepath"
)

// Find returns the first program of that name in the folders, which are absolute.
func Find(name string, folders []string) (string, bool) {
	for _, folder := range folders {
		if path, err := exec.LookPath(filepath.Join(folder, name)); err == nil {
			return path, true
		}
	}
	return "", false
}
