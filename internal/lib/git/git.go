// Package git asks the git program about a repository. It only reads, and uses no network.
//
// A repository's own config may name programs, and none of them runs. [Run] turns off those that any command may
// start. The rest depends on the command: comparing the working tree would bring in filters, and a patch would bring
// in diff drivers and textconv.
package git

import (
	"bytes"
	"context"
	"errors"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"
)

// maxOutput bounds the memory that one command takes.
const maxOutput = 64 << 20

// The errors hold nothing of git's stderr, which may have a remote's credentials or a path outside the project.
var (
	ErrNotInstalled = errors.New("git is not installed")
	ErrTooSlow      = errors.New("git took too long")
	ErrTooLarge     = errors.New("git's output is too large")
	// ErrFailed means that git exited with an error.
	ErrFailed = errors.New("git failed")
)

// Run runs git in a folder, and returns its output. Paths in args are literal.
func Run(ctx context.Context, folder string, args ...string) (string, error) {
	out, err := run(ctx, folder, maxOutput, args...)
	return string(out), err
}

// run returns the first limit bytes with ErrTooLarge if there are more.
func run(ctx context.Context, folder string, limit int64, args ...string) ([]byte, error) {
	cmd := exec.CommandContext(ctx, "git", append([]string{
		"-C", folder, "--no-pager", "--no-replace-objects", "--no-optional-locks", "--literal-pathspecs",
		"-c", "core.fsmonitor=", "-c", "core.hooksPath=" + os.DevNull, "-c", "log.showSignature=false",
		"-c", "safe.bareRepository=explicit",
	}, args...)...)
	// A partial clone fetches a missing object, through a program that its config may name. So no protocol is allowed.
	cmd.Env = append(slices.DeleteFunc(os.Environ(), overridesArguments), "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=")
	out := &limited{room: limit}
	cmd.Stdout, cmd.WaitDelay = out, time.Second
	switch err := cmd.Run(); {
	case out.room < 0:
		return out.kept.Bytes()[:limit], ErrTooLarge
	case err == nil:
		return out.kept.Bytes(), nil
	case ctx.Err() != nil:
		return nil, ErrTooSlow
	case errors.Is(err, exec.ErrNotFound):
		return nil, ErrNotInstalled
	}
	return nil, ErrFailed
}

// limited fails once it is full, which closes the pipe and so ends git.
type limited struct {
	kept bytes.Buffer
	room int64
}

func (l *limited) Write(data []byte) (int, error) {
	l.kept.Write(data)
	if l.room -= int64(len(data)); l.room < 0 {
		return 0, io.ErrShortWrite
	}
	return len(data), nil
}

// overridesArguments is true of variables that would choose another repository, as those given to a hook do, or
// another reading of a path or a patch.
func overridesArguments(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return slices.Contains([]string{
		"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY", "GIT_INDEX_FILE",
		"GIT_GLOB_PATHSPECS", "GIT_NOGLOB_PATHSPECS", "GIT_ICASE_PATHSPECS", "GIT_DIFF_OPTS",
	}, name)
}

// Top returns the nearest folder with a .git, at or above an absolute folder that has no links. It starts no program.
func Top(folder string) (top string, found bool) {
	for {
		if _, err := os.Lstat(filepath.Join(folder, ".git")); err == nil {
			return folder, true
		}
		parent := filepath.Dir(folder)
		if parent == folder {
			return "", false
		}
		folder = parent
	}
}

// Head returns the commit that is checked out in an absolute folder. It is "" if there is none,
// or if the commit has nothing of that folder.
func Head(ctx context.Context, folder string) string {
	folder, err := filepath.EvalSymlinks(folder)
	top, found := Top(folder)
	if err != nil || !found {
		return ""
	}
	if known, ok := heads.Load(folder); ok && known == looseHead(top) {
		return known.(string)
	}
	out, _ := Run(ctx, folder, "rev-parse", "HEAD", "HEAD:./", "--") // a failure gives no output
	commit, _, _ := strings.Cut(out, "\n")
	if commit != "" {
		heads.Store(folder, commit)
	}
	return commit
}

// heads has git's last answer for each folder. Starting git would be a quarter of a warm turn.
var heads sync.Map

// looseHead returns what HEAD's file names, or its branch's. It is no commit if the branch is kept in another way.
func looseHead(top string) string {
	read := func(name string) string {
		path := filepath.Join(top, ".git", name)
		if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() || info.Size() > 1024 {
			return ""
		}
		text, _ := os.ReadFile(path) // git is asked then
		return strings.TrimSpace(string(text))
	}
	head := read("HEAD")
	if branch, ok := strings.CutPrefix(head, "ref: "); ok {
		return read(branch)
	}
	return head
}

// Ignored returns the untracked paths below a folder that git ignores, relative to that folder.
// A folder with nothing else in it stands for its contents, and may be "." itself.
// Repositories inside the folder are not looked into.
func Ignored(ctx context.Context, folder string) ([]string, error) {
	out, err := Run(ctx, folder, "ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
	paths := strings.FieldsFunc(out, func(r rune) bool { return r == 0 })
	for i, path := range paths {
		paths[i] = strings.TrimSuffix(path, "/")
	}
	return paths, err
}
