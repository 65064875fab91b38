package journal

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"
	"time"

	"termpilot/internal/detect"
)

// Each line of a journal has seven fields, with tabs between them: its kind, the shell's process id, an id,
// the time, the shell's directory, a detail and a text. Any but the first two may be empty.
// A time is a Go duration since 1970, such as 1798378247s350ms, so that a shell can add to one with no arithmetic.
//
//	Kind    Meaning                       Detail                           Text
//	start   the shell has taken a line    "agent", "person" or "unsure"    the command
//	private it has taken one of which nothing is to be known
//	end     its command is over           the exit code, "never" or "?"
//	prompt  the shell is at its prompt    words for its [Abilities]
//	sent    termpilot is typing a line    a hash of that line
const (
	startLine   = "start"
	privateLine = "private"
	endLine     = "end"
	promptLine  = "prompt"
	sentLine    = "sent"

	fieldCount = 7
	// lineBreak stands for a line break in a command's text.
	lineBreak = "\x1f"
)

// MaxText is how many characters of a command's text are kept.
const MaxText = 1000

// A Log is what a journal says.
type Log struct {
	Commands []Command // oldest first
	Shells   []Shell
}

// A Command is one line that a shell took.
type Command struct {
	ID  string
	PID int // of the shell
	// Text is empty for a private line, such as one with a leading space, and if Unsure is set.
	Text    string
	ByAgent bool
	// Sent is set if termpilot typed the line as keys, and has typed no other since.
	Sent bool
	// Unsure is set if bash's history ignored the line, which may then be private or may repeat the one before.
	Unsure bool

	// Outer is set if the command ended a nested shell. It is the id of the command that had started that shell.
	Outer string

	Phase          Phase
	ExitCode       *int
	Dir, FinalDir  string    // the shell's, before and after; "?" if one cannot be written on a line
	Started, Ended time.Time // zero where the shell cannot tell
}

// WholeWords returns the command's text. If that has been cut, it leaves out the last word, which may be a part of a secret that could not be masked.
func (c Command) WholeWords() string {
	if len(c.Text) < MaxText {
		return c.Text
	}
	return c.Text[:strings.LastIndexAny(c.Text, " \t\n")+1] + "…"
}

// Took returns how long the command ran, or nil if it has not ended or its shell cannot tell.
func (c Command) Took() *time.Duration {
	if c.Started.IsZero() || c.Ended.IsZero() {
		return nil
	}
	return new(max(c.Ended.Sub(c.Started), 0))
}

// A Phase says how far a command has got.
type Phase int

// The phases.
const (
	Running  Phase = iota
	Ended          // it may still have no exit code
	NeverRan       // the shell took the line, and did not run it
	Replaced       // its shell has ended, or has been replaced as by exec
)

// A Shell is what the journal last said about one shell.
type Shell struct {
	PID   int
	Stage detect.Stage
	// Prompt names its latest prompt. It is empty until the first.
	Prompt string
	Can    Abilities
}

// Abilities are what a shell said that it could do, at its latest prompt.
type Abilities struct {
	Key         bool // its line editor answers a request when the key is pressed
	Records     bool // it reports the person's commands
	UTF8        bool
	Pastes      bool
	BashVersion int
}

// Command returns the command with an id. latest is false if another has followed it.
func (l Log) Command(id string) (c Command, latest, found bool) {
	for i, c := range slices.Backward(l.Commands) {
		if c.ID == id {
			return c, i == len(l.Commands)-1, true
		}
	}
	return Command{}, false, false
}

// Latest returns the command that was started last, or the zero Command.
func (l Log) Latest() Command {
	if len(l.Commands) == 0 {
		return Command{}
	}
	return l.Commands[len(l.Commands)-1]
}

// Shell returns the shell with a process id, or the zero Shell.
func (l Log) Shell(pid int) Shell {
	if i := slices.IndexFunc(l.Shells, func(sh Shell) bool { return sh.PID == pid }); i >= 0 {
		return l.Shells[i]
	}
	return Shell{}
}

// RecordSent notes that termpilot is about to type a line as keys, so that its command is not taken for the person's.
// If that cannot be written, the command is only listed under the wrong name.
func (d Dir) RecordSent(pid int, text string) {
	_ = d.appendTo(journalFile, fmt.Sprintf("%s\t%d\t\t\t\t%s\t", sentLine, pid, hash(shorten(text))))
}

func shorten(text string) string { return fmt.Sprintf("%.*s", MaxText, text) }

func hash(text string) string {
	return strconv.FormatUint(uint64(crc32.ChecksumIEEE([]byte(strings.TrimSpace(text)))), 16)
}

// A line is one line of a journal.
type line struct {
	kind, id, dir, detail, text string
	pid                         int
	at                          time.Time
}

