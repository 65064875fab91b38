//go:build unix

package shell

import (
	"strconv"
	"syscall"
)

// suspendedCode is the exit code that a shell gives for a job that Ctrl-Z has suspended.
var suspendedCode = strconv.Itoa(128 + int(syscall.SIGTSTP))
