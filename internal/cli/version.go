package cli

import (
	"fmt"
	"runtime"

	"github.com/spf13/cobra"
)

// release is set by the linker for a release build.
var release = "0.1.0-dev"

func version() string { return release }

func (a *app) versionCommand() *cobra.Command {
	cmd := &cobra.Command{
		Use: "version", Short: "Print the version", Args: takes(0, 0),
		RunE: func(*cobra.Command, []string) error {
			platform := runtime.GOOS + "/" + runtime.GOARCH
			if a.json {
				return a.printJSON(map[string]string{"version": version(), "go": runtime.Version(), "platform": platform})
			}
			_, err := fmt.Fprintf(a.out, "spoor %s (%s, %s)\n", version(), runtime.Version(), platform)
			return err
		},
	}
	a.jsonFlag(cmd)
	return cmd
}
