package tinymodel

import (
	"bytes"
	"context"
	"net"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"
)

// Name is what both servers call the model.
const Name = "tiny:latest"

const startTimeout = 2 * time.Minute

// Ollama starts a real Ollama that has the model, and returns its address.
func (m Model) Ollama(t testing.TB) string {
	t.Helper()
	binary, folder, host := program(t, "ollama"), m.folder(t), "127.0.0.1:"+freePort(t)
	template := ollamaTemplate
	if strings.HasPrefix(m.First, "<think>") { // with this in its template, Ollama holds a reply to a format only after a thought
		template = strings.Replace(template, "{{ .Content }}", "{{ if .Thinking }}<think>{{ .Thinking }}</think>{{ end }}{{ .Content }}", 1)
	}
	modelfile := "FROM ./tiny.gguf\nPARAMETER num_thread 1\nTEMPLATE \"\"\"" + template + "\"\"\"\n"
	write(t, filepath.Join(folder, "Modelfile"), []byte(modelfile))
	env := []string{"OLLAMA_HOST=" + host, "OLLAMA_NO_CLOUD=1"}
	serve(t, command(t, folder, env, binary, "serve"), "http://"+host+"/api/version")
	if out, err := command(t, folder, env, binary, "create", Name).CombinedOutput(); err != nil {
		t.Fatalf("ollama create: %v\n%s", err, out)
	}
	return "http://" + host
}

// LlamaServer starts a real llama-server on the model, and returns its address without /v1.
func (m Model) LlamaServer(t testing.TB, window int, args ...string) string {
	t.Helper()
	binary, port := program(t, "llama-server"), freePort(t)
	args = append([]string{
		"--model", "tiny.gguf", "--alias", Name, "--host", "127.0.0.1", "--port", port,
		"--ctx-size", strconv.Itoa(window), "--parallel", "1", "--threads", "1", "--jinja", "--offline",
	}, args...)
	serve(t, command(t, m.folder(t), nil, binary, args...), "http://127.0.0.1:"+port+"/health")
	return "http://127.0.0.1:" + port
}

func program(t testing.TB, name string) string {
	t.Helper()
	tools := os.Getenv("SPOOR_TEST_TOOLS")
	if tools == "" {
		t.Skipf("set SPOOR_TEST_TOOLS to a folder with conda/bin/%s", name)
	}
	return filepath.Join(tools, "conda", "bin", name)
}

func (m Model) folder(t testing.TB) string {
	folder := t.TempDir()
	write(t, filepath.Join(folder, "tiny.gguf"), m.GGUF())
	return folder
}

func write(t testing.TB, path string, content []byte) {
	if err := os.WriteFile(path, content, 0o600); err != nil {
		t.Fatal(err)
	}
}

func freePort(t testing.TB) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	return strconv.Itoa(listener.Addr().(*net.TCPAddr).Port)
}

// command runs in a scratch home, and is interrupted when the test ends, so that Ollama stops its runner.
func command(t testing.TB, home string, env []string, binary string, args ...string) *exec.Cmd {
	cmd := exec.CommandContext(t.Context(), binary, args...)
	cmd.Dir, cmd.Env = home, append([]string{"HOME=" + home, "TMPDIR=" + home}, env...)
	cmd.Cancel, cmd.WaitDelay = func() error { return cmd.Process.Signal(os.Interrupt) }, 10*time.Second
	return cmd
}

// serve starts a server and waits until the URL answers. Its log is shown if the test fails.
func serve(t testing.TB, cmd *exec.Cmd, readyURL string) {
	t.Helper()
	var log bytes.Buffer
	cmd.Stdout, cmd.Stderr = &log, &log
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	running, ended := context.WithCancel(context.Background())
	go func() {
		_ = cmd.Wait() // it ends by a signal
		ended()
	}()
	t.Cleanup(func() {
		<-running.Done()
		if t.Failed() {
			t.Logf("the end of the log of %s:\n%s", cmd.Path, log.Bytes()[max(0, log.Len()-4000):])
		}
	})
	client := &http.Client{Transport: &http.Transport{DisableKeepAlives: true}, Timeout: startTimeout}
	for deadline := time.Now().Add(startTimeout); running.Err() == nil && time.Now().Before(deadline); time.Sleep(50 * time.Millisecond) {
		if response, err := client.Get(readyURL); err == nil {
			_ = response.Body.Close()
			if response.StatusCode == http.StatusOK {
				return
			}
		}
	}
	t.Fatalf("%s did not start", cmd.Path)
}
