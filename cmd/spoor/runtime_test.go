package main

import "testing"

// No script here starts a real Claude CLI: each names a stand-in or a path that does not exist.
func TestRuntimes(t *testing.T) { runScripts(t, "runtime") }
