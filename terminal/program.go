package terminal

import (
	"os/exec"
	"path/filepath"
)

// programDirs are where package managers put programs.
var programDirs = []string{"/opt/homebrew/bin/", "/usr/local/bin/", "/opt/local/bin/", "/home/linuxbrew/.linuxbrew/bin/", "/usr/bin/", "/bin/"}

// FindProgram returns a program's absolute path. It looks beyond PATH, which is bare under a GUI client.
func FindProgram(name string) (path string, err error) {
	for _, dir := range append([]string{""}, programDirs...) {
		if path, err = exec.LookPath(dir + name); err == nil {
			return filepath.Abs(path)
		}
	}
	return "", err
}
