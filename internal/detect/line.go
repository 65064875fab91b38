package detect

import (
	"cmp"
	"hash/crc32"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"termpilot/internal/detect/reader"
	"termpilot/terminal"
)

// A LineState says whether the person has half typed the line that a program is reading.
type LineState string

// The states.
const (
	LineIsFree  LineState = "free"
	LineIsTaken LineState = "half typed"
	LineInDoubt LineState = "in doubt" // the tty holds the line, and prints it again if it is asked
)

// A LineHistory is what termpilot remembers that bears on the line at the cursor.
type LineHistory struct {
	// Own is set if an agent began the line, and it has not been seen to change since.
	Own bool
	// AsLeft is set if the line is as it was when an agent's last input had had its effect.
	AsLeft bool
	// IsAgentsJob is set if an agent started the program. A line that ends in a space is then taken for a prompt, whatever it says.
	IsAgentsJob bool
	// HasScrolled is set unless an agent has typed within the last few lines.
	HasScrolled bool
	// Prompts has the [PromptHash] of lines at which the program has been seen waiting.
	Prompts []uint32
	// Continues is set if the line is a shell's prompt for the rest of a command.
	Continues bool
	// Args are the program's arguments. A pager starts by showing its file's path, which would look like a search.
	Args []string
}

var (
	// namedPrompt matches those prompts of debuggers and notebooks that do not end in a symbol.
	namedPrompt = regexp.MustCompile(`^(\((gdb|lldb|Pdb)\)|In \[\d+\]:|\.\.\.)$`)
	// laterLine matches the prompts at which Python, psql, sqlite, mysql and node read a statement's second line.
	laterLine = regexp.MustCompile(`^(\s*\.\.\.[>:]?|\w+[-('"][*!]?[#>]|\s+[-'"]>)$`)
	// statusLine matches what vim and less show while a command or a search is being typed.
	statusLine = regexp.MustCompile(`^[:/?]\S`)
	// notTyped matches progress, and the questions of menus, which show a default or a hint after them.
	notTyped = regexp.MustCompile(`\d%|^\? |›`)
	// shellPrompt matches the ends of shells' prompts, and not "db=#" or ">>>".
	shellPrompt = regexp.MustCompile(`([$%❯]|(^|[^-=*!('"])#)$`)
	userAtHost  = regexp.MustCompile(`[\w.-]+@[\w.-]+`)
	// connectionEnd matches what ssh, mosh and kubectl print when a connection is over.
	connectionEnd = regexp.MustCompile(`(?i)connection (to \S+ )?(closed|reset)|` +
		`^client_loop: |^timeout, server|\[mosh is exiting|^command terminated with`)
	// answerToQuery matches what a line editor keeps of a terminal's answer to a query, such as ESC [ 5 ; 1 R.
	answerToQuery = regexp.MustCompile(`^[\d;?]*[cRn]$`)
)

// CheckLine judges the line that a program, or a shell behind ssh, is reading. A local shell can be asked instead.
func CheckLine(o Observation, h LineHistory) (LineState, Rule) {
	text, line := o.Screen.Text, o.Screen.Text.CaretLine()
	before := strings.TrimRight(line.Before, " ")
	switch {
	case text.Typing == terminal.HalfTyped:
		return LineIsTaken, "keys-show-on-line"
	case text.Typing == terminal.HiddenKeys && Classify(o).State == terminal.Password:
		return LineIsTaken, "keys-went-to-secret"
	case h.Own:
		return LineIsFree, "agent-began-line"
	case (h.Continues || laterLine.MatchString(before)) && !h.AsLeft:
		return LineIsTaken, "person-began-statement"
	case o.Screen.ShowsSearch() && text.Typing != terminal.NoKeys:
		return LineIsTaken, "person-is-searching"
	case text.Typing != "" && (text.Typing != terminal.Entered || h.AsLeft || textAfter(before, o.Screen.knows(h)) == ""):
		return LineIsFree, "no-keys-on-line"
	case o.Process.Input == Lines && o.Process.Echo && h.HasScrolled && o.Process.Guess().State == terminal.Running:
		return LineInDoubt, "output-may-hide-line"
	case line.Text() == "" || o.Screen.AtEmptyPrompt() && line.Number == o.Screen.lastLineNumber():
		return LineIsFree, "line-is-empty"
	case o.Process.Input == Lines && !o.Process.Echo:
		return LineIsFree, "line-does-not-show"
	case o.Process.Input == Lines && h.AsLeft && (text.Look == nil || endsAsPrompt(before)):
		return LineIsFree, "tty-line-is-as-left"
	case o.Process.Input == Lines:
		return LineInDoubt, "tty-holds-line"
	}
	return o.Screen.checkEditedLine(h)
}

