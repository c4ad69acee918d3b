package cli

import (
	"context"
	"crypto/ed25519"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"spoor/internal/cli/terminal"
	"spoor/internal/config"
	"spoor/internal/devbench"
	"spoor/internal/lib/fail"
	"spoor/internal/record/event"
	"spoor/internal/record/trajectory"
)

func (a *app) verifyCommand() *cobra.Command {
	var key, root string
	var printKey bool
	cmd := &cobra.Command{
		Use: "verify DIR", Short: "Check an exported bundle, and work its verdicts out again",
		Long: "Check a bundle's hash chain and signature, and work every verdict out again from its events.\n" +
			"It needs no config, project or network. An intact bundle exits 0 whatever its verdicts are; any other exits 3.\n" +
			"Anyone can sign a bundle, so give --key to know whose it is.",
		Example: "  spoor verify bug-bundle\n  spoor verify --print-key > exporter.pub\n  spoor verify bug-bundle --key exporter.pub --root .",
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			given := cmd.Flags().Changed
			switch {
			case printKey && (len(args) > 0 || given("key") || given("root")):
				return misuse(cmd, "--print-key checks no bundle, so it takes no DIR, --key or --root")
			case printKey:
				return a.printPublicKey(cmd.Context())
			case len(args) != 1:
				return misuse(cmd, "usage: %s", cmd.UseLine())
			}
			var options trajectory.Options
			if given("key") { // an empty one is a variable that was not set, and must not pass for no pin
				if options.Signer, err = publicKey(key); err != nil {
					return misuse(cmd, "--key is a public key or a file that holds one: %v. `spoor verify --print-key` prints the exporter's", err)
				}
			}
			if given("root") {
				if options.Root, err = os.OpenRoot(root); err != nil {
					return misuse(cmd, "--root must be a project's folder: %v", err)
				}
				defer options.Root.Close()
				at, _ := config.Locate(a.configFlag) // an auditor needs no home
				bench, err := devbench.New(devbench.Options{Root: root, Hide: []string{at.Home}})
				if err != nil {
					return misuse(cmd, "--root: %v", err)
				}
				options.Version = bench.Version
			}
			return a.verify(cmd.Context(), args[0], options)
		},
	}
	cmd.Flags().StringVar(&key, "key", "", "accept only this signer: a public `KEY`, or a file that holds it")
	cmd.Flags().StringVar(&root, "root", "", "also report cited lines that have moved or changed in the project in `DIR`")
	cmd.Flags().BoolVar(&printKey, "print-key", false, "print the public key that your own exports are signed with")
	a.jsonFlag(cmd)
	return cmd
}

func publicKey(keyOrFile string) (ed25519.PublicKey, error) {
	key, err := trajectory.ParseKey(keyOrFile)
	if err == nil {
		return key, nil
	}
	file, openErr := os.Open(keyOrFile)
	if openErr != nil {
		return nil, fmt.Errorf("%w, and there is no such file to read", err)
	}
	defer file.Close()
	text, err := io.ReadAll(io.LimitReader(file, 1024))
	if err != nil {
		return nil, err
	}
	return trajectory.ParseKey(string(text))
}

func (a *app) printPublicKey(ctx context.Context) error {
	live, err := a.recordConfig()
	if err != nil {
		return err
	}
	key, err := trajectory.SigningKey(ctx, fixedDoor(live.Current()).Values)
	if err != nil {
		return err
	}
	public := trajectory.FormatKey(key.Public().(ed25519.PublicKey))
	if a.json {
		return a.printJSON(map[string]string{"publicKey": public})
	}
	_, err = fmt.Fprintln(a.out, public)
	return err
}

func (a *app) verify(ctx context.Context, dir string, options trajectory.Options) error {
	if info, err := os.Stat(dir); os.IsNotExist(err) {
		return fail.Errorf(fail.NotFound, "there is no folder %q; `spoor sessions export-trajectory` writes a bundle", dir)
	} else if err == nil && !info.IsDir() {
		return fail.Errorf(fail.Usage, "%s is a file; give the bundle's folder, such as %s", dir, filepath.Dir(dir))
	}
	report, err := trajectory.Verify(ctx, dir, options)
	if err != nil {
		return err
	}
	return a.printCheck(report.OK, exitFellShort, report, func() { printVerification(a.out, report) })
}

func printVerification(w io.Writer, report trajectory.Verification) {
	paint := terminal.PaintFor(w)
	if !report.OK {
		fmt.Fprintln(w, paint.With(terminal.Red, "the bundle does not check out:"), terminal.Line(report.Fault.Message, 0))
		return
	}
	fmt.Fprintf(w, "%s %s, %s, %s in session %s\n", paint.With(terminal.Green, "the bundle is intact:"), terminal.Count(int(report.EventCount), "event"),
		terminal.Count(len(report.Turns), "turn"), terminal.Count(report.CallCount, "call"), terminal.Line(report.SessionKey, 200))
	fmt.Fprintln(w, "signed by", terminal.Line(report.PublicKey, 0))
	if report.Pinned {
		fmt.Fprintln(w, "which is the key that you gave")
	} else {
		fmt.Fprintln(w, "anyone can make a key; --key checks that it is the one you expect")
	}
	if report.UnknownEvents > 0 {
		fmt.Fprintf(w, "passed over, as a later version of Spoor added the type: %s\n", terminal.Count(report.UnknownEvents, "event"))
	}
	if len(report.Turns) > 0 {
		rows := [][]string{{"TURN", "VERDICT", "QUESTION"}}
		for i, t := range report.Turns {
			rows = append(rows, []string{fmt.Sprint(i + 1), verdictCell(t), terminal.Line(t.Question, 60)})
		}
		fmt.Fprintln(w)
		terminal.Table(w, rows)
	}
	if report.Files != nil {
		printChanges(w, report.Files)
	}
}

func verdictCell(t trajectory.CheckedTurn) string {
	var notes []string
	if !t.Finished {
		notes = append(notes, "did not finish")
	} else if t.Stop != event.StopAnswered {
		notes = append(notes, "stop: "+string(t.Stop))
	}
	if t.EarlierVerdict != "" {
		notes = append(notes, "recorded as "+string(t.EarlierVerdict)+" under earlier rules")
	}
	if len(notes) == 0 {
		return string(t.Verdict)
	}
	return terminal.Line(fmt.Sprintf("%s (%s)", t.Verdict, strings.Join(notes, "; ")), 80)
}

func printChanges(w io.Writer, files *trajectory.Files) {
	fmt.Fprintf(w, "\n%s compared with the project: %d moved, changed, missing or unreadable\n", terminal.Count(files.Citations, "citation"), files.Differing)
	for _, change := range files.Changes {
		fmt.Fprintf(w, "  %s:%d %s (turn %d)\n    was | %s\n", terminal.Line(change.Path, 0), change.Line, change.Status, change.Turn, terminal.Line(change.Was, 0))
		if change.MovedTo != nil {
			for _, line := range change.MovedTo {
				fmt.Fprintf(w, "    now at %s:%d\n", terminal.Line(change.Path, 0), line)
			}
		} else if change.Now != "" {
			fmt.Fprintf(w, "    now | %s\n", terminal.Line(change.Now, 0))
		}
	}
	if more := files.Differing - len(files.Changes); more > 0 {
		fmt.Fprintf(w, "  and %d more\n", more)
	}
}
