//go:build unix

package iterm

import (
	"context"
	"encoding/json"
	"errors"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"termpilot/internal/detect"
	"termpilot/internal/poll"
	"termpilot/internal/state/home"
	"termpilot/iterm/profile"
	"termpilot/procs"
	"termpilot/terminal"
)

// This file is about the tabs whose own command is `termpilot shell --tab`. Package tabs reads them and types into them.

const (
	// launchVariable names the file from which a new tab's wrapper takes its directory and variables.
	// They cannot be in the command: iTerm2 would expand them, and keeps it with the window.
	launchVariable = "TERMPILOT_LAUNCH"
	// wrapperLimit is how long a new tab may take to start its wrapper. login can be slow.
	wrapperLimit = 10 * time.Second
)

// A Launch is what the tab of a wrapper was opened with.
type Launch struct {
	Dir string
	Env []string
}

// For implements [terminal.PerTerminalBackend].
func (b *Backend) For(id string) terminal.Backend {
	if b.tabs == nil {
		return b
	}
	return b.tabs.For(id)
}

// withWrapped adds what the wrappers say to the outcome of asking iTerm2 for a list.
func (b *Backend) withWrapped(ctx context.Context, listed []terminal.Info, listErr error) ([]terminal.Info, error) {
	if b.tabs == nil {
		return listed, listErr
	}
	merged, _, err := b.tabs.Merge(ctx, listed)
	if listErr != nil {
		return merged, listErr
	}
	// The process of a closed tab lives on for a few seconds, in case the person undoes that.
	return slices.DeleteFunc(merged, func(info terminal.Info) bool { return info.AppNotAsked }), err
}

// commandFor returns the command with which to open a tab, so that it runs the wrapper. That
// is "" if its profile must be left to start what it does. Call done once the wrapper has started.
func (b *Backend) commandFor(spec terminal.Spec) (command string, done func()) {
	if b.tabs == nil {
		return "", func() {}
	}
	name := "launch-" + home.ScratchName(os.Getpid())
	path := filepath.Join(b.tabs.RunDir, name)
	command, err := b.wrapProfile(spec.Profile)
	if err == nil {
		err = home.MakePrivate(b.tabs.RunDir)
	}
	if err == nil {
		launch, _ := json.Marshal(Launch{spec.Dir, spec.Env}) // strings cannot fail
		err = os.WriteFile(path, launch, 0o600)
	}
	if err != nil {
		slog.Debug("the new tab will not run the wrapper", "why", err)
		return "", func() {}
	}
	return profile.WithVariable(command, launchVariable+"="+name), func() { _ = os.Remove(path) } // the wrapper has, if it started
}

func (b *Backend) wrapProfile(name string) (command string, err error) {
	profiles, err := profile.Load()
	if err != nil {
		return "", err
	}
	p, found := profiles.Named(name)
	if !found {
		return "", errors.New("it is not known what its profile starts")
	}
	return b.Wrapper().For(profiles.Base(p)) // termpilot's own profile may have been made for another TERMPILOT_HOME
}

// Wrapper says how a new tab is to start the wrapper.
func (b *Backend) Wrapper() profile.Wrapper { return b.link.options.Wrapper() }

// awaitWrapper waits until a new tab can be used through its wrapper, or has started a shell without one.
func (b *Backend) awaitWrapper(ctx context.Context, tab terminal.Info) {
	_, _ = poll.Until(context.WithoutCancel(ctx), wrapperLimit, poll.Every(5*time.Millisecond), func() bool { // it is of use either way
		return b.For(tab.ID) != terminal.Backend(b) || tab.TTY == "" ||
			procs.Take(procs.Native{}).Inspect(tab.TTY, 0, nil).Foreground.Role == detect.Shell
	})
}

// TakeLaunch is for a wrapper. It returns what its tab was opened with, and deletes the file and the variable that told of it.
// ok is false in a tab that the person opened, and in one that iTerm2 has restored.
func TakeLaunch(runDir string) (launch Launch, ok bool) {
	name := os.Getenv(launchVariable)
	_ = os.Unsetenv(launchVariable) // it cannot fail on Unix
	if !strings.HasPrefix(name, "launch-") || home.CheckPrivate(runDir) != nil {
		return launch, false
	}
	path := filepath.Join(runDir, filepath.Base(name))
	defer os.Remove(path)
	data, _ := os.ReadFile(path) // nothing is not JSON
	err := json.Unmarshal(data, &launch)
	return launch, err == nil
}

// ClaimTab is for a wrapper. It returns the id of the tab whose own command this process is, and has other termpilot processes look
// for it here. Whatever starts in a tab inherits the variable that names it, so it fails wherever this seems to be another terminal.
func (b *Backend) ClaimTab() (id string, err error) {
	_, session, _ := strings.Cut(os.Getenv("ITERM_SESSION_ID"), ":")
	id, app := ID(session), os.Getenv("TERM_PROGRAM")
	table := procs.Take(procs.Native{})
	self, _ := table.Process(os.Getpid())
	isUnderShell := slices.ContainsFunc(table.Ancestors(), func(p procs.Process) bool {
		return p.TTY == self.TTY && table.IsInteractiveShell(p)
	})
	isInOtherApp := app != "" && app != "iTerm.app" || os.Getenv("TMUX")+os.Getenv("STY")+os.Getenv("ZELLIJ") != ""
	if !idPattern.MatchString(id) || isUnderShell || isInOtherApp || b.tabs.IsRunning(id) {
		return "", errors.New("--tab is for the command of an iTerm2 profile, and this is not one; here, run `termpilot shell`")
	}
	b.tabs.Remember(id, "", self.PID)
	return id, nil
}
