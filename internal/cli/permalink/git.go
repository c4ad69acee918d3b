package permalink

import (
	"context"
	"errors"

	"spoor/internal/lib/git"
)

// ask runs git in a folder, and returns refusal if that exits with an error.
func ask(ctx context.Context, folder string, refusal error, args ...string) (string, error) {
	out, err := git.Run(ctx, folder, args...)
	if errors.Is(err, git.ErrFailed) {
		return "", refusal
	}
	return out, err
}
