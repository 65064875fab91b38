package audit

import (
	"regexp"
	"strings"
)

// plainProgram matches a command's first word, if that can only be the name of a program.
var plainProgram = regexp.MustCompile(`^ +([\w./-]{1,60})(\s|$)`)

// Storable returns what may be stored of a command. One with a leading space is private, by the custom of shells.
// Of that only the program's name is kept, so that the person can still see what kind of thing was done.
func Storable(command string) string {
	if !strings.HasPrefix(command, " ") || strings.TrimSpace(command) == "" {
		return command
	}
	if m := plainProgram.FindStringSubmatch(command); m != nil {
		return " " + m[1] + " [private]"
	}
	return " [private]"
}
