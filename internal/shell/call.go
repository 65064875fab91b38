package shell

import (
	"path"
	"regexp"
	"slices"
	"strings"
)

// A call is the words of one simple command, without their quotes. It is never empty.
type call []string

// exits reports whether c ends the shell.
func (c call) exits() bool { return c[0] == "exit" || c[0] == "logout" }

// execs reports whether c puts a program in the shell's place. With none, exec only redirects.
func (c call) execs() bool { return c[0] == "exec" && len(c) > 1 }

// sources reports whether c runs a file in the shell itself.
func (c call) sources() bool { return c[0] == "source" || c[0] == "." }

// mayBeCalls takes each piece of text between two operators or brackets for a call.
func mayBeCalls(text string) (calls []call) {
	for piece := range strings.FieldsFuncSeq(text, func(r rune) bool { return strings.ContainsRune("\n;&|(){}", r) }) {
		if words := strings.Fields(piece); len(words) > 0 {
			calls = append(calls, words)
		}
	}
	return calls
}

// comment is the pattern of a comment that starts with #, which it can only do at the start of a word.
const comment = `(?P<before>^|[\s;&|(){}])#[^\n]*`

// splitCalls finds the calls in a command of a dialect that has no parser. text matches its strings and comments, which hold none.
func splitCalls(command string, text *regexp.Regexp) (calls []call, isLone bool) {
	code := text.ReplaceAllString(command, "${before}?")
	calls = mayBeCalls(code)
	return calls, len(calls) == 1 && !strings.ContainsAny(code, "(){}")
}

// lone returns the call that is all of command, or nil if there is more to it.
func (d Dialect) lone(command string) call {
	if calls, isLone := d.language().calls(command); isLone {
		return calls[0]
	}
	return nil
}

// OnlyStartsShell reports whether command only starts a shell with no script, as `bash -l` does, and so has that shell's exit code.
func (d Dialect) OnlyStartsShell(command string) bool {
	c := d.lone(command)
	isOperand := func(arg string) bool { return !strings.HasPrefix(arg, "-") }
	return c != nil && Detect(path.Base(c[0]), false) != "" && !slices.ContainsFunc(c[1:], isOperand)
}

// OnlyProgram returns the name of the program that is all that command runs, or "" if there is more to it.
func (d Dialect) OnlyProgram(command string) string {
	if c := d.lone(command); c != nil {
		return path.Base(c[0])
	}
	return ""
}

// IsExit reports whether all that command does is to leave the shell.
func (d Dialect) IsExit(command string) bool {
	c := d.lone(command)
	return c != nil && c.exits()
}

// MayReplaceShell reports whether command plainly execs something in the shell's place.
func (d Dialect) MayReplaceShell(command string) bool {
	return d.MayRun(command, func(args []string) bool { return call(args).execs() })
}

// MayRun reports whether command plainly runs a program for which match is true.
func (d Dialect) MayRun(command string, match func(args []string) bool) bool {
	calls, _ := d.language().calls(command)
	return slices.ContainsFunc(calls, func(c call) bool { return match(c) })
}
