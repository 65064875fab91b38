package cli

import (
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"termpilot/internal/backend/host"
	"termpilot/internal/shell"
	"termpilot/internal/state/config"
	"termpilot/terminal"
)

// The commands that manage termpilot itself. No access mode restricts them.

func (a *app) accessCommand() *cobra.Command {
	return &cobra.Command{
		Use: "access [full|own|read|off]", Short: "Show or set how much agents may do",
		Long: "Show or set how much agents may do. A change holds from the next call of every running server.\n\n" +
			"  full  everything\n  own   read all terminals, act only in those opened through termpilot\n" +
			"  read  only read\n  off   nothing",
		Args: cobra.MaximumNArgs(1), ValidArgs: config.AccessNames,
		RunE: func(_ *cobra.Command, args []string) error {
			if len(args) == 1 {
				access, err := config.ParseAccess(args[0])
				if err != nil {
					return exitError{exitUsage, err}
				}
				if err := config.SetAccess(a.home.ConfigFile(), access); err != nil {
					return err
				}
			}
			settings, err := config.Load(a.home.ConfigFile())
			if err != nil {
				return err
			}
			return a.print(map[string]string{"access": settings.Access.String(), "file": a.home.ConfigFile()}, settings.Access.String(), "")
		},
	}
}

func (a *app) initCommand() *cobra.Command {
	var shells, lines []string
	for _, d := range shell.Dialects() {
		if line := d.Traits().InitLine; line != "" {
			shells, lines = append(shells, string(d)), append(lines, line)
		}
	}
	return &cobra.Command{
		Use: "init " + strings.Join(shells, "|"), Short: "Print the hook for your shell's rc file (optional)",
		Long: "Print the hook for your shell's rc file. With it, your commands are on record from the start, " +
			"and no set-up line is ever typed.\nPut one of these last in that file:\n\n  " + strings.Join(lines, "\n  "),
		Args: cobra.ExactArgs(1), ValidArgs: shells,
		RunE: func(_ *cobra.Command, args []string) error {
			// "$SHELL" is a path, and a login shell's $0 starts with a dash.
			name := strings.ToLower(strings.TrimPrefix(terminal.ProgramName(args[0]), "-"))
			if !slices.Contains(shells, name) {
				return exitError{exitUsage, fmt.Errorf("there is no hook for %.40q; the shells are %s",
					args[0], strings.Join(shells, ", "))}
			}
			if err := a.host().Traits().CheckShell(name); err != nil {
				return exitError{exitUsage, err}
			}
			_, err := fmt.Print(a.core().InitScript(shell.Dialect(name)))
			return err
		},
	}
}

func (a *app) hostCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "host", Short: "Manage the background process that holds the built-in terminals", Args: cobra.NoArgs}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error { return cmd.Help() }
	cmd.AddCommand(a.hostStatus(), a.hostStop(), &cobra.Command{
		Use: "serve DIR", Hidden: true, Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			host.PrepareSignals()
			if args[0] == a.home.Run() { // a relative TERMPILOT_HOME means another directory here
				go a.core().CloseExpired(cmd.Context())
			}
			debug.SetGCPercent(hostGCPercent)
			return host.Serve(cmd.Context(), args[0], a.version, host.IdleLimit)
		},
	})
	return cmd
}

func (a *app) hostStatus() *cobra.Command {
	return &cobra.Command{
		Use: "status", Short: "Say whether it is running", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			s, err := a.host().Status(cmd.Context())
			if err != nil {
				return err
			}
			text := "not running; it starts when a built-in terminal is opened"
			if s.Running {
				text = fmt.Sprintf("running: pid %d, version %s, %d terminals, socket %s", s.PID, s.Version, s.Terminals, s.Socket)
			}
			for _, o := range s.OtherVersions {
				text += fmt.Sprintf("\nA host of version %s (pid %d) has %d terminals that this version cannot use. %s.",
					o.Version, o.PID, o.Terminals, host.UpgradeStep)
			}
			return a.print(s, text, "")
		},
	}
}

func (a *app) hostStop() *cobra.Command {
	var onlyOthers bool
	cmd := &cobra.Command{
		Use: "stop", Short: "End it, and every built-in terminal with it", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			hosts, terminals, err := a.host().Stop(cmd.Context(), onlyOthers)
			if err != nil {
				return err
			}
			a.newCore().Sweep() // their shells have ended
			text := "not running"
			if hosts > 0 {
				text = fmt.Sprintf("stopped, with %d terminals", terminals)
			}
			return a.print(map[string]any{"stopped": hosts > 0, "terminals": terminals}, text, "")
		},
	}
	cmd.Flags().BoolVar(&onlyOthers, "other-versions", false, "end only the hosts that this version of termpilot cannot use")
	return cmd
}
