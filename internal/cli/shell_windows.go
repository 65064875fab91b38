package cli

import (
	"github.com/spf13/cobra"

	"termpilot/terminal"
)

func (a *app) shell() *cobra.Command {
	return &cobra.Command{
		Use: "shell", Hidden: true, DisableFlagParsing: true,
		RunE: func(*cobra.Command, []string) error { return unavailable(terminal.WrapperBackend) },
	}
}
