package reader

import "testing"

func TestIsReplacedBy(t *testing.T) {
	bash := Reader{Kind: Prompt, Job: 1, Program: "bash"}
	python := Reader{Kind: Input, Job: 2, Program: "python3", Command: "a"}
	as := func(r Reader, kind Kind) Reader {
		r.Kind = kind
		return r
	}
	far := func(look Look, host uint32) Reader {
		return Reader{Kind: Input, Job: 3, Program: "ssh", Remote: Remote{look, host}}
	}
	for name, c := range map[string]struct {
		seen, now Reader
		want      bool
	}{
		"nothing was seen":              {Reader{}, bash, false},
		"nothing can be seen":           {python, Reader{}, false},
		"the same prompt":               {bash, bash, false},
		"Python has ended":              {python, bash, true},
		"a running job has ended":       {as(python, Working), bash, true},
		"Python is busy":                {python, as(python, Working), false},
		"the person has started Python": {bash, python, true},
		"the shell's own read":          {bash, as(bash, Input), true},
		"exec zsh":                      {bash, Reader{Kind: Prompt, Job: 1, Program: "zsh"}, true},
		"a password is late":            {as(python, Secret), python, true},
		"a password is wanted now":      {python, as(python, Secret), true},
		"a pager has been left":         {Reader{Kind: Input, Job: 2, Child: 5, Program: "less"}, python, true},
		"a script's next program":       {Reader{Kind: Input, Job: 2, Child: 5}, Reader{Kind: Working, Job: 2, Child: 6}, true},
		"a command's next job asks":     {Reader{Kind: Working, Job: 9, Command: "a"}, python, false},
		"another command's job asks":    {Reader{Kind: Working, Job: 9, Command: "b"}, python, true},
		"the caller's command starts":   {Reader{Kind: Starting, Command: "a"}, python, false},
		"the caller's command is quick": {Reader{Kind: Starting, Command: "a"}, bash, false},
		"the person's comes after it":   {Reader{Kind: Starting, Command: "b"}, python, true},
		"the caller has left Python":    {as(python, Leaving), bash, false},
		"the person has moved on since": {as(python, Leaving), Reader{Kind: Input, Job: 9, Command: "b"}, true},
		"far Python has ended":          {far(ProgramPrompt, 0), far(ShellPrompt, 7), true},
		"a far job has ended":           {far(Output, 0), far(ShellPrompt, 7), true},
		"a far job asks":                {far(Output, 0), far(Question, 0), false},
		"a far job has started":         {far(ShellPrompt, 7), far(Output, 0), true},
		"an inner hop has dropped":      {far(ShellPrompt, 8), far(ShellPrompt, 7), true},
		"an odd far prompt":             {far("", 0), far(ShellPrompt, 7), false},
	} {
		if got := c.seen.IsReplacedBy(c.now); got != c.want {
			t.Errorf("%s: got %t", name, got)
		}
	}
}

func TestIsFarewell(t *testing.T) {
	for input, want := range map[string]bool{
		"exit()\r": true, "exit 3\r": true, `\q` + "\r": true, ".quit\n": true, "q": true, "\x04": true, "itext\x1b:wq\r": true, "x = 1\nquit\n": true,
		"select q\r": false, "print(1)\r": false, "y\r": false, "\x03ls\r": false,
	} {
		if AsksToEnd(input) != want {
			t.Errorf("%q: want %t", input, want)
		}
	}
}
