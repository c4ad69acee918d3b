package git

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

func TestHeadFollowsCommitsCheckoutsAndPackedBranches(t *testing.T) {
	if _, err := exec.LookPath("git"); err != nil {
		t.Skip("git is not installed")
	}
	folder := t.TempDir()
	git := func(line string) string {
		cmd := exec.Command("git", append([]string{"-C", folder, "-c", "user.name=t", "-c", "user.email=t@example.com"}, strings.Fields(line)...)...)
		cmd.Env = []string{"HOME=" + folder, "GIT_CONFIG_NOSYSTEM=1"}
		out, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("git %s: %v: %s", line, err, out)
		}
		return strings.TrimSpace(string(out))
	}
	if err := os.WriteFile(filepath.Join(folder, "a"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	git("init")
	git("add a")
	for _, step := range []string{"commit -m one", "commit --allow-empty -m two", "checkout -b other HEAD~", "pack-refs --all", "checkout -", "checkout --detach other"} {
		git(step)
		for range 2 {
			if got, want := Head(t.Context(), folder), git("rev-parse HEAD"); got != want {
				t.Errorf("after %s: got %s, want %s", step, got, want)
			}
		}
	}
}
