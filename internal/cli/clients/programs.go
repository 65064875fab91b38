package clients

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"time"

	extension "termpilot/editors/vscode"
	"termpilot/internal/shell"
	"termpilot/internal/state/home"
)

// The installs that go through another program's command line.

const programLimit = 2 * time.Minute

// findProgram returns the path of a client's command, or "". It also looks where installers put one, since that may not be on PATH.
func findProgram(name string) string {
	for _, dir := range []string{
		"", home.Expand("~/.local/bin/"), home.Expand("~/.claude/local/"),
		"/Applications/Visual Studio Code.app/Contents/Resources/app/bin/", "/Applications/Cursor.app/Contents/Resources/app/bin/",
	} {
		if path, err := exec.LookPath(dir + name); err == nil {
			return path
		}
	}
	return ""
}

// run runs a client's command. An error quotes only its first words, since the rest may hold secrets.
func run(ctx context.Context, command ...string) error {
	ctx, cancel := context.WithTimeout(ctx, programLimit)
	defer cancel()
	path := findProgram(command[0])
	if path == "" {
		return fmt.Errorf("the client's own `%s` command is needed for this, and was not found; "+
			"install that or put it on your PATH, and try again", command[0])
	}
	if err := checkArguments(path, command[1:]); err != nil {
		return err
	}
	cmd := exec.CommandContext(ctx, path, command[1:]...)
	cmd.WaitDelay = time.Second
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("`%s` failed: %w\n%.1000s", shell.Join(command[:min(len(command), 3)]), err, strings.TrimSpace(string(out)))
	}
	return nil
}

func (c Client) removal(name string) []string {
	return []string{c.program, "mcp", "remove", "--scope", "user", name}
}

func (c Client) addition(name string, e Entry) []string {
	add := []string{c.program, "mcp", "add", "--scope", "user", name}
	for _, variable := range slices.Sorted(maps.Keys(e.Env)) {
		add = append(add, "--env", variable+"="+e.Env[variable])
	}
	return slices.Concat(add, []string{"--", e.Command}, e.Args)
}

func (c Client) installByProgram(f file, name string, e Entry) Change {
	old, isThere := f.entries[name]
	change := Change{Preview: shell.Join(c.addition(name, e))}
	if old.covers(e) {
		change.Summary, change.Apply = fmt.Sprintf("%s is already in %s.", name, c.Name), doNothing
		return change
	}
	env := map[string]string{}
	maps.Copy(env, old.Env)
	maps.Copy(env, e.Env)
	e.Env = env
	change.Summary = fmt.Sprintf("Added %s to %s, for all your projects. %s", name, c.Name, c.next)
	change.Apply = func(ctx context.Context) error {
		if !isThere {
			return run(ctx, c.addition(name, e)...)
		}
		// It refuses to replace an entry.
		if err := f.backUp(); err != nil {
			return err
		}
		if err := run(ctx, c.removal(name)...); err != nil {
			return err
		}
		if err := run(ctx, c.addition(name, e)...); err != nil {
			return fmt.Errorf("%w\nThe old entry had been removed; %s has it", err, f.path+backupSuffix)
		}
		return nil
	}
	return change
}

func (c Client) uninstallByProgram(name string, isThere bool) Change {
	remove := func(ctx context.Context) error {
		if err := run(ctx, c.removal(name)...); isThere {
			return err
		}
		return ErrUnchanged // the client fails to remove what is not there, which is no error to us
	}
	return Change{Summary: fmt.Sprintf("%s is no longer in %s.", name, c.Name), Preview: shell.Join(c.removal(name)), Apply: remove}
}

// Editors are the commands of the editors that take the extension.
var Editors = []string{"code", "cursor", "code-server"}

// findEditors returns the editor named, or with "" all that are installed.
func findEditors(named string) (paths []string, err error) {
	names := Editors
	if named != "" {
		names = []string{named}
	}
	for _, name := range names {
		if path := findProgram(name); path != "" {
			paths = append(paths, path)
		}
	}
	if len(paths) == 0 {
		return nil, fmt.Errorf("found no %s; name your editor's command with --editor", strings.Join(names, ", "))
	}
	return paths, nil
}

// InstallExtension returns the change that installs the extension in an editor or, with "", in all that are found.
func InstallExtension(editor string) (Change, error) {
	editors, err := findEditors(editor)
	where := strings.Join(editors, ", ")
	program, _ := OwnPath() // without it, the profile says to install again
	return Change{
		Summary: "Installed the extension with " + where + `. For agents to see all that happens in your own terminals there, ` +
			`run "Terminal: Select Default Profile" and choose termpilot.`,
		Preview: "Would install " + extension.ID + " with " + where + ".",
		Apply: func(ctx context.Context) error {
			dir, err := os.MkdirTemp("", "termpilot")
			if err != nil {
				return err
			}
			defer os.RemoveAll(dir)
			vsix, err := os.Create(filepath.Join(dir, "termpilot.vsix"))
			if err != nil {
				return err
			}
			if err = errors.Join(extension.Pack(vsix, program), vsix.Close()); err != nil {
				return err
			}
			for _, path := range editors {
				err = errors.Join(err, run(ctx, path, "--install-extension", vsix.Name(), "--force"))
			}
			return err
		},
	}, err
}

// UninstallExtension returns the change that removes the extension from an editor or, with "", from all that are found.
func UninstallExtension(editor string) (Change, error) {
	editors, err := findEditors(editor)
	where := strings.Join(editors, ", ")
	return Change{
		Summary: "The extension is no longer in " + where + ".",
		Preview: "Would uninstall " + extension.ID + " with " + where + ".",
		Apply: func(ctx context.Context) (err error) {
			absent := 0
			for _, path := range editors {
				failed := run(ctx, path, "--uninstall-extension", extension.ID)
				if failed != nil && strings.Contains(failed.Error(), "not installed") {
					absent++
				} else {
					err = errors.Join(err, failed)
				}
			}
			if absent == len(editors) {
				return ErrUnchanged
			}
			return err
		},
	}, err
}
