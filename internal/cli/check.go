package cli

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/spf13/cobra"

	"spoor/internal/cli/check"
	"spoor/internal/cli/terminal"
	"spoor/internal/config"
	"spoor/internal/devbench"
	"spoor/internal/lib/fail"
	"spoor/internal/lib/textfile"
)

func (a *app) checkCommand() *cobra.Command {
	var root string
	var fix, hook bool
	cmd := &cobra.Command{
		Use: "check FILE...", Short: "Check the path:line citations of any text against the project, with no model",
		Long: "Check each citation in the files, or in stdin for -, against the project as it is now.\n" +
			"A citation holds, or is moved, changed or missing. Anything but holds exits 3.",
		Example: "  spoor check docs/*.md\n  spoor check --fix NOTES.md\n  git log -1 --format=%B | spoor check -",
		RunE: func(cmd *cobra.Command, args []string) error {
			switch {
			case hook && (fix || len(args) > 0):
				return a.neverBlock(misuse(cmd, "--hook reads an event from stdin, so it takes no FILE or --fix"))
			case hook:
				return a.neverBlock(a.checkHook(cmd.Context(), root))
			case len(args) == 0:
				return misuse(cmd, "usage: %s; - is stdin", cmd.UseLine())
			case fix && slices.Contains(args, "-"):
				return misuse(cmd, "--fix rewrites files, so it cannot take stdin")
			}
			return a.checkDocuments(cmd.Context(), root, args, fix)
		},
	}
	cmd.Flags().StringVar(&root, "root", "", "the project's `DIR` (default: the current one)")
	cmd.Flags().BoolVar(&fix, "fix", false, "renumber the citations that have moved, where the new place is certain")
	cmd.Flags().BoolVar(&hook, "hook", false, "act as a Stop hook of Claude Code or Codex; always exit 0")
	a.jsonFlag(cmd)
	cmd.SetFlagErrorFunc(func(cmd *cobra.Command, err error) error {
		if hook || slices.Contains(os.Args, "--hook") { // parsing may have stopped before the flag
			return a.neverBlock(misuse(cmd, "%v", err))
		}
		return misuse(cmd, "%v", err)
	})
	return cmd
}

// neverBlock reports a hook's own failure and exits 0, since an agent takes exit 2 for an order to go on.
func (a *app) neverBlock(err error) error {
	if err != nil {
		terminal.Complain(a.err, fail.Of(err).Message)
	}
	return nil
}

func (a *app) checkHook(ctx context.Context, root string) (err error) {
	defer func() {
		if cause := recover(); cause != nil { // a panic exits 2
			err = fmt.Errorf("the check failed: %v", cause)
		}
	}()
	event, err := check.ReadEvent(a.in)
	if err != nil || event.Again || event.Answer == "" {
		return err
	}
	bench, _, err := a.openProject(cmp.Or(root, event.Cwd))
	if err != nil {
		return err
	}
	block, err := (&check.Project{Files: bench}).Hook(ctx, event.Answer)
	if block == nil {
		return err
	}
	return a.printJSON(block)
}

func (a *app) checkDocuments(ctx context.Context, root string, names []string, fix bool) error {
	bench, setting, err := a.openProject(root)
	if err != nil {
		return err
	}
	project := &check.Project{Files: bench}
	run := project.Check
	if fix {
		run = project.Fix
	}
	report, failure := check.NewReport(), exitFellShort
	for _, name := range names {
		var citations []check.Citation
		document, err := a.openDocument(name, setting)
		if err == nil {
			citations, err = run(ctx, document)
		}
		if ctx.Err() != nil {
			return exitInterrupted
		}
		if err != nil {
			terminal.Complain(a.err, fail.Of(err).Message)
			failure = exitFor(fail.Of(err))
		}
		report.Add(citations, err)
	}
	return a.printCheck(report.OK, failure, report, func() { report.Print(a.out) })
}

func (a *app) openDocument(name string, setting textfile.Encoding) (*check.Document, error) {
	if name == "-" {
		return check.Read("stdin", a.in, setting)
	}
	return check.Open(name, setting)
}

// openProject opens a root with the config's encoding and hidden paths. It needs no config and no home.
func (a *app) openProject(root string) (*devbench.Bench, textfile.Encoding, error) {
	options := devbench.Options{Root: cmp.Or(root, ".")}
	at, err := config.Locate(a.configFlag)
	if err != nil {
		at = config.Location{Path: cmp.Or(a.configFlag, os.Getenv("SPOOR_CONFIG")), Named: true}
	}
	if at.Path != "" {
		c, err := config.Load(at)
		if err != nil {
			return nil, textfile.Encoding{}, err
		}
		options.Hide, options.Encoding = c.PrivatePaths(), c.MCP.Servers["devbench"].Encoding
		for _, name := range slices.Sorted(maps.Keys(c.MCP.Servers)) {
			if server := c.MCP.Servers[name]; server.Root == "" {
				options.Encoding = cmp.Or(options.Encoding, server.Encoding)
			}
		}
	}
	bench, err := devbench.New(options)
	if err != nil {
		return nil, textfile.Encoding{}, fail.Errorf(fail.Usage, "%v", err)
	}
	setting, _ := textfile.ParseSetting(options.Encoding) // devbench has accepted it
	return bench, setting, nil
}
