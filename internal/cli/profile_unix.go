//go:build unix

package cli

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"

	"termpilot/internal/cli/clients"
	"termpilot/internal/state/home"
	"termpilot/iterm"
	"termpilot/iterm/profile"
)

// installProfile returns the change that adds the iTerm2 profile whose tabs run the wrapper, or brings it up to date.
func (a *app) installProfile() (clients.Change, error) {
	if iterm.SystemRunner() == nil {
		return clients.Change{}, errors.New("iTerm2 runs only on macOS; in any other terminal app, run `termpilot shell`")
	}
	program, err := clients.OwnPath()
	if err != nil {
		return clients.Change{}, err
	}
	profiles, err := profile.Load()
	if err != nil {
		return clients.Change{}, err
	}
	file, basedOn, err := profiles.Dynamic(a.tabWrapper(program))
	if err != nil {
		return clients.Change{}, err
	}
	next := "To use it for every new tab, " + profile.HowToMakeDefault + "."
	if profiles.OwnIsDefault() {
		next = "It is your default profile."
	}
	const summary = "iTerm2 has the profile %q, which looks like %q and runs your shell through termpilot (%s).\n" +
		"%s Tabs that are open stay as they are."
	return clients.Change{
		Summary: fmt.Sprintf(summary, profile.Name, basedOn, profile.Path(), next),
		Preview: fmt.Sprintf("Would write %s:\n%s", profile.Path(), bytes.TrimSpace(file)),
		Apply: func(context.Context) error {
			if old, _ := os.ReadFile(profile.Path()); bytes.Equal(old, file) { // one that cannot be read is replaced
				return clients.ErrUnchanged
			}
			return home.Replace(profile.Path(), file) // iTerm2 passes over the temporary file, whose name starts with a dot
		},
	}, nil
}

// uninstallProfile returns the change that removes that profile.
func uninstallProfile() (clients.Change, error) {
	if _, err := os.Lstat(profile.Path()); errors.Is(err, fs.ErrNotExist) {
		summary := fmt.Sprintf("iTerm2 has no profile %q.", profile.Name)
		return clients.Change{Summary: summary, Preview: summary, Apply: func(context.Context) error { return clients.ErrUnchanged }}, nil
	}
	summary := fmt.Sprintf("Removed the profile %q from iTerm2. Its open tabs go on working.", profile.Name)
	if profiles, _ := profile.Load(); profiles.OwnIsDefault() { // if they cannot be read, the profile is removed all the same
		summary += "\nIt was your default, so choose another in iTerm2's Settings > Profiles."
	}
	remove := func(context.Context) error { return os.Remove(profile.Path()) }
	return clients.Change{Summary: summary, Preview: "Would delete " + profile.Path(), Apply: remove}, nil
}
