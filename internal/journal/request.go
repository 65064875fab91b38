package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"termpilot/internal/home"
	"termpilot/internal/shell"
)

// The request file starts with three lines, which termpilot writes:
//
//	ID PID DEADLINE ACTION START-MARKER END-MARKER
//	the time and the text to record or, for [Resume], the command's id
//	the line to enter, escaped for printf's %b
//
// Then the shell may append "ID ANSWER", and termpilot may append "ID withdrawn". Each reads the file back
// afterwards, and whichever line came first stands. So a request is either answered or withdrawn, never both.
//
// bash and zsh give no answer while more keys are waiting. They may be the person's, but a shell that has
// been stalled may also be reading the [Key] for an earlier request, with the one for this request behind it.
const headerLines = 3

// lifetime is how long a line editor may still take a request, in case termpilot dies before
// it can withdraw it and the person presses the key. A typed line names its request, so it needs no such limit.
const lifetime = 30 * time.Second

// A Request asks one shell to do something at an empty main prompt.
type Request struct {
	ID     string
	PID    int
	Action Action
	// Text is the command as the caller wrote it, for the journal. For [Resume] it is a command's id.
	Text    string
	Line    string        // what to enter
	Markers shell.Markers // for the command's output
}

// An Action is what a request asks for.
type Action string

// The actions.
const (
	Run        Action = "run"    // run the line, and keep it out of the shell's history
	RunAndKeep Action = "keep"   // run the line, and let it into the history
	Check      Action = "check"  // only say whether the prompt is empty
	Resume     Action = "resume" // report $? as the exit code of a command whose end the hook missed
)

// An Answer is what became of a request.
type Answer string

// The answers.
const (
	Unanswered Answer = ""
	Absent     Answer = "absent" // the file has been deleted, or holds another request
	Withdrawn  Answer = "withdrawn"

	Claimed     Answer = "claim"       // the shell is entering the line
	Empty       Answer = "empty"       // the answer to [Check] at an empty main prompt
	Resumed     Answer = "resumed"     // the same for [Resume]
	Draft       Answer = "draft"       // the line holds text
	Nested      Answer = "nested"      // the editor is reading something other than a new command
	Late        Answer = "late"        // the request's lifetime is over
	Reinstalled Answer = "reinstalled" // the hook had been displaced; ask again at the next prompt
)

// Ask replaces the directory's request.
func (d Dir) Ask(r Request) error {
	if err := d.ClearRequest(); err != nil { // a shell that still has the old file open must find the old answer there
		return home.Unwritable(err)
	}
	now, text := time.Now(), r.Text
	if r.Action != Resume {
		text = fmt.Sprint(now.UnixMicro(), "us ", strings.ReplaceAll(shorten(r.Text), "\n", lineBreak))
	}
	line := strings.NewReplacer(`\`, `\\`, "\n", `\n`).Replace(r.Line)
	start, end := r.Markers.Formats()
	file := fmt.Sprintf("%s %d %d %s %s %s\n%s\n%s\n", r.ID, r.PID, now.Add(lifetime).Unix(), r.Action, start, end, text, line)
	err := os.WriteFile(d.File(requestFile), []byte(file), 0o600)
	if err != nil {
		_ = d.ClearRequest() // there may be part of it
	}
	return home.Unwritable(err)
}

// ClearRequest deletes the request, which holds a command's text.
func (d Dir) ClearRequest() error {
	if err := os.Remove(d.File(requestFile)); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Answer returns what has become of the request with an id.
func (d Dir) Answer(id string) Answer {
	file, _ := home.ReadFile(d.File(requestFile)) // no shell can answer a request that cannot be read
	if !strings.HasPrefix(string(file), id+" ") {
		return Absent
	}
	lines := strings.Split(string(file), "\n")
	for _, line := range lines[min(headerLines, len(lines)-1) : len(lines)-1] {
		if word, ok := strings.CutPrefix(line, id+" "); ok {
			return Answer(word)
		}
	}
	return Unanswered
}

// Withdraw makes sure that the request with an id will not be answered from now on, and returns what became of it.
func (d Dir) Withdraw(id string) Answer {
	if answer := d.Answer(id); answer != Unanswered {
		return answer
	}
	if d.appendTo(requestFile, id+" "+string(Withdrawn)) != nil { // on a full disk, the shell cannot append an answer either
		_ = d.ClearRequest()
	}
	return d.Answer(id)
}
