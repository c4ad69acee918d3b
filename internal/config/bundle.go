package config

// Bundle is a folder of MCP servers and skills that someone packaged.
type Bundle struct{}
