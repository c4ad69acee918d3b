package setup

import (
	"context"
	_ "embed"
	"encoding/json"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/pbnjay/memory"

	"spoor/internal/lib/plainjson"
	"spoor/internal/model/ollama"
)

// Hub is where models come from when Ollama's library cannot be reached.
const Hub = "https://huggingface.co"

// offer is a model, and the memory in which it leaves room for its window and for the user's own programs.
// A machine reports a little less than it is sold with.
type offer struct {
	name       string
	gibibytes  uint64
	size       int64
	weightsSum string
}

// Each list is best first, and its last entry fits anywhere. Those from the hub are ones that Ollama can convert, and speak ChatML.
var (
	inLibrary = []offer{
		{name: "qwen3:30b-instruct", gibibytes: 44, size: 18.6e9},
		{name: ollama.Recommended, gibibytes: 7, size: 2.5e9},
		{name: "granite3.3:2b", gibibytes: 3, size: 1.5e9},
		{name: "qwen3:0.6b", size: 523e6},
	}
	onHub = []offer{
		{"Qwen/Qwen2.5-1.5B-Instruct", 5, 3087467144, "dd924a11b4c220f385b51ffa522daea7c9f3d850e31b162bb5661df483c6d3ee"},
		{"HuggingFaceTB/SmolLM2-1.7B-Instruct", 5, 3422777952, "f55217be716b6a997b97b9d8d7eb6fad02e00858f5010ec24f64603c3a98a0e8"},
		{"HuggingFaceTB/SmolLM2-360M-Instruct", 2, 723674912, "e6bffe7435d7ddc10fd3b9a9efd429dafbacb1cb17015fb5562664e7532bf86e"},
		{"HuggingFaceTB/SmolLM2-135M-Instruct", 0, 269060552, "5af571cbf074e6d21a03528d2330792e532ca608f24ac70a143f6b369968ab8c"},
	}
)

// Ollama does not read a model's own chat template on import.
//
//go:embed chatml.tmpl
var chatML string

// Memory returns the machine's memory, or its container's limit if that is less.
func Memory() uint64 {
	total := memory.TotalMemory()
	text, _ := os.ReadFile("/sys/fs/cgroup/memory.max") // then there is no limit
	if limit, err := strconv.ParseUint(strings.TrimSpace(string(text)), 10, 64); err == nil {
		return min(total, limit)
	}
	return total
}

// fitting takes unknown memory for a laptop's.
func (s *Setup) fitting(offers []offer) []offer {
	have := s.Memory
	if have == 0 {
		have = 8 << 30
	}
	return offers[slices.IndexFunc(offers, func(o offer) bool { return o.gibibytes<<30 <= have }):]
}

func (s *Setup) libraryModel() (name, about string) {
	if s.Model == "" {
		best := s.fitting(inLibrary)[0]
		return best.name, size(best.size)
	}
	if i := slices.IndexFunc(inLibrary, func(o offer) bool { return o.name == s.Model }); i >= 0 {
		return s.Model, size(inLibrary[i].size)
	}
	return s.Model, "of a size that shows once it begins"
}

func (s *Setup) fromLibrary() source {
	name, about := s.libraryModel()
	return source{fmt.Sprintf("the model %s, %s, from Ollama's library", name, about), func(ctx context.Context) error {
		return s.Ollama.Pull(ctx, name, func(step ollama.Step) {
			if step.Total > 0 {
				step.Status, s.pullBegan = name, true
			}
			s.Out.Show(step.Status, step.Completed, step.Total)
		})
	}}
}

func (s *Setup) getModel(ctx context.Context) (string, error) {
	name, _ := s.libraryModel()
	if worked, err := s.firstOf(ctx, []source{s.fromLibrary()}); worked || err != nil {
		return name, err
	} else if s.pullBegan {
		return "", fmt.Errorf("the download of %s broke off. Check the network and the room on the disk, and run `spoor setup` again, which goes on where it stopped", name)
	} else if s.Model != "" {
		return "", fmt.Errorf("could not get %s. Check its name at https://ollama.com/library, and the network", name)
	}
	for _, o := range s.fitting(onHub) {
		base, name := strings.TrimRight(s.Hub, "/")+"/"+o.name+"/resolve/main/", strings.ToLower(path.Base(o.name))
		if _, err := fetchSmall(ctx, base+"config.json"); ctx.Err() != nil {
			return "", ctx.Err()
		} else if err != nil { // nobody is asked about what cannot be had
			s.Out.Say("%s cannot be had: %v", o.name, err)
			continue
		}
		what := fmt.Sprintf("the model %s, %s, from %s. Converting it takes about %s of disk for a while", o.name, size(o.size), hostOf(s.Hub), size(4*o.size))
		// After a broken download, a worse model would stay for good, where another run would finish this one.
		if worked, err := s.firstOf(ctx, []source{{what, func(ctx context.Context) error { return s.fromHub(ctx, base, name, o) }}}); worked || err != nil {
			return name, err
		}
		break
	}
	return "", fmt.Errorf("could not get a model. Check the network and run `spoor setup` again, which goes on where it stopped; HF_ENDPOINT may name a mirror of %s", Hub)
}

func (s *Setup) fromHub(ctx context.Context, base, name string, o offer) error {
	folder, weights := s.path("downloads", name), Release{"model.safetensors", o.weightsSum, o.size}
	if err := s.download(ctx, base+weights.Name, filepath.Join(folder, weights.Name), weights); err != nil {
		return err
	}
	for _, file := range []string{"config.json", "generation_config.json", "tokenizer.json", "tokenizer_config.json"} {
		content, err := fetchSmall(ctx, base+file)
		if err == nil && file == "tokenizer.json" {
			content, err = withSplitRule(content)
		}
		if err == nil {
			err = os.WriteFile(filepath.Join(folder, file), content, 0o600)
		}
		if err != nil {
			return err
		}
	}
	err := s.Ollama.Import(ctx, name, os.DirFS(folder), chatML, "<|im_end|>", func(step ollama.Step) { s.Out.Show(step.Status, step.Completed, step.Total) })
	if err != nil {
		return err
	}
	return os.RemoveAll(folder)
}

// qwenSplit is a rule that Ollama knows, and that cuts text almost exactly as SmolLM2's own tokenizer does.
const qwenSplit = `(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`

// withSplitRule gives a tokenizer a splitting rule if it has none. Without one, Ollama cuts code into pieces that the model never saw.
func withSplitRule(tokenizer []byte) ([]byte, error) {
	var parts map[string]json.RawMessage
	if err := json.Unmarshal(tokenizer, &parts); err != nil || parts == nil {
		return nil, fmt.Errorf("tokenizer.json is no JSON object: %.40q", tokenizer)
	}
	if strings.Contains(string(parts["pre_tokenizer"]), `"Split"`) {
		return tokenizer, nil
	}
	split := map[string]any{"type": "Split", "pattern": map[string]string{"Regex": qwenSplit}}
	parts["pre_tokenizer"], _ = json.Marshal(map[string]any{"type": "Sequence", "pretokenizers": []any{split}}) // plain data marshals
	return plainjson.Marshal(parts)
}
