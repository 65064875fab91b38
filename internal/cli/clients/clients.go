// Package clients adds termpilot to MCP clients' configurations, and its
// extension to editors. It changes its own entry and nothing else.
package clients

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"slices"

	"termpilot/internal/state/home"
)

// DefaultName is the name of termpilot's entry, unless the person chooses another.
const DefaultName = "termpilot"

const (
	backupSuffix  = ".termpilot-backup"
	byteOrderMark = "\uFEFF"
	// maxFileBytes allows for Claude Code, which keeps history in the same file.
	maxFileBytes = 256 << 20
)

// A format reads and edits one kind of configuration. Its errors name the line.
type format interface {
	entries(text []byte) (map[string]Entry, error)
	// check fails if the client would not load a file that entries can read.
	check(saved []byte) error
	// mend removes what makes check fail, as far as that loses nothing that a person wrote.
	mend(saved []byte) []byte
	// set gives an entry a command, arguments and variables, and removes what
	// would keep the client from starting that. It keeps the entry's other keys.
	set(text []byte, name string, e Entry) ([]byte, error)
	remove(text []byte, name string) ([]byte, error)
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

// Check fails if the client would not load its file, though [Client.Entries] can read it. mendable says whether installing would mend that.
func (c Client) Check() (mendable bool, err error) {
	f, err := c.read()
	if err != nil {
		return false, err
	}
	return !c.editsItself && c.format.check(c.format.mend(f.saved)) == nil, c.check(f.path, f.saved)
}

func (c Client) check(path string, saved []byte) error {
	if err := c.format.check(saved); err != nil {
		return fmt.Errorf("%s, %w", path, err)
	}
	return nil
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

// Install returns the change that adds an entry to the client's configuration, or updates it.
func (c Client) Install(name string, e Entry) (Change, error) {
	f, err := c.read()
	if err != nil {
		return Change{}, err
	}
	if old := f.entries[name]; old.NeedsPerson {
		const format = "%s would not load %q, since %w. Mend that in %s, which was left as it is"
		return Change{}, fmt.Errorf(format, c.Name, name, old.Flaw, f.path)
	}
	e = c.toReplace(e, f.entries[name])
	if c.editsItself {
		return c.installByProgram(f, name, e), nil
	}
	alone, _ := c.format.set(nil, name, e) // an empty file takes any entry
	change := Change{Preview: fmt.Sprintf("In %s:\n%s", f.path, bytes.TrimSpace(alone))}
	if f.entries[name].covers(e) && c.format.check(f.saved) == nil {
		change.Summary, change.Apply = fmt.Sprintf("%s is already in %s.", name, f.path), doNothing
		return change, nil
	}
	edited, err := c.format.set(f.text, name, e)
	change.Summary = fmt.Sprintf("Added %s to %s. %s", name, f.path, c.next)
	save := c.saver(f, edited, err, func(after map[string]Entry) bool { return after[name].covers(e) })
	change.Apply = func(ctx context.Context) error {
		if err := c.check(f.path, c.format.mend(f.saved)); err != nil {
			return fmt.Errorf("%w. It was left as it is", err)
		}
		return save(ctx)
	}
	return change, nil
}

// Uninstall returns the change that removes an entry from the client's configuration.
func (c Client) Uninstall(name string) (Change, error) {
	f, err := c.read()
	if err != nil {
		return Change{}, err
	}
	_, isThere := f.entries[name]
	if c.editsItself {
		return c.uninstallByProgram(name, isThere), nil
	}
	if !isThere {
		nothing := fmt.Sprintf("%s is not in %s.", name, f.path)
		return Change{Summary: nothing, Preview: nothing, Apply: doNothing}, nil
	}
	edited, err := c.format.remove(f.text, name)
	what := name + " from " + f.path + "."
	change := Change{Summary: "Removed " + what, Preview: "Would remove " + what}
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
			return fmt.Errorf("%s writes its servers in a form that termpilot does not edit, and was left as it is; "+
				"--print shows the entry", f.path)
		}
		if err := f.backUp(); err != nil {
			return err
		}
		mark := f.saved[:len(f.saved)-len(f.text)]
		return home.Replace(f.path, c.format.mend(slices.Concat(mark, edited)))
	}
}

func (f file) backUp() error {
	if f.saved == nil {
		return nil
	}
	return home.Replace(f.path+backupSuffix, f.saved)
}
