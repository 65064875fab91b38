package cli

import (
	"fmt"
	"slices"

	"github.com/spf13/cobra"

	"termpilot/internal/cli/doctor"
	"termpilot/internal/output/visible"
)

func (a *app) doctor() *cobra.Command {
	return &cobra.Command{
		Use: "doctor", Short: "Try every backend for real, and say how to mend what fails", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			report := doctor.Examine(cmd.Context(), a.core(), a.version, func(c doctor.Check) {
				if !a.json {
					fmt.Println(colour(visible.Lines(c.String())))
				}
			})
			summary := "All is well."
			if slices.ContainsFunc(report.Checks, func(c doctor.Check) bool { return c.Outcome == doctor.Warned }) {
				summary = "It works, but see the warnings."
			}
			if !report.OK {
				summary = "Some checks failed."
			}
			if err := a.print(report, summary, ""); err != nil || !report.OK {
				return exitError{exitFailed, err}
			}
			return nil
		},
	}
}
