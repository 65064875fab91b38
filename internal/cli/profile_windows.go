package cli

import (
	"termpilot/internal/cli/clients"
	"termpilot/iterm"
)

func (*app) installProfile() (clients.Change, error) {
	return clients.Change{}, unavailable(iterm.Name)
}

func uninstallProfile() (clients.Change, error) { return clients.Change{}, unavailable(iterm.Name) }
