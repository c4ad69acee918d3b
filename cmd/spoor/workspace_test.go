package main

import "testing"

func TestWorkspace(t *testing.T) { runScripts(t, "workspace") }
