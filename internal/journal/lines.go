package journal

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strconv"
	"strings"
	"time"

	"termpilot/internal/detect"
	"termpilot/internal/shell"
)

// Each line of a journal has seven fields, with tabs between them: its kind, the shell's process id, an id,
// the time, the shell's directory, a detail and a text. Any but the first two may be empty.
// A time is a Go duration since 1970, such as 1798378247s350ms, so that a shell can add to one with no arithmetic.
//
//	Kind    Meaning                       Detail                           Text
//	start   the shell has taken a line    "agent", "person" or "unsure"    the command
//	private it has taken a private line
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
	lastEnd string      // the id of the command whose end was read last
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
	sh := p.shell(l.pid)
	if sh.Stage = detect.InCommand; sh.Program != "" && shell.Detect(sh.Program, true).MayReplaceShell(c.Text) {
		sh.Program = ""
	}
}

func (p *parser) end(l line) {
	sh := p.shell(l.pid)
	if sh.Stage == detect.BeforePrompt && l.id == p.lastEnd {
		return // a hook that Ctrl-C has stopped cannot tell whether it had written the end, and writes it again
	}
	sh.Stage, p.lastEnd = detect.BeforePrompt, l.id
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
	sh.Stage, sh.Prompt, sh.Can, sh.Program = detect.AtPrompt, l.id, Abilities{}, ""
	for word := range strings.SplitSeq(l.detail, " ") {
		switch name, value, _ := strings.Cut(word, "="); name {
		case "program":
			sh.Program = value
		case "key":
			sh.Can.Key = true
		case "records":
			sh.Can.Records = true
		case "utf8":
			sh.Can.UTF8 = true
		case "redirected":
			sh.Can.Redirected = true
		case "paste":
			sh.Can.Pastes = true
		case "preamble":
			sh.Can.Preamble, _ = strconv.Atoi(value)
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
