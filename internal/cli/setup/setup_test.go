//go:build unix

package setup

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"context"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"testing"
	"time"

	"github.com/klauspost/compress/zstd"

	"spoor/internal/model"
	"spoor/internal/model/ollama"
)

// program stands in for Ollama. Once it has written its id, the machine's server answers in its place.
const program = "#!/bin/sh\necho $$ > pid.new; /bin/mv pid.new pid; exec /bin/sleep 600\n"

func archiveOf(name string, files map[string]string) []byte {
	var out bytes.Buffer
	if filepath.Ext(name) == ".zip" {
		w := zip.NewWriter(&out)
		for path, text := range files {
			header := &zip.FileHeader{Name: filepath.Clean(path)}
			header.SetMode(0o755)
			file, _ := w.CreateHeader(header)
			_, _ = io.WriteString(file, text)
		}
		w.Close()
		return out.Bytes()
	}
	var packed io.WriteCloser = gzip.NewWriter(&out)
	if filepath.Ext(name) == ".zst" {
		packed, _ = zstd.NewWriter(&out)
	}
	w := tar.NewWriter(packed)
	_ = w.WriteHeader(&tar.Header{Name: "./", Typeflag: tar.TypeDir})
	_ = w.WriteHeader(&tar.Header{Name: "./lib/libggml.so", Typeflag: tar.TypeSymlink, Linkname: "libggml.so.0"})
	for path, text := range files {
		_ = w.WriteHeader(&tar.Header{Name: path, Mode: 0o755, Size: int64(len(text))})
		_, _ = io.WriteString(w, text)
	}
	w.Close()
	packed.Close()
	return out.Bytes()
}

// machine is a home, a PATH, a server of downloads and an Ollama, all on loopback.
type machine struct {
	Setup
	t     *testing.T
	bin   string
	out   bytes.Buffer
	plans []string

	mu    sync.Mutex
	api   *http.Server
	files map[string][]byte
	// cutAt is the offset past which downloads break, if it is over 0. Below 0, pulls break.
	cutAt               int
	noRanges, noLibrary bool
	ranges, models      []string
	blobs               map[string]string
}

func newMachine(t *testing.T, name string, files map[string]string) *machine {
	archive := archiveOf(name, files)
	m := &machine{t: t, bin: t.TempDir(), files: map[string][]byte{"/" + name: archive}, blobs: map[string]string{}}
	t.Setenv("PATH", m.bin)
	downloads, api := httptest.NewServer(http.HandlerFunc(m.serveFile)), httptest.NewServer(nil)
	api.Close() // its address is Ollama's
	m.Setup = Setup{
		Home: t.TempDir(), Ollama: ollama.NewClient(api.URL, nil, model.Timeouts{}), Memory: 16 << 30, Out: NewMeter(&m.out),
		Releases: downloads.URL, Hub: downloads.URL, Release: Release{name, fmt.Sprintf("%x", sha256.Sum256(archive)), int64(len(archive))},
		Confirm: func(_ context.Context, plan string) error { m.plans = append(m.plans, plan); return nil },
	}
	var watching sync.WaitGroup
	watching.Go(func() {
		for ; t.Context().Err() == nil; time.Sleep(5 * time.Millisecond) {
			m.with(func() { m.listenOnceStarted(api.Listener.Addr().String()) })
		}
	})
	t.Cleanup(func() { watching.Wait(); m.stopOllama(); downloads.Close() })
	return m
}

func (m *machine) listenOnceStarted(address string) {
	if _, err := os.Stat(m.path("pid")); err != nil || m.api != nil {
		return
	}
	if listener, err := new(net.ListenConfig).Listen(m.t.Context(), "tcp", address); err == nil {
		m.api = &http.Server{Handler: http.HandlerFunc(m.serveOllama)}
		m.api.SetKeepAlivesEnabled(false)
		go m.api.Serve(listener) //nolint:errcheck // it ends when it is closed
	}
}

func usual(t *testing.T) *machine {
	return newMachine(t, "ollama.tar.zst", map[string]string{"./bin/ollama": program})
}

func (m *machine) stopOllama() {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.api != nil {
		m.api.Close()
		m.api = nil
	}
	text, _ := os.ReadFile(m.path("pid"))
	if pid, err := strconv.Atoi(strings.TrimSpace(string(text))); err == nil {
		_ = syscall.Kill(pid, syscall.SIGKILL)
		os.Remove(m.path("pid"))
	}
}

func (m *machine) with(change func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	change()
}

