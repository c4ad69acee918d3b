package memory

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func notes(t testing.TB, files map[string]string) Memory {
	m := Memory{Workspace: filepath.Join(t.TempDir(), "workspace"), Cache: filepath.Join(t.TempDir(), "a ?#% cache")}
	for name, text := range files {
		save(t, m, name, text)
	}
	return m
}

// save always leaves the same time on a file, as a restore from a backup may.
func save(t testing.TB, m Memory, name, text string) {
	path := filepath.Join(m.Workspace, name)
	must(t, os.MkdirAll(filepath.Dir(path), 0o700))
	must(t, os.WriteFile(path, []byte(text), 0o600))
	must(t, os.Chtimes(path, time.Unix(1e9, 0), time.Unix(1e9, 0)))
}

func found(t testing.TB, m Memory, query string) []Hit {
	hits, _, err := m.Search(t.Context(), query, 50)
	must(t, err)
	return hits
}

func TestSearchFindsWordsInEachLanguage(t *testing.T) {
	m := notes(t, map[string]string{
		"MEMORY.md":     "# Habits\n\n- Deploys happen on Thursday.\n- 我们的部署日是星期四，用k8s集群。\n- Релизы выходят по четвергам.\n- 全部署名都在首页\n- 猫叫咪咪\n",
		"memory/a/b.md": "\ufeffThe café opens at nine.\r\n",
	})
	for query, want := range map[string]string{
		"when do we deploy?": "Thursday", "部署日": "星期四", "集群": "星期四", "猫": "咪咪", "K8S": "星期四", "релиз": "четвергам",
		"cafe": "nine", `NEAR("nine* OR) -x: AND`: "nine",
	} {
		if hits := found(t, m, query); len(hits) == 0 || !strings.Contains(hits[0].Text, want) {
			t.Errorf("%s: got %v", query, hits)
		}
	}
	if hits := found(t, m, "部门"); len(hits) > 0 {
		t.Errorf("half a word matched: %v", hits)
	}
}

func TestTheIndexIsNeverStale(t *testing.T) {
	m, files := notes(t, nil), map[string]string{} // each draw is one more edit of the same notes
	rapid.Check(t, func(r *rapid.T) {
		words := rapid.SampledFrom([]string{"aaa", "bbb", "ccc"})
		name := rapid.SampledFrom([]string{"MEMORY.md", "memory/1.md", "memory/x/2.md"}).Draw(r, "name")
		if files[name] != "" && rapid.Bool().Draw(r, "remove") {
			must(t, os.Remove(filepath.Join(m.Workspace, name)))
			delete(files, name)
		} else {
			files[name] = "- " + words.Draw(r, "first") + "\n- " + words.Draw(r, "second")
			save(t, m, name, files[name])
		}
		query, want := words.Draw(r, "query"), 0
		for _, text := range files {
			want += strings.Count(text, query)
		}
		if hits := found(t, m, query); len(hits) != want || slices.ContainsFunc(hits, func(h Hit) bool { return h.Text != "- "+query }) {
			r.Fatalf("%s in %q gave %v", query, files, hits)
		}
	})
}

func TestADamagedOrForeignIndexIsBuiltAgain(t *testing.T) {
	for _, spoil := range []func(string){
		func(file string) { must(t, os.WriteFile(file, []byte(strings.Repeat("junk", 999)), 0o600)) },
		func(file string) {
			must(t, os.Rename(file, filepath.Join(filepath.Dir(filepath.Dir(file)), "moved.db")))
			db, err := sql.Open("sqlite", filepath.Join(filepath.Dir(filepath.Dir(file)), "moved.db"))
			must(t, err)
			_, err = db.Exec(`PRAGMA user_version=99; DELETE FROM notes`)
			must(t, err)
			must(t, db.Close())
			must(t, os.Rename(filepath.Join(filepath.Dir(filepath.Dir(file)), "moved.db"), file))
		},
	} {
		m := notes(t, map[string]string{"MEMORY.md": "word"})
		found(t, m, "word")
		files, _ := os.ReadDir(m.Cache)
		spoil(filepath.Join(m.Cache, files[0].Name()))
		for search := range 2 {
			if len(found(t, m, "word")) != 1 {
				t.Errorf("search %d lost the note", search)
			}
		}
	}
}

