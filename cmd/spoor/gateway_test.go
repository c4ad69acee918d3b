package main

import "testing"

func TestGateway(t *testing.T) { runScripts(t, "gateway") }
