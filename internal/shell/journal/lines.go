package journal

import (
	"cmp"
	"container/heap"
	"fmt"
	"hash/crc32"
	"slices"
	"sort"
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
//	end     its command is over           the exit code, "never" or "?"    words for what its guard [Prevented]
//	prompt  the shell is at its prompt    words for its [Abilities]
//	lost    the hook can write again, after it failed to record a command
//	sent    termpilot is typing a line    a hash of that line, or "*" for whatever the prompt holds
//	stop    termpilot is stopping the command that was entered at the prompt with this id; "survived" takes that back
//
// A write that fails, as on a full disk, can leave the start of a line with no line break. The next line then follows it directly.
const (
	startLine   = "start"
	privateLine = "private"
	endLine     = "end"
	promptLine  = "prompt"
	lostLine    = "lost"
	sentLine    = "sent"
	stopLine    = "stop"

	anyLine  = "*"
	survived = "survived"

	fieldCount = 7
	// lineBreak stands for a line break in a command's text.
	lineBreak = "\x1f"
)

var kinds = []string{startLine, privateLine, endLine, promptLine, lostLine, sentLine, stopLine}

// RecordSent notes that termpilot is about to type a line as keys, so that its command is not taken for the person's.
func (d Dir) RecordSent(pid int, text string) { d.record(sentLine, pid, "", hash(shorten(text))) }

// RecordEnter notes that termpilot is about to enter a line that it has typed in several parts, so that the command counts as an agent's.
func (d Dir) RecordEnter(pid int) { d.record(sentLine, pid, "", anyLine) }

// RecordStop notes that termpilot is about to stop a shell's command, which is then no success even if its program exits with 0.
func (d Dir) RecordStop(sh Shell) { d.record(stopLine, sh.PID, sh.Prompt, "") }

// RecordSurvival notes that a program has outlived a stop, so that its own exit code counts again.
func (d Dir) RecordSurvival(sh Shell) { d.record(stopLine, sh.PID, sh.Prompt, survived) }

// record adds a line of termpilot's own. The action that it describes goes ahead whether or not it can be written.
func (d Dir) record(kind string, pid int, id, detail string) {
	_ = d.appendTo(journalFile, fmt.Sprintf("%s\t%d\t%s\t\t\t%s\t", kind, pid, id, detail))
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
		p.running, p.shellIndex, p.atPrompt = map[int]int{}, map[int]int{}, map[int]int{}
	}
	p.Commands = slices.Grow(p.Commands, strings.Count(lines, "\n")/2)
	for text := range strings.Lines(lines) {
		torn, whole := p.cutTorn(text)
		if mayBeOfCommand(torn) {
			p.Log = p.withGap()
		}
		if l, ok := parseLine(whole); ok {
			p.add(l)
		}
	}
}

// cutTorn splits a line of the file into what failed writes have left at its start, if anything, and the whole line that follows.
func (p *parser) cutTorn(text string) (torn, whole string) {
	outer, ok := parseLine(text)
	if ok && slices.Contains(kinds, outer.kind) && !strings.Contains(outer.text, "\t") {
		return "", text
	}
	mayBeWhole := ok && outer.kind == startLine && slices.Contains([]string{"agent", "person", "unsure"}, outer.detail)
	for tab := strings.LastIndexByte(text, '\t'); tab >= 0; tab = strings.LastIndexByte(text[:tab], '\t') {
		i := slices.IndexFunc(kinds, func(kind string) bool { return strings.HasSuffix(text[:tab], kind) })
		if i < 0 {
			continue
		}
		at := tab - len(kinds[i])
		inner, ok := parseLine(text[at:])
		// A command may hold tabs, and so look like a line. A real one is from a known shell, or is the first prompt of a new one.
		_, isKnown := p.shellIndex[inner.pid]
		if ok && (!mayBeWhole || isKnown || inner.pid == outer.pid || inner.kind == promptLine && inner.text == "") {
			return text[:at], text[at:]
		}
	}
	return "", text
}

// mayBeOfCommand reports whether a torn line may have told of a command's start or end.
func mayBeOfCommand(torn string) bool {
	kind, _, _ := strings.Cut(torn, "\t")
	return torn != "" && kind != promptLine && kind != sentLine && kind != stopLine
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
	shellIndex map[int]int // for each process id, its index in Shells
	running    map[int]int // for each shell with a command running, its index in Commands
	atPrompt   map[int]int // for each shell, how many commands were on record at its latest prompt
	busy       maxHeap     // the index in Shells of each shell with a command running, and of some whose command has ended
	sent       string      // the hash of the line that termpilot has typed since the last command started
	lastEnd    string      // the id of the command whose end was read last
}

func (p *parser) add(l line) {
	switch l.kind {
	case sentLine:
		if p.sent = l.detail; len(p.Commands) > 0 {
			p.Commands[len(p.Commands)-1].Sent = false
		}
	case stopLine:
		sh := p.shell(l.pid)
		sh.stopping = sh.Prompt == l.id && l.detail != survived
	case startLine, privateLine:
		p.start(l)
	case endLine:
		p.end(l)
	case promptLine:
		p.prompt(l)
	case lostLine:
		p.Log = p.withGap()
	}
}

