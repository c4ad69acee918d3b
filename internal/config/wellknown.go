package config

// service is a provider that needs no entry in the config. Names and variables are OpenClaw's.
type service struct {
	api, baseURL string
	// variables may hold its key. The first that is set counts.
	variables string
}

var wellKnown = map[string]service{
	DefaultProvider:     {api: Ollama},
	"anthropic":         {AnthropicMessages, "https://api.anthropic.com", "ANTHROPIC_API_KEY"},
	"openai":            {OpenAIResponses, "https://api.openai.com/v1", "OPENAI_API_KEY"},
	"google":            {OpenAICompletions, "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY GOOGLE_API_KEY"},
	"deepseek":          {OpenAICompletions, "https://api.deepseek.com", "DEEPSEEK_API_KEY"},
	"openrouter":        {OpenAICompletions, "https://openrouter.ai/api/v1", "OPENROUTER_API_KEY"},
	"groq":              {OpenAICompletions, "https://api.groq.com/openai/v1", "GROQ_API_KEY"},
	"mistral":           {OpenAICompletions, "https://api.mistral.ai/v1", "MISTRAL_API_KEY"},
	"xai":               {OpenAICompletions, "https://api.x.ai/v1", "XAI_API_KEY"},
	"moonshot":          {OpenAICompletions, "https://api.moonshot.ai/v1", "MOONSHOT_API_KEY"},
	"zai":               {OpenAICompletions, "https://api.z.ai/api/paas/v4", "ZAI_API_KEY"},
	"minimax":           {AnthropicMessages, "https://api.minimax.io/anthropic", "MINIMAX_API_KEY"},
	"kimi":              {AnthropicMessages, "https://api.kimi.com/coding", "KIMI_API_KEY"},
	"qwen":              {OpenAICompletions, "https://dashscope-intl.aliyuncs.com/compatible-mode/v1", "QWEN_API_KEY DASHSCOPE_API_KEY"},
	"qianfan":           {OpenAICompletions, "https://qianfan.baidubce.com/v2", "QIANFAN_API_KEY"},
	"xiaomi":            {OpenAICompletions, "https://api.xiaomimimo.com/v1", "XIAOMI_API_KEY"},
	"cohere":            {OpenAICompletions, "https://api.cohere.ai/compatibility/v1", "COHERE_API_KEY"},
	"baseten":           {OpenAICompletions, "https://inference.baseten.co/v1", "BASETEN_API_KEY"},
	"chutes":            {OpenAICompletions, "https://llm.chutes.ai/v1", "CHUTES_API_KEY"},
	"featherless":       {OpenAICompletions, "https://api.featherless.ai/v1", "FEATHERLESS_API_KEY"},
	"kilocode":          {OpenAICompletions, "https://api.kilo.ai/api/gateway", "KILOCODE_API_KEY"},
	"novita":            {OpenAICompletions, "https://api.novita.ai/openai/v1", "NOVITA_API_KEY"},
	"venice":            {OpenAICompletions, "https://api.venice.ai/api/v1", "VENICE_API_KEY"},
	"cerebras":          {OpenAICompletions, "https://api.cerebras.ai/v1", "CEREBRAS_API_KEY"},
	"together":          {OpenAICompletions, "https://api.together.xyz/v1", "TOGETHER_API_KEY"},
	"fireworks":         {OpenAICompletions, "https://api.fireworks.ai/inference/v1", "FIREWORKS_API_KEY"},
	"deepinfra":         {OpenAICompletions, "https://api.deepinfra.com/v1/openai", "DEEPINFRA_API_KEY"},
	"nvidia":            {OpenAICompletions, "https://integrate.api.nvidia.com/v1", "NVIDIA_API_KEY"},
	"huggingface":       {OpenAICompletions, "https://router.huggingface.co/v1", "HF_TOKEN HUGGINGFACE_HUB_TOKEN"},
	"vercel-ai-gateway": {OpenAICompletions, "https://ai-gateway.vercel.sh/v1", "AI_GATEWAY_API_KEY"},
	"ollama-cloud":      {Ollama, "https://ollama.com", "OLLAMA_API_KEY"},
	"lmstudio":          {OpenAICompletions, "http://127.0.0.1:1234/v1", "LM_API_TOKEN"},
	"vllm":              {OpenAICompletions, "http://127.0.0.1:8000/v1", "VLLM_API_KEY"},
	"sglang":            {OpenAICompletions, "http://127.0.0.1:30000/v1", "SGLANG_API_KEY"},
	"litellm":           {OpenAICompletions, "http://127.0.0.1:4000/v1", "LITELLM_API_KEY"},
}
