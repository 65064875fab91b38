package rig

import (
	"os"
	"path/filepath"

	"golang.org/x/sys/windows"
)

// ShortTempDir is where scratch directories go. Here any will do.
const ShortTempDir = ""

const binaryName = "termpilot.exe"

// furnish gives a new sandbox this system's variables. They are as few as a client may pass on.
func (s *Sandbox) furnish() {
	s.Env = append(s.Env, "USERPROFILE="+s.Home, "TEMP="+filepath.Join(s.Root, "tmp"), "TMP="+filepath.Join(s.Root, "tmp"))
	for name, dir := range map[string]string{"APPDATA": `AppData\Roaming`, "LOCALAPPDATA": `AppData\Local`} {
		s.Set(name, filepath.Join(s.Home, dir))
		Must(s.T, os.MkdirAll(filepath.Join(s.Home, dir), 0o700))
	}
	// Wine starts its desktop as a child of the first process to ask for it. That must be this one, and no terminal's shell.
	windows.GetDesktopWindow()
}

// stopOtherServers has nothing to do, since there is no tmux.
func (*Sandbox) stopOtherServers() {}
