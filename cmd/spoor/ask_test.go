package main

import "testing"

func TestAsk(t *testing.T) { runScripts(t, "ask") }

func TestEval(t *testing.T) { runScripts(t, "eval") }

func TestReleasedFormatsStillOpen(t *testing.T) { runScripts(t, "released") }
