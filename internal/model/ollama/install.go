package ollama

import (
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"time"
)

// maxSilence leaves time to check or convert a large model on a slow disk.
const maxSilence = 10 * time.Minute

// Step is how far Ollama is with getting a model. Total is 0 unless it is downloading.
type Step struct {
	Status           string
	Completed, Total int64
}

// Pull has Ollama download a model from its library. Ollama checks the files, and goes on with those that it has begun.
func (c *Client) Pull(ctx context.Context, name string, report func(Step)) error {
	return c.follow(ctx, "/api/pull", map[string]any{"model": name}, report)
}

// Import makes a model of a folder of safetensors, with a chat template and the token that ends a reply.
func (c *Client) Import(ctx context.Context, name string, folder fs.FS, template, stop string, report func(Step)) error {
	entries, err := fs.ReadDir(folder, ".")
	if err != nil {
		return err
	}
	files := map[string]string{}
	for _, entry := range entries {
		report(Step{Status: "copying the files to Ollama"})
		if files[entry.Name()], err = c.upload(ctx, folder, entry.Name()); err != nil {
			return err
		}
	}
	// On a CPU, 8-bit weights read a prompt twice as fast as 4-bit ones.
	return c.follow(ctx, "/api/create", map[string]any{
		"model": name, "files": files, "quantize": "q8_0", "template": template, "parameters": map[string]any{"stop": []string{stop}},
	}, report)
}

func (c *Client) upload(ctx context.Context, folder fs.FS, name string) (digest string, _ error) {
	read := func(use func(io.Reader) error) error {
		file, err := folder.Open(name)
		if err != nil {
			return err
		}
		defer file.Close()
		return use(file)
	}
	hash := sha256.New()
	if err := read(func(file io.Reader) error { _, err := io.Copy(hash, file); return err }); err != nil {
		return "", err
	}
	digest = fmt.Sprintf("sha256:%x", hash.Sum(nil))
	return digest, read(func(file io.Reader) error {
		reply, err := c.Send(ctx, "/api/blobs/"+digest, file)
		if err != nil {
			return err
		}
		return reply.Close()
	})
}

func (c *Client) follow(ctx context.Context, path string, body any, report func(Step)) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	silence := time.AfterFunc(maxSilence, func() { cancel(fmt.Errorf("%s has said nothing for %s", c.Server, maxSilence)) })
	defer silence.Stop()
	stream, err := c.Send(ctx, path, body)
	if err != nil {
		return err
	}
	defer stream.Close()
	for lines := json.NewDecoder(stream); ; {
		var line struct {
			Step
			Error string
		}
		switch err := lines.Decode(&line); {
		case err != nil:
			return c.ReadFault(ctx, err)
		case line.Error != "":
			return errors.New(line.Error)
		case line.Status == "success":
			return nil
		}
		silence.Reset(maxSilence)
		report(line.Step)
	}
}
