//go:build unix

package iterm

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"strings"
	"syscall"
	"time"
)

// maxReplyBytes bounds a reply, since iTerm2's scrollback can be unlimited.
const maxReplyBytes = 64 << 20

// A Program is AppleScript, and the data to run it with.
type Program struct {
	Source string
	Args   []string
	Env    []string // entries on top of this process's environment
	// Lock, if not nil, is a file for the program to keep open, even if it outlives this process.
	Lock *os.File
}

// A Runner runs a program and returns its result. A script that fails gives a [*ScriptError]. The end of ctx kills it.
type Runner func(ctx context.Context, p Program) (string, error)

// SystemRunner returns the Runner for TERMPILOT_OSASCRIPT, or on macOS for the
// system's osascript. Otherwise it returns nil.
func SystemRunner() Runner {
	path := os.Getenv("TERMPILOT_OSASCRIPT")
	if path == "" && runtime.GOOS == "darwin" {
		path = "/usr/bin/osascript"
	}
	if path == "" {
		return nil
	}
	return osascript{path}.run
}

type osascript struct{ path string }

func (o osascript) run(ctx context.Context, p Program) (string, error) {
	var stdout, stderr cappedBuffer
	cmd := exec.CommandContext(ctx, o.path, append([]string{"-"}, p.Args...)...)
	cmd.Env = append(os.Environ(), p.Env...)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = strings.NewReader(p.Source), &stdout, &stderr
	cmd.WaitDelay = time.Second
	// A client that signals our group must not take down a script that waits on the permission prompt.
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	if p.Lock != nil {
		cmd.ExtraFiles = []*os.File{p.Lock}
	}
	err := cmd.Run()
	switch {
	case stdout.overflowed:
		return "", errTooLong
	case err != nil:
		return "", parseFailure(stderr.buf.String(), err)
	}
	return stdout.buf.String(), nil
}

var trailingNumber = regexp.MustCompile(`\((-?\d{1,9})\)\s*$`)

// parseFailure finds the error number that ends osascript's message.
func parseFailure(stderr string, err error) error {
	if m := trailingNumber.FindStringSubmatch(stderr); m != nil {
		return &ScriptError{Number: number(m[1])}
	}
	first, _, _ := strings.Cut(stderr, "\n")
	return fmt.Errorf("osascript: %w %.160s", err, first)
}

type cappedBuffer struct {
	buf        bytes.Buffer
	overflowed bool
}

func (b *cappedBuffer) Write(p []byte) (int, error) {
	b.overflowed = b.buf.Len()+len(p) > maxReplyBytes
	if b.overflowed {
		return 0, errors.New("reply too long")
	}
	return b.buf.Write(p)
}
