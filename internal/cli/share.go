package cli

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"termpilot/internal/control"
	"termpilot/internal/policy/audit"
	"termpilot/internal/poll"
	"termpilot/internal/render"
)

// The commands with which the person chooses what agents get, and sees what they did. No guard restricts them.

// followInterval is how often `log --follow` looks for new entries.
const followInterval = 200 * time.Millisecond

func (a *app) share() *cobra.Command {
	var read bool
	cmd := &cobra.Command{
		Use: "share [ID]", Short: "Let agents use a terminal; with no ID, this one",
		Long: "Let agents use a terminal; with no ID, this one.\n\n" +
			"With show = \"shared\" in the settings, agents see only the terminals that you share and those that they open.",
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: a.completeID,
		RunE: func(cmd *cobra.Command, args []string) error {
			if read {
				return a.choose(cmd.Context(), args, control.ReadOnly, "Agents can read %s, and cannot type there.")
			}
			return a.choose(cmd.Context(), args, control.Shared, "Agents can read and type in %s.")
		},
	}
	cmd.Flags().BoolVar(&read, "read", false, "only for reading")
	return cmd
}

func (a *app) unshare() *cobra.Command {
	return &cobra.Command{
		Use: "unshare [ID]", Short: "Take a terminal away from agents at once; with no ID, this one",
		Args: cobra.MaximumNArgs(1), ValidArgsFunction: a.completeID,
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.choose(cmd.Context(), args, control.Unshared, "Agents can no longer see %s.")
		},
	}
}

// choose shares or unshares the terminal that args name, or else this one. format is the message to print, and takes the ids.
func (a *app) choose(ctx context.Context, args []string, choice control.Sharing, format string) error {
	ref := strings.Join(args, "")
	if len(args) > 0 && strings.TrimSpace(ref) == "" { // as from a variable that was not set
		return exitError{exitUsage, errors.New("the ID is empty; leave it out to mean this terminal")}
	}
	shares, err := a.core().Share(ctx, ref, choice)
	if err != nil {
		return err
	}
	return a.print(shares, fmt.Sprintf(format, strings.Join(shares.Terminals, " and ")), shares.Note)
}

func (a *app) log() *cobra.Command {
	var (
		follow bool
		limit  uint
	)
	cmd := &cobra.Command{
		Use: "log", Short: "Show what agents have done, or tried to do, in your terminals", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			reader := audit.Reader{Log: audit.Log{Path: a.home.AuditFile()}}
			defer reader.Close()
			entries, err := reader.Read()
			if limit > 0 && uint(len(entries)) > limit {
				entries = entries[uint(len(entries))-limit:]
			}
			if err == nil && len(entries) == 0 && !a.json {
				remark("nothing has been logged yet")
			}
			for table := new(render.LogTable); err == nil; entries, err = reader.Read() {
				if err := a.printEntries(table, entries); err != nil || !follow {
					return err
				}
				if err := poll.Sleep(cmd.Context(), followInterval); err != nil {
					return err
				}
			}
			return err
		},
	}
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on printing what is new")
	cmd.Flags().UintVarP(&limit, "limit", "n", 50, "start with at most this many entries; 0 for all")
	return cmd
}

// printEntries prints rows of a table or, with --json, an object for each entry.
func (a *app) printEntries(table *render.LogTable, entries []audit.Entry) error {
	if !a.json {
		return a.print(nil, strings.TrimSuffix(table.Rows(entries), "\n"), "")
	}
	for _, e := range entries {
		if err := a.print(e, "", ""); err != nil {
			return err
		}
	}
	return nil
}
