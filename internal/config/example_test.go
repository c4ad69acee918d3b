package config_test

import (
	"fmt"
	"os"

	"spoor/internal/config"
)

// An agent's settings are its own keys over the defaults.
func Example() {
	source := `{agents: {
		defaults: {model: "ollama/qwen3", maxSteps: 20},
		entries: {review: {maxSteps: 5}},
	}}`
	c, err := config.Parse(config.Location{Path: "spoor.json"}, []byte(source), os.Getenv)
	if err != nil {
		fmt.Println(err)
		return
	}
	review, err := c.Terms("review")
	fmt.Println(review.Model, review.MaxSteps, err)
	// Output: ollama/qwen3 5 <nil>
}
