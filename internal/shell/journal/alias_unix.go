//go:build unix

package journal

import "os"

// An alias is a symbolic link to the name that it stands for.

func writeAlias(name, path string) error    { return os.Symlink(name, path) }
func readAlias(path string) (string, error) { return os.Readlink(path) }
