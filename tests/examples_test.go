//go:build services

package tests

import "testing"

// TestPythonExamples needs python3.
func TestPythonExamples(t *testing.T) { runScripts(t, "python") }
