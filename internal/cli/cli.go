// Package cli is termpilot's command line.
//
// Results go to stdout, and all that termpilot has to say about them to stderr.
// Colour is used only on a tty. A terminal's own text is printed exactly. In all
// else, package visible spells out the characters that could mislead. Commands
// return their errors; only [Run] turns them into a message and an exit status.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"termpilot/internal/backend/host"
	"termpilot/internal/backend/pty"
	"termpilot/internal/backend/tmux"
	"termpilot/internal/backend/vscode"
	"termpilot/internal/cli/clients"
	"termpilot/internal/control"
	"termpilot/internal/mcpserver"
	"termpilot/internal/output/visible"
	"termpilot/internal/state/config"
	"termpilot/internal/state/home"
	"termpilot/iterm"
	"termpilot/terminal"
)

// The exit statuses. run passes on its command's, and so has two of its own.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitUnfinished  = 124
	exitCannotRun   = 125
	exitInterrupted = 130
)

// hostGCPercent is low because a host's heap is mostly scrollback, which is large and costs nothing to collect.
const hostGCPercent = 15

// An exitError ends the program with a status, and a message unless err is nil.
type exitError struct {
	status int
	err    error
}

func (e exitError) Error() string { return fmt.Sprintf("exit status %d: %v", e.status, e.err) }

// app holds what all commands share.
type app struct {
	version string
	json    bool
	access  string
	only    []string // backends

	home    home.Home
	ceiling config.Access
	started bool // the arguments were understood

	controller *control.Controller // see [app.core]
}

// Run runs the command that args name, and returns the exit status.
func Run(ctx context.Context, version string, args []string) int {
	if os.Getenv("TERMPILOT_DEBUG") != "" {
		slog.SetLogLoggerLevel(slog.LevelDebug)
	}
	a := &app{version: version}
	root := a.root()
	root.SetArgs(args)
	cmd, err := root.ExecuteContextC(control.WithCaller(ctx, control.Caller{Name: "cli", IsCommandLine: true, Words: words}))
	exit, chosen := errors.AsType[exitError](err)
	switch {
	case err == nil:
		return 0
	case ctx.Err() != nil && cmd.Name() != "shell": // that exits as its shell did
		return exitInterrupted
	case !a.started:
		exit = exitError{exitUsage, fmt.Errorf("%w\nSee `%s --help`", err, cmd.CommandPath())}
	case !chosen:
		exit = exitError{exitFailed, err}
	}
	if exit.err != nil {
		remark(exit.err.Error())
	}
	return exit.status
}

// remark tells the person something that is not the result.
func remark(note string) {
	if note != "" {
		fmt.Fprintln(os.Stderr, "termpilot:", visible.Lines(note))
	}
}

func (a *app) root() *cobra.Command {
	var tools, results string
	// Each of these makes a call of the core, which starts with a sweep. The other commands need one of their own.
	calls := []*cobra.Command{a.list(), a.read(), a.search(), a.commands(), a.open(), a.run(), a.send(), a.stop(), a.close()}
	root := &cobra.Command{
		Use:   "termpilot",
		Short: "Let an AI agent use your real terminals",
		Long: "termpilot lets an AI agent list, read, type into, run commands in, stop and close your real terminals.\n" +
			"With no command it serves MCP on stdio. The commands give you the same tools.",
		Version: a.version, SilenceErrors: true, SilenceUsage: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			err := a.prepare()
			if err == nil && !slices.Contains(calls, cmd) && !cmd.Hidden { // a sweep may ask the host, which a hidden command starts
				a.core().Sweep()
			}
			return err
		},
		RunE: func(cmd *cobra.Command, _ []string) error { return a.serve(cmd.Context(), tools, results) },
	}
	root.Flags().StringVar(&tools, "tools", "default", "the tools to serve: "+strings.Join(mcpserver.SetNames(), ", "))
	root.Flags().StringVar(&results, "results", structuredResults, resultsUsage)
	root.PersistentFlags().StringVar(&a.access, "access", "", "allow no more than this, whatever the settings say: full, own, read or off")
	root.PersistentFlags().StringSliceVar(&a.only, "backends", nil, "use only these: "+strings.Join(backendNames, ", "))
	root.PersistentFlags().BoolVar(&a.json, "json", false, "print the structured result")
	completeFlag(root, "tools", mcpserver.SetNames())
	completeFlag(root, "results", resultForms)
	completeFlag(root, "access", config.AccessNames)
	completeFlag(root, "backends", backendNames)
	root.AddCommand(slices.Concat(calls, internalCommands())...)
	root.AddCommand(a.attach(), a.shell(), a.share(), a.unshare(), a.log(), a.initCommand(), a.accessCommand(), a.hostCommand(),
		a.doctor(), a.install(), a.uninstall())
	return root
}

