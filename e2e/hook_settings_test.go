//go:build unix

package e2e

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"termpilot/internal/state/config"
	"termpilot/internal/testkit/rig"
	"termpilot/terminal"
)

// While access is off, a hook records none of the person's commands. Each hook reads config.toml for
// itself, with no TOML parser, so one table holds all five of them to what config.Load makes of a file.

// A meaning is what a settings file says about access.
type meaning string

const (
	accessOn  meaning = "on"  // the hooks record
	accessOff meaning = "off" // they do not
	// If config.Load fails, every call is refused. The person may have meant "off", so the hooks do not record either.
	accessUnclear meaning = "unclear"
	// config.Load fails for a reason that a hook cannot see, and that is not about access. The hooks record.
	otherMistake meaning = "another mistake"
)

// A saver puts a settings file, or something else, at a path where there is nothing.
type saver func(path string) error

func savedAs(text string) saver {
	return func(path string) error { return os.WriteFile(path, []byte(text), 0o600) }
}

// savedAsUTF16 saves as Notepad's "Unicode" does, and the > of Windows PowerShell.
func savedAsUTF16(order unicode.Endianness, text string) saver {
	encoded, _ := unicode.UTF16(order, unicode.UseBOM).NewEncoder().String(text) // the text is valid
	return savedAs(encoded)
}

// linkedTo makes a link, as a manager of dotfiles does.
func linkedTo(save saver) saver {
	return func(path string) error {
		target := path + ".dotfiles"
		return errors.Join(os.RemoveAll(target), save(target), os.Symlink(target, path))
	}
}

func notSaved(string) error { return nil }

const byteOrderMark = "\uFEFF"

var settingsFiles = []struct {
	name  string
	save  saver
	means meaning
}{
	{"no file", notSaved, accessOn},
	{"an empty file", savedAs(""), accessOn},
	{"a link to /dev/null", func(path string) error { return os.Symlink(os.DevNull, path) }, accessOn},
	{"only other keys", savedAs("redact = false\nshow = \"shared\"\n"), accessOn},
	{"full", savedAs("access = \"full\"\n"), accessOn},
	{"own, in capitals and single quotes", savedAs("Access='OWN'"), accessOn},
	{"read, with CRLF and a byte-order mark", savedAs(byteOrderMark + "access = \"read\"\r\nredact = true\r\n"), accessOn},
	{"full in UTF-16", savedAsUTF16(unicode.LittleEndian, "access = \"full\"\r\n"), accessOn},
	{"off commented out", savedAs("# access = \"off\"\n  #access = \"off\"\naccess = \"own\"\n"), accessOn},
	{"off in a comment after the value", savedAs(`access = "full" # or "off"`), accessOn},
	{"off in a comment after another key", savedAs("redact = true # unlike access = \"off\"\n"), accessOn},
	{"off on the next line", savedAs("access = \"read\"\nhide = [\"office*\"]\n"), accessOn},
	{"both words in a hide rule", savedAs("hide = [\"*access=off*\"]\n"), accessOn},
	{"hide rules on their own lines", savedAs("hide = [\n  \"access-logs\",\n  \"office*\",\n]\n"), accessOn},

	{"off", savedAs("access = \"off\"\n"), accessOff},
	{"no final line feed", savedAs(`access = "off"`), accessOff},
	{"no spaces", savedAs("access='off'\n"), accessOff},
	{"tabs and spaces", savedAs("\n\n\t access\t=   \" off \"  \n\n"), accessOff},
	{"capitals, after another key", savedAs("redact = true\r\nACCESS='Off' # not \"full\""), accessOff},
	{"a quoted key", savedAs("\"access\" = \"off\"\n"), accessOff},
	{"triple quotes", savedAs("access = '''off'''\n"), accessOff},
	{"triple quotes over two lines", savedAs("access = \"\"\"\noff\"\"\"\n"), accessOff},
	{"an escape", savedAs(`access = "\u006Fff"`), accessOff},
	{"full commented out", savedAs("#access = \"full\"\naccess = \"off\"#\"full\"\n"), accessOff},
	{"after a comment that ends in a backslash", savedAs("# C:\\Users\\\naccess = \"off\"\n"), accessOff},
	{"after a comment that is not ASCII", savedAs("# 設定 café\naccess = \"off\"\n"), accessOff},
	{"after a hide rule with # in it", savedAs("hide = [\"#ops\"]\naccess = \"off\"\n"), accessOff},
	{"after many comments", savedAs(strings.Repeat("# a line about the settings\n", 300) + "access = \"off\"\n"), accessOff},
	{"CRLF", savedAs("access = \"off\"\r\nredact = true\r\n"), accessOff},
	{"a byte-order mark", savedAs(byteOrderMark + "access = \"off\"\n"), accessOff},
	{"UTF-16", savedAsUTF16(unicode.LittleEndian, "# café\r\naccess = \"off\"\r\n"), accessOff},
	{"UTF-16, big-endian", savedAsUTF16(unicode.BigEndian, "# café\naccess = \"off\""), accessOff},
	{"a link", linkedTo(savedAs("access = \"off\"\n")), accessOff},

	{"off with no quotes", savedAs("access = off\n"), accessUnclear},
	{"off in curly quotes", savedAs("access = “off”\n"), accessUnclear},
	{"off, misspelt", savedAs("access = \"of\"\n"), accessUnclear},
	{"false", savedAs("access = false\n"), accessUnclear},
	{"a mode that starts like another", savedAs("access = \"readonly\"\n"), accessUnclear},
	{"off under a heading", savedAs("[termpilot]\naccess = \"off\"\n"), accessUnclear},
	{"both full and off", savedAs("access = \"full\"\naccess = \"off\"\n"), accessUnclear},
	{"off after a comment in Latin-1", savedAs("# caf\xe9\naccess = \"off\"\n"), accessUnclear},
	{"off, with CR alone", savedAs("redact = true\raccess = \"off\"\r"), accessUnclear},
	{"a link to nothing", linkedTo(notSaved), accessUnclear},
	{"a directory", func(path string) error { return os.Mkdir(path, 0o700) }, accessUnclear},

	{"an unknown key", savedAs("access = \"full\"\nredcat = true\n"), otherMistake},
}

