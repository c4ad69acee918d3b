package config

// Runtime says what runs a model's turns.
type Runtime struct{}

func (d *decoder) checkRuntimes(*Config) {}
