package problem

import (
	"fmt"
	"strings"
)

// A Text is a message that has not been put into a front end's words yet.
type Text struct {
	format string
	args   []any
}

// Say returns a text with the verbs of [fmt.Errorf]. Arguments that are an [ID],
// an [Argument], an [Action], a Text or an [Error] are worded by the front end.
// All others, such as a command that is quoted, are printed as they are.
func Say(format string, args ...any) Text {
	if false {
		_ = fmt.Errorf(format, args...) // has go vet check the callers' formats
	}
	return Text{format, args}
}

// Join returns texts as one, with a separator between them.
func Join(texts []Text, separator string) Text {
	verbs, args := make([]string, len(texts)), make([]any, len(texts))
	for i, t := range texts {
		verbs[i], args[i] = "%s", t
	}
	return Text{strings.Join(verbs, strings.ReplaceAll(separator, "%", "%%")), args}
}

// String returns the text in words that suit any front end.
func (t Text) String() string { return Vocabulary{}.text(t) }

// An ID is a terminal's id. Some tool sets have ids of their own.
type ID string

// An Argument is the name of a request's argument, such as "max_bytes".
type Argument string

// A Step is something that the caller can do next: an [Action], or a [Text] of advice.
// It is a clause that starts in lower case, such as "use another terminal".
type Step interface{ isStep() }

func (Action) isStep() {}
func (Text) isStep()   {}

// An Action is a step that takes one of termpilot's tools. Its value is how it is said if no tool is named.
type Action string

// The actions.
const (
	List         Action = "list the terminals"
	ListCommands Action = "list the commands"
	Open         Action = "open a new terminal"
	Search       Action = "search the terminal"
	ReadOn       Action = "read again from this cursor"
	ReadOmitted  Action = "read the part that was left out"
	Send         Action = "send it keys"
	Wait         Action = "wait for it"
	WaitOn       Action = "wait for more from this cursor"
	WaitForText  Action = "wait for some text to appear"
	Stop         Action = "stop it"
	ForceClose   Action = "close the whole terminal by force"
)

// Actions lists the actions, for tests of a [Vocabulary].
var Actions = []Action{List, ListCommands, Open, Search, ReadOn, ReadOmitted, Send, Wait, WaitOn, WaitForText, Stop, ForceClose}

// Advice that is given in many places.
var (
	UseAnother = Say("use another terminal")
	Force      = Say("pass %s", Argument("force"))
)

// A Note goes with a result. The zero Note says nothing.
type Note struct {
	Text Text   // whole sentences
	Next []Step // alternatives, of which the caller may take any
}

// Remark returns a note. Its format and arguments are those of [Say].
func Remark(format string, args ...any) Note { return Note{Text: Say(format, args...)} }

// Then returns a copy of n that suggests steps.
func (n Note) Then(steps ...Step) Note {
	n.Next = steps
	return n
}

// If returns n if condition holds, and otherwise the zero Note.
func (n Note) If(condition bool) Note {
	if !condition {
		return Note{}
	}
	return n
}