func TestNothingOutsideMemoryIsReadOrWritten(t *testing.T) {
	m := notes(t, map[string]string{"AGENTS.md": "word", "memory/a.md": "word", "memory/.b.md": "word", "memory/c.txt": "word", "memory/huge.md": strings.Repeat("word ", 2<<20)})
	day := time.Date(2030, 1, 2, 0, 0, 0, 0, time.UTC)
	must(t, os.Symlink("../AGENTS.md", filepath.Join(m.Workspace, "memory", "2030-01-02.md")))
	if hits, skipped, _ := m.Search(t.Context(), "word", 9); len(hits) != 1 || len(skipped) != 2 {
		t.Errorf("found %d, and skipped %q", len(hits), skipped)
	}
	for _, name := range []string{"AGENTS.md", "memory/../AGENTS.md", "../AGENTS.md", "memory/2030-01-02.md", "memory/.b.md", "memory/c.txt", filepath.Join(m.Workspace, "AGENTS.md")} {
		if text, err := m.Read(t.Context(), name); err == nil || strings.Contains(err.Error(), m.Workspace) {
			t.Errorf("%s: got %q, %v", name, text, err)
		}
	}
	_, err := m.Write(t.Context(), "planted", day)
	if text, _ := os.ReadFile(filepath.Join(m.Workspace, "AGENTS.md")); err == nil || string(text) != "word" {
		t.Errorf("a note went through a link: %q, %v", text, err)
	}
}

func TestNoNoteIsAddedToAFileSavedAsUTF16(t *testing.T) {
	const name = "memory/2030-01-02.md"
	for _, saved := range []string{"\xFF\xFEa\x00\n\x00", "\xFE\xFF\x00a\x00\n", "\xFF\xFE"} {
		m := notes(t, map[string]string{name: saved})
		_, err := m.Write(t.Context(), "a note", time.Date(2030, 1, 2, 0, 0, 0, 0, time.UTC))
		if err == nil || !strings.Contains(err.Error(), name+" cannot be added to: it is saved as UTF-16") {
			t.Errorf("%q: got %v", saved, err)
		}
		if text, _ := os.ReadFile(filepath.Join(m.Workspace, name)); string(text) != saved {
			t.Errorf("%q became %q", saved, text)
		}
	}
}

func TestNotesWrittenAndSearchedAtOnceAreAllKept(t *testing.T) {
	m := notes(t, nil)
	var writers sync.WaitGroup
	for i := range 8 {
		writers.Go(func() {
			_, err := m.Write(t.Context(), fmt.Sprintf("note %d\nwith a second line", 100+i), time.Now())
			if hits, _, _ := m.Search(t.Context(), fmt.Sprint(100+i), 9); err != nil || len(hits) != 1 {
				t.Errorf("note %d: got %v, %v", i, hits, err)
			}
		})
	}
	if writers.Wait(); len(found(t, m, "second")) != 8 {
		t.Error("a note is missing")
	}
}

func TestPassagesLoseNoTextAndKnowTheirLines(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"\n", "\n\n", "# h", "- i", "word ", strings.Repeat("长", 500), strings.Repeat("ab ", 500)})
	rapid.Check(t, func(r *rapid.T) {
		text := strings.Join(rapid.SliceOfN(pieces, 0, 12).Draw(r, "pieces"), "")
		var all []string
		for _, p := range passages(text) {
			first, _, _ := strings.Cut(p.text, "\n")
			if all = append(all, strings.Fields(p.text)...); len(p.text) > maxPassageBytes || !utf8.ValidString(p.text) || !strings.Contains(strings.Split(text, "\n")[p.line-1], first) {
				r.Fatalf("line %d: %q", p.line, p.text)
			}
		}
		if strings.Join(all, "") != strings.Join(strings.Fields(text), "") {
			r.Fatal("some text was lost")
		}
	})
}

func BenchmarkSearch(b *testing.B) {
	for _, layout := range []struct{ notes, perFile int }{{1000, 25}, {10_000, 25}, {1000, 1}, {10_000, 1}} {
		files := map[string]string{}
		for i := range layout.notes {
			files[fmt.Sprintf("memory/%d.md", i/layout.perFile)] += fmt.Sprintf("- Service s%d deploys on day %d, and its owner reviews it first. 服务在星期四部署。\n", i, i%7)
		}
		m := notes(b, files)
		for _, state := range []string{"first", "indexed"} {
			b.Run(fmt.Sprintf("notes=%d/files=%d/%s", layout.notes, len(files), state), func(b *testing.B) {
				for b.Loop() {
					if state == "first" {
						must(b, os.RemoveAll(m.Cache))
					}
					if hits := found(b, m, "s77 部署"); !strings.Contains(hits[0].Text, "s77 ") {
						b.Fatal(hits[0])
					}
				}
			})
		}
	}
}
