package textcall

import "slices"

// dialect is the markup of one family of models. Models mix them, so every mark counts beside any other.
type dialect struct {
	// openers say that a call follows, and closers that it has ended.
	openers, closers []string
	// tags open a call and hold its name. hints also mean other things, so the name after one must be a known tool.
	tags, hints []string
	// prefixes come before a name, and separators between it and its arguments.
	prefixes, separators []string
	// parameters are for arguments that are not written as one object.
	parameters []parameter
}

// parameter is written as open KEY middle VALUE end. Without a middle, the key is an attribute of a tag.
type parameter struct {
	open, middle, end string
	// mayEnd is for a family that is known to leave a whole call unclosed.
	mayEnd bool
}

type marks = []string

var dialects = map[string]dialect{
	"Hermes, Qwen": {
		openers: marks{"<tool_call>", "<tool_calls>"}, closers: marks{"</tool_call>", "</tool_calls>", "</tools>", "<|im_end|>"}, hints: marks{"<tools>"},
	},
	"Qwen Coder, Seed": {
		openers: marks{"<seed:tool_call>"}, closers: marks{"</function>", "</seed:tool_call>"}, tags: marks{"<function=", "<function name="},
		parameters: []parameter{{open: "<parameter=", end: "</parameter>", mayEnd: true}},
	},
	"Claude, MiniMax": {
		openers: marks{"<function_calls>", "<tool_use>", "<minimax:tool_call>"}, tags: marks{"<invoke name="},
		closers:    marks{"</function_calls>", "</tool_use>", "</minimax:tool_call>", "</invoke>"},
		parameters: []parameter{{open: "<parameter name=", end: "</parameter>"}},
	},
	"GLM":       {parameters: []parameter{{open: "<arg_key>", middle: "</arg_key> <arg_value>", end: "</arg_value>"}}},
	"Granite":   {openers: marks{"<function_call>", "<functioncall>"}, closers: marks{"</function_call>", "</functioncall>"}},
	"Nemotron":  {openers: marks{"<TOOLCALL>"}, closers: marks{"</TOOLCALL>"}},
	"Mistral":   {openers: marks{"[TOOL_CALLS]"}, closers: marks{"[/TOOL_CALLS]"}, separators: marks{"[ARGS]"}},
	"LM Studio": {openers: marks{"[TOOL_REQUEST]"}, closers: marks{"[END_TOOL_REQUEST]"}},
	"Llama":     {openers: marks{"<|python_tag|>", "<|python_start|>"}, closers: marks{"<|python_end|>", "<|eom_id|>", "<|eot_id|>"}},
	"LFM":       {openers: marks{"<|tool_call_start|>"}},
	"Phi": {
		openers: marks{"<|tool_call|>", "<|tool_calls|>"}, closers: marks{"<|/tool_call|>", "<|/tool_calls|>"}, hints: marks{"functools"},
	},
	"Gemma": {
		openers: marks{"<|tool_call>", "<start_function_call>"}, closers: marks{"<tool_call|>", "<end_function_call>", "<|tool_response>"}, prefixes: marks{"call:"},
	},
	"Kimi": {
		openers: marks{"<|tool_calls_section_begin|>", "<|tool_call_begin|>"}, closers: marks{"<|tool_call_end|>", "<|tool_calls_section_end|>"},
		prefixes: marks{"functions."}, separators: marks{"<|tool_call_argument_begin|>"},
	},
	"DeepSeek V3": {
		openers: marks{"<｜tool▁calls▁begin｜>", "<｜tool▁call▁begin｜>"}, closers: marks{"<｜tool▁call▁end｜>", "<｜tool▁calls▁end｜>"},
		prefixes: marks{"function<｜tool▁sep｜>"}, separators: marks{"<｜tool▁sep｜>"},
	},
	"DeepSeek V4":                  dsml("｜DSML｜"),
	"DeepSeek V4, with two bars":   dsml("｜｜DSML｜｜"),
	"DeepSeek V4, with plain bars": dsml("|DSML|"),
	"gpt-oss": {
		openers: marks{"<|channel|>commentary to=", "<|channel|>analysis to=", "commentary to=", "assistantcommentary to="}, closers: marks{"<|call|>"},
		hints:      marks{"to=functions."},
		separators: marks{"<|channel|>commentary", "<|channel|>analysis", "commentary", "<|constrain|>", "json", "code", "<|message|>"},
	},
	"ReAct": {hints: marks{"Action:"}, separators: marks{"Action Input:"}},
}

func dsml(mark string) dialect {
	return dialect{
		openers: marks{"<" + mark + "tool_calls>", "<" + mark + "function_calls>"}, tags: marks{"<" + mark + "invoke name="},
		closers:    marks{"</" + mark + "invoke>", "</" + mark + "tool_calls>", "</" + mark + "function_calls>"},
		parameters: []parameter{{open: "<" + mark + "parameter name=", end: "</" + mark + "parameter>"}},
	}
}

// The marks of all dialects. None is the start of another of its kind, so their order does not matter.
var (
	openers    = all(func(d dialect) marks { return d.openers })
	closers    = all(func(d dialect) marks { return d.closers })
	tags       = all(func(d dialect) marks { return d.tags })
	hints      = all(func(d dialect) marks { return d.hints })
	prefixes   = all(func(d dialect) marks { return d.prefixes })
	separators = all(func(d dialect) marks { return d.separators })
	parameters = all(func(d dialect) []parameter { return d.parameters })
	// starts can begin a call, and follows can come after a bare name only in one.
	starts  = slices.Concat(openers, tags, hints)
	follows = slices.DeleteFunc(slices.Clone(separators), func(mark string) bool { return mark[0] != '<' && mark[0] != '[' })
)

func all[T any](of func(dialect) []T) (joined []T) {
	for _, d := range dialects {
		joined = append(joined, of(d)...)
	}
	return joined
}
