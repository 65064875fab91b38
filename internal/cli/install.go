package cli

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"termpilot/internal/backend/vscode"
	"termpilot/internal/cli/clients"
	"termpilot/internal/mcpserver"
)

// What can be installed besides an entry in a client.
const (
	extensionTarget = "vscode-extension"
	profileTarget   = "iterm2"
)

// entryName is what every client accepts, and what needs no quoting in any of their files.
var entryName = regexp.MustCompile(`^\w[\w-]{0,63}$`)

func targets() (names []string) {
	for _, c := range clients.All {
		names = append(names, c.Name)
	}
	return append(names, extensionTarget, profileTarget)
}

func (a *app) install() *cobra.Command {
	var cmd *cobra.Command
	cmd = a.setUpCommand("install", "Add termpilot to a client, its extension to an editor, or its profile to iTerm2",
		clients.InstallExtension, a.installProfile,
		func(c clients.Client, name string) (clients.Change, error) {
			entries, err := c.Entries()
			if err != nil {
				return clients.Change{}, err
			}
			old, isThere := entries[name]
			entry, err := a.entry(cmd, old, c.ShowsOnlyJSON && !isThere)
			if err != nil {
				return clients.Change{}, err
			}
			change, err := c.Install(name, entry)
			change.Summary += "\n" + describeEntry(entry, old)
			if old.Flaw != nil {
				mended := fmt.Sprintf("\nThe old entry did not load, since %v. The new one does not have that.", old.Flaw)
				change.Summary, change.Preview = change.Summary+mended, change.Preview+mended
			}
			return change, err
		})
	cmd.Flags().String("tools", "", "the tools for it to serve: "+strings.Join(mcpserver.SetNames(), ", "))
	completeFlag(cmd, "tools", mcpserver.SetNames())
	cmd.Flags().String("results", "", resultsUsage+" (default text in a new entry for claude-code or codex)")
	completeFlag(cmd, "results", resultForms)

	installOne := cmd.RunE
	cmd.Use, cmd.Args = "install ["+strings.Join(targets(), "|")+"]", cobra.MaximumNArgs(1)
	cmd.Long = cmd.Short + ". With no client, it lists those that it finds, and changes nothing."
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return a.listClients()
		}
		return installOne(cmd, args)
	}
	return cmd
}

// listClients prints the clients that are on this machine, and whether each has termpilot.
func (a *app) listClients() error {
	type found struct {
		Name    string   `json:"name"`
		Entries []string `json:"entries"`
		Error   string   `json:"error,omitempty"`
	}
	all, lines := []found{}, []string{"Found these clients:"}
	for _, c := range clients.All {
		if !c.IsFound() {
			continue
		}
		entries, err := c.Entries()
		f, standing := found{Name: c.Name, Entries: clients.Ours(entries)}, "to add termpilot, run `termpilot install "+c.Name+"`"
		if err != nil {
			f.Error, standing = err.Error(), err.Error()
		} else if len(f.Entries) > 0 {
			standing = "has " + strings.Join(f.Entries, ", ") + "; `termpilot doctor` checks that"
		}
		all, lines = append(all, f), append(lines, fmt.Sprintf("  %-15s %s", c.Name, standing))
	}
	if len(all) == 0 {
		names := strings.Join(targets(), ", ")
		lines = []string{"Found no client. To set one up all the same, run `termpilot install NAME` with one of " + names + "."}
	}
	return a.print(map[string]any{"clients": all}, strings.Join(lines, "\n"), "")
}

func (a *app) uninstall() *cobra.Command {
	return a.setUpCommand("uninstall", "Take termpilot out of a client, its extension out of an editor, or its profile out of iTerm2",
		clients.UninstallExtension, uninstallProfile, clients.Client.Uninstall)
}

func (a *app) setUpCommand(verb, short string,
	forEditor func(editor string) (clients.Change, error), forITerm func() (clients.Change, error),
	forClient func(c clients.Client, name string) (clients.Change, error),
) *cobra.Command {
	var (
		name, editor string
		dry          bool
	)
	cmd := &cobra.Command{
		Use: verb + " " + strings.Join(targets(), "|"), Short: short, Args: cobra.ExactArgs(1), ValidArgs: targets(),
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			var change clients.Change
			switch i := slices.Index(targets(), strings.ToLower(args[0])); {
			case i < 0:
				return exitError{exitUsage, fmt.Errorf("unknown client %q; the clients are %s", args[0], strings.Join(targets(), ", "))}
			case !entryName.MatchString(name):
				return exitError{exitUsage, fmt.Errorf("--name takes up to 64 letters, digits, _ and -, not %q", name)}
			case targets()[i] == profileTarget:
				change, err = forITerm()
			case targets()[i] == extensionTarget:
				if err = checkAvailable(vscode.Name); err == nil {
					change, err = forEditor(editor)
				}
			default:
				change, err = forClient(clients.All[i], name)
			}
			if err != nil {
				return err
			}
			if dry {
				return a.print(map[string]any{"changed": false, "message": change.Preview}, change.Preview, "")
			}
			if err = change.Apply(cmd.Context()); err != nil && !errors.Is(err, clients.ErrUnchanged) {
				return err
			}
			return a.print(map[string]any{"changed": err == nil, "message": change.Summary}, change.Summary, "")
		},
	}
	cmd.Flags().StringVar(&name, "name", clients.DefaultName, "the entry's name")
	cmd.Flags().StringVar(&editor, "editor", "",
		"for the extension: only this editor's command (default all of "+strings.Join(clients.Editors, ", ")+")")
	cmd.Flags().BoolVar(&dry, "print", false, "show what would be done, and change nothing")
	return cmd
}