func (m *machine) serveFile(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	content, found := m.files[r.URL.Path]
	m.ranges = append(m.ranges, r.Header.Get("Range"))
	switch {
	case !found, m.cutAt > 0 && r.Header.Get("Range") != "":
		http.Error(w, "not now", http.StatusServiceUnavailable)
	case m.cutAt > 0:
		w.Header().Set("Content-Length", strconv.Itoa(len(content)))
		_, _ = w.Write(content[:m.cutAt])
	case m.noRanges:
		_, _ = w.Write(content)
	default:
		http.ServeContent(w, r, "", time.Time{}, bytes.NewReader(content))
	}
}

func (m *machine) serveOllama(w http.ResponseWriter, r *http.Request) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var request struct {
		Model string
		Files map[string]string
	}
	body, _ := io.ReadAll(r.Body)
	_ = json.Unmarshal(body, &request)
	switch path := r.URL.Path; {
	case path == "/api/tags" && len(m.models) > 0:
		fmt.Fprintf(w, `{"models":[{"name":%q}]}`, m.models[0])
	case path == "/api/show" && !slices.Contains(m.models, request.Model):
		http.Error(w, `{"error":"model not found"}`, http.StatusNotFound)
	case path == "/api/pull" && m.cutAt < 0:
		fmt.Fprintln(w, `{"total":9,"completed":8}`+"\n"+`{"error":"no space left"}`)
	case path == "/api/pull" && m.noLibrary:
		fmt.Fprintln(w, `{"error":"no such host \u001b[2J"}`)
	case path == "/api/pull", path == "/api/create":
		for name, digest := range request.Files {
			m.blobs[name] = m.blobs[digest]
		}
		m.models = append(m.models, request.Model)
		fmt.Fprintln(w, `{"status":"pulling 1a2b","total":2000000000,"completed":500000000}`+"\n"+`{"status":"success"}`)
	case strings.HasPrefix(path, "/api/blobs/"):
		m.blobs[fmt.Sprintf("sha256:%x", sha256.Sum256(body))] = string(body)
		w.WriteHeader(http.StatusCreated)
	default:
		fmt.Fprint(w, `{"version":"0.24.0","capabilities":["tools"]}`)
	}
}

// run expects a model, or else a failure after which the output has these words.
func (m *machine) run(model, words string) {
	m.t.Helper()
	m.out.Reset()
	m.agreed, m.pullBegan = nil, false
	got, err := m.Run(m.t.Context())
	if said := fmt.Sprint(m.out.String(), err); (err == nil) != (model != "") || err == nil && got != model || !strings.Contains(said, words) || strings.Contains(said, "\x1b") {
		m.t.Fatalf("got %q, want %q and %q in:\n%s", got, model, words, said)
	}
}

func TestAnEmptyMachineIsAskedOnceAndALaterRunOnlyStartsOllama(t *testing.T) {
	for name, path := range map[string]string{"linux.tar.zst": "./bin/ollama", "darwin.tgz": "ollama", "windows.zip": "ollama"} {
		t.Run(name, func(t *testing.T) {
			m := newMachine(t, name, map[string]string{path: program})
			m.run(ollama.Recommended, "25%, 500 MB of 2.0 GB")
			m.run(ollama.Recommended, "is running at")
			m.stopOllama()
			m.run(ollama.Recommended, "Started Ollama")
			if len(m.plans) != 1 || !strings.Contains(m.plans[0], "Ollama 0.24.0, 0 MB") || !strings.Contains(m.plans[0], "2.5 GB") || len(m.ranges) != 1 {
				t.Errorf("asked %q, and made %d requests", m.plans, len(m.ranges))
			}
		})
	}
}

func TestNothingIsDownloadedWithoutAYes(t *testing.T) {
	m := usual(t)
	m.Confirm = func(context.Context, string) error { return errors.New("declined") }
	if m.run("", "declined"); len(m.ranges) > 0 {
		t.Error("something was downloaded")
	}
}

func TestABrokenDownloadGoesOnWhereItStopped(t *testing.T) {
	for _, noRanges := range []bool{false, true} {
		m := usual(t)
		m.cutAt = 40
		m.run("", "run `spoor setup` again")
		m.with(func() { m.cutAt, m.noRanges, m.ranges = 0, noRanges, nil })
		if m.run(ollama.Recommended, "Going on with"); !slices.Equal(m.ranges, []string{"bytes=40-"}) {
			t.Errorf("asked for %q", m.ranges)
		}
	}
}

func TestAPullThatBreaksIsNotReplacedByALesserModel(t *testing.T) {
	m := usual(t)
	m.cutAt = -1
	if m.run("", "broke off"); len(m.ranges) != 1 {
		t.Errorf("made %d requests", len(m.ranges))
	}
}

func TestAPageInTheArchivesPlaceIsNotKept(t *testing.T) {
	m := usual(t)
	m.files["/"+m.Release.Name] = []byte("<p>Log in")
	m.run("", "sent 9 bytes")
	if kept, _ := os.ReadFile(m.path("downloads", m.Release.Name)); len(kept) > 0 {
		t.Errorf("kept %q", kept)
	}
}

