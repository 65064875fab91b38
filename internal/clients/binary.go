package clients

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
)

var (
	// versioned matches a path in one version's directory of Homebrew's, and captures the prefix.
	versioned = regexp.MustCompile(`^(.*)/(?:Cellar|Caskroom)/[^/]+/[^/]+/`)
	// built matches where go run leaves a binary: its work directory, or its cache.
	built = regexp.MustCompile(`/go-build\d*/|/[0-9a-f]{2}/[0-9a-f]{64}-d/`)
)

// OwnPath is [StablePath] for this program.
func OwnPath() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	return StablePath(path)
}

// StablePath returns a path to the program at path that will outlast an upgrade.
func StablePath(path string) (string, error) {
	if built.MatchString(path) {
		return "", errors.New("this is a temporary binary from `go run`, which a client could not start later; " +
			"run `go install .`, then install with that termpilot")
	}
	if m := versioned.FindStringSubmatch(path); m != nil {
		link := filepath.Join(m[1], "bin", filepath.Base(path))
		if _, err := os.Stat(link); err == nil {
			return link, nil
		}
	}
	return path, nil
}
