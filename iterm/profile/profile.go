// Package profile knows iTerm2's profiles: what the person's own would start, and how to have a tab start the wrapper instead.
//
// [Load] reads the profiles, and [Wrapper.For] turns one into a command for iTerm2. [Dynamic] is the
// profile that `termpilot install iterm2` adds. Nothing here writes to iTerm2's own settings.
package profile

import (
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"path/filepath"
	"slices"
	"strings"

	"howett.net/plist"

	"termpilot/internal/state/home"
)

const (
	settingsFile = "~/Library/Preferences/com.googlecode.iterm2.plist"
	dynamicDir   = "~/Library/Application Support/iTerm2/DynamicProfiles"

	// firstName is the name of the profile that a new iTerm2 has.
	firstName    = "Default"
	maxFileBytes = 64 << 20
	// maxParents bounds a chain of dynamic profiles, which could be a loop.
	maxParents = 8
)

// A Profile holds those of a profile's keys that matter here. A key that it lacks is nil.
type Profile struct {
	Name string `plist:"Name" json:"Name"`
	GUID string `plist:"Guid" json:"Guid"`
	// ParentGUID or ParentName, or else the default profile, gives a dynamic profile the keys that it lacks.
	ParentGUID string `plist:"Dynamic Profile Parent GUID" json:"Dynamic Profile Parent GUID,omitempty"`
	ParentName string `plist:"Dynamic Profile Parent Name" json:"Dynamic Profile Parent Name,omitempty"`

	// Starts says what a tab starts: "No" for the login shell, "Yes" for Command, "Custom Shell", "SSH" or "Browser".
	Starts  *string `plist:"Custom Command" json:"Custom Command,omitempty"`
	Command *string `plist:"Command" json:"Command,omitempty"`
	// ViaLoginShell has the login shell run Command, after its rc files. iTerm2 saves such a flag as a boolean or as a number.
	ViaLoginShell any `plist:"Run Command In Login Shell" json:"Run Command In Login Shell,omitempty"`
	// JobsToIgnore are the programs that iTerm2 closes a tab on without asking.
	JobsToIgnore []string `plist:"Jobs to Ignore" json:"Jobs to Ignore,omitempty"`

	isDynamic bool
}

// Profiles are all of the person's.
type Profiles struct {
	all         []Profile
	defaultGUID string
}

// Load reads the profiles in iTerm2's settings, and the dynamic ones. If iTerm2 has saved none yet, there is the one that it starts with.
func Load() (Profiles, error) {
	var settings struct {
		Profiles    []Profile `plist:"New Bookmarks"`
		DefaultGUID string    `plist:"Default Bookmark Guid"`
	}
	data, err := home.ReadOptional(home.Expand(settingsFile), maxFileBytes)
	if len(data) > 0 && err == nil {
		_, err = plist.Unmarshal(data, &settings)
	}
	if err != nil {
		return Profiles{}, fmt.Errorf("cannot read iTerm2's profiles in %s: %w", settingsFile, err)
	}
	if len(settings.Profiles) == 0 {
		settings.Profiles = []Profile{{Name: firstName}}
	}
	// The settings also hold a copy of each dynamic profile, as it was when iTerm2 last read it.
	dynamic, guid := loadDynamic(), cmp.Or(settings.DefaultGUID, settings.Profiles[0].GUID)
	saved := slices.DeleteFunc(settings.Profiles, func(p Profile) bool {
		return slices.ContainsFunc(dynamic, func(other Profile) bool { return other.GUID == p.GUID })
	})
	return Profiles{append(saved, dynamic...), guid}, nil
}

// loadDynamic reads the dynamic profiles. Like iTerm2, it passes over hidden files, backups, and what it cannot read.
func loadDynamic() (all []Profile) {
	_ = filepath.WalkDir(home.Expand(dynamicDir)+"/", func(path string, _ fs.DirEntry, _ error) error { // this returns no error
		var file struct{ Profiles []Profile }
		name := filepath.Base(path)
		data, err := home.ReadOptional(path, maxFileBytes)
		if err == nil && !strings.HasPrefix(name, ".") && !strings.HasSuffix(name, "~") && json.Unmarshal(data, &file) != nil {
			_, _ = plist.Unmarshal(data, &file)
		}
		for _, p := range file.Profiles {
			if p.isDynamic = true; p.GUID != "" {
				all = append(all, p)
			}
		}
		return nil
	})
	return all
}

// Named returns the profile with a name, or with "" the default one. It has the keys that it inherits.
// found is false if there is none, or if it is not clear which is meant.
func (ps Profiles) Named(name string) (p Profile, found bool) { return ps.find("", name, maxParents) }

// find looks for a profile by its GUID or else its name, and with neither for the default one.
func (ps Profiles) find(guid, name string, parentsLeft int) (Profile, bool) {
	matches := slices.DeleteFunc(slices.Clone(ps.all), func(p Profile) bool {
		if guid == "" && name != "" {
			return p.Name != name
		}
		return p.GUID != cmp.Or(guid, ps.defaultGUID)
	})
	if len(matches) != 1 || parentsLeft == 0 {
		return Profile{}, false
	}
	p := matches[0]
	isOwnParent := p.ParentGUID+p.ParentName == "" && p.GUID == ps.defaultGUID
	if !p.isDynamic || isOwnParent {
		return p, true
	}
	parent, found := ps.find(p.ParentGUID, p.ParentName, parentsLeft-1)
	p.Starts, p.Command = cmp.Or(p.Starts, parent.Starts), cmp.Or(p.Command, parent.Command)
	if p.ViaLoginShell == nil {
		p.ViaLoginShell = parent.ViaLoginShell
	}
	if p.JobsToIgnore == nil {
		p.JobsToIgnore = parent.JobsToIgnore
	}
	return p, found || p.Starts != nil && p.Command != nil
}
