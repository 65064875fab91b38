//go:build unix

package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"runtime/debug"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"termpilot/internal/backend/wrapper"
	"termpilot/internal/shell"
	"termpilot/iterm"
	"termpilot/terminal"
)

// exitNoProgram is what shells give for a command that they cannot find.
const exitNoProgram = 127

// keepVariable is how the editor's extension names the variables that the shell's rc files must not change.
const keepVariable = "TERMPILOT_KEEP"

// A wrapping says what `termpilot shell` is to run, and for whom.
type wrapping struct {
	command   []string
	keep      []string // the variables that the shell's rc files must not change
	forEditor bool
	forTab    bool
}

func (a *app) shell() *cobra.Command {
	var w wrapping
	cmd := &cobra.Command{
		Use: "shell [PROGRAM…]", Short: "Run your shell here, shared with agents; works in any terminal app",
		Long: "Run your shell, or PROGRAM, in this terminal so that agents can use it. Nothing else changes, and `exit` ends it.\n" +
			"Agents see only what comes after it starts. `termpilot share --read` and `termpilot unshare` limit them.",
		// The shell must start even if termpilot has nowhere to keep its files.
		PersistentPreRun: func(*cobra.Command, []string) { a.started = true },
		RunE: func(cmd *cobra.Command, args []string) (err error) {
			if w.command, err = shellCommand(args, w.forTab); err != nil {
				return exitError{exitNoProgram, err}
			}
			w.keep = takeVariablesToKeep()
			if err = a.prepare(); err == nil {
				if isItsShell, err := wrapper.CheckNotNested(); isItsShell {
					return execWithoutRCFiles(w.command[0], err)
				} else if err != nil {
					return err
				}
				var code int
				if code, err = a.wrap(cmd.Context(), w); err == nil {
					return exitError{code, nil}
				}
			}
			warnUnshared(err)
			return exitError{exitNoProgram, syscall.Exec(w.command[0], w.command, os.Environ())}
		},
	}
	cmd.Flags().SetInterspersed(false)
	cmd.Flags().BoolVar(&w.forTab, "tab", false, "be an iTerm2 tab's own command, as in the profile that install iterm2 adds")
	cmd.Flags().BoolVar(&w.forEditor, "for-editor", false, "")
	_ = cmd.Flags().MarkHidden("for-editor") // fails only for a flag that does not exist
	return cmd
}

// shellCommand returns args with the program's path or, if there are none, the shell that a new tab would start.
func shellCommand(args []string, isLogin bool) ([]string, error) {
	if len(args) == 0 {
		return terminal.Spec{Login: isLogin}.Command(), nil
	}
	path, err := exec.LookPath(args[0])
	if err != nil {
		return nil, fmt.Errorf("cannot run %q: %w", args[0], errors.Unwrap(err))
	}
	return append([]string{path}, args[1:]...), nil
}

// execWithoutRCFiles starts a bare shell when an rc file holds `exec termpilot shell`, and the wrapper's own shell has just run that line.
// To fail would close the tab, and to start the shell as usual would only lead here again.
func execWithoutRCFiles(path string, why error) error {
	remark(why.Error() + ". This shell has not read your rc files: " +
		"take `exec termpilot shell` out of them, and make it your terminal app's command")
	command := []string{"/bin/sh", "-i"}
	skipsRC := map[shell.Dialect]string{shell.Bash: "--norc", shell.Zsh: "-f", shell.Fish: "--no-config"}
	if option, known := skipsRC[shell.At(path)]; known {
		command = []string{path, option}
	}
	_ = os.Unsetenv("ENV") // it cannot fail on Unix
	return syscall.Exec(command[0], command, os.Environ())
}

// takeVariablesToKeep takes keepVariable out of the environment, and returns the entries that it names.
func takeVariablesToKeep() (entries []string) {
	for name := range strings.FieldsSeq(os.Getenv(keepVariable)) {
		entries = append(entries, name+"="+os.Getenv(name))
	}
	_ = os.Unsetenv(keepVariable) // it cannot fail on Unix
	return entries
}

// wrap runs a command in a wrapper. If it fails, the command has not been started.
func (a *app) wrap(ctx context.Context, w wrapping) (exitCode int, err error) {
	if !isTTY(os.Stdin) || !isTTY(os.Stdout) {
		return 0, errors.New("its input or output is not a terminal")
	}
	debug.SetGCPercent(hostGCPercent)
	o, env := wrapper.Options{Version: a.version, Backend: wrapper.NewBackend(a.home.Run()), Warn: warnUnshared}, os.Environ()
	switch {
	case w.forEditor:
		o.Backend = wrapper.NewEditorsBackend(a.home.Run())
	case w.forTab:
		given, wasOpened := iterm.TakeLaunch(a.home.Run())
		if o.Tab, err = a.iterm().ClaimTab(); err != nil {
			return 0, err
		}
		o.Backend, o.HasSpec = wrapper.NewTabsBackend(a.home.Run()), wasOpened && enter(given.Dir)
		env, w.keep = append(os.Environ(), given.Env...), given.Env
	}
	go a.core().Sweep() // it may have to ask other processes, and the person is waiting for their shell
	launch := a.core().NewLaunch(w.command, env, w.keep)
	o.Command, o.Env, o.Files = launch.Command, launch.Env, launch
	return wrapper.Run(ctx, o)
}

// enter changes to a directory, unless that is "", and reports whether it is there now.
func enter(dir string) bool { return dir == "" || os.Chdir(dir) == nil && os.Setenv("PWD", dir) == nil }

func warnUnshared(why error) { remark("agents cannot reach this shell: " + why.Error()) }
