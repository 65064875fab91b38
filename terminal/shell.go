package terminal

import "runtime"

// IsLogin reports whether the spec's shell is to be a login shell, as all are on macOS.
func (s Spec) IsLogin() bool { return s.Login || runtime.GOOS == "darwin" }

// Command returns the program and arguments that start the spec's shell.
func (s Spec) Command() []string {
	switch {
	case s.Args != nil:
		return append([]string{s.Program()}, s.Args...)
	case s.IsLogin():
		return []string{s.Program(), "-l"}
	}
	return []string{s.Program(), "-i"}
}
