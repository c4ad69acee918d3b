package permalink

import (
	"context"
	"errors"
	"os"
	"os/exec"
	"slices"
	"strings"
	"time"
)

// git runs git in a folder, and returns refusal if that exits with an error. Its stderr is dropped, since it may
// hold a remote's credentials.
//
// A project's own config may name programs. None runs, as long as the commands read only refs, objects and the
// config: the working tree would bring in filters, and a diff would bring in textconv.
func git(ctx context.Context, folder string, refusal error, args ...string) (string, error) {
	cmd := exec.CommandContext(ctx, "git", append([]string{"-C", folder, "--no-pager", "--no-replace-objects", "-c", "core.fsmonitor=false"}, args...)...)
	cmd.WaitDelay = time.Second
	// A partial clone fetches a missing object, through a program that its config may name. So no protocol is allowed.
	cmd.Env = append(slices.DeleteFunc(os.Environ(), choosesRepository), "GIT_NO_LAZY_FETCH=1", "GIT_ALLOW_PROTOCOL=")
	out, err := cmd.Output()
	switch {
	case err == nil:
		return string(out), nil
	case ctx.Err() != nil:
		return "", errors.New("git took too long")
	case errors.Is(err, exec.ErrNotFound):
		return "", errors.New("git is not installed")
	}
	return "", refusal
}

// choosesRepository is true of the variables that a git hook is given, which would override the folder.
func choosesRepository(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return slices.Contains([]string{"GIT_DIR", "GIT_WORK_TREE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY"}, name)
}
