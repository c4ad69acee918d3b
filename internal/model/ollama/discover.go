package ollama

import (
	"cmp"
	"context"
	"slices"
	"strconv"
	"strings"

	"spoor/internal/model"
)

// Recommended is the model that messages suggest: it calls tools well, reads Chinese
// and Russian, and runs on a laptop without a GPU.
const Recommended = "qwen3:4b-instruct"

// maxLaptopBytes is the size above which a model is likely to be too slow on a laptop.
const maxLaptopBytes = 20 << 30

// Installed is an entry of Ollama's model list.
type Installed struct {
	Name       string `json:"name"`
	Size       int64  `json:"size"`
	RemoteHost string `json:"remote_host"`
	Details    struct {
		ParameterSize string `json:"parameter_size"`
	} `json:"details"`
}

// Description is what Ollama knows about one model.
type Description struct {
	Capabilities []string       `json:"capabilities"`
	Parameters   string         `json:"parameters"`
	RemoteHost   string         `json:"remote_host"`
	Facts        map[string]any `json:"model_info"`

	// InCloud is set for a model that runs in Ollama's cloud, whichever server was asked.
	InCloud bool `json:"-"`
	// loaded is the window that the model is loaded with, or 0.
	loaded int
}

// Can reports whether the model has a capability, such as "tools".
func (d Description) Can(capability string) bool { return slices.Contains(d.Capabilities, capability) }

// isSmall covers the language models from the smallest that are published to those sold as 3B.
func (d Description) isSmall() bool {
	parameters, _ := d.Facts["general.parameter_count"].(float64)
	return parameters >= 100e6 && parameters < 3.5e9
}

// Version returns the server's version.
func (c *Client) Version(ctx context.Context) (string, error) {
	var reply struct{ Version string }
	err := c.lookup(ctx, "/api/version", nil, &reply)
	return reply.Version, err
}

// List returns the installed models.
func (c *Client) List(ctx context.Context) ([]Installed, error) {
	var reply struct{ Models []Installed }
	err := c.lookup(ctx, "/api/tags", nil, &reply)
	return reply.Models, err
}

// Describe looks a model up. When it is absent, the error names those that are installed.
func (c *Client) Describe(ctx context.Context, name string) (Description, error) {
	var description Description
	err := c.lookup(ctx, "/api/show", map[string]string{"model": name}, &description)
	if model.KindOf(err) == model.Missing {
		err = c.missing(ctx, name)
	}
	if err == nil {
		description.loaded = c.loadedWindow(ctx, name)
		description.InCloud = Installed{Name: name, RemoteHost: description.RemoteHost}.remote() || strings.HasPrefix(c.Base(), "https://"+CloudHost+":")
	}
	return description, err
}

func (c *Client) missing(ctx context.Context, name string) error {
	installed, _ := c.List(ctx) // the list only adds to the message
	names := make([]string, len(installed))
	for i, entry := range installed {
		names[i] = entry.Name
	}
	return model.Faultf(model.Missing, "model %q was not found in Ollama at %s (installed: %s). Run `spoor setup --model ollama/%[1]s` or `ollama pull %[1]s`, or choose another with --model",
		name, c.Base(), cmp.Or(strings.Join(names, ", "), "none"))
}

// Best picks the largest local model up to maxLaptopBytes that can call tools, or failing that one that can chat.
// A model that Ollama forwards to another host is never picked, since the project is private.
func (c *Client) Best(ctx context.Context) (string, Description, error) {
	installed, err := c.List(ctx)
	if err != nil {
		return "", Description{}, err
	}
	installed = slices.DeleteFunc(installed, Installed.remote)
	slices.SortFunc(installed, func(a, b Installed) int {
		return cmp.Or(cmp.Compare(b.score(), a.score()), cmp.Compare(a.Name, b.Name))
	})
	var fallback string
	var fallbackDescription Description
	for _, entry := range installed {
		description, err := c.Describe(ctx, entry.Name)
		switch {
		case ctx.Err() != nil:
			return "", Description{}, context.Cause(ctx)
		case err != nil || description.RemoteHost != "" || description.Can("embedding"):
			// One broken or unsuitable model must not hide the others.
		case description.Can("tools"):
			return entry.Name, description, nil
		case fallback == "" && description.Can("completion"):
			fallback, fallbackDescription = entry.Name, description
		}
	}
	if fallback == "" {
		return "", Description{}, model.Faultf(model.Missing, "Ollama at %s has no local model that can chat. Run `spoor setup` to get one that fits this machine, or `ollama pull %s`", c.Base(), Recommended)
	}
	return fallback, fallbackDescription, nil
}

func (m Installed) remote() bool {
	return m.RemoteHost != "" || strings.HasSuffix(m.Name, ":cloud") || strings.HasSuffix(m.Name, "-cloud")
}

// score is the number of parameters, except that huge models come last, the smallest of them first.
func (m Installed) score() float64 {
	if m.Size > maxLaptopBytes {
		return -float64(m.Size)
	}
	text := m.Details.ParameterSize
	number := strings.TrimRight(text, "KMBT")
	count, err := strconv.ParseFloat(number, 64)
	if err != nil {
		return float64(m.Size)
	}
	return count * map[string]float64{"": 1, "K": 1e3, "M": 1e6, "B": 1e9, "T": 1e12}[text[len(number):]]
}