func TestLoadAgreesWithTheTableOfSettings(t *testing.T) {
	rig.Passes(t)
	for _, file := range settingsFiles {
		path := filepath.Join(t.TempDir(), "config.toml")
		rig.Must(t, file.save(path))
		settings, err := config.Load(path)
		mustFail := file.means == accessUnclear || file.means == otherMistake
		if (err != nil) != mustFail || (settings.Access != config.Off) != (file.means == accessOn) {
			t.Errorf("%s: the table says %q, but access is %s and the error is %v", file.name, file.means, settings.Access, err)
		}
	}
}

func TestHooksAgreeWithTheTableOfSettings(t *testing.T) {
	rig.Passes(t, rig.NoRace)
	inEach(t, "tmux", slices.Concat(shellsWithKey, otherDialects), func(d *desk) {
		d.useInit()
		a, path := d.theirs(), d.State+"/config.toml"
		a.enters("/bin/sh -c 'exit 3'")
		// This leaves the server out, since it refuses every call while access is off.
		enter := func(line string) {
			prompts := strings.Count(d.journals(), "prompt\t")
			a.press(line + "\r")
			rig.Eventually(d.T, func() string {
				screen := strings.TrimSpace(rightPrompt.ReplaceAllString(strings.TrimSpace(a.screen()), ""))
				isBack := strings.Count(d.journals(), "prompt\t") > prompts && strings.HasSuffix(screen, "\n$")
				return rig.Unless(isBack, "no new prompt after %q:\n%s", line, screen)
			})
		}
		record := "person /bin/sh -c 'exit 3' 3"
		for i, file := range settingsFiles {
			rig.Must(d.T, errors.Join(os.RemoveAll(path), file.save(path)))
			enter("") // an older bash also reads the settings at the prompt before a line
			line := fmt.Sprintf("echo row%d.", i)
			enter(line)
			mustRecord := file.means == accessOn || file.means == otherMistake
			if isRecorded := strings.Contains(d.journals(), line); isRecorded != mustRecord {
				d.Errorf("%s: the table says %q, but the line is recorded: %t", file.name, file.means, isRecorded)
			}
			if mustRecord {
				record = "person " + line + " 0, " + record
			}
		}
		lacks(d.T, a.screen(), "config.toml", "__pilot", "rror")

		d.Configure(`access = "off"`)
		enter("echo last")
		d.Configure("")
		a.await(terminal.Idle)
		equal(d.T, "there is a last exit code", a.describe().LastExitCode != nil, false)
		equal(d.T, "the record", a.record(), record)
	})
}
