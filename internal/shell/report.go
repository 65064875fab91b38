package shell

import (
	"strconv"
	"strings"
)

// A Report is what the hook of termpilot's first release wrote when a command ended. It is
// read for a command that was running when termpilot was upgraded, and nothing writes one now.
//
// The report file has up to three lines: the command's nonce, then "STATUS DIRECTORY", then "later" once the
// person has run something else. A bash that has taken the place of the command's shell writes "replaced" instead of a status.
type Report struct {
	ExitCode   int
	Dir        string
	Superseded bool // the person has run another command since
}

// ParseReport reads a report file. ok is false until the command with nonce has ended.
func ParseReport(text, nonce string) (r Report, ok bool) {
	lines := strings.Split(text, "\n")
	if len(lines) < 3 || lines[0] != nonce {
		return r, false
	}
	status, dir, _ := strings.Cut(lines[1], " ")
	code, err := strconv.Atoi(status)
	return Report{ExitCode: code, Dir: dir, Superseded: len(lines) > 3}, err == nil
}
