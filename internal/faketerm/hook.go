package faketerm

import (
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"

	"mvdan.cc/sh/v3/expand"
)

// A hook does what the scripts in package shell do in a real shell: it reports
// the end of an armed command in the report file, and prints its markers.
type hook struct {
	term       *Terminal
	reportFile string
	start, end string // the markers' printf formats
}

var (
	setupLine = regexp.MustCompile(`^ \. (\S+)$`)
	// portable matches the lines of a set-up script that are not the hook itself.
	portable = regexp.MustCompile(`(?m)^(__tp_(file|start|end|letter)=|export |cd |true$|echo .* >>).*`)
)

// sourceSetup installs the hook and returns true, if line sources termpilot's set-up script.
func (sh *shell) sourceSetup(ctx context.Context, line string) bool {
	path := setupLine.FindStringSubmatch(line)
	if path == nil {
		return false
	}
	script, _ := os.ReadFile(path[1]) // without it, the line is run as any other is
	file, err := parse("__tp_pastes=1 __tp_bash=5\n" + strings.Join(portable.FindAllString(string(script), -1), "\n"))
	if err != nil || len(file.Stmts) == 1 {
		return false
	}
	_ = sh.runner.Run(ctx, file) // the script reports its own failures, in the answer file
	sh.setStatus(sh.status)
	value := func(name string) string { return sh.runner.Vars["__tp_"+name].String() }
	sh.hook = &hook{term: sh.term, reportFile: value("file"), start: value("start"), end: value("end")}
	return true
}

// reportLines returns the report file's lines. One alone is the nonce of a command whose end is awaited.
func (h *hook) reportLines() []string {
	text, _ := os.ReadFile(h.reportFile) // with no file, the hook is not armed
	return strings.FieldsFunc(string(text), func(r rune) bool { return r == '\n' })
}

func (h *hook) beforeCommand() {
	if report := h.reportLines(); len(report) == 1 {
		h.printf(h.start, report[0])
	}
}

func (h *hook) beforePrompt(status int, dir string) {
	switch report := h.reportLines(); len(report) {
	case 1:
		h.report(fmt.Sprintln(status, dir))
		h.printf(h.end, report[0], fmt.Sprint(status))
	case 2:
		h.report("later\n")
	}
}

func (h *hook) report(line string) {
	if f, err := os.OpenFile(h.reportFile, os.O_WRONLY|os.O_APPEND, 0); err == nil {
		_, _ = f.WriteString(line) // a real hook would not notice a failure either
		_ = f.Close()
	}
}

func (h *hook) printf(format string, args ...string) {
	text, _, _ := expand.Format(&expand.Config{}, format, args) // termpilot's formats are valid
	h.term.print(text)
}
