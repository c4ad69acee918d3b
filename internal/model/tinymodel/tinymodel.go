// Package tinymodel runs real model servers in tests, on a model whose weights are set and not trained.
// That exercises a server's templates, parsers and limits. It shows nothing about any trained model.
package tinymodel

import (
	"bytes"
	"encoding/binary"
	"slices"
)

// TrainedLength is the context length that the model declares. Each byte of a prompt is one token.
const TrainedLength = 32768

const width = 32

// Model says First after a user's message, and AfterTool after a tool's result. The two must differ.
type Model struct{ First, AfterTool string }

// Call returns the text that both servers read as a native call.
func Call(name, args string) string {
	return "<tool_call>\n" + `{"name": "` + name + `", "arguments": ` + args + "}\n</tool_call>"
}

// Both templates end in the token <|reply|>, and put <|result|> before each result.
const (
	ollamaTemplate = `{{ if .Tools }}tools:{{ range .Tools }}{{ json .Function }}{{ end }}
{{ end }}{{ range .Messages }}{{ if eq .Role "tool" }}<|result|>{{ else }}{{ .Role }}:{{ end }}{{ .Content }}
{{- if .ToolCalls }}<tool_call>{{ range .ToolCalls }}{"name": "{{ .Function.Name }}", "arguments": {{ .Function.Arguments }}}{{ end }}</tool_call>{{ end }}<|end|>
{{ end }}<|reply|>`
	jinjaTemplate = `{% if tools %}tools:{% for tool in tools %}{{ tool | tojson }}{% endfor %}{{ "\n" }}{% endif %}
{%- for m in messages %}{% if m.role == "tool" %}<|result|>{% elif m.role == "assistant" %}<|reply|>{% else %}{{ m.role }}:{% endif %}
{%- if m.reasoning_content %}<think>{{ m.reasoning_content }}</think>{% endif %}{{ m.content or "" }}
{%- for call in m.tool_calls or [] %}<tool_call>
{"name": "{{ call.function.name }}", "arguments": {{ call.function.arguments | tojson }}}
</tool_call>{% endfor %}<|end|>{% endfor %}{% if add_generation_prompt %}<|reply|>{% endif %}`
)

// The dimensions of the model's state that mean something.
const (
	plain    = iota // the token is any other
	result          // the token is <|result|>
	said            // the token is one of the two replies
	resulted        // a result came earlier
)

// vocabulary returns the tokens and their GGUF types. The last five are the model's own.
func (m Model) vocabulary() (tokens []string, types []int32) {
	const normal, control, userDefined = 1, 3, 4
	spare := rune(256)
	for b := range rune(256) { // byte-level BPE spells unprintable bytes with the letters from U+0100 on
		if b <= ' ' || b >= 127 && b <= 160 || b == 173 {
			b, spare = spare, spare+1
		}
		tokens = append(tokens, string(b))
	}
	tokens = append(tokens, "zq") // a tokenizer needs one merge
	types = append(slices.Repeat([]int32{normal}, len(tokens)), control, control, control, userDefined, userDefined)
	return append(tokens, "<|end|>", "<|reply|>", "<|result|>", m.First, m.AfterTool), types
}

// GGUF returns the model as a file. Each reply is one token, and the end follows it. Attention is even
// over the prompt, and carries only whether a result is in it, so a session's later questions get AfterTool.
func (m Model) GGUF() []byte {
	tokens, types := m.vocabulary()
	count := len(tokens)
	end, resultToken, first, afterTool := count-5, count-3, count-2, count-1

	embedding, output := matrix("token_embd", count), matrix("output", count)
	for token := range count {
		embedding.values[token*width+map[int]int{resultToken: result, first: said, afterTool: said}[token]] = 1
	}
	output.values[first*width+plain] = 8
	output.values[afterTool*width+resulted] = 8
	output.values[end*width+said] = 8e6

	value, mix := matrix("blk.0.attn_v", width), matrix("blk.0.attn_output", width)
	value.values[resulted*width+result] = 100
	mix.values[resulted*width+resulted] = 200

	tensors := []tensor{embedding, output, value, mix}
	for _, name := range []string{"attn_q", "attn_k", "ffn_gate", "ffn_up", "ffn_down"} {
		tensors = append(tensors, matrix("blk.0."+name, width))
	}
	for _, name := range []string{"output_norm", "blk.0.attn_norm", "blk.0.ffn_norm"} {
		tensors = append(tensors, tensor{name + ".weight", []uint64{width}, slices.Repeat([]float32{1}, width)})
	}
	return encodeGGUF([]setting{
		{"general.architecture", "llama"}, {"general.file_type", 0},
		{"llama.context_length", TrainedLength}, {"llama.embedding_length", width}, {"llama.feed_forward_length", width},
		{"llama.block_count", 1}, {"llama.attention.head_count", 1}, {"llama.attention.head_count_kv", 1},
		{"llama.attention.layer_norm_rms_epsilon", 1e-5},
		{"tokenizer.ggml.model", "gpt2"}, {"tokenizer.ggml.pre", "gpt-2"}, {"tokenizer.ggml.merges", []string{"z q"}},
		{"tokenizer.ggml.tokens", tokens}, {"tokenizer.ggml.token_type", types},
		{"tokenizer.ggml.bos_token_id", end}, {"tokenizer.ggml.eos_token_id", end}, {"tokenizer.ggml.add_bos_token", false},
		{"tokenizer.chat_template", jinjaTemplate},
	}, tensors)
}

func matrix(name string, rows int) tensor {
	return tensor{name + ".weight", []uint64{width, uint64(rows)}, make([]float32, width*rows)}
}

const ggufAlignment = 32

// GGUF's codes for the types of metadata.
const (
	ggufUint32 uint32 = iota + 4
	ggufInt32
	ggufFloat32
	ggufBool
	ggufString
	ggufArray
)

type setting struct {
	key   string
	value any
}

// tensor holds 32-bit floats. The first dimension varies fastest.
type tensor struct {
	name   string
	shape  []uint64
	values []float32
}

type ggufWriter struct{ bytes.Buffer }

func encodeGGUF(settings []setting, tensors []tensor) []byte {
	var head, data ggufWriter
	head.put([]byte("GGUF"), uint32(3), uint64(len(tensors)), uint64(len(settings)))
	for _, s := range settings {
		head.put(s.key)
		head.putTyped(s.value)
	}
	for _, t := range tensors {
		head.put(t.name, uint32(len(t.shape)), t.shape, uint32(0), uint64(data.Len()))
		data.put(t.values)
		data.align()
	}
	head.align()
	return append(head.Bytes(), data.Bytes()...)
}

func (w *ggufWriter) put(values ...any) {
	for _, value := range values {
		if text, ok := value.(string); ok {
			w.put(uint64(len(text)), []byte(text))
		} else if err := binary.Write(w, binary.LittleEndian, value); err != nil {
			panic(err)
		}
	}
}

func (w *ggufWriter) putTyped(value any) {
	switch v := value.(type) {
	case int:
		w.put(ggufUint32, uint32(v))
	case float64:
		w.put(ggufFloat32, float32(v))
	case bool:
		w.put(ggufBool, v)
	case string:
		w.put(ggufString, v)
	case []int32:
		w.put(ggufArray, ggufInt32, uint64(len(v)), v)
	case []string:
		w.put(ggufArray, ggufString, uint64(len(v)))
		for _, text := range v {
			w.put(text)
		}
	}
}

func (w *ggufWriter) align() { w.put(make([]byte, -w.Len()&(ggufAlignment-1))) }
