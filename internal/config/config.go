// Package config reads and edits spoor.json. Keys that OpenClaw has keep its spelling and meaning.
//
// A [Location] says where the file is. [Load] parses it with the files that it includes, checks it, and returns an
// immutable [Config], or an [Error] with the line of every mistake. [Live] reloads it when a file changes, and an
// [Edit] changes a file without losing its comments.
//
// A Config names each [Provider] of models, each MCP [Server] of tools, each [Plugin] and each [Agent]. Its methods
// combine an agent's keys with the defaults: [Config.Terms] for the model and limits, [Config.Policy] for the tool
// rules, and [Config.Workspace] for the agent's own files.
//
// The structs are the schema, so a new key is a new field: `json` names it, `doc` describes it, and `enum`, `min` and
// `max` limit its value. `short` lets its value stand for the whole object. `ignore` lists keys that OpenClaw has
// inside it and that Spoor can safely do without, and `foreign` marks an enum to which OpenClaw has more values.
// Checks that span several keys start in check.go.
package config

// Config is a whole, valid configuration. It never changes after Load.
type Config struct {
	Schema string         `json:"$schema" doc:"Where an editor finds this file's schema."`
	Env    map[string]any `json:"env" doc:"Under vars, variables that this file and the providers' keys fall back on."`
	Models struct {
		Providers map[string]Provider `json:"providers" doc:"Model servers by name."`
	} `json:"models" doc:"Where models are."`
	Agents struct {
		Defaults Settings         `json:"defaults" doc:"What holds for every agent unless it says otherwise."`
		Entries  map[string]Agent `json:"entries" doc:"Agents by id. With none, there is one, main."`
		List     []Agent          `json:"list" doc:"The older form of entries."`
	} `json:"agents" doc:"Who answers, and on what terms."`
	Tools Tools `json:"tools" doc:"Which tools every agent may use."`
	MCP   struct {
		Servers map[string]Server `json:"servers" doc:"MCP servers by name. When absent, there is one, the built-in devbench."`
	} `json:"mcp" doc:"Where tools come from."`
	Gateway Gateway `json:"gateway" doc:"The daemon." ignore:"mode controlUi http reload tailscale remote nodes publicOrigin trustedProxies allowRealIpFallback push terminal tools"`
	Store   struct {
		URL string `json:"url" doc:"A PostgreSQL URL. Default: SQLite, in the home."`
	} `json:"store" doc:"Where the record is."`
	NodeHost NodeHost `json:"nodeHost" doc:"What this machine offers to gateways under spoor node run." ignore:"skills browserProxy workerRuns"`
	Skills   struct {
		Load struct {
			ExtraDirs []string `json:"extraDirs" doc:"Further folders that hold skills."`
		} `json:"load" doc:"Where else skills are." ignore:"watch watchDebounceMs allowSymlinkTargets"`
		Entries map[string]Switch `json:"entries" doc:"Skills by name. They are on unless turned off here." ignore:"apiKey env config"`
	} `json:"skills" doc:"Instructions that the model loads when it needs them." ignore:"allowBundled install limits workshop"`
	Plugins struct {
		Enabled *bool    `json:"enabled" doc:"False turns every bundle off."`
		Allow   []string `json:"allow" doc:"Only these bundles. Naming one here turns it on."`
		Deny    []string `json:"deny" doc:"Never these bundles."`
		Load    struct {
			Paths []string `json:"paths" doc:"Folders that are bundles, or that hold them."`
		} `json:"load" doc:"Where bundles are."`
		Entries map[string]Switch `json:"entries" doc:"Bundles by name. They are off until turned on here." ignore:"config env hooks subagent llm apiKey"`
	} `json:"plugins" doc:"Bundles of MCP servers and skills." ignore:"slots installs bundledDiscovery"`

	// Path is the file, which need not exist, and Home is Spoor's own folder.
	Path   string `json:"-"`
	Home   string `json:"-"`
	Exists bool   `json:"-"`
	// Warnings are about the file, and do not stop it from being used.
	Warnings []string `json:"-"`
	// Secrets are the values that must reach neither a model nor the record.
	Secrets []string `json:"-"`
	// FoundPlugins are the plugins found under plugins.load.paths, on or off.
	FoundPlugins []Plugin `json:"-"`

	origin *origin
	// keys are those of well-known providers that the environment has, by variable.
	keys map[string]string
}

// Provider is a model server.
type Provider struct {
	API            string            `json:"api" doc:"The server's protocol: ollama, openai-completions, openai-responses or anthropic-messages."`
	BaseURL        string            `json:"baseUrl" doc:"The server's address. For Ollama it defaults to $OLLAMA_HOST."`
	APIKey         Credential        `json:"apiKey" doc:"Sent with every request. Ollama needs none."`
	AuthHeader     bool              `json:"authHeader" doc:"Send the key as a bearer token, whatever the protocol."`
	Params         map[string]any    `json:"params" doc:"Request options for all of its models."`
	Headers        map[string]Scalar `json:"headers" doc:"Sent with every request."`
	MaxTokens      int               `json:"maxTokens" min:"1" doc:"The longest reply, in tokens."`
	TimeoutSeconds float64           `json:"timeoutSeconds" min:"0" doc:"The default for timeouts.firstTokenSeconds."`
	Timeouts       struct {
		Connect    float64 `json:"connectSeconds" min:"0.001" doc:"To connect. Default 10."`
		FirstToken float64 `json:"firstTokenSeconds" min:"0.001" doc:"To load the model and read the prompt. Default 900."`
		Gap        float64 `json:"gapSeconds" min:"0.001" doc:"Between two pieces of a reply. Default 180."`
	} `json:"timeouts" doc:"How long each kind of silence may last."`
	Models []ProviderModel `json:"models" doc:"Settings for single models."`
	Runtime
}

