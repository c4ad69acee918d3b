package gateway

import (
	_ "embed"
	"net/http"

	"go.yaml.in/yaml/v3"
)

// description is YAML because people edit it. A test holds it true against the routes and their answers.
//
//go:embed openapi.yaml
var description []byte

func (g *Gateway) getDescription(w http.ResponseWriter, _ *http.Request, _ caller) error {
	var document object
	if err := yaml.Unmarshal(description, &document); err != nil {
		return err
	}
	writeJSON(w, http.StatusOK, document)
	return nil
}
