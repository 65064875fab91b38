package cli

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"termpilot/internal/control"
	"termpilot/internal/poll"
	"termpilot/internal/render"
	"termpilot/iterm"
	"termpilot/terminal"
)

// The commands that only read.

func (a *app) list() *cobra.Command {
	var backend string
	cmd := &cobra.Command{
		Use: "list", Short: "List the terminals", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			listing, err := a.core().List(cmd.Context(), backend)
			if err != nil {
				return err
			}
			if len(listing.Terminals) == 0 {
				lines := append([]string{strings.TrimSpace("no terminals. " + listing.Note)}, render.Reasons(listing.Backends)...)
				return a.print(listing, "", strings.Join(lines, "\n  "))
			}
			isAbsent := func(b control.BackendStatus) bool { return terminal.Absent(b.Err) }
			note := strings.Join(render.Reasons(slices.DeleteFunc(slices.Clone(listing.Backends), isAbsent)), "\n  ")
			for _, t := range listing.Terminals {
				note = control.WithMaskedNote(note, t.Redacted)
			}
			return a.print(listing, colour(render.Table(listing)), note)
		},
	}
	cmd.Flags().StringVar(&backend, "backend", "", "list only this backend's")
	completeFlag(cmd, "backend", backendNames)
	return cmd
}

func (a *app) read() *cobra.Command {
	var (
		r      control.ReadRequest
		follow bool
	)
	cmd := &cobra.Command{
		Use: "read ID", Short: "Print a terminal's text",
		Args: cobra.ExactArgs(1), ValidArgsFunction: a.completeID, PreRunE: a.readID(&r.Terminal, toRead),
		RunE: func(cmd *cobra.Command, _ []string) error {
			reading, err := a.core().Read(cmd.Context(), r)
			switch {
			case err != nil:
				return err
			case follow:
				return a.follow(cmd.Context(), reading, r.Match)
			}
			return a.print(reading, reading.Text, reading.Note)
		},
	}
	f := cmd.Flags()
	f.IntVarP(&r.Lines, "lines", "n", 200, "at most this many lines; 0 for all")
	f.IntVar(&r.Skip, "skip", 0, "leave this many lines off the end")
	f.StringVar(&r.Since, "since", "", "read forward from a cursor")
	f.BoolVar(&r.Screen, "screen", false, "print the visible screen")
	f.StringVar(&r.Command, "command", "", "print only one command's output: its id, or last")
	f.StringVar(&r.Match, "match", "", "print only the lines that match this")
	f.IntVar(&r.MaxBytes, "max-bytes", control.MaxBytes, "at most this many bytes")
	f.BoolVarP(&follow, "follow", "f", false, "go on printing what is new, until the terminal ends")
	return cmd
}

// follow prints a reading, and all that comes after it.
func (a *app) follow(ctx context.Context, r control.Reading, match string) (err error) {
	interval := 100 * time.Millisecond
	if terminal.BackendOf(r.Terminal) == iterm.Name {
		interval = time.Second // each read holds up iTerm2's interface
	}
	for begun, noted := false, a.json; ; {
		if r.Redacted > 0 && !noted {
			remark(control.WithMaskedNote("", r.Redacted))
			noted = true
		}
		switch {
		case r.Lines == 0:
		case a.json:
			err = a.print(r, "", "")
		case begun && !r.Continues:
			_, err = fmt.Print("\n", r.Text)
		default:
			_, err = fmt.Print(r.Text)
		}
		begun = begun || r.Lines > 0
		if err != nil || r.State == terminal.Exited && !r.Truncated {
			break
		}
		if !r.Truncated {
			_ = poll.Sleep(ctx, interval) // if ctx has ended, the read says so
		}
		next := control.ReadRequest{Terminal: r.Terminal, Since: r.Cursor, Match: match, MaxBytes: control.MaxBytes}
		if r, err = a.core().Read(ctx, next); err != nil {
			break
		}
	}
	if !a.json {
		fmt.Println()
	}
	return err
}

func (a *app) commands() *cobra.Command {
	var r control.CommandsRequest
	cmd := &cobra.Command{
		Use: "commands [ID]", Short: "List the latest commands, yours and the agents'",
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: a.completeID, PreRunE: a.readID(&r.Terminal, toRead),
		RunE: func(cmd *cobra.Command, _ []string) error {
			found, err := a.core().Commands(cmd.Context(), r)
			if err != nil {
				return err
			}
			if len(found.Commands) == 0 {
				return a.print(found, "", strings.TrimSpace("no commands. "+found.Note))
			}
			return a.print(found, render.CommandTable(found), found.Note)
		},
	}
	cmd.Flags().BoolVar(&r.Failed, "failed", false, "only those that failed")
	cmd.Flags().IntVarP(&r.Limit, "limit", "n", control.DefaultCommands, "at most this many")
	return cmd
}

func (a *app) search() *cobra.Command {
	var r control.SearchRequest
	cmd := &cobra.Command{
		Use: "search PATTERN", Short: "Find lines in the terminals' text; exits 1 if there are none", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			r.Pattern = args[0]
			if err := a.expand(cmd.Context(), &r.Terminal, toRead); err != nil {
				return exitError{exitUsage, err}
			}
			found, err := a.core().Search(cmd.Context(), r)
			if err != nil {
				return exitError{exitUsage, err} // as grep does, since 1 means no match
			}
			if len(found.Matches) == 0 {
				return exitError{exitFailed, a.print(found, "", found.Note)}
			}
			return a.print(found, render.Matches(control.Matches{Matches: found.Matches}), found.Note)
		},
	}
	f := cmd.Flags()
	f.StringVar(&r.Terminal, "in", "", "search only this terminal")
	f.IntVarP(&r.Context, "context", "C", 2, "lines to show either side")
	f.IntVar(&r.MaxMatches, "max-matches", 20, "at most this many matches")
	f.IntVar(&r.MaxBytes, "max-bytes", control.MaxBytes, "at most this many bytes")
	_ = cmd.RegisterFlagCompletionFunc("in", a.completeID)
	return cmd
}
