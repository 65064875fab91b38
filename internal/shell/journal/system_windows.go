package journal

import "os"

// Key is what makes a shell's line editor look at the request: Ctrl-Shift-F12. Windows turns
// a control character into a key by way of the keyboard's layout, so only a named key is the same for everyone.
const Key = "\x1b[24;6~"

// An alias is a file that holds the name that it stands for, since few users may make a symbolic link.

func writeAlias(name, path string) error { return os.WriteFile(path, []byte(name), 0o600) }

func readAlias(path string) (string, error) {
	name, err := os.ReadFile(path)
	return string(name), err
}
