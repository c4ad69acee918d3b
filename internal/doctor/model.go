package doctor

import (
	"cmp"
	"context"
	"strings"

	"spoor/internal/config"
	"spoor/internal/provider"
)

func (e *exam) checkModel(ctx context.Context) {
	name, _, _ := strings.Cut(cmp.Or(e.scope.Model, provider.Default), "/")
	entry := e.config.Models.Providers[name]
	if provider.API(name, entry) == "ollama" && !e.checkOllama(ctx, entry) {
		return
	}
	_, info, err := provider.Open(ctx, e.config, e.terms, e.scope.Model)
	if err != nil {
		e.note("model", Fault, "%v", err)
		return
	}
	e.scope.Model, e.window = info.Ref, info.Window
	switch {
	case provider.API(name, entry) != "ollama":
		e.note("model", OK, "%s is configured; its server was not contacted", info.Ref)
	case info.NativeTools:
		e.note("model", OK, "%s, with native tool calls", info.Ref)
	default:
		e.note("model", OK, "%s has no native tool calls, so it runs in constrained mode", info.Ref)
	}
	if info.Window < smallWindow {
		e.note("window", Warning, "%d tokens (%s) hold little of a file; use a model with a longer context, or raise contextTokens", info.Window, info.WindowSource)
	} else {
		e.note("window", OK, "%d tokens (%s)", info.Window, info.WindowSource)
	}
}

func (e *exam) checkOllama(ctx context.Context, entry config.Provider) bool {
	client, err := provider.OllamaClient(entry)
	if err != nil {
		e.note("ollama", Fault, "%v", err)
		return false
	}
	defer client.Close()
	version, err := client.Version(ctx)
	if err != nil {
		e.note("ollama", Fault, "%v", err)
		return false
	}
	e.note("ollama", OK, "version %s at %s", version, client.Base())
	return true
}
