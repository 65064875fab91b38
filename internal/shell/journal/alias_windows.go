package journal

import "os"

// An alias is a file that holds the name that it stands for, since few users may make a symbolic link.

func writeAlias(name, path string) error { return os.WriteFile(path, []byte(name), 0o600) }

func readAlias(path string) (string, error) {
	name, err := os.ReadFile(path)
	return string(name), err
}
