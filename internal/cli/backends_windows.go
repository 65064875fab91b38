package cli

import (
	"fmt"

	"github.com/spf13/cobra"

	"termpilot/internal/backend/pty"
	"termpilot/internal/control"
	"termpilot/internal/mcpserver"
	"termpilot/terminal"
)

// checkAvailable fails for a backend that this system cannot have. It takes "" for none in particular.
func checkAvailable(backend string) error {
	if backend == "" || backend == pty.Name {
		return nil
	}
	return unavailable(backend)
}

func unavailable(backend string) terminal.Unavailable {
	const reason = "the %s backend is not available on Windows, where termpilot has only its built-in terminals (%s)"
	return terminal.Unavailable{Name: backend, Reason: fmt.Sprintf(reason, backend, pty.Name)}
}

func (a *app) newCore() *control.Controller {
	backends := []terminal.Backend{a.host()}
	for _, name := range backendNames {
		if name != pty.Name {
			backends = append(backends, unavailable(name))
		}
	}
	return a.coreWith(control.Options{Backends: backends})
}

// coreToServe returns the core for an MCP server with a tool set. Call done when the server ends.
func (a *app) coreToServe(mcpserver.Set) (_ *control.Controller, done func()) {
	return a.newCore(), func() {}
}

// internalCommands returns the commands that only termpilot itself runs. Here there are none.
func internalCommands() []*cobra.Command { return nil }
