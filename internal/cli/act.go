package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"termpilot/internal/control"
	"termpilot/internal/render"
)

// The commands that are one call of the core each.

func (a *app) open() *cobra.Command {
	var (
		r   control.OpenRequest
		env []string
	)
	cmd := &cobra.Command{
		Use: "open", Short: "Open a terminal, and print its id", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			r.Env = map[string]string{}
			for _, entry := range env {
				name, value, ok := strings.Cut(entry, "=")
				r.Env[name] = value
				if !ok {
					return exitError{exitUsage, fmt.Errorf("--env takes NAME=VALUE, not %q", entry)}
				}
			}
			if err := a.expand(cmd.Context(), &r.Near, toAct); err != nil {
				return err
			}
			t, err := a.core().Open(cmd.Context(), r)
			if err != nil {
				return err
			}
			return a.print(t, t.ID, t.Note)
		},
	}
	f := cmd.Flags()
	f.StringVar(&r.Backend, "backend", "", "where to open it (default iterm if installed, else pty)")
	f.StringVar(&r.Cwd, "cwd", "", "its directory")
	f.StringVar(&r.Name, "name", "", "its name")
	f.StringVar(&r.Command, "command", "", "a command to start in it")
	f.StringVar(&r.Shell, "shell", "", "a shell other than your own")
	f.StringArrayVar(&env, "env", nil, "a variable to set, as NAME=VALUE; may be repeated")
	f.StringSliceVar(&r.Tags, "tags", nil, "labels for it")
	f.StringVar(&r.Profile, "profile", "", "an iTerm2 profile")
	f.StringVar(&r.Placement, "placement", "", "window (the default), tab, split_right or split_down")
	f.StringVar(&r.Near, "near", "", "the terminal to put a tab or split beside")
	f.BoolVar(&r.Focus, "focus", false, "bring it to the front, and give it the keyboard")
	f.IntVar(&r.Columns, "columns", 0, "its width, for pty and tmux")
	f.IntVar(&r.Rows, "rows", 0, "its height, for pty and tmux")
	completeFlag(cmd, "backend", backendNames)
	completeFlag(cmd, "placement", []string{"window", "tab", "split_right", "split_down"})
	_ = cmd.RegisterFlagCompletionFunc("near", a.completeID)
	return cmd
}

func (a *app) send() *cobra.Command {
	r := control.SendRequest{MaxBytes: control.MaxBytes}
	cmd := &cobra.Command{
		Use: "send ID [TEXT]", Short: "Type into a terminal, and print what appears next",
		Args: cobra.MinimumNArgs(1), ValidArgsFunction: a.completeID, PreRunE: a.readID(&r.Terminal, toAct),
		RunE: func(cmd *cobra.Command, args []string) error {
			r.Text += strings.Join(args[1:], " ")
			p, err := a.core().Send(cmd.Context(), r)
			if err != nil {
				return err
			}
			return a.print(p, p.Output, control.WithMaskedNote("", p.Redacted))
		},
	}
	f := cmd.Flags()
	f.StringVar(&r.Text, "text", "", "the text, in place of TEXT")
	f.StringSliceVar(&r.Keys, "keys", nil, "keys to press after it, such as Tab,C-c")
	f.BoolVar(&r.Enter, "enter", false, "press Enter last")
	f.BoolVar(&r.Paste, "paste", false, "bracket the text as one paste")
	f.BoolVar(&r.Force, "force", false, "even onto a half-typed line, or if another program is reading now")
	f.StringVar(&r.Until, "until", "", "return as soon as the output matches this")
	f.Float64Var(&r.WaitSeconds, "wait", 2, "seconds to wait for what appears")
	return cmd
}

func (a *app) stop() *cobra.Command {
	var (
		r     control.StopRequest
		force bool
	)
	cmd := &cobra.Command{
		Use: "stop ID", Short: "Stop a terminal's foreground job; exits 1 if it is still running",
		Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeID, PreRunE: a.readID(&r.Terminal, toAct),
		RunE: func(cmd *cobra.Command, _ []string) error {
			r.UpTo = control.Kill.If(force)
			s, err := a.core().Stop(cmd.Context(), r)
			if err != nil {
				return err
			}
			if err := a.print(s, render.Stopped(s), ""); err != nil || !s.Stopped {
				return exitError{exitFailed, err}
			}
			return nil
		},
	}
	cmd.Flags().Float64Var(&r.WaitSeconds, "wait", 5, "seconds for Ctrl-C to work")
	cmd.Flags().BoolVar(&force, "force", false, "then send SIGTERM and SIGKILL")
	return cmd
}

func (a *app) close() *cobra.Command {
	var r control.CloseRequest
	cmd := &cobra.Command{
		Use: "close ID", Short: "Close a terminal, its tab or its window",
		Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeID, PreRunE: a.readID(&r.Terminal, toAct),
		RunE: func(cmd *cobra.Command, _ []string) error {
			closed, err := a.core().Close(cmd.Context(), r)
			if err != nil {
				return err
			}
			return a.print(closed, render.Closed(closed), "")
		},
	}
	cmd.Flags().StringVar(&r.Scope, "scope", "terminal", "terminal, tab or window")
	cmd.Flags().BoolVar(&r.Force, "force", false, "even if something is running")
	completeFlag(cmd, "scope", []string{"terminal", "tab", "window"})
	return cmd
}
