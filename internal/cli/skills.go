package cli

import (
	"fmt"
	"path/filepath"

	"github.com/spf13/cobra"

	"spoor/internal/cli/terminal"
	"spoor/internal/config"
	"spoor/internal/config/policy"
	"spoor/internal/door"
	"spoor/internal/lib/redact"
	"spoor/internal/workspace/skill"
)

func (a *app) skillsCommand() *cobra.Command {
	cmd := a.skillsListCommand()
	cmd.Use, cmd.Short, cmd.Args = "skills", "Look at the skills that agents have", noSubcommand
	cmd.AddCommand(a.skillsListCommand())
	return cmd
}

func (a *app) skillsListCommand() *cobra.Command {
	var agent string
	cmd := &cobra.Command{
		Use: "list", Short: "List skills, where each came from, and why one is inactive", Args: takes(0, 0),
		RunE: func(*cobra.Command, []string) error {
			live, err := a.watchConfig()
			if err != nil {
				return err
			}
			return a.listSkills(live.Current(), agent)
		},
	}
	cmd.Flags().StringVar(&agent, "agent", "", "list those of the agent with this `ID` (default: the default one)")
	a.jsonFlag(cmd)
	return cmd
}

func (a *app) listSkills(c *config.Config, agent string) error {
	terms, err := c.Terms(agent)
	if err != nil {
		return err
	}
	skills, secrets := skill.Load(c, terms.Agent), redact.New(c.Secrets...)
	objection := door.NewScope(policy.Owner(), terms, "").Rules(c).Policy.DenyReason(policy.Tool{Name: skill.ToolName})
	for i := range skills {
		s := &skills[i]
		s.Description = secrets.Text(s.Description)
		if s.Active && objection != "" {
			s.Active, s.Inactive = false, "the agent lacks skill_read: "+objection
		}
	}
	if a.json {
		return a.printJSON(map[string]any{"agent": terms.Agent, "skills": skills})
	}
	if len(skills) == 0 {
		fmt.Fprintln(a.err, "There are no skills. To add one, write", terminal.Line(filepath.Join(c.Workspace(terms.Agent).Folder, "skills", "NAME", "SKILL.md"), 0))
	}
	paint := terminal.PaintFor(a.out)
	for _, s := range skills {
		state := paint.With(terminal.Green, "active")
		if !s.Active {
			state = paint.With(terminal.Yellow, "inactive: "+terminal.Line(s.Inactive, 0))
		}
		fmt.Fprintf(a.out, "%s  %s\n", paint.With(terminal.Bold, terminal.Line(s.Name, 0)), state)
		if s.Description != "" {
			fmt.Fprintln(a.out, " ", terminal.Line(s.Description, max(terminal.Columns(a.out)-3, 20)))
		}
		fmt.Fprintln(a.out, " ", paint.With(terminal.Dim, terminal.Line(s.Source+": "+s.Path, 0)))
	}
	return nil
}
