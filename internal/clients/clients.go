// Package clients adds termpilot to MCP clients' configurations, and its
// extension to editors. It changes its own entry and nothing else.
package clients

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"termpilot/internal/home"
)

// DefaultName is the name of termpilot's entry, unless the person chooses another.
const DefaultName = "termpilot"

const (
	backupSuffix  = ".termpilot-backup"
	byteOrderMark = "\uFEFF"
	// maxFileBytes allows for Claude Code, which keeps history in the same file.
	maxFileBytes = 256 << 20
)

// An Entry is how a client starts a server.
type Entry struct {
	Command string            `json:"command" toml:"command"`
	Args    []string          `json:"args" toml:"args"`
	Env     map[string]string `json:"env,omitempty" toml:"env"`
}

// covers reports whether e already has all that want would set.
func (e Entry) covers(want Entry) bool {
	for name, value := range want.Env {
		if e.Env[name] != value {
			return false
		}
	}
	return e.Command == want.Command && slices.Equal(e.Args, want.Args)
}

// A format reads and edits one kind of configuration. Its errors name the line.
type format interface {
	entries(text []byte) (map[string]Entry, error)
	// set gives an entry a command, arguments and variables, and keeps its other keys.
	set(text []byte, name string, e Entry) ([]byte, error)
	remove(text []byte, name string) ([]byte, error)
}

// A Client is an MCP client.
type Client struct {
	Name string
	// Consent explains whom macOS asks before this client's server may control iTerm2.
	Consent string

	path   func() string
	format format
	// program, if set, is what edits the file, which the client rewrites all the time.
	program string
}

const inAutomation = "System Settings > Privacy & Security > Automation"

// All lists the clients.
var All = []Client{
	{
		Name: "claude-code", format: jsonFormat{}, program: "claude",
		path: func() string {
			return filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), home.Expand("~")), ".claude.json")
		},
		Consent: "For iTerm2, allow the terminal app that runs Claude Code in " + inAutomation +
			"; inside Claude Desktop, macOS may refuse without asking.",
	},
	{
		Name: "claude-desktop", format: jsonFormat{},
		path: func() string {
			dir, _ := os.UserConfigDir() // without HOME, termpilot has not got this far
			return filepath.Join(dir, "Claude", "claude_desktop_config.json")
		},
		Consent: "For iTerm2, macOS asks on first use, probably in the name of termpilot itself, and may ask again after an upgrade; see " + inAutomation + ".",
	},
	{
		Name: "cursor", format: jsonFormat{},
		path:    func() string { return home.Expand("~/.cursor/mcp.json") },
		Consent: "For iTerm2, allow Cursor in " + inAutomation + ".",
	},
	{
		Name: "codex", format: tomlFormat{},
		path: func() string {
			return filepath.Join(cmp.Or(os.Getenv("CODEX_HOME"), home.Expand("~/.codex")), "config.toml")
		},
		Consent: "For iTerm2, allow the app that runs Codex in " + inAutomation + ".",
	},
}

// A file is a client's configuration as it was read.
type file struct {
	path    string
	saved   []byte // nil if there is no file
	text    []byte // without any byte-order mark
	entries map[string]Entry
}

func (c Client) read() (f file, err error) {
	f.path = c.path()
	if f.saved, err = home.ReadOptional(f.path, maxFileBytes); err != nil {
		return f, err
	}
	f.text = bytes.TrimPrefix(f.saved, []byte(byteOrderMark))
	if bytes.IndexByte(f.text, 0) >= 0 {
		return f, fmt.Errorf("%s, line 1: it is not UTF-8; save it as that. It was left as it is", f.path)
	}
	if f.entries, err = c.format.entries(f.text); err != nil {
		return f, fmt.Errorf("%s, %w. It was left as it is", f.path, err)
	}
	return f, nil
}

// Entries returns the client's servers by name.
func (c Client) Entries() (map[string]Entry, error) {
	f, err := c.read()
	return f.entries, err
}

// A Change is what installing or uninstalling would do.
type Change struct {
	Summary string
	// Preview shows it, without anything else from the file, which may hold secrets.
	Preview string
	// Apply makes it, or returns [ErrUnchanged].
	Apply func(context.Context) error
}

// ErrUnchanged means that all was already as it should be.
var ErrUnchanged = errors.New("there was nothing to change")

func doNothing(context.Context) error { return ErrUnchanged }

// Install plans for the client to have an entry.
func (c Client) Install(name string, e Entry) (Change, error) {
	f, err := c.read()
	if err != nil {
		return Change{}, err
	}
	if c.program != "" {
		return c.installByProgram(f, name, e), nil
	}
	alone, _ := c.format.set(nil, name, e) // an empty file takes any entry
	change := Change{Preview: fmt.Sprintf("In %s:\n%s", f.path, bytes.TrimSpace(alone))}
	if f.entries[name].covers(e) {
		change.Summary, change.Apply = fmt.Sprintf("%s is already in %s.", name, f.path), doNothing
		return change, nil
	}
	edited, err := c.format.set(f.text, name, e)
	change.Summary = fmt.Sprintf("Added %s to %s. Restart the client to use it.", name, f.path)
	change.Apply = c.saver(f, edited, err, func(after map[string]Entry) bool { return after[name].covers(e) })
	return change, nil
}

// Uninstall plans for the client to lack an entry.
func (c Client) Uninstall(name string) (Change, error) {
	f, err := c.read()
	if err != nil {
		return Change{}, err
	}
	_, exists := f.entries[name]
	if c.program != "" {
		return c.uninstallByProgram(name, exists), nil
	}
	if !exists {
		nothing := fmt.Sprintf("%s is not in %s.", name, f.path)
		return Change{Summary: nothing, Preview: nothing, Apply: doNothing}, nil
	}
	edited, err := c.format.remove(f.text, name)
	change := Change{Summary: fmt.Sprintf("Removed %s from %s.", name, f.path), Preview: fmt.Sprintf("Would remove %s from %s.", name, f.path)}
	change.Apply = c.saver(f, edited, err, func(after map[string]Entry) bool {
		_, still := after[name]
		return !still && len(after) == len(f.entries)-1
	})
	return change, nil
}

// saver returns a function that saves an edit, having checked that it reads back as meant.
func (c Client) saver(f file, edited []byte, failed error, meant func(map[string]Entry) bool) func(context.Context) error {
	return func(context.Context) error {
		if after, unreadable := c.format.entries(edited); failed != nil || unreadable != nil || !meant(after) {
			return fmt.Errorf("%s writes its servers in a form that termpilot does not edit, and was left as it is; --print shows the entry", f.path)
		}
		if err := f.backUp(); err != nil {
			return err
		}
		mark := f.saved[:len(f.saved)-len(f.text)]
		return home.Replace(f.path, slices.Concat(mark, edited))
	}
}

func (f file) backUp() error {
	if f.saved == nil {
		return nil
	}
	return home.Replace(f.path+backupSuffix, f.saved)
}