func (p *parser) start(l line) {
	if l.detail != "agent" && strings.Contains(l.text, "'"+shell.SetupLabel+"'") { // a hook has seen the line that replaces it
		l = line{kind: privateLine, pid: l.pid}
	}
	c := Command{
		ID: l.id, PID: l.pid, Text: strings.ToValidUTF8(strings.ReplaceAll(l.text, lineBreak, "\n"), "\uFFFD"),
		Unsure: l.detail == "unsure", Dir: l.dir, Started: l.at,
	}
	if l.kind == privateLine {
		c.ID = fmt.Sprint("private-", len(p.Commands))
	}
	c.Sent = p.sent == anyLine || p.sent == hash(c.Text)
	c.ByAgent = l.detail == "agent" || c.Sent
	if sh := p.shell(l.pid); sh.Prompt == c.ID && sh.Stage == detect.AtPrompt && !p.Latest().Lost {
		c.nested = len(p.Commands) - p.atPrompt[l.pid]
	}
	p.abandon(l.pid, Ended)
	p.running[l.pid], p.sent = len(p.Commands), ""
	p.Commands = append(p.Commands, c)
	sh := p.shell(l.pid)
	if l.detail == "agent" || sh.Can.SeesStarts() { // so an earlier stop was not of this command, even if no prompt has been reported since
		sh.stopping = false
	}
	heap.Push(&p.busy, p.shellIndex[l.pid])
	if sh.Stage = detect.InCommand; sh.Program != "" && shell.Detect(sh.Program, true).MayReplaceShell(shorten(c.Text)) {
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
	c.Phase, c.FinalDir, c.Ended, c.Stopped, c.Redirected = Ended, l.dir, l.at, sh.stopping, sh.Can.Redirected
	c.Prevented = Prevented{strings.Contains(l.text, "options"), strings.Contains(l.text, "exit"), strings.Contains(l.text, "close")}
	if l.detail == "never" {
		c.Phase = NeverRan
	} else if code, err := strconv.Atoi(l.detail); err == nil {
		if c.ExitCode = &code; sh.stopping {
			code = cmp.Or(code, detect.InterruptedCode)
		}
	}
	// Shells that came later were started from this one, and are over now.
	for p.busy.Len() > 0 && p.busy.IntSlice[0] >= p.shellIndex[l.pid] {
		nested := p.Shells[heap.Pop(&p.busy).(int)]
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
	*sh = Shell{PID: l.pid, Stage: detect.AtPrompt, Prompt: l.id}
	sh.readAbilities(l.detail)
	p.atPrompt[l.pid] = len(p.Commands)
	if p.sent == anyLine { // the line was empty
		p.sent = ""
	}
}

// readAbilities reads the detail of a prompt's line, such as "key utf8 bash=5 hook=3".
func (sh *Shell) readAbilities(detail string) {
	has, values := map[string]bool{}, map[string]string{}
	for word := range strings.SplitSeq(detail, " ") {
		name, value, _ := strings.Cut(word, "=")
		has[word], values[name] = true, value
	}
	sh.Program, sh.IsCurrent = values["program"], has[shell.Edition]
	sh.Can = Abilities{
		Key: has["key"], Records: has["records"], IsPlain: has["plain"], ListsJobs: has["jobs"], Guards: has["guards"],
		Tidies: has["tidy"], ExitsOnError: has["errexit"], UTF8: has["utf8"], Pastes: has["paste"], Redirected: has["redirected"],
	}
	sh.Can.Preamble, _ = strconv.Atoi(values["preamble"])
	sh.Can.BashVersion, _ = strconv.Atoi(values["bash"]) // zero is "not known"
}

// abandon gives a phase to the command that a shell was running, which has turned out to be over without having reported an end.
func (p *parser) abandon(pid int, phase Phase) {
	if i, isRunning := p.running[pid]; isRunning {
		p.Commands[i].Phase = phase
		delete(p.running, pid)
	}
}

func (p *parser) shell(pid int) *Shell {
	i, isKnown := p.shellIndex[pid]
	if !isKnown {
		i, p.Shells = len(p.Shells), append(p.Shells, Shell{PID: pid})
		p.shellIndex[pid] = i
	}
	return &p.Shells[i]
}

// A maxHeap is a [heap.Interface] whose first number is its greatest.
type maxHeap struct{ sort.IntSlice }

func (h *maxHeap) Less(i, j int) bool { return h.IntSlice[i] > h.IntSlice[j] }

func (h *maxHeap) Push(n any) { h.IntSlice = append(h.IntSlice, n.(int)) }

func (h *maxHeap) Pop() any {
	last := h.IntSlice[h.Len()-1]
	h.IntSlice = h.IntSlice[:h.Len()-1]
	return last
}
