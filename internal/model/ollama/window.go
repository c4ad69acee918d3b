package ollama

import (
	"context"
	"fmt"
	"strconv"
	"strings"
)

// defaultWindow is asked for when nothing says otherwise. Ollama's own default, 4,096
// on most machines, is too small for a few file reads.
const (
	defaultWindow = 16384
	usefulWindow  = 8192
)

// window returns the context length that Ollama will really load, and where it comes from.
func (d Description) window(s Settings) (int, string) {
	window, source := defaultWindow, "Spoor's default"
	if fromModelfile := d.modelfileWindow(); fromModelfile >= usefulWindow {
		window, source = fromModelfile, "num_ctx in the Modelfile"
	}
	trained, _ := d.Facts[fmt.Sprint(d.Facts["general.architecture"], ".context_length")].(float64)
	if d.InCloud && trained > 0 {
		window, source = int(trained), "the model's trained length"
	}
	if d.loaded > 0 { // any other would make Ollama reload the model
		window, source = d.loaded, "as Ollama has it loaded"
	}
	if s.MaxWindow > 0 && s.MaxWindow < window {
		window, source = s.MaxWindow, "contextWindow in the config"
	}
	if s.Window > 0 {
		window, source = s.Window, "set in the config"
	}
	// Ollama caps the window at the trained length silently.
	if trained > 0 && int(trained) < window {
		return int(trained), "the model's trained length"
	}
	return window, source
}

func (d Description) modelfileWindow() int {
	for line := range strings.Lines(d.Parameters) {
		if fields := strings.Fields(line); len(fields) == 2 && fields[0] == "num_ctx" {
			window, _ := strconv.Atoi(fields[1])
			return window
		}
	}
	return 0
}

// loadedWindow returns the window that a model is loaded with, or 0.
func (c *Client) loadedWindow(ctx context.Context, name string) int {
	var running struct {
		Models []struct {
			Name   string
			Window int `json:"context_length"`
		}
	}
	_ = c.lookup(ctx, "/api/ps", nil, &running) // a proxy may not pass this route on
	for _, m := range running.Models {
		if strings.EqualFold(strings.TrimSuffix(m.Name, ":latest"), strings.TrimSuffix(name, ":latest")) {
			return m.Window
		}
	}
	return 0
}
