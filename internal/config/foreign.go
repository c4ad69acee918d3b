package config

import (
	"slices"
	"strings"

	"spoor/internal/lib/json5"
	"spoor/internal/lib/nearest"
)

// checkForeignKey handles a key that Spoor does not have, but OpenClaw or another MCP host does.
// It reports whether the key was one of those.
func (d *decoder) checkForeignKey(m json5.Member, path keyPath, alsoIgnored string) bool {
	scope := scopeOf(path[:len(path)-1])
	if right := misplaced[scope+"/"+m.Key]; right != "" {
		d.fail(path, "unknown key; %s", right)
		return true
	}
	if safeguard := safeguardIn(scope, m); safeguard != "" {
		d.fail(path, "Spoor has no %s, and ignoring this key would allow more than you meant. Remove it, and limit tools with tools.allow and tools.deny", safeguard)
		return true
	}
	if slices.Contains(strings.Fields(ignoredKeys[scope]+" "+alsoIgnored), m.Key) {
		d.ignored = append(d.ignored, path.String())
		return true
	}
	return false
}

// mayDrop reports whether an import can leave out a key that Spoor does not know, without allowing more than was meant.
func mayDrop(m json5.Member, path keyPath, known []string) bool {
	// Among rules, a stray list or switch is likely to be one, and so is a misspelt key.
	scope, _, _ := strings.Cut(scopeOf(path[:len(path)-1]), ".")
	if slices.Contains([]string{"tools", "server", "plugins", "skills"}, scope) && m.Value.Kind != json5.Object || nearest.Name(m.Key, known) != "" {
		return false
	}
	// Without its address, a model would be asked at its provider's. Without its switch, an entry would be on.
	return !limitsAccess(m) && !strings.EqualFold(m.Key, "baseUrl") && (m.Key != "enabled" || m.Value.Bool)
}

// limitsAccess reports whether a key, or one inside it, is named like a rule.
func limitsAccess(m json5.Member) (limits bool) {
	wrap(m.Key, m.Value).Walk(func(v *json5.Value) {
		for _, member := range v.Members {
			key := strings.ToLower(member.Key)
			limits = limits || slices.Contains([]string{"allow", "allowlist", "exclude", "include", "roles"}, key) ||
				slices.ContainsFunc(strings.Fields("deny sandbox approval readonly allowedtools disabledtools enabledtools"), func(word string) bool { return strings.Contains(key, word) })
		}
	})
	return limits
}

// scopeOf names the kind of object at path, whatever its agent, provider or server is called.
func scopeOf(path keyPath) string {
	path = slices.Clone(path)
	kinds := map[string]string{"agents": "agent", "models": "provider", "mcp": "server"}
	switch {
	case path.under(keyPath{"agents", "defaults"}):
		path = append(keyPath{"agent"}, path[2:]...)
	case len(path) >= 3 && kinds[path[0]] != "":
		path = append(keyPath{kinds[path[0]]}, path[3:]...)
	}
	if len(path) > 2 && path[1] == "models" {
		path[2] = "*"
	}
	return strings.Replace(path.String(), "agent.tools", "tools", 1)
}

// misplaced has advice for keys that another host has, or that belong elsewhere, by scope/key.
var misplaced = map[string]string{
	"/mcpServers":             "MCP servers go under mcp.servers",
	"/servers":                "MCP servers go under mcp.servers",
	"mcp/mcpServers":          "MCP servers go under mcp.servers",
	"/model":                  "the model goes under agents.defaults.model",
	"/providers":              "providers go under models.providers",
	"agent/tools":             "rules for every agent go under the top-level key tools",
	"server/disabled":         "write enabled: false",
	"server/timeout":          "use requestTimeoutMs",
	"server/connectTimeout":   "use connectionTimeoutMs",
	"server/connect_timeout":  "use connectionTimeoutMs",
	"server/workingDirectory": "use cwd",
}

// safeguardIn names the protection that a key asks for and Spoor lacks, or returns "".
func safeguardIn(scope string, m json5.Member) string {
	isSet := func(v *json5.Value, harmless ...string) bool { return v != nil && !slices.Contains(harmless, v.Text) }
	switch scope + "/" + m.Key {
	case "agent/sandbox":
		if mode := m.Value.Get("mode"); mode == nil || mode.Text != "off" {
			return "sandbox"
		}
	case "/sandbox", "tools/sandbox":
		return "sandbox"
	case "gateway/tools":
		if deny := m.Value.Get("deny"); deny != nil && (deny.Kind != json5.Array || len(deny.Items) > 0) {
			return "deny list for the gateway alone"
		}
	case "/approvals":
		return "approval forwarding"
	case "server.oauth/identity":
		if m.Value.Text != "shared" {
			return "sign-in for each requester (give each sender its headers under the server's senders key)"
		}
	case "tools/exec":
		if isSet(m.Value.Get("host"), "gateway", "auto") || m.Value.Get("node") != nil {
			return "execution on a node or in a sandbox"
		}
		if isSet(m.Value.Get("ask"), "off") {
			return "approvals for commands"
		}
	}
	return ""
}

// ignoredKeys are OpenClaw's keys for features that Spoor lacks, and can do without safely, by scope.
var ignoredKeys = map[string]string{
	"": `meta wizard diagnostics logging cli update browser ui secrets auth acp bindings broadcast audio media
		messages commands session cron hooks web channels discovery canvasHost talk tts memory
		security telemetry surfaces proxy accessGroups`,
	"models":            "mode catalogRefresh pricing bedrockDiscovery",
	"agents":            "ownership",
	"provider":          "auth injectNumCtxForOpenAICompat request localService region",
	"provider.models.*": "reasoning input cost compat headers thinkingLevelMap",
	"agent": `cwd agentDir params sandbox identity thinkingDefault verboseDefault elevatedDefault reasoningDefault
		skipBootstrap agentRuntime heartbeat compaction contextPruning contextTokens memorySearch imageModel pdfModel
		imageGenerationModel userTimezone timeFormat maxConcurrent humanDelay groupChat typingMode typingIntervalSeconds
		blockStreamingDefault mediaMaxMb repoRoot cliBackends mediaModels utilityModel decisionModel contextLimits
		fastModeDefault toolProgressDetail blockStreamingBreak blockStreamingChunk blockStreamingCoalesce tts`,
	"agent.models.*": "streaming",
	"tools":          "loopDetection exec elevated fs web media links message sessions agentToAgent codeMode swarm updatePlan",
	"mcp":            "sessionIdleTtlMs apps",
	"server":         "codex",
	"server.oauth":   "identity authProfileId",
}
