package problem

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

// A Vocabulary is one front end's way to say things. The zero Vocabulary names no tool.
type Vocabulary struct {
	// Actions says each action as a clause, such as "call stop_process".
	Actions map[Action]string
	// Argument and ID, if set, spell an argument's name and a terminal's id.
	Argument, ID func(string) string
	// Advice is for a front end that has too few tools to take the usual steps. If set, it is
	// the sentence that stands in for steps of which any needs an action or argument that is not given here.
	Advice string

	isForLog bool // see [ForLog]
}

// Error returns all that there is to say about err: its cause, what had been done, and what to do next.
func (v Vocabulary) Error(err error) string {
	e := Wrap("%w", err)
	cause, effect := v.text(e.Cause), string(e.Effect)
	if e.Effect == "" && len(e.Next) == 0 {
		return cause
	}
	// A refusal reads best as one sentence: "pty-1 is busy; nothing was typed."
	if e.Effect != "" && e.Code != Failed {
		cause, effect = cause+"; "+effect, ""
	}
	return join(cause+".", sentence(effect), v.steps(e.Next))
}

// Notes returns notes as one paragraph.
func (v Vocabulary) Notes(notes ...Note) string {
	var sentences []string
	for _, n := range notes {
		sentences = append(sentences, v.text(n.Text), v.steps(n.Next))
	}
	return join(sentences...)
}

// steps returns alternatives as one sentence: "A, B, or C."
func (v Vocabulary) steps(steps []Step) string {
	if v.Advice != "" && slices.ContainsFunc(steps, func(s Step) bool { return v.lacks(s) }) {
		return v.Advice
	}
	clauses := make([]string, len(steps))
	for i, step := range steps {
		clauses[i] = v.text(Say("%s", step))
		if i > 0 && i == len(steps)-1 {
			clauses[i] = "or " + clauses[i]
		}
	}
	return sentence(strings.Join(clauses, ", "))
}

// lacks reports whether part is, or mentions, an action or an argument that v has no words for.
func (v Vocabulary) lacks(part any) bool {
	switch part := part.(type) {
	case Action:
		return v.Actions[part] == ""
	case Argument:
		return v.Argument == nil
	case Text:
		return slices.ContainsFunc(part.args, v.lacks)
	}
	return false
}

func (v Vocabulary) text(t Text) string {
	args := make([]any, len(t.args))
	for i, arg := range t.args {
		args[i] = v.word(arg)
	}
	return fmt.Errorf(t.format, args...).Error()
}

// word returns what to print for one of a text's arguments.
func (v Vocabulary) word(arg any) any {
	switch arg := arg.(type) {
	case Action:
		return cmp.Or(v.Actions[arg], string(arg))
	case Argument:
		return spell(v.Argument, string(arg))
	case ID:
		return spell(v.ID, string(arg))
	case Text:
		return v.text(arg)
	case *Error:
		return errors.New(v.text(arg.Cause))
	}
	if v.isForLog {
		return wordForLog(arg)
	}
	return arg
}

func spell(spelling func(string) string, name string) string {
	if spelling == nil {
		return name
	}
	return spelling(name)
}

// sentence gives a clause, which starts with one of termpilot's own words, a capital and a full stop.
func sentence(clause string) string {
	if clause == "" {
		return ""
	}
	return strings.ToUpper(clause[:1]) + clause[1:] + "."
}

func join(sentences ...string) string {
	return strings.Join(slices.DeleteFunc(sentences, func(s string) bool { return s == "" }), " ")
}
