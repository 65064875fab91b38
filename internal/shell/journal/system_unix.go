//go:build unix

package journal

import "os"

// Key is what makes a shell's line editor look at the request: Ctrl-^. Other programs do less with it than with any escape sequence.
const Key = "\x1e"

// An alias is a symbolic link to the name that it stands for.

func writeAlias(name, path string) error    { return os.Symlink(name, path) }
func readAlias(path string) (string, error) { return os.Readlink(path) }
