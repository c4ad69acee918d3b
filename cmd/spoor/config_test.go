package main

import "testing"

func TestConfig(t *testing.T) { runScripts(t, "config") }
