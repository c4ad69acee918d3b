package trajectory

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
	"unicode/utf8"

	"spoor/internal/lib/values"
	"spoor/internal/record/event"
)

func TestCallsWithoutAResultGetOneAtTheEndAndNoEventIsRenumbered(t *testing.T) {
	r := newRecord().ask("killed").call(`{}`).ask("next").read("src/config.py", configText).answer(rightAnswer).ask("running").call(`{}`)
	dir := export(t, r.stored())
	lines := strings.Split(strings.TrimSpace(readFile(t, dir, eventsFile)), "\n")
	if len(lines) != len(r.all)+2 {
		t.Fatalf("%d lines for %d events", len(lines), len(r.all))
	}
	for i, id := range []string{"c1", "c3"} {
		var got struct {
			Derived bool
			Data    event.ToolResult
		}
		check(t, json.Unmarshal([]byte(lines[len(r.all)+i]), &got))
		if !got.Derived || got.Data.ID != id || got.Data.Name == "" || got.Data.Success || got.Data.Error != event.Interrupted {
			t.Errorf("the result of %s is %+v", id, got)
		}
	}
	report := verified(t, dir, Options{})
	if verdicts(report) != "unverified verified unverified" || report.Turns[0].Finished || report.CallCount != 3 {
		t.Errorf("got %+v", report)
	}
}

func TestWhatALaterVersionAddedSurvivesAndChecksOut(t *testing.T) {
	stored := edited(t, repaired().stored(), event.TypeToolResult, `"ms":0`, `"ms":0,"cost":12345678901234567890`)
	stored = append(stored, event.Stored{Seq: int64(len(stored) + 1), Type: "plan.revised", Body: json.RawMessage(`{"steps":["<a>"]}`)})
	dir := export(t, stored)
	for _, e := range stored {
		if !strings.Contains(readFile(t, dir, eventsFile), string(e.Body)) {
			t.Errorf("lost %s", e.Body)
		}
	}
	if report := verified(t, dir, Options{}); verdicts(report) != "verified" || report.UnknownEvents != 1 {
		t.Errorf("got %+v", report)
	}
	_, err := WriteATIF(dir, sessionOf(stored))
	check(t, err)
}

func TestLinesAreUTF8AndEndOnlyAtANewline(t *testing.T) {
	dir := export(t, newRecord().ask("a\u0085b\u2028c\rd").call("{\"x\":\n\"\u2029\xff\"}").stored())
	if text := readFile(t, dir, eventsFile); strings.ContainsAny(text, "\u0085\u2028\u2029\r") || !utf8.ValidString(text) {
		t.Error("a line holds another line end, or a stray byte")
	}
	if report := verified(t, dir, Options{}); !report.OK || report.Turns[0].Question != "a\u0085b\u2028c\rd" {
		t.Errorf("got %+v", report)
	}
}

func writers() map[string]func(string, Session) (Export, error) {
	bundle := func(dir string, s Session) (Export, error) { return WriteBundle(dir, s, testKey(1)) }
	return map[string]func(string, Session) (Export, error){manifestFile: bundle, eventsFile: bundle, atifFile: WriteATIF}
}

func TestAnExportReplacesOnlyItsOwnFiles(t *testing.T) {
	for name, write := range writers() {
		dir, s := t.TempDir(), sessionOf(repaired().stored())
		writeFile(t, "mine", dir, "notes.txt")
		writeFile(t, `{"traceSchema":"openclaw-trajectory"}`, dir, name)
		if _, err := write(dir, s); !errors.Is(err, ErrOccupied) || !strings.Contains(readFile(t, dir, name), "openclaw") {
			t.Errorf("someone else's %s: %v", name, err)
		}
		if _, err := write(filepath.Join(dir, "notes.txt"), s); !errors.Is(err, ErrOccupied) {
			t.Errorf("a file for a folder: %v", err)
		}
		check(t, os.Remove(filepath.Join(dir, name)))
		for range 2 {
			_, err := write(dir, s)
			check(t, err)
		}
		info, err := os.Stat(filepath.Join(dir, name))
		check(t, err)
		if readFile(t, dir, "notes.txt") != "mine" || info.Mode().Perm() != 0o600 && runtime.GOOS != "windows" {
			t.Errorf("%s has mode %v, or its neighbour changed", name, info.Mode())
		}
	}
}

func TestAFailedExportLeavesThingsAsTheyWere(t *testing.T) {
	failing := Session{Key: "k", Events: func(yield func(event.Stored, error) bool) {
		_ = yield(repaired().stored()[0], nil) && yield(event.Stored{}, context.Canceled)
	}}
	for name, write := range writers() {
		dir := t.TempDir()
		if _, err := write(filepath.Join(dir, "a", "b"), failing); !errors.Is(err, context.Canceled) {
			t.Fatal(err)
		}
		written, err := write(dir, sessionOf(repaired().stored()))
		check(t, err)
		before := readFile(t, dir, name)
		_, err = write(dir, failing)
		if entries, _ := os.ReadDir(dir); err == nil || len(entries) != len(written.Files) || readFile(t, dir, name) != before {
			t.Errorf("%s: %v left %v", name, err, entries)
		}
	}
}

func TestFirstExportsAtOnceShareOneKey(t *testing.T) {
	home := filepath.Join(t.TempDir(), "home")
	keys := make([]string, 8)
	var all sync.WaitGroup
	for i := range keys {
		all.Go(func() {
			key, _ := SigningKey(t.Context(), values.Folder(home))
			keys[i] = string(key)
		})
	}
	all.Wait()
	for _, key := range keys {
		if key == "" || key != keys[0] {
			t.Fatal("the keys differ")
		}
	}
	entries, _ := os.ReadDir(home) // the key, and its lock
	if info, _ := entries[0].Info(); len(entries) != 2 || info.Mode().Perm() != 0o600 && runtime.GOOS != "windows" {
		t.Errorf("the home holds %v", entries)
	}
}

func TestADamagedKeyIsNotReplaced(t *testing.T) {
	home := t.TempDir()
	writeFile(t, "half a key", home, KeyName)
	if _, err := SigningKey(t.Context(), values.Folder(home)); err == nil || readFile(t, home, KeyName) != "half a key" {
		t.Error(err)
	}
}

func TestAnEssentialEventOfALaterVersionIsNotPassedOver(t *testing.T) {
	stored := repaired().stored()
	stored = append(stored, event.Stored{Seq: int64(len(stored) + 1), Type: "rights.reduced", Body: json.RawMessage(`{"essential":true}`)})
	if got, err := Verify(t.Context(), export(t, stored), Options{}); err != nil || got.OK || got.Fault.Code != FaultNewer {
		t.Errorf("got %+v, %v", got, err)
	}
}