// checkEditedLine is for a program that draws the line itself, so that only the screen can tell.
func (s Screen) checkEditedLine(h LineHistory) (LineState, Rule) {
	line := s.Text.CaretLine()
	before := strings.TrimRight(line.Before, " ")
	isKnown := s.knows(h)
	isOneWord := func(prompt string) bool {
		return namedPrompt.MatchString(prompt) || len([]rune(prompt)) > 1 && !strings.Contains(prompt, " ") && isPrompt(prompt)
	}
	isQuestion := func(prompt string) bool { return question.MatchString(prompt) }
	isNamed := func(file string) bool { return len(file) > 1 && strings.HasPrefix(before+" ", file+" ") }
	mayBeCommand := statusLine.MatchString(before) && !slices.ContainsFunc(h.Args, isNamed)
	switch {
	case isKnown(line.Text()):
		return LineIsFree, "known-prompt"
	case textAfter(before, isKnown) != "" && (!h.AsLeft || !endsAsPrompt(before) && textAfter(before, isQuestion) == ""):
		return LineIsTaken, "text-after-known-prompt"
	case (s.Text.Alternate || s.Text.Look != nil) && mayBeCommand && line.Number >= s.lastLineNumber() && !h.AsLeft:
		return LineIsTaken, "text-on-status-line"
	case s.Text.Alternate:
		return LineIsFree, "full-screen"
	case textAfter(line.Text(), isOneWord) != "":
		return LineIsTaken, "text-after-usual-prompt"
	case h.AsLeft, h.IsAgentsJob && before != line.Before, endsAsPrompt(before), notTyped.MatchString(before):
		return LineIsFree, "nothing-follows-prompt"
	case textAfter(before, isPrompt) != "", s.Text.Look != nil && textAfter(before, isQuestion) != "":
		return LineIsTaken, "text-after-likely-prompt"
	}
	return LineIsFree, "no-prompt-on-line"
}

// knows returns a test for the prompts that have been seen with nothing typed at them.
func (s Screen) knows(h LineHistory) func(prompt string) bool {
	return func(prompt string) bool {
		hash := PromptHash(prompt)
		return slices.Contains(h.Prompts, hash) || slices.Contains(s.EmptyPrompts, hash)
	}
}

func isPrompt(text string) bool {
	return namedPrompt.MatchString(text) || programPrompt.MatchString(text) && !strings.HasSuffix(text, ")")
}

func endsAsPrompt(text string) bool { return isPrompt(text) || question.MatchString(text) }

// textAfter returns what follows the shortest start of a line that is a prompt, or "" if none is. A space must follow the prompt.
func textAfter(line string, isPrompt func(string) bool) string {
	const lookedAt = 300
	for i, r := range line[:min(len(line), lookedAt)] {
		if unicode.IsSpace(r) && i > 0 && line[i-1] != ' ' && isPrompt(line[:i]) {
			return strings.TrimSpace(line[i:])
		}
	}
	return ""
}

// ShowsTypedText reports whether a shell's line shows more than a prompt.
func (s Screen) ShowsTypedText() bool {
	line := s.Text.CaretLine().Text()
	return line != "" && !s.AtEmptyPrompt() && (!s.LooksLikePrompt() || textAfter(line, isPrompt) != "")
}

// ShowsAnswerToQuery reports whether all that a shell's line holds is what is left of a terminal's answer to a query.
func (s Screen) ShowsAnswerToQuery() bool {
	line := s.Text.CaretLine().Text()
	typed := textAfter(line, isPrompt)
	switch s.Text.Typing {
	case "":
		return len(typed) > 1 && answerToQuery.MatchString(typed)
	case terminal.NoKeys, terminal.Entered: // whatever the prompt looks like
		word := line[strings.LastIndexByte(line, ' ')+1:]
		return answerToQuery.MatchString(cmp.Or(typed, word)) && (typed != "" || strings.HasSuffix(word, "R"))
	}
	return false
}

// WaitingPrompt returns the [PromptHash] of the line at the cursor, if that looks like a prompt with nothing typed at it,
// and otherwise zero.
func (s Screen) WaitingPrompt() uint32 {
	line := s.Text.CaretLine()
	looksEmpty := endsAsPrompt(line.Text()) || strings.HasSuffix(line.Before, " ")
	if state, _ := s.checkEditedLine(LineHistory{}); state != LineIsFree || !looksEmpty || line.After != "" || line.Text() == "" {
		return 0
	}
	return PromptHash(line.Text())
}

// Remote returns what the line at the cursor suggests of the reader behind ssh or the like.
func (s Screen) Remote() reader.Remote {
	prompt := s.Text.CaretLine().Text()
	if typed := textAfter(prompt, isPrompt); typed != "" && !endsAsPrompt(prompt) {
		prompt = strings.TrimSpace(strings.TrimSuffix(prompt, typed))
	}
	host := userAtHost.FindString(prompt)
	switch {
	case s.Text.Alternate:
		return reader.Remote{}
	case isPrompt(prompt) && host != "":
		return reader.Remote{Look: reader.ShellPrompt, Host: crc32.ChecksumIEEE([]byte(host))}
	case isPrompt(prompt) && shellPrompt.MatchString(prompt), s.AtEmptyPrompt():
		return reader.Remote{Look: reader.ShellPrompt}
	case isPrompt(prompt):
		return reader.Remote{Look: reader.ProgramPrompt}
	case question.MatchString(prompt):
		return reader.Remote{Look: reader.Question}
	case prompt != "": // it may be a prompt that ends in no symbol
		return reader.Remote{}
	}
	return reader.Remote{Look: reader.Output}
}

// ShowsConnectionEnd reports whether a line from a number on says that a connection is over.
func (s Screen) ShowsConnectionEnd(from int64) bool {
	return slices.ContainsFunc(s.Tail(int(max(s.Text.End-from, 0))), connectionEnd.MatchString)
}

// MayBeInBuiltin reports whether a line editor that shows an empty line may be serving a builtin, such as `read -e`,
// and not the main prompt.
func (s Screen) MayBeInBuiltin() bool {
	lines := s.Tail(4)
	wasEntered := slices.ContainsFunc(lines[:max(len(lines)-1, 0)], askingBuiltin.MatchString)
	line := s.Text.CaretLine().Text()
	return wasEntered || !shellPrompt.MatchString(line) && (!userAtHost.MatchString(line) || !strings.HasSuffix(line, ">"))
}