// ProviderModel is what the config says about one of a provider's models.
type ProviderModel struct {
	ID            string         `json:"id" doc:"The model's name on the server."`
	Name          string         `json:"name" doc:"A label."`
	API           string         `json:"api" doc:"The protocol for this model, if it is not the provider's."`
	ContextWindow int            `json:"contextWindow" min:"1024" doc:"The most tokens that the model can hold."`
	ContextTokens int            `json:"contextTokens" min:"1024" doc:"The window to use."`
	MaxTokens     int            `json:"maxTokens" min:"1" doc:"The longest reply, in tokens."`
	Params        map[string]any `json:"params" doc:"Request options, such as temperature, num_ctx, thinking or keep_alive."`
}

// Settings are the keys that an agent and agents.defaults share. A zero or nil value is inherited.
type Settings struct {
	Model           ModelChoice           `json:"model" doc:"The model, as provider/id."`
	Models          map[string]ModelEntry `json:"models" doc:"Settings by provider/id. A sole entry is the default model."`
	MaxSteps        int                   `json:"maxSteps" min:"1" max:"1000" doc:"Requests with tools in one turn. Default 12."`
	MaxCallsPerStep int                   `json:"maxCallsPerStep" min:"1" max:"64" doc:"Calls that one reply may make. Default 8."`
	TimeoutSeconds  *float64              `json:"timeoutSeconds" min:"0" doc:"The time limit of a turn. Default 0, which is none."`
	ToolMode        string                `json:"toolMode" enum:"auto native constrained guided" doc:"How tools are put before the model. Default auto."`
	Recovery        *bool                 `json:"recovery" doc:"Whether calls in the wrong form are understood. Default true."`
	Evidence        struct {
		Require string `json:"require" enum:"auto verified observed none" doc:"The verdict that exit code 0 needs. Default auto."`
		Repairs *int   `json:"repairs" min:"0" max:"10" doc:"Further tries after an answer falls short. Default 2."`
	} `json:"evidence" doc:"What an answer has to prove."`
	AgentExtensions
}

// ModelChoice is "provider/id" or {primary}.
type ModelChoice struct {
	Primary   string   `json:"primary" short:"true" doc:"The model, as provider/id."`
	Fallbacks []string `json:"fallbacks" doc:"Models to try in order when it cannot answer."`
}

// ModelEntry is an agent's settings for one model.
type ModelEntry struct {
	Alias  string         `json:"alias" doc:"A short name for --model."`
	Params map[string]any `json:"params" doc:"Request options, over those of the provider's entry."`
	Runtime
}

// Agent is one entry of agents.entries.
type Agent struct {
	Settings
	ID      string `json:"id" doc:"The agent's id, in agents.list."`
	Name    string `json:"name" doc:"A label."`
	Default bool   `json:"default" doc:"Use this agent when none is named."`
	Tools   Tools  `json:"tools" doc:"Rules that narrow the global ones."`
}

// Rules are one scope's tool policy.
type Rules struct {
	Profile   string   `json:"profile" enum:"minimal coding messaging full" doc:"A starting set of tools."`
	Allow     []string `json:"allow" doc:"Only these tools. Empty means no restriction."`
	AlsoAllow []string `json:"alsoAllow" doc:"Tools added to the profile."`
	Deny      []string `json:"deny" doc:"Never these tools."`
}

// Tools is the tool policy of all agents, or of one.
type Tools struct {
	Rules
	ByProvider    map[string]Rules `json:"byProvider" doc:"Further rules by provider or provider/id."`
	ToolsBySender map[string]Rules `json:"toolsBySender" doc:"Further rules by the gateway's sender: a name, id:name, or * for the rest."`
	Ask           []string         `json:"ask" doc:"Tools that run only after a person says yes."`
	ToolSearch    *ToolSearch      `json:"toolSearch" doc:"Whether tools are found through tool_search. Default: when they would crowd the window." ignore:"mode maxSearchLimit codeTimeoutMs"`
	Subagents     struct {
		Tools Rules `json:"tools" doc:"Rules that narrow what a child inherits."`
	} `json:"subagents" doc:"Further rules for child agents."`
}

// ToolSearch is true, false or an object.
type ToolSearch struct {
	Enabled *bool `json:"enabled" short:"true" doc:"False always sends every definition."`
	Limit   int   `json:"searchDefaultLimit" min:"1" max:"50" doc:"Tools in one search result. Default 5."`
}

// Scalar is text that may be written as a string, a number or a boolean.
type Scalar string

// Credential is a secret, written as a string or as {source: "env", id: "NAME"}.
type Credential string
