package profile

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"mvdan.cc/sh/v3/shell"

	"termpilot/internal/state/home"
)

// Name is that of the profile that termpilot adds.
const Name = "termpilot"

// HowToMakeDefault tells the person how to have every new tab use that profile.
const HowToMakeDefault = "select " + Name + " in iTerm2's Settings > Profiles, and click Other Actions > Set as Default"

// guid never changes, since iTerm2 remembers the default profile by it.
const guid = "7E2A9C41-5B0D-4F63-9A1E-C3D87B6F2045"

// usualJobsToIgnore is what iTerm2 gives a profile that lacks that key.
var usualJobsToIgnore = []string{"rlogin", "ssh", "slogin", "telnet"}

// Path returns the file that holds termpilot's profile.
func Path() string { return home.Expand(dynamicDir) + "/termpilot.json" }

// Own returns termpilot's profile. isThere is false unless it is installed.
func (ps Profiles) Own() (p Profile, isThere bool) {
	p, _ = ps.find(guid, "", maxParents)
	return p, p.isDynamic
}

// OwnIsDefault reports whether the person has made termpilot's profile their default one.
func (ps Profiles) OwnIsDefault() bool { return ps.defaultGUID == guid }

// Base returns the profile that termpilot's own looks like, if p is that one. Otherwise it returns p.
func (ps Profiles) Base(p Profile) Profile {
	if base, found := ps.find(p.ParentGUID, "", maxParents); found && p.GUID == guid {
		return base
	}
	return p
}

// CheckOwn fails unless termpilot's profile starts a termpilot with the given [Wrapper.Home], and the shell of its [Profiles.Base].
func (ps Profiles) CheckOwn(own Profile, termpilotHome string) error {
	words, _ := shell.Fields(*cmp.Or(own.Command, new("")), nil) // the quotes in it mean the same to a shell as to iTerm2
	i := slices.Index(words, "--tab") - 2
	switch {
	case i < 0:
		return errors.New("its command does not start `termpilot shell --tab`")
	case !isProgram(words[i]):
		return fmt.Errorf("it starts %s, which is not there, so its tabs get a plain shell", words[i])
	case own.ParentGUID != "" && !slices.ContainsFunc(ps.all, func(p Profile) bool { return p.GUID == own.ParentGUID }):
		return errors.New("the profile that it looks like has been deleted")
	}
	if command, err := (Wrapper{words[i], termpilotHome}).For(ps.Base(own)); err == nil && command != *own.Command {
		return errors.New("your shell, or TERMPILOT_HOME, is not what it was when the profile was made")
	}
	return nil
}

// Dynamic returns the file of a profile that looks like the person's default one, and runs the same shell in the wrapper.
// basedOn is the name of that one. If the default is termpilot's own by now, it goes on with the one that it had.
func (ps Profiles) Dynamic(w Wrapper) (file []byte, basedOn string, err error) {
	parent := ps.parentForOwn()
	command, err := w.For(parent)
	if errors.Is(err, ErrOwnCommand) {
		err = fmt.Errorf("a profile like your default one, %q, cannot run termpilot, since %w; "+
			"make a profile that starts a shell the default, and try again", parent.Name, err)
	}
	if err != nil {
		return nil, "", err
	}
	jobs := parent.JobsToIgnore
	if jobs == nil {
		jobs = usualJobsToIgnore
	}
	type own struct {
		Profile
		// These would otherwise be inherited, and two profiles would answer to the same keys and hosts.
		Shortcut   string
		HasHotkey  bool     `json:"Has Hotkey"`
		BoundHosts []string `json:"Bound Hosts"`
	}
	p := own{BoundHosts: []string{}, Profile: Profile{
		Name: Name, GUID: guid, ParentGUID: parent.GUID, Starts: new("Yes"), Command: &command, ViaLoginShell: false,
		JobsToIgnore: append(slices.Clone(jobs), "termpilot"), // or iTerm2 would take every tab for a busy one
	}}
	file, err = json.MarshalIndent(map[string][]own{"Profiles": {p}}, "", "  ")
	return append(file, '\n'), parent.Name, err
}

// parentForOwn returns the profile that termpilot's is to look like.
func (ps Profiles) parentForOwn() Profile {
	wanted := []string{ps.defaultGUID}
	if own, _ := ps.Own(); ps.OwnIsDefault() {
		wanted = []string{own.ParentGUID}
	}
	for _, p := range ps.all { // failing that, iTerm2 too takes the first
		wanted = append(wanted, p.GUID)
	}
	for _, id := range wanted {
		if p, found := ps.find(id, "", maxParents); found && p.GUID != guid {
			return p
		}
	}
	return Profile{Name: firstName}
}
