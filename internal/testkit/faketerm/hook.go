package faketerm

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"mvdan.cc/sh/v3/expand"

	"termpilot/terminal"
)

// A hook does what the scripts in package shell do in a real shell: it answers requests, writes the
// journal, and prints markers. It is written from the files' formats, and shares no code with their reader.
type hook struct {
	shell     *shell
	variables map[string]string // those of its script, without their prefix
	prompts   int
	id        string // of the command that has been claimed or is running
	claimed   bool   // that command is an agent's, and has yet to start
	displaced bool   // an rc file has removed it from the prompt, though its key is still bound
	// startLine is the journal's line for the person's command, which bash writes only at the end.
	startLine string
	lastLine  string // in the shell's history
}

var (
	setupLine = regexp.MustCompile(`^ { \\builtin \. '?([^']+)'? 'termpilot set-up'; }(?: +;)?$`)
	variable  = regexp.MustCompile(`(?m)^__pilot_(\w+)='(.*)'$`)
	exported  = regexp.MustCompile(`(?m)^\\builtin eval '(\w+=.*) && \\builtin export`)
	// setupStep matches the lines of a set-up script that follow the hook.
	setupStep = regexp.MustCompile(`(?m)^\\builtin (echo|cd) .*`)
)

// startingHook returns the path of the hook that a spec has its shell load, or "".
func startingHook(spec terminal.Spec) string {
	if len(spec.Args) > 1 && spec.Args[0] == "--rcfile" {
		return filepath.Join(filepath.Dir(spec.Args[1]), "hook")
	}
	for _, entry := range spec.ShellEnv {
		if dir, ok := strings.CutPrefix(entry, "ZDOTDIR="); ok {
			return filepath.Join(dir, "hook")
		}
	}
	return ""
}

