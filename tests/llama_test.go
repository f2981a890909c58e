//go:build services

package tests

import "testing"

// TestLlama needs llama-server on the PATH, and a GGUF file of SmolLM2-135M-Instruct in $FLOW_GGUF.
func TestLlama(t *testing.T) { runScripts(t, "llama") }
