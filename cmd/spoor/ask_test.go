package main

import "testing"

func TestAsk(t *testing.T) { runScripts(t, "ask") }
