package shell

import (
	"errors"
	"io/fs"
	"os"
	"strconv"
	"strings"
)

// A Report is the exit code and directory that the shell's hook wrote when a command ended.
//
// The report file has up to three lines: termpilot's nonce, then the hook's
// "STATUS DIRECTORY", then "later" once the person has run something else. A
// bash that has taken the place of the command's shell writes "replaced" instead of a status.
type Report struct {
	ExitCode   int
	Dir        string
	Superseded bool // the person has run another command since
}

// Arm asks the hook to report the next command under nonce. The file is a new
// one each time, so that whoever holds the old one open still finds their answer.
func Arm(path, nonce string) error {
	if err := Disarm(path); err != nil {
		return err
	}
	return os.WriteFile(path, []byte(nonce+"\n"), 0o600)
}

// Disarm leaves the hook with nothing to report.
func Disarm(path string) error {
	if err := os.Remove(path); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// ParseReport reads a report file. ok is false until the command that was
// armed with nonce has ended.
func ParseReport(text, nonce string) (r Report, ok bool) {
	lines := strings.Split(text, "\n")
	if len(lines) < 3 || lines[0] != nonce {
		return r, false
	}
	status, dir, _ := strings.Cut(lines[1], " ")
	code, err := strconv.Atoi(status)
	return Report{ExitCode: code, Dir: dir, Superseded: len(lines) > 3}, err == nil
}