var backendNames = []string{iterm.Name, pty.Name, tmux.Name, vscode.Name, terminal.WrapperBackend}

// prepare checks the flags that all commands share, and finds termpilot's files.
func (a *app) prepare() (err error) {
	if err := a.checkFlags(); err != nil {
		return err
	}
	a.started = true
	a.home, err = home.Find()
	return err
}

func (a *app) checkFlags() (err error) {
	a.ceiling = config.Full
	if a.access != "" {
		if a.ceiling, err = config.ParseAccess(a.access); err != nil {
			return err
		}
	}
	for i, name := range a.only {
		a.only[i] = strings.ToLower(strings.TrimSpace(name))
		if !slices.Contains(backendNames, a.only[i]) {
			return fmt.Errorf("unknown backend %q; the backends are %s", name, strings.Join(backendNames, ", "))
		}
	}
	return nil
}

func (a *app) host() *host.Client {
	return host.NewClient(a.home.Run(), func() []string { return []string{clients.RunnablePath(), "host", "serve", a.home.Run()} })
}

// core returns the controller that a command uses, which it makes on first use.
func (a *app) core() *control.Controller {
	if a.controller == nil {
		a.controller = a.newCore()
	}
	return a.controller
}

// coreWith returns a core on those of o's backends that --backends allows.
func (a *app) coreWith(o control.Options) *control.Controller {
	all := o.Backends
	o.Home, o.Ceiling, o.Backends = a.home, a.ceiling, nil
	for _, b := range all {
		if len(a.only) == 0 || slices.Contains(a.only, b.Traits().Name) {
			o.Backends = append(o.Backends, b)
		} else {
			o.Unserved = append(o.Unserved, b)
		}
	}
	return control.New(o)
}

// An intent is what a command will do with a terminal. To act on one by its name, every backend must have answered.
type intent bool

const toRead, toAct intent = false, true

// expand replaces a terminal's name, or the start of its id, with the whole id.
func (a *app) expand(ctx context.Context, ref *string, i intent) (err error) {
	*ref, err = a.core().Expand(ctx, *ref, i == toAct)
	return err
}

// readID returns a PreRunE that sets id to the whole id of the terminal that the first argument names, if there is one.
func (a *app) readID(id *string, i intent) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) > 0 {
			*id = args[0]
		}
		return a.expand(cmd.Context(), id, i)
	}
}

// print writes a result as JSON if that was asked for, and otherwise as text and a note.
func (a *app) print(result any, text, note string) error {
	if a.json {
		return printJSON(result)
	}
	defer remark(note)
	if text == "" {
		return nil
	}
	_, err := fmt.Println(text)
	return err
}

func printJSON(result any) error {
	var text strings.Builder
	e := json.NewEncoder(&text)
	e.SetEscapeHTML(false)
	if err := e.Encode(result); err != nil {
		return err
	}
	_, err := fmt.Print(visible.JSON(text.String()))
	return err
}

func completeFlag(cmd *cobra.Command, flag string, words []string) {
	_ = cmd.RegisterFlagCompletionFunc(flag, cobra.FixedCompletions(words, cobra.ShellCompDirectiveNoFileComp)) // the flag exists
}

// completeID completes a command's first argument, or a flag, with the ids of terminals.
func (a *app) completeID(cmd *cobra.Command, args []string, _ string) (ids []cobra.Completion, _ cobra.ShellCompDirective) {
	if len(args) == 0 && a.prepare() == nil {
		listing, _ := a.core().List(cmd.Context(), "") // with none, there is nothing to offer
		for _, t := range listing.Terminals {
			ids = append(ids, cobra.CompletionWithDesc(t.ID, visible.Line(t.Name)))
		}
	}
	return ids, cobra.ShellCompDirectiveNoFileComp
}