// parse takes in some more lines. It skips one that is damaged.
func (p *parser) parse(lines string) {
	if p.running == nil {
		p.running = map[int]int{}
	}
	p.Commands = slices.Grow(p.Commands, strings.Count(lines, "\n")/2)
	for text := range strings.Lines(lines) {
		if l, ok := parseLine(text); ok {
			p.add(l)
		}
	}
}

func parseLine(text string) (l line, ok bool) {
	text, ok = strings.CutSuffix(text, "\n")
	var fields [fieldCount - 1]string
	for i := 0; ok && i < len(fields); i++ {
		fields[i], text, ok = strings.Cut(text, "\t")
	}
	l = line{kind: fields[0], id: fields[2], dir: fields[4], detail: fields[5], text: text}
	l.pid, _ = strconv.Atoi(fields[1]) // zero is no process
	if fields[3] != "" {
		if since, err := time.ParseDuration(fields[3]); err == nil {
			l.at = time.Unix(0, 0).Add(since)
		}
	}
	return l, ok && l.pid > 0
}

type parser struct {
	Log
	running map[int]int // for each shell with a command running, its index in Commands
	sent    string      // the hash of the line that termpilot has typed since the last command started
}

func (p *parser) add(l line) {
	switch l.kind {
	case sentLine:
		if p.sent = l.detail; len(p.Commands) > 0 {
			p.Commands[len(p.Commands)-1].Sent = false
		}
	case startLine, privateLine:
		p.start(l)
	case endLine:
		p.end(l)
	case promptLine:
		p.prompt(l)
	}
}

func (p *parser) start(l line) {
	c := Command{
		ID: l.id, PID: l.pid, Text: strings.ToValidUTF8(strings.ReplaceAll(l.text, lineBreak, "\n"), "\uFFFD"),
		Unsure: l.detail == "unsure", Dir: l.dir, Started: l.at,
	}
	if l.kind == privateLine {
		c.ID = fmt.Sprint("private-", len(p.Commands))
	}
	c.Sent = p.sent != "" && p.sent == hash(c.Text)
	c.ByAgent = l.detail == "agent" || c.Sent
	p.abandon(l.pid, Ended)
	p.running[l.pid], p.sent = len(p.Commands), ""
	p.Commands = append(p.Commands, c)
	p.shell(l.pid).Stage = detect.InCommand
}

func (p *parser) end(l line) {
	p.shell(l.pid).Stage = detect.BeforePrompt
	i, isRunning := p.running[l.pid]
	if !isRunning || p.Commands[i].ID != l.id {
		// Its start has been cut from the journal, or Ctrl-C kept that from being written.
		p.abandon(l.pid, Ended)
		i = len(p.Commands)
		p.Commands = append(p.Commands, Command{ID: l.id, PID: l.pid})
	}
	delete(p.running, l.pid)
	c := &p.Commands[i]
	c.Phase, c.FinalDir, c.Ended = Ended, l.dir, l.at
	if l.detail == "never" {
		c.Phase = NeverRan
	} else if code, err := strconv.Atoi(l.detail); err == nil {
		c.ExitCode = &code
	}
	// Shells that came later were started from this one, and are over now.
	for _, nested := range p.Shells[slices.IndexFunc(p.Shells, func(sh Shell) bool { return sh.PID == l.pid })+1:] {
		if i, isRunning := p.running[nested.PID]; isRunning {
			p.Commands[i].Outer = l.id
			p.abandon(nested.PID, Replaced)
		}
	}
}

func (p *parser) prompt(l line) {
	sh := p.shell(l.pid)
	// A prompt's id is the name of its hook, and a count. A hook with another name belongs to a new shell.
	hook, _, _ := strings.Cut(l.id, "-")
	if sh.Prompt == "" || strings.HasPrefix(sh.Prompt, hook+"-") {
		p.abandon(l.pid, Ended)
	} else {
		p.abandon(l.pid, Replaced)
	}
	sh.Stage, sh.Prompt, sh.Can = detect.AtPrompt, l.id, Abilities{}
	for word := range strings.SplitSeq(l.detail, " ") {
		switch name, value, _ := strings.Cut(word, "="); name {
		case "key":
			sh.Can.Key = true
		case "records":
			sh.Can.Records = true
		case "utf8":
			sh.Can.UTF8 = true
		case "paste":
			sh.Can.Pastes = true
		case "bash":
			sh.Can.BashVersion, _ = strconv.Atoi(value) // zero is "not known"
		}
	}
}

// abandon gives a phase to the command that a shell was running, which has turned out to be over without having reported an end.
func (p *parser) abandon(pid int, phase Phase) {
	if i, isRunning := p.running[pid]; isRunning {
		p.Commands[i].Phase = phase
		delete(p.running, pid)
	}
}

func (p *parser) shell(pid int) *Shell {
	i := slices.IndexFunc(p.Shells, func(sh Shell) bool { return sh.PID == pid })
	if i < 0 {
		i, p.Shells = len(p.Shells), append(p.Shells, Shell{PID: pid})
	}
	return &p.Shells[i]
}
