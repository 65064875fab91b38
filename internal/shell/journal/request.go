package journal

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"termpilot/internal/shell"
	"termpilot/internal/state/home"
)

// The request file starts with three lines, which termpilot writes and ends with [shell.RequestLineEnd]:
//
//	ID PID DEADLINE ACTION START-MARKER END-MARKER ,PROGRAM,PROGRAM,
//	the time and the text to record or, for [Resume] and [Stop], an id
//	the line to enter, escaped for printf's %b
//
// Then the shell may append "ID ANSWER", and termpilot may append "ID withdrawn". Each reads the file back
// afterwards, and whichever line came first stands. So a request is either answered or withdrawn, never both.
// Before it answers a [Check], a shell lists the process ids of its jobs, one to a line.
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
	// Text is the command as the caller wrote it, for the journal. For [Resume] it is a
	// command's id, and for [Stop] that of the prompt at which the command was entered.
	Text    string
	Line    string        // what to enter
	Markers shell.Markers // for the command's output
	// Programs names what a [shell.Guarded] command calls. The hook guards it only if one of them is a function or an alias.
	Programs []string
}

// An Action is what a request asks for.
type Action string

// The actions.
const (
	Run        Action = "run"    // run the line, and keep it out of the shell's history
	RunAndKeep Action = "keep"   // run the line, and let it into the history
	Check      Action = "check"  // only say whether the prompt is empty
	Resume     Action = "resume" // report $? as the exit code of a command whose end the hook missed
	Tidy       Action = "tidy"   // enter a blank line, which takes the set-up line out of zsh's history
	Stop       Action = "stop"   // on SIGURG, end the command although it has set a trap for SIGINT; this gets no answer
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
	Tidied      Answer = "tidied"      // the same for [Tidy]
	HalfTyped   Answer = "draft"       // the line holds text; "draft" is the hooks' word
	Nested      Answer = "nested"      // the editor is reading something other than a new command
	Late        Answer = "late"        // the request's lifetime is over
	Reinstalled Answer = "reinstalled" // the hook had been displaced; ask again at the next prompt
	Unwritable  Answer = "unwritable"  // this follows a claim, and takes it back: the shell cannot write to the journal
)

// Ask replaces the directory's request.
func (d Dir) Ask(r Request) error {
	if err := d.ClearRequest(); err != nil { // a shell that still has the old file open must find the old answer there
		return home.Unwritable(err)
	}
	now, text := time.Now(), r.Text
	if r.Action != Resume && r.Action != Stop {
		text = fmt.Sprint(now.UnixMicro(), "us ", strings.ReplaceAll(shorten(r.Text), "\n", lineBreak))
	}
	line := strings.NewReplacer(`\`, `\\`, "\n", `\n`).Replace(r.Line)
	start, end := r.Markers.Formats()
	deadline := now.Add(lifetime).Unix()
	head := fmt.Sprintf("%s %d %d %s %s %s ,%s, ", r.ID, r.PID, deadline, r.Action, start, end, strings.Join(r.Programs, ","))
	file := strings.Join([]string{head, text, line, ""}, shell.RequestLineEnd+"\n")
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

// A storedRequest is what the request file holds. It is zero if there is none.
type storedRequest struct {
	Request          // with only its ID, PID and Action
	added   []string // the whole lines that have been appended to it
}

func (d Dir) readRequest() (r storedRequest) {
	file, _ := home.ReadFile(d.File(requestFile)) // no shell can answer a request that cannot be read
	lines := strings.Split(string(file), "\n")
	_, _ = fmt.Sscan(lines[0], &r.ID, &r.PID, new(int64), &r.Action) // a file that is cut short gives only the first of these
	r.added = lines[min(headerLines, len(lines)-1) : len(lines)-1]
	return r
}

func (r storedRequest) answer(id string) Answer {
	if r.ID == "" || r.ID != id {
		return Absent
	}
	if slices.Contains(r.added, id+" "+string(Unwritable)) {
		return Unwritable
	}
	for _, line := range r.added {
		if word, ok := strings.CutPrefix(line, id+" "); ok {
			return Answer(word)
		}
	}
	return Unanswered
}

// Answer returns what has become of the request with an id.
func (d Dir) Answer(id string) Answer { return d.readRequest().answer(id) }

// HasOpenCheck reports whether the request is a [Check] that has been neither answered nor withdrawn.
func (d Dir) HasOpenCheck() bool {
	r := d.readRequest()
	return r.Action == Check && r.answer(r.ID) == Unanswered
}

// Jobs returns the process ids that the shell has listed with its answer to a [Check].
func (d Dir) Jobs(id string) (pids []int) {
	r := d.readRequest()
	for _, line := range r.added {
		if pid, err := strconv.Atoi(line); err == nil && r.ID == id {
			pids = append(pids, pid)
		}
	}
	return pids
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