// loadHook sources a file that holds the hook. It does nothing if there is no such file.
func (sh *shell) loadHook(ctx context.Context, path string) {
	file, err := os.ReadFile(path)
	if err != nil {
		return
	}
	// The hook is quoted, as an argument of eval: in one way for zsh, and in another for bash.
	script := strings.ReplaceAll(string(file), `'\''`, "'")
	if sh.name == "zsh" {
		script = strings.NewReplacer(`\\`, `\`, `\047`, "'", `\n`, "\n").Replace(string(file))
	}
	sh.hook = &hook{shell: sh, variables: map[string]string{}}
	for _, match := range variable.FindAllStringSubmatch(script, -1) {
		sh.hook.variables[match[1]] = match[2]
	}
	sh.term.change(func() { sh.process.Hooked = true })

	var steps string
	for _, match := range exported.FindAllStringSubmatch(script, -1) {
		steps += "export " + strings.ReplaceAll(match[1], `'\''`, "'") + "\n"
	}
	steps += strings.ReplaceAll(strings.Join(setupStep.FindAllString(string(file), -1), "\n"), `\builtin `, "")
	if parsed, err := parse(steps); err == nil {
		for _, statement := range parsed.Stmts {
			_ = sh.runner.Run(ctx, statement) // the script reports its own failures, in the answer file
		}
	}
	sh.setStatus(sh.status)
}

// hasKey is false for a shell whose line editor cannot be bound, as that of bash 3.2 cannot.
func (h *hook) hasKey() bool { return h.shell.name != "sh" }

func (h *hook) appendTo(name, line string) {
	if f, err := os.OpenFile(filepath.Join(h.variables["dir"], name), os.O_WRONLY|os.O_APPEND, 0); err == nil {
		_, _ = f.WriteString(line + "\n") // a real hook would not notice a failure either
		_ = f.Close()
	}
}

// line returns a line of the journal.
func (h *hook) line(kind, id, detail, text string) string {
	sh := h.shell
	return fmt.Sprintf("%s\t%d\t%s\t%dus\t%s\t%s\t%s", kind, sh.process.PID, id, time.Now().UnixMicro(), sh.runner.Dir, detail, text)
}

func (h *hook) write(kind, id, detail, text string) {
	h.appendTo("journal", h.line(kind, id, detail, text))
}

func (h *hook) mark(which string, args ...string) {
	if strings.Contains(h.id, "-") && h.variables["invisible"] == "" {
		return // the person's commands print no marker
	}
	text, _, _ := expand.Format(&expand.Config{}, h.variables[which], args) // termpilot's formats are valid
	h.shell.term.print(text)
}

// beforeCommand returns the id that the command has, or would have if it were not private.
func (h *hook) beforeCommand(line string) (id string) {
	if h.claimed {
		h.claimed = false
		h.mark("start", h.id)
		return h.id
	}
	id, isPrivate := fmt.Sprint(h.variables["name"], "-", h.prompts), strings.HasPrefix(line, " ")
	switch h.id = id; {
	case h.shell.name == "bash" && h.shell.term.machine.IgnoresRepeats && (isPrivate || line == h.lastLine):
		h.startLine = h.line("start", id, "unsure", "")
	case isPrivate || strings.Contains(line, "termpilot_claim"):
		h.id, h.startLine = "", h.line("private", "", "", "")
	default:
		h.startLine, h.lastLine = h.line("start", id, "person", strings.ReplaceAll(line, "\n", "\x1f")), line
	}
	if h.id != "" {
		h.mark("start", id)
	}
	if h.shell.name == "zsh" {
		h.writeStart()
	}
	return id
}

func (h *hook) writeStart() {
	if h.startLine != "" {
		h.appendTo("journal", h.startLine)
	}
	h.startLine = ""
}

// afterCommand comes before the person's own prompt hooks.
func (h *hook) afterCommand() {
	if h.displaced {
		return
	}
	h.writeStart()
	switch status := fmt.Sprint(h.shell.status); {
	case h.claimed:
		h.write("end", h.id, "never", "")
	case h.id != "":
		h.write("end", h.id, status, "")
		h.mark("end", h.id, status)
	}
	h.id, h.claimed = "", false
}

// beforePrompt comes after them.
func (h *hook) beforePrompt() {
	if h.displaced {
		return
	}
	can := map[string]string{"zsh": "records utf8 key", "bash": "bash=5 records utf8 key", "sh": "bash=4 records utf8"}[h.shell.name]
	h.prompts++
	h.write("prompt", fmt.Sprint(h.variables["name"], "-", h.prompts), can+" "+h.variables["edition"], "")
}

// A request is the first three lines of the request file.
type request struct{ id, action, text, line string }

// readRequest returns the request, if there is one for this shell and it is still valid.
func (h *hook) readRequest() (r request, ok bool) {
	lines := h.requestLines()
	if len(lines) != 4 { // there is none, or it has been answered
		return r, false
	}
	var pid, deadline int64
	var start, end string
	if _, err := fmt.Sscan(lines[0], &r.id, &pid, &deadline, &r.action, &start, &end); err != nil || int(pid) != h.shell.process.PID {
		return r, false
	}
	h.variables["start"], h.variables["end"] = start, end
	r.text, r.line = lines[1], strings.NewReplacer(`\\`, `\`, `\n`, "\n").Replace(lines[2])
	if time.Now().Unix() > deadline {
		h.answer(r, "late")
		return r, false
	}
	return r, true
}

func (h *hook) requestLines() []string {
	file, _ := os.ReadFile(filepath.Join(h.variables["dir"], "request")) // with no file, there is no request
	return strings.Split(strings.ReplaceAll(string(file), h.variables["line_end"]+"\n", "\n"), "\n")
}

// answer reports whether its word was the first.
func (h *hook) answer(r request, word string) bool {
	h.appendTo("request", r.id+" "+word)
	lines := h.requestLines()
	return len(lines) > 3 && lines[3] == r.id+" "+word
}

func (h *hook) claim(r request) bool {
	if !h.answer(r, "claim") {
		return false
	}
	_, text, _ := strings.Cut(r.text, " ")
	h.id, h.startLine = r.id, ""
	h.write("start", r.id, "agent", text)
	return true
}

// onKey is what the line editor does for Ctrl-^. It returns a line to enter, if there is one.
func (h *hook) onKey(e *editor) (line string, enter bool) {
	r, ok := h.readRequest()
	switch {
	case !ok:
	case len(e.line) > 0:
		h.answer(r, "draft")
	case e.prompt != h.shell.prompt:
		h.answer(r, "nested")
	case len(e.term.input) > 0: // like a real hook, it gives no answer while more keys are waiting
	case r.action == "check":
		h.answer(r, "empty")
	case r.action == "resume":
		enter = h.answer(r, "resumed") && h.id == r.text
		h.displaced = h.displaced && !enter
	case h.displaced:
		enter = h.answer(r, "reinstalled")
		h.id, h.displaced = "", !enter
	default:
		h.claimed = h.claim(r)
		return r.line, h.claimed
	}
	return "", enter
}

// claimTyped is the function termpilot_claim.
func (h *hook) claimTyped(id string) bool {
	r, ok := h.readRequest()
	if !ok || r.id != id || !h.claim(r) {
		return false
	}
	h.displaced = false
	h.mark("start", h.id)
	return true
}
