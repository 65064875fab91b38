package clients

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"regexp"

	"termpilot/procs"
)

// layouts are those of Homebrew, mise and Scoop, which keep each version in a directory of its own and delete it after an upgrade.
var layouts = []struct {
	versioned *regexp.Regexp
	stable    []string // the paths that lead to the current version, best first
}{
	{regexp.MustCompile(`^(.*)/(?:Cellar|Caskroom)/[^/]+/[^/]+/(?:.*/)?([^/]+)$`), []string{"$1/bin/$2"}},
	{regexp.MustCompile(`^(.*mise[^/]*)/installs/([^/]+)/[^/]+/(.*/)?([^/]+)$`), []string{"$1/installs/$2/latest/$3$4", "$1/shims/$4"}},
	{regexp.MustCompile(`^(.*\\apps\\termpilot)\\[^\\]+\\([^\\]+)$`), []string{`$1\current\$2`}},
}

// built matches where go run leaves a binary: its work directory, or its cache.
var built = regexp.MustCompile(`/go-build\d*/|/[0-9a-f]{2}/[0-9a-f]{64}-d/`)

// OwnPath returns a path to this program that will outlast an upgrade.
func OwnPath() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	if built.MatchString(filepath.ToSlash(path)) {
		return "", errors.New("this is a temporary binary from `go run`, which a client could not start later; " +
			"run `go install .`, then install with that termpilot")
	}
	for _, layout := range layouts {
		for _, stable := range layout.stable {
			if link := layout.versioned.ReplaceAllString(path, stable); link != path && exists(link) {
				return link, nil
			}
		}
	}
	return path, nil
}

// RunnablePath returns a path that starts termpilot now: this very program, or if an upgrade has deleted that, its successor.
func RunnablePath() string {
	own, _ := os.Executable() // a path that cannot be found is passed over
	stable, _ := OwnPath()
	for _, path := range []string{own, stable} {
		if exists(path) {
			return path
		}
	}
	return cmp.Or(procs.Executable(os.Getpid()), own)
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
