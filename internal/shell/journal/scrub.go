package journal

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"strings"
	"time"

	"termpilot/internal/output/redact"
	"termpilot/internal/state/home"
)

// Taking the secrets of shells that have ended out of a directory. Another shell may still be using
// it, and hooks take no locks. So files are overwritten in place, and no byte of another line moves.

// A Writer is a shell that has lines in a journal.
type Writer struct {
	PID int
	// Seen is the latest time on its lines. It is zero if none has a time.
	Seen time.Time

	prompt string // the id of its latest prompt
}

// Stat describes the journal, so that a caller can tell whether it has changed.
func (d Dir) Stat() (fs.FileInfo, error) { return os.Stat(d.File(journalFile)) }

// Writers returns the shells that have lines in the journal. It does not build a [Log], which would double the time of a first sweep.
func (d Dir) Writers() (writers []Writer, err error) {
	f, err := home.Open(d.File(journalFile), os.O_RDONLY)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	for text := range strings.Lines(contents(f)) {
		l, ok := parseLine(text)
		if !ok {
			continue
		}
		i := slices.IndexFunc(writers, func(w Writer) bool { return w.PID == l.pid })
		if i < 0 {
			i, writers = len(writers), append(writers, Writer{PID: l.pid})
		}
		writers[i].Seen = cmp.Or(l.at, writers[i].Seen)
		if l.kind == promptLine {
			writers[i].prompt = strings.Clone(l.id) // or it would keep the whole journal in memory
		}
	}
	return writers, nil
}

// contents returns as much of a file as can be read.
func contents(f *os.File) string {
	file, err := f.Stat()
	if err != nil {
		return ""
	}
	data := make([]byte, min(file.Size(), longest))
	n, _ := f.ReadAt(data, 0)
	return string(data[:n])
}

func includes(shells []Writer, pid int) bool {
	return slices.ContainsFunc(shells, func(w Writer) bool { return w.PID == pid })
}

// Mask masks the secrets in the commands of some shells, and in any line that is damaged.
// A hook that was shortening the journal at that moment puts them back, so call it again once the journal has changed.
func (d Dir) Mask(shells []Writer) {
	maskFile(d.File(journalFile), shells)
	maskFile(d.File(shortenedFile), shells)
}

func maskFile(path string, shells []Writer) {
	f, err := home.Open(path, os.O_RDWR)
	if err != nil {
		return
	}
	defer f.Close()
	before, err := f.Stat()
	if err != nil {
		return
	}
	// replace swaps the last old in a line for a text that is no longer. Empty lines, which readers skip, take up the slack.
	replace := func(line placedLine, old, text string) {
		i := strings.LastIndex(line.text, old)
		rest := text + line.text[i+len(old):] + strings.Repeat("\n", len(old)-len(text))
		_, _ = f.WriteAt([]byte(rest), line.offset+int64(i)) // there is nothing else to try
		_ = os.Chtimes(path, time.Time{}, before.ModTime())  // that time tells when the last command ended
	}

	var line, sent placedLine
	for text := range strings.Lines(contents(f)) {
		line = placedLine{line.offset + int64(len(line.text)), text}
		switch l, ok := parseLine(text); {
		case ok && l.kind == startLine && includes(shells, l.pid):
			command := strings.ReplaceAll(l.text, lineBreak, "\n")
			masked := maskCommand(command)
			if masked == command {
				continue
			}
			replace(line, l.text, strings.ReplaceAll(masked, "\n", lineBreak))
			// The hash would no longer show that an agent typed the line, and a short password could be guessed from it.
			if typed, _ := parseLine(sent.text); typed.detail == hash(command) {
				replace(sent, typed.detail, anyLine)
			}
		case !ok, strings.Contains(l.text, "\t"): // a failed write can leave the start of a line in front of the next
			if masked, secrets := redact.Text(text); secrets > 0 && strings.HasSuffix(text, "\n") { // or it is still being written
				replace(line, text, masked)
			}
		case l.kind == sentLine:
			sent = line
		}
	}
}

// A placedLine is a line of a file, and where it starts.
type placedLine struct {
	offset int64
	text   string
}

// maskCommand returns a command with its secrets masked. The result is never longer.
func maskCommand(command string) string {
	whole := Command{Text: command}.WholeWords()
	if len(whole) > len(command) { // the word that was cut is shorter than the mark that stands for it
		whole = command
	}
	masked, _ := redact.Text(whole)
	return masked
}

// ClearAfter removes what shells that have ended have left beside the journal.
func (d Dir) ClearAfter(ended []Writer) {
	if includes(ended, d.readRequest().PID) {
		_ = d.ClearRequest() // at worst, the next request replaces it
	}
	for _, sh := range ended {
		hook, _, _ := strings.Cut(sh.prompt, "-")
		_ = os.Remove(d.File(fmt.Sprintf(isolatedFile, sh.PID))) // few shells leave either of these
		if !strings.ContainsAny(hook, `/\`) {
			_ = os.Remove(d.File(fmt.Sprintf(nushellFile, hook)))
		}
	}
	d.clearHistoryFile()
}

// clearHistoryFile zeroes the ends of older and longer entries, which follow the first NUL. They may be parts of
// secrets that cannot be recognised. A live shell may be about to read the entry before them, so that goes only if it holds a secret.
func (d Dir) clearHistoryFile() {
	f, err := home.Open(d.File(historyFile), os.O_RDWR)
	if err != nil {
		return
	}
	defer f.Close()
	text := contents(f)
	kept, _, _ := strings.Cut(text, "\x00")
	if _, secrets := redact.Text(kept); secrets > 0 {
		kept = ""
	}
	if rest := strings.TrimRight(text[len(kept):], "\x00"); rest != "" {
		_, _ = f.WriteAt(make([]byte, len(rest)), int64(len(kept))) // there is nothing else to try
	}
}
