package control

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"termpilot/internal/output/redact"
	"termpilot/internal/problem"
)

var maskedNote = problem.Remark("Secrets are masked in this text. Do not write it back to a file, or they will be lost.")

// MaskedNote returns the note for a result in which some secrets are masked, or the zero Note if none is.
func MaskedNote(secrets int) problem.Note { return maskedNote.If(secrets > 0) }

// WithMaskedNote adds [MaskedNote] to a note that has been put into words already, unless it is there.
func WithMaskedNote(note string, secrets int) string {
	added := problem.Vocabulary{}.Notes(MaskedNote(secrets))
	if strings.Contains(note, added) {
		return note
	}
	return strings.TrimSpace(note + " " + added)
}

// checkCommandUnmasked fails for a command that would write a label where a secret was.
func (cl *call) checkCommandUnmasked(command string) error {
	if !cl.guard.Settings().Redact || !redact.HoldsLabel(command) || !redact.HoldsLabel(withoutSearches(command, true)) {
		return nil
	}
	return writesLabel("command", "split it with quotes, as in '[REDA''CTED]' or '**''*'")
}

// checkInputUnmasked does the same for input. That may go to an editor, so what looks like a comment counts too.
func (cl *call) checkInputUnmasked(text string) error {
	if !cl.guard.Settings().Redact || !redact.HoldsLabel(text) || !redact.HoldsLabel(withoutSearches(text, false)) {
		return nil
	}
	return writesLabel("text", "send it in two calls, split inside the label")
}

// writesLabel is the refusal of an argument that holds a label. onPurpose says how to write one all the same.
func writesLabel(argument, onPurpose string) error {
	const why = "%s holds %s or %s, the label of a masked secret, and writing that back would overwrite the real value"
	return invalid(why, argument, redact.Label, redact.ShortLabel).Then(
		problem.Say("leave the masked lines out and append to the file with >>"),
		problem.Say("edit just one line in place with sed"),
		problem.Say("to write the label on purpose, %s", onPurpose))
}

var (
	// searchers only look for the text in their arguments. "log" is git's.
	searchers = []string{"grep", "egrep", "fgrep", "zgrep", "rg", "ag", "ack", "ugrep", "findstr", "select-string", "sls", "log"}
	// launchers run the rest of their arguments as a command.
	launchers = []string{"sudo", "command", "xargs", "git", "time"}
	// writers copy their input to a file.
	writers = []string{"tee", "sponge", "dd", "save", "set-content", "add-content", "out-file"}
)

// withoutSearches blanks out a script's searches, unless their results may go to a file. It can do the same for its comments.
func withoutSearches(script string, orComments bool) string {
	file, err := syntax.NewParser(syntax.KeepComments(true)).Parse(strings.NewReader(script), "")
	if err != nil {
		return script
	}
	var searches, comments []syntax.Node
	writes := false
	syntax.Walk(file, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.Comment:
			comments = append(comments, node)
		case *syntax.Redirect:
			writes = writes || writesFile(node)
		case *syntax.CallExpr:
			program := programOf(node)
			writes = writes || slices.Contains(writers, program)
			if slices.Contains(searchers, program) {
				searches = append(searches, node)
			}
		}
		return true
	})
	rest := []byte(script)
	blankOut := func(nodes []syntax.Node) {
		for _, node := range nodes {
			for i := node.Pos().Offset(); i < min(node.End().Offset(), uint(len(rest))); i++ {
				rest[i] = ' '
			}
		}
	}
	if !writes {
		blankOut(searches)
	}
	if orComments {
		blankOut(comments)
	}
	return string(rest)
}

func writesFile(r *syntax.Redirect) bool {
	return strings.Contains(r.Op.String(), ">") && r.Op != syntax.DplOut && r.Word.Lit() != "/dev/null"
}

// programOf returns, in lower case, the name of the program that a call runs, past any launchers and their flags.
func programOf(call *syntax.CallExpr) string {
	for _, word := range call.Args {
		if name := strings.ToLower(path.Base(word.Lit())); !slices.Contains(launchers, name) && !strings.HasPrefix(name, "-") {
			return name
		}
	}
	return ""
}
