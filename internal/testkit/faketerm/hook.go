package faketerm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"time"

	"mvdan.cc/sh/v3/expand"

	"termpilot/internal/state/config"
	"termpilot/terminal"
)

// A hook does what the scripts in package shell do in a real shell: it answers requests, writes the
// journal, and prints markers. It is written from the files' formats, and shares no code with their reader.
// The table in e2e/hook_protocol_test.go runs against both this and the real hooks.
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
	marked    string // the id in the start marker that has been printed, until its end marker is
	sawLine   bool   // a line that is not empty has been entered since the prompt
	hasLost   bool   // it has made the file "lost"
	status    int    // $? as termpilot_claim found it
}

var (
	setupLine = regexp.MustCompile(`^ { \\builtin \. '?([^']+)'? 'termpilot set-up'; }(?: +;)?$`)
	variable  = regexp.MustCompile(`(?m)^__pilot_(\w+)='(.*)'$`)
	exported  = regexp.MustCompile(`(?m)^\\builtin eval '(\w+=.*) && \\builtin export`)
	// setupStep matches the lines of a set-up script that follow the hook.
	setupStep = regexp.MustCompile(`(?m)^\\builtin (echo|cd) .*`)
	// queryAnswer matches what a terminal's answer to a query leaves at a prompt, such as 62;22c.
	queryAnswer = regexp.MustCompile(`^[0-9;?cRn]*[0-9];[0-9;?cRn]*[cRn]$`)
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

func (h *hook) file(name string) string { return filepath.Join(h.variables["dir"], name) }

// appendTo reports whether it could add the line.
func (h *hook) appendTo(name, line string) bool {
	f, err := os.OpenFile(h.file(name), os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return false
	}
	_, err = f.WriteString(line + "\n")
	return errors.Join(err, f.Close()) == nil
}

// record adds a line to the journal, and reports whether it could. If it fails
// to record a command, it leaves the file "lost" until it can say so in the journal.
func (h *hook) record(line string) bool {
	if h.hasLost && h.appendTo("journal", h.line("lost", "", "", "")) {
		h.hasLost = os.Remove(h.file("lost")) != nil
	}
	if h.appendTo("journal", line) {
		return true
	}
	if !strings.HasPrefix(line, "prompt") {
		h.hasLost = os.WriteFile(h.file("lost"), nil, 0o600) == nil
	}
	return false
}

// line returns a line of the journal.
func (h *hook) line(kind, id, detail, text string) string {
	sh := h.shell
	return fmt.Sprintf("%s\t%d\t%s\t%dus\t%s\t%s\t%s", kind, sh.process.PID, id, time.Now().UnixMicro(), sh.runner.Dir, detail, text)
}

func (h *hook) write(kind, id, detail, text string) bool {
	return h.record(h.line(kind, id, detail, text))
}

func (h *hook) print(marker string, args ...string) {
	text, _, _ := expand.Format(&expand.Config{}, h.variables[marker], args) // termpilot's formats are valid
	h.shell.term.print(text)
}

func (h *hook) markStart(id string) {
	h.marked = id
	h.print("start", id)
}

// isOff reports whether the settings turn recording off. The table in e2e/hook_settings_test.go holds the real hooks to the same function.
func (h *hook) isOff() bool {
	settings, _ := config.Load(h.variables["settings"]) // after an error, access is off
	return settings.Access == config.Off
}

// beforeCommand returns the id that the command has, or would have if it were not private.
func (h *hook) beforeCommand(line string) (id string) {
	isZsh := h.shell.name == "zsh"
	h.sawLine, h.displaced = true, h.displaced && !isZsh // zsh's hook puts itself back as each command starts
	if h.claimed {
		h.claimed = false
		h.markStart(h.id)
		return h.id
	}
	id, isPrivate := fmt.Sprint(h.variables["name"], "-", h.prompts), strings.HasPrefix(line, " ")
	if strings.Contains(line, "termpilot_claim") { // that function records what there is to record
		return id
	}
	switch h.id = id; {
	case h.isOff():
		h.id, h.startLine = "", h.line("private", "", "", "")
	case h.shell.name == "bash" && h.shell.term.machine.IgnoresRepeats && (isPrivate || line == h.lastLine):
		h.startLine = h.line("start", id, "unsure", "")
	case isPrivate:
		h.id, h.startLine = "", h.line("private", "", "", "")
	default:
		h.startLine, h.lastLine = h.line("start", id, "person", fmt.Sprintf("%.1000s", strings.ReplaceAll(line, "\n", "\x1f"))), line
	}
	// bash prints the marker from PS0, before it can know that a line is private. One that is too old for the key has no PS0 either.
	if h.variables["invisible"] != "" && h.hasKey() && (h.id != "" || !isZsh) {
		h.markStart(id)
	}
	if isZsh {
		h.writeStart()
	}
	return id
}

func (h *hook) writeStart() {
	if h.startLine != "" {
		h.record(h.startLine)
	}
	h.startLine = ""
}

// afterCommand comes before the person's own prompt hooks.
func (h *hook) afterCommand() {
	if h.displaced {
		return
	}
	h.writeStart()
	status := fmt.Sprint(h.shell.status)
	switch {
	case h.claimed:
		h.write("end", h.id, "never", "")
	case h.id != "":
		h.write("end", h.id, status, "")
	case !h.sawLine && !h.hasKey() && h.prompts > 0: // without PS0, an empty line looks like one that the history has ignored
		h.write("private", "", "", "")
	}
	if h.marked != "" {
		h.print("end", h.marked, status)
	}
	h.id, h.marked, h.claimed, h.sawLine = "", "", false, false
}

// beforePrompt comes after them.
func (h *hook) beforePrompt() {
	if h.displaced {
		return
	}
	can := "records utf8 " + map[string]string{"zsh": "key jobs", "bash": "bash=5 key jobs", "sh": "bash=4"}[h.shell.name]
	h.prompts++
	h.write("prompt", fmt.Sprint(h.variables["name"], "-", h.prompts), can+" "+h.variables["edition"], "")
}

// A request is the first three lines of the request file.
type request struct {
	id, action, text, line string
	deadline               int64
}

// readRequest returns the request, if there is one for this shell that has not been answered.
func (h *hook) readRequest() (r request, ok bool) {
	lines := h.requestLines()
	if len(lines) != 4 {
		return r, false
	}
	var pid int
	var start, end string
	if _, err := fmt.Sscan(lines[0], &r.id, &pid, &r.deadline, &r.action, &start, &end); err != nil || pid != h.shell.process.PID {
		return r, false
	}
	h.variables["start"], h.variables["end"] = start, end
	r.text, r.line = lines[1], strings.NewReplacer(`\\`, `\`, `\n`, "\n").Replace(lines[2])
	return r, true
}

func (h *hook) requestLines() []string {
	file, _ := os.ReadFile(h.file("request")) // with no file, there is no request
	return strings.Split(strings.ReplaceAll(string(file), h.variables["line_end"]+"\n", "\n"), "\n")
}

// answer reports whether its word was the first.
func (h *hook) answer(r request, word string) bool {
	h.appendTo("request", r.id+" "+word)
	lines := h.requestLines()
	for _, line := range lines[min(3, len(lines)):] {
		if first, ok := strings.CutPrefix(line, r.id+" "); ok {
			return first == word
		}
	}
	return false
}

func (h *hook) claim(r request) bool {
	if !h.answer(r, "claim") {
		return false
	}
	_, text, _ := strings.Cut(r.text, " ")
	if !h.write("start", r.id, "agent", text) {
		h.answer(r, "unwritable")
		return false
	}
	h.id, h.startLine, h.displaced = r.id, "", false
	return true
}

// resume puts the hook back, so that the next prompt reports the end of the command that had displaced it.
func (h *hook) resume(r request) bool {
	resumed := h.answer(r, "resumed") && h.id == r.text
	h.displaced = h.displaced && !resumed
	return resumed
}

// listJobs adds the process id of each background job to the request. The caller holds the machine's lock.
func (h *hook) listJobs() {
	for _, p := range h.shell.term.machine.processes {
		if p.Parent == h.shell.process.PID && p.Name == jobName {
			h.appendTo("request", fmt.Sprint(p.PID))
		}
	}
}

// onKey is what the line editor does for Ctrl-^. It returns a line to enter, if there is one.
func (h *hook) onKey(e *editor) (line string, enter bool) {
	r, ok := h.readRequest()
	isHalfTyped := len(e.line) > 0 && !queryAnswer.MatchString(string(e.line))
	isNested := e.prompt != h.shell.prompt
	switch {
	case !ok:
	case time.Now().Unix() > r.deadline:
		h.answer(r, "late")
	case isNested && (!isHalfTyped || h.shell.name == "zsh"):
		h.answer(r, "nested")
	case isHalfTyped:
		h.answer(r, "draft")
	case len(e.term.input) > 0: // like a real hook, it gives no answer while more keys are waiting
	case r.action == "check":
		h.listJobs()
		h.answer(r, "empty")
	case r.action == "resume":
		enter = h.resume(r)
	case h.displaced && h.shell.name == "bash": // it needs a new prompt before it can take a command
		if enter = h.answer(r, "reinstalled"); enter {
			h.id, h.marked, h.startLine, h.displaced = "", "", "", false
		}
	case r.action != "stop":
		h.claimed = h.claim(r)
		return r.line, h.claimed
	}
	return "", enter
}

// claimTyped is the function termpilot_claim.
func (h *hook) claimTyped(id string) bool {
	h.status = h.shell.status
	r, ok := h.readRequest()
	switch {
	case !ok || r.id != id:
		return false
	case r.action == "resume":
		return h.resume(r)
	case !h.claim(r):
		return false
	}
	h.markStart(h.id)
	return true
}
