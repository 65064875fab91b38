package terminal

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
)

// FindProgram returns a program's absolute path. It looks beyond PATH, which is bare under a GUI client.
func FindProgram(name string) (path string, err error) {
	for _, dir := range append([]string{""}, programDirs...) {
		if path, err = exec.LookPath(dir + name); err == nil {
			return filepath.Abs(path)
		}
	}
	return "", err
}

// FindPrograms returns the paths of all the programs with a name, in the places where [FindProgram] looks.
func FindPrograms(name string) (paths []string) {
	for _, dir := range slices.Concat(filepath.SplitList(os.Getenv("PATH")), programDirs) {
		if path, err := exec.LookPath(filepath.Join(dir, name)); err == nil && filepath.IsAbs(path) && !slices.Contains(paths, path) {
			paths = append(paths, path)
		}
	}
	return paths
}
