//go:build unix

package cli

import (
	"cmp"
	"os"
	"os/signal"

	"github.com/spf13/cobra"

	"termpilot/internal/backend/tmux"
	"termpilot/internal/backend/vscode"
	"termpilot/internal/backend/wrapper"
	"termpilot/internal/cli/clients"
	"termpilot/internal/control"
	"termpilot/internal/mcpserver"
	"termpilot/internal/state/config"
	"termpilot/iterm"
	"termpilot/iterm/profile"
	"termpilot/terminal"
)

// checkAvailable fails for a backend that this system cannot have. Here there is none.
func checkAvailable(string) error { return nil }

func (a *app) newCore() *control.Controller { return a.coreWithTmux(tmux.New(a.home.Run())) }

// coreToServe returns the core for an MCP server with a tool set. Call done when the server ends.
func (a *app) coreToServe(set mcpserver.Set) (_ *control.Controller, done func()) {
	if !set.OwnTmux {
		return a.newCore(), func() {}
	}
	mux := tmux.NewTemporary(a.home.Run())
	return a.coreWithTmux(mux), mux.Shutdown
}

func (a *app) coreWithTmux(mux *tmux.Backend) *control.Controller {
	self, _ := clients.OwnPath() // without it, the extension runs the termpilot that installed it
	mux.Relay = []string{clients.RunnablePath(), relayCommand}
	editors := vscode.New(a.home.Run(), wrapper.NewEditorsBackend(a.home.Run()), self)
	return a.coreWith(control.Options{
		Backends:    []terminal.Backend{a.iterm(), a.host(), mux, editors, wrapper.NewBackend(a.home.Run())},
		Multiplexer: tmux.New(a.home.Run()),
	})
}

const relayCommand = "tmux-relay"

// internalCommands returns the commands that only termpilot itself runs.
func internalCommands() []*cobra.Command {
	return []*cobra.Command{{
		Use: relayCommand, Hidden: true, Args: cobra.NoArgs, PersistentPreRun: func(*cobra.Command, []string) {},
		RunE: func(*cobra.Command, []string) error {
			signal.Reset() // the relay does not watch the context, so a signal must end it directly
			return tmux.Relay(os.Stdout, os.Stdin)
		},
	}}
}

func (a *app) iterm() *iterm.Backend {
	useAPI := func() bool {
		settings, _ := config.Load(a.home.ConfigFile()) // settings that cannot be read allow nothing
		return settings.ITermAPI
	}
	return iterm.New(iterm.Options{
		Run: iterm.SystemRunner(), Dir: a.home.ITerm(), Socket: iterm.DefaultSocket(), UseAPI: useAPI,
		Wrappers: wrapper.NewTabsBackend(a.home.Run()), RunDir: a.home.Run(),
		Wrapper: func() profile.Wrapper {
			stable, _ := clients.OwnPath() // a restored window runs its command again, perhaps after an upgrade
			return a.tabWrapper(cmp.Or(stable, clients.RunnablePath()))
		},
	})
}

// tabWrapper says how an iTerm2 tab is to start the termpilot at program, so that it uses the same files as this process.
func (a *app) tabWrapper(program string) profile.Wrapper {
	w := profile.Wrapper{Program: program}
	if os.Getenv("TERMPILOT_HOME") != "" {
		w.Home = a.home.State
	}
	return w
}
