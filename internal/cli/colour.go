package cli

import (
	"os"
	"regexp"

	"golang.org/x/term"
)

func isTTY(f *os.File) bool { return term.IsTerminal(int(f.Fd())) }

var (
	// statusWord finds the second column of a table, or the first of doctor's lines.
	statusWord = regexp.MustCompile(`(?m)^(\S* +)(idle|running|input|password|exited|unknown|ok|FAIL|warn|skip) `)
	colours    = map[string]string{
		"idle": "32", "ok": "32", "running": "34", "input": "33", "password": "35", "FAIL": "31", "warn": "33",
		"exited": "2", "unknown": "2", "skip": "2",
	}
)

// colour colours the status words in text that is already aligned, if it is for a person's eyes.
func colour(text string) string {
	if !takesEscapes(os.Stdout) || os.Getenv("NO_COLOR") != "" {
		return text
	}
	return statusWord.ReplaceAllStringFunc(text, func(match string) string {
		m := statusWord.FindStringSubmatch(match)
		return m[1] + "\x1b[" + colours[m[2]] + "m" + m[2] + "\x1b[0m "
	})
}
