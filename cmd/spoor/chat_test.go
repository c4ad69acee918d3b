package main

import "testing"

func TestChat(t *testing.T) { runScripts(t, "chat") }