func TestAnotherProgramOnThePortIsNamedBeforeAnyDownload(t *testing.T) {
	m, other := usual(t), httptest.NewServer(http.NotFoundHandler())
	defer other.Close()
	m.Ollama = ollama.NewClient(other.URL, nil, model.Timeouts{})
	if m.run("", "does not answer as Ollama"); len(m.plans) > 0 {
		t.Errorf("asked %q", m.plans)
	}
}

func TestAnArchiveWithAnotherChecksumIsNeverUnpacked(t *testing.T) {
	m := usual(t)
	archive := m.files["/"+m.Release.Name]
	archive[30]++
	if m.run("", "removed unused"); m.findOllama() != "" {
		t.Fatal("it was installed")
	}
	m.with(func() { archive[30]-- })
	m.run(ollama.Recommended, "")
}

func TestNoEntryLeavesItsFolder(t *testing.T) {
	m := newMachine(t, "a.tgz", map[string]string{"../escaped": "x"})
	m.run("", "escapes")
	if _, err := os.Stat(m.path("escaped")); err == nil {
		t.Error("it was written")
	}
}

func TestPackageManagersComeFirstAndOneThatFailsIsPassedOver(t *testing.T) {
	m := usual(t)
	_ = os.WriteFile(filepath.Join(m.bin, "brew"), []byte("#!/bin/sh\nexit 1\n"), 0o755)
	_ = os.WriteFile(filepath.Join(m.bin, "program"), []byte(program), 0o755)
	_ = os.WriteFile(filepath.Join(m.bin, "conda"), []byte("#!/bin/sh\n/bin/mkdir -p $5/bin; /bin/cp $PATH/program $5/bin/ollama\n"), 0o755)
	if m.run(ollama.Recommended, "brew failed"); len(m.plans) != 2 || !strings.Contains(m.plans[1], "conda-forge") || len(m.ranges) > 0 {
		t.Errorf("asked %q, and made %d requests", m.plans, len(m.ranges))
	}
}

func TestAnOllamaThatEndsAtOnceIsReportedWithItsLog(t *testing.T) {
	m := usual(t)
	_ = os.WriteFile(filepath.Join(m.bin, "ollama"), []byte("#!/bin/sh\nexit 3\n"), 0o755)
	m.run("", "(exit status 3). Its log, "+m.path("log"))
}

func TestTheModelFitsTheMemoryUnlessOneIsNamed(t *testing.T) {
	for gibibytes, want := range map[float64]string{0: ollama.Recommended, 1.9: "qwen3:0.6b", 3.8: "granite3.3:2b", 7.6: ollama.Recommended, 31: ollama.Recommended, 62: "qwen3:30b-instruct"} {
		if got, _ := (&Setup{Memory: uint64(gibibytes * (1 << 30))}).libraryModel(); got != want {
			t.Errorf("%v GiB: got %s, want %s", gibibytes, got, want)
		}
	}
	m := usual(t)
	m.Model, m.models = "named:1b", []string{"other:8b"}
	m.run("named:1b", "")
	m.with(func() { m.Model, m.noLibrary = "misspelt", true })
	m.run("", "could not get misspelt")
}

func TestWithoutTheLibraryAModelIsImportedFromTheHub(t *testing.T) {
	m, usualOffers := usual(t), onHub
	t.Cleanup(func() { onHub = usualOffers })
	onHub = []offer{{"a/Huge", 64, 1, ""}, {"a/Refused", 1, 1, ""}, {"a/Small", 0, 7, fmt.Sprintf("%x", sha256.Sum256([]byte("weights")))}}
	m.noLibrary = true
	m.run("", "HF_ENDPOINT")
	m.with(func() {
		m.plans = nil
		for name, text := range map[string]string{
			"model.safetensors": "weights", "config.json": "{}", "generation_config.json": "{}", "tokenizer_config.json": "{}",
			"tokenizer.json": `{"pre_tokenizer":{"type":"ByteLevel"},"model":{"vocab":{"<a>":0}}}`,
		} {
			m.files["/a/Small/resolve/main/"+name], m.files["/a/Huge/resolve/main/"+name] = []byte(text), []byte(text)
		}
	})
	m.run("small", "a/Refused cannot be had")
	if tokenizer := m.blobs["tokenizer.json"]; m.blobs["model.safetensors"] != "weights" || !strings.Contains(tokenizer, `"Split"`) || !strings.Contains(tokenizer, `{"<a>":0}`) {
		t.Errorf("Ollama got %q", m.blobs)
	}
	if left, _ := os.ReadDir(m.path("downloads")); len(left) > 0 || len(m.plans) != 2 || !strings.Contains(m.plans[1], "a/Small") {
		t.Errorf("left %v, and asked %q", left, m.plans)
	}
}
