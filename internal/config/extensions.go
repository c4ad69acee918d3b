package config

// Extensions are the top-level keys for skills and bundles.
type Extensions struct{}

// AgentExtensions are an agent's keys for its workspace, skills and children.
type AgentExtensions struct{}

// ToolExtensions are the tool rules for children.
type ToolExtensions struct{}

func (d *decoder) checkExtensions(*Config) {}
