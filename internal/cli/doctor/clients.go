package doctor

import (
	"context"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"time"

	"termpilot/internal/cli/clients"
)

// client checks that a client would start each of its termpilot entries, and give it what new terminals need.
func (e *exam) client(ctx context.Context, c clients.Client) {
	entries, err := c.Entries()
	names := clients.Ours(entries)
	if !e.step(c.Name, "entry", func() (string, error) {
		if err != nil {
			return "", err
		}
		return checkEntries(ctx, c, names, entries)
	}) {
		return
	}
	for _, name := range names {
		if entries[name].RunsTermpilot() { // another program may start it anywhere, with any variables
			e.step(c.Name, "variables", func() (string, error) { return "", checkVariables(c, name, entries[name]) })
		}
	}
}

func checkEntries(ctx context.Context, c clients.Client, names []string, entries map[string]clients.Entry) (string, error) {
	if len(names) == 0 {
		return "", skip{fmt.Errorf("no entry; to add one, run `termpilot install %s`", c.Name)}
	}
	if mendable, err := c.Check(); err != nil {
		return "", fmt.Errorf("%w; %s", err, howToMend(c, names[0], mendable))
	}
	var details []string
	for _, name := range names {
		if err := checkEntry(ctx, entries[name]); err != nil {
			return "", fmt.Errorf("%q would not start: %w; %s", name, err, howToMend(c, name, !entries[name].NeedsPerson))
		}
		details = append(details, name+" runs "+entries[name].Command)
	}
	return strings.Join(details, ", ") + consent(c), nil
}

func howToMend(c clients.Client, name string, byInstalling bool) string {
	switch {
	case !byInstalling:
		return "edit the client's file"
	case name == clients.DefaultName:
		return fmt.Sprintf("run `termpilot install %s`", c.Name)
	}
	return fmt.Sprintf("run `termpilot install %s --name %s`", c.Name, name)
}

func checkEntry(ctx context.Context, entry clients.Entry) error {
	if entry.Flaw != nil {
		return entry.Flaw
	}
	if strings.Contains(entry.Command+strings.Join(entry.Args, " "), "${") {
		return nil // only the client can fill that in
	}
	if _, err := exec.LookPath(entry.Command); err != nil || !filepath.IsAbs(entry.Command) {
		return fmt.Errorf("it runs %q, which is not the absolute path of a program", entry.Command)
	}
	if entry.RunsTermpilot() {
		return tryServing(ctx, entry)
	}
	return nil
}

// tryServing starts an entry's server with no input, so that it checks its flags and ends. It gets an empty home, and so no terminals.
func tryServing(ctx context.Context, entry clients.Entry) error {
	dir, err := os.MkdirTemp("", "termpilot")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second)
	defer cancel()
	cmd := exec.CommandContext(ctx, entry.Command, entry.Args...)
	cmd.Env, cmd.WaitDelay = append(os.Environ(), "TERMPILOT_HOME="+dir), time.Second
	if out, err := cmd.CombinedOutput(); err != nil {
		complaint, _, _ := strings.Cut(strings.TrimPrefix(string(out), "termpilot: "), "\n")
		return fmt.Errorf("%.300s (%w)", complaint, err)
	}
	return nil
}

func checkVariables(c clients.Client, name string, entry clients.Entry) error {
	missing, mendable := c.Missing(entry)
	if len(missing) == 0 {
		return nil
	}
	advice := "this client passes on none of its own, so export them in your shell's rc file, or give their values in the entry's env"
	if mendable {
		advice = howToMend(c, name, true)
	}
	return warning{fmt.Errorf("the pty and tmux terminals that %q opens will lack %s; %s", name, strings.Join(missing, ", "), advice)}
}
