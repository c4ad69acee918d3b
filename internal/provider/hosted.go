package provider

import (
	"context"

	"spoor/internal/config"
	"spoor/internal/model"
)

func openHosted(_ context.Context, c choice) (model.Model, model.Info, error) {
	return nil, model.Info{}, config.Errorf("the provider %s does not speak Ollama's protocol", c.provider)
}
