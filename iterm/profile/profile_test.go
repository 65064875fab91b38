//go:build unix

package profile

import (
	"encoding/json"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"mvdan.cc/sh/v3/shell"

	"termpilot/internal/state/home"
	"termpilot/internal/testkit/rig"
)

// saved is iTerm2's settings in XML, which is how people keep them with their dotfiles.
const saved = `<?xml version="1.0" encoding="UTF-8"?>
<plist version="1.0"><dict>
	<key>Default Bookmark Guid</key><string>DEFAULT</string>
	<key>New Bookmarks</key><array>
		<dict><key>Name</key><string>Remote</string><key>Guid</key><string>R</string>
			<key>Custom Command</key><string>Yes</string><key>Command</key><string>ssh build</string></dict>
		<dict><key>Name</key><string>Mine</string><key>Guid</key><string>M</string><key>Rows</key><integer>25</integer>
			<key>Custom Command</key><string>Custom Shell</string><key>Command</key><string>/bin/sh</string>
			<key>Run Command In Login Shell</key><integer>0</integer>
			<key>Jobs to Ignore</key><array><string>tail</string></array></dict>
		<dict><key>Name</key><string>Twice</string><key>Guid</key><string>T1</string></dict>
		<dict><key>Name</key><string>Twice</string><key>Guid</key><string>T2</string></dict>
		<dict><key>Name</key><string>Edited</string><key>Guid</key><string>E</string><key>Custom Command</key><string>No</string></dict>
	</array>
</dict></plist>`

var wrapper = Wrapper{Program: "/opt/term pilot's/termpilot"}

func save(t *testing.T, path, content string) {
	path = home.Expand(path)
	rig.Must(t, errors.Join(os.MkdirAll(filepath.Dir(path), 0o700), os.WriteFile(path, []byte(content), 0o600)))
}

func load(t *testing.T, defaultGUID string) Profiles {
	save(t, settingsFile, strings.Replace(saved, "DEFAULT", defaultGUID, 1))
	profiles, err := Load()
	rig.Must(t, err)
	return profiles
}

// starts says what a command starts: the words after the user's name, less the script. It is "left alone" for an error.
func starts(t *testing.T, command string, err error) string {
	if err != nil {
		return "left alone"
	}
	words, err := shell.Fields(command, nil)
	rig.Must(t, err)
	script := slices.Index(words, startScript)
	return strings.Join(slices.Concat(words[3:script-2], words[script+2:]), "|")
}

func TestWhatANamedProfileStarts(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	save(t, dynamicDir+"/team/hosts", `{"Profiles": [
		{"Name": "Child", "Guid": "C", "Dynamic Profile Parent Name": "Remote"},
		{"Name": "Plain", "Guid": "P", "Dynamic Profile Parent GUID": "R", "Custom Command": "No"},
		{"Name": "Orphan", "Guid": "O"}, {"Name": "Loop", "Guid": "L", "Dynamic Profile Parent GUID": "L"},
		{"Name": "Edited", "Guid": "E", "Custom Command": "SSH", "Command": "build"}]}`)
	save(t, dynamicDir+"/old~", `{"Profiles": [{"Name": "Backup", "Guid": "B"}]}`)
	save(t, dynamicDir+"/broken.json", `{"Profiles": [`)
	const login, sh = "/opt/term pilot's/termpilot|shell|--tab", "/usr/bin/env|SHELL=/bin/sh|/opt/term pilot's/termpilot|shell|--tab"
	profiles := load(t, "M")
	for name, want := range map[string]string{
		"": sh, "Mine": sh, "Orphan": sh, "Plain": login, "Remote": "left alone", "Child": "left alone", "Edited": "left alone",
		"Twice": "not found", "Loop": "not found", "Backup": "not found", "Nonesuch": "not found",
	} {
		got := "not found"
		if p, found := profiles.Named(name); found {
			command, err := wrapper.For(p)
			got = starts(t, command, err)
		}
		if got != want {
			t.Errorf("%q: got %s, want %s", name, got, want)
		}
	}
}

func TestOnlyAShellIsWrapped(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	const wrapped = "/opt/term pilot's/termpilot|shell|--tab"
	for _, c := range []struct {
		starts, command string
		viaLoginShell   any
		want            string
	}{
		{"Yes", " ", nil, wrapped},
		{"Yes", "/bin/sh -l", false, wrapped + "|/bin/sh|-l"},
		{"Yes", "/bin/sh -l", uint64(1), "left alone"},
		{"Yes", "/bin/sh -c top", nil, "left alone"},
		{"Yes", "/bin/cat", nil, "left alone"},
		{"Yes", "/gone/zsh", nil, "left alone"},
		{"Custom Shell", "sh", nil, "left alone"},
		{"Browser", "", nil, "left alone"},
		{"Something new", "x", nil, "left alone"},
	} {
		command, err := wrapper.For(Profile{Starts: &c.starts, Command: &c.command, ViaLoginShell: c.viaLoginShell})
		if got := starts(t, command, err); got != c.want {
			t.Errorf("%+v: got %s", c, got)
		}
	}
}

func TestPathThatITermWouldChangeIsRefused(t *testing.T) {
	for _, path := range []string{`/a\(b)/termpilot`, "/$$a$$/termpilot", "/a\nb/termpilot"} {
		if command, err := (Wrapper{Program: path}).For(Profile{}); err == nil {
			t.Errorf("got %s", command)
		}
	}
}

func TestWithVariable(t *testing.T) {
	for command, want := range map[string]string{
		"/usr/bin/login -fpl me /t shell --tab":  "/usr/bin/login -fpl me /usr/bin/env A=1 /t shell --tab",
		"login  -fqpl 'm e' /t shell --tab":      "login  -fqpl 'm e' /usr/bin/env A=1 /t shell --tab",
		"/t shell --tab /bin/login -fp me again": "/usr/bin/env A=1 /t shell --tab /bin/login -fp me again",
	} {
		if got := WithVariable(command, "A=1"); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestOwnProfileNeverBecomesItsOwnParent(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	first, basedOn, err := load(t, "M").Dynamic(wrapper)
	rig.Must(t, err)
	var file struct{ Profiles []Profile }
	rig.Must(t, json.Unmarshal(first, &file))
	if p := file.Profiles[0]; basedOn != "Mine" || p.ParentGUID != "M" || !slices.Equal(p.JobsToIgnore, []string{"tail", "termpilot"}) {
		t.Errorf("got %s, based on %s", first, basedOn)
	}
	save(t, Path(), string(first))
	if again, _, err := load(t, guid).Dynamic(wrapper); err != nil || string(again) != string(first) {
		t.Errorf("once it is the default: got %s, %v", again, err)
	}
	if _, _, err := load(t, "R").Dynamic(wrapper); !errors.Is(err, ErrOwnCommand) {
		t.Errorf("for a default that runs ssh: got %v", err)
	}
}

func TestSettingsThatAreMissingOrDamaged(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	profiles, err := Load()
	rig.Must(t, err)
	for name, want := range map[string]bool{"": true, "Default": true, "Remote": false} {
		if _, found := profiles.Named(name); found != want {
			t.Errorf("%q is found: %v", name, found)
		}
	}
	save(t, settingsFile, "bplist00 cut short")
	if _, err := Load(); err == nil || !strings.Contains(err.Error(), "com.googlecode.iterm2.plist") {
		t.Errorf("got %v", err)
	}
}
