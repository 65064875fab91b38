// Package render turns the core's results into text, for agents and for people.
package render

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"text/tabwriter"
	"time"
	"unicode/utf8"

	"termpilot/internal/control"
	"termpilot/internal/output"
	"termpilot/internal/output/visible"
	"termpilot/internal/policy/audit"
)

// facts joins the parts that are not empty.
func facts(parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(part string) bool { return part == "" }), ", ")
}

// fact formats value, unless it is its type's zero.
func fact[T comparable](format string, value T) string {
	var zero T
	if value == zero {
		return ""
	}
	return fmt.Sprintf(format, value)
}

func flag(name string, set bool) string {
	if set {
		return name
	}
	return ""
}

// known formats a value, unless it is nil.
func known[T any](format string, value *T) string {
	if value == nil {
		return ""
	}
	return fmt.Sprintf(format, *value)
}

// withFooter sets what termpilot says apart from the terminal's own text.
func withFooter(text, footer, note string) string {
	return fact("%s\n", text) + "[" + footer + "]" + fact("\n%s", note)
}

var whiteSpace = strings.NewReplacer("\r\n", "⏎", "\r", "⏎", "\n", "⏎", "\t", " ")

// oneLine keeps a text that a program chose from breaking a table, driving the person's terminal, or looking other than it is.
func oneLine(text string) string { return visible.Line(whiteSpace.Replace(text)) }

// quoted returns a name and then a text in quotation marks, or "" if the text is empty. %q would take an emoji apart.
func quoted(name, text string) string {
	return fact(name+` "%s"`, visible.Line(strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(text)))
}

// Terminal describes a terminal on one line.
func Terminal(t control.Terminal) string {
	return oneLine(t.ID + ": " + facts(
		fmt.Sprintf("%q", t.Name), string(t.State), fact("job %q", t.Job), fact("cwd %s", t.Cwd), t.TTY, fact("pid %d", t.PID),
		fact("window %d", t.WindowIndex), fact("tab %d", t.TabIndex), fact("active %s", t.LastActivity), extras(t), t.Note))
}

func extras(t control.Terminal) string {
	return facts(flag("self", t.Self), flag("focused", t.Focused), flag("owned", t.Owned), fact("shared %s", t.Shared),
		quoted("session", t.Session), quoted("title", t.Title), known("last exit %d", t.LastExitCode), fact("by %s", t.By),
		fact("tags %s", strings.Join(t.Tags, " ")), fact("opened with %s", strings.Join(slices.Sorted(maps.Keys(t.Env)), " ")),
		fact("shows %s", strings.Join(t.Shows, " ")), fact("capture %s", t.Capture), fact("%d redacted", t.Redacted))
}

// Listing gives a line to each terminal, and to each backend with something to report.
func Listing(l control.Listing) string {
	var lines []string
	for _, t := range l.Terminals {
		lines = append(lines, Terminal(t))
	}
	if len(lines) == 0 {
		lines = append(lines, "No terminals."+fact(" %s", l.Note))
	}
	return strings.Join(append(lines, Reasons(l.Backends)...), "\n")
}

// Reasons gives a line to each backend that did not answer in full. One that cannot exist here is left out, unless it alone was asked.
func Reasons(backends []control.BackendStatus) (lines []string) {
	for _, b := range backends {
		if b.Reason != "" && (!b.CannotExist() || len(backends) == 1) {
			lines = append(lines, b.Name+": "+b.Reason)
		}
	}
	return lines
}

// table aligns some rows under a heading. Tabs separate their columns.
func table(heading string, rows []string) string {
	var b strings.Builder
	w := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	fmt.Fprint(w, heading, "\n", strings.Join(rows, "\n"))
	_ = w.Flush() // a Builder cannot fail
	return strings.TrimSpace(b.String())
}

// Table puts a listing in aligned columns.
func Table(l control.Listing) string {
	var rows []string
	for _, t := range l.Terminals {
		name, job, cwd := oneLine(t.Name), oneLine(t.Job), oneLine(t.Cwd)
		rows = append(rows, fmt.Sprintf("%s\t%s\t%.30s\t%.40s\t%s\t%s", t.ID, t.State, name, job, cwd, oneLine(extras(t))))
	}
	return table("ID\tSTATE\tNAME\tJOB\tCWD\tNOTES", rows)
}

func view(v output.View) string {
	var highlighted, caret string
	if len(v.Highlighted) > 0 {
		highlighted = fmt.Sprintf("highlighted %q", v.Highlighted)
	}
	if v.Caret != nil {
		caret = fmt.Sprintf("caret at row %d column %d", v.Caret.Row, v.Caret.Column)
	}
	return facts(highlighted, caret)
}

// Reading is the text, then its terminal, state and cursor.
func Reading(r control.Reading) string {
	footer := facts(string(r.State), known("exit code %d", r.ExitCode), fact("by %s", r.By), "cursor "+r.Cursor,
		flag("truncated", r.Truncated), flag("missed", r.Missed), fact("%d redacted", r.Redacted), view(r.View))
	return withFooter(r.Text, r.Terminal+": "+footer, r.Note)
}

// Progress is the output, then how far the command has got.
func Progress(p control.Progress) string {
	if p.Closed {
		p.Cursor, p.CommandID = "", "" // there is nothing left to read
	}
	footer := facts(string(p.Status), known("exit code %d", p.ExitCode), fact("by %s", p.By), known("%d ms", p.DurationMS),
		fact("cwd %s", p.Cwd), fact("command_id %s", p.CommandID), fact("cursor %s", p.Cursor),
		fact("%d lines omitted", p.OmittedLines), fact("omitted_cursor %s", p.OmittedCursor),
		flag("missed", p.Missed), flag("terminal closed", p.Closed), fact("%d redacted", p.Redacted), view(p.View))
	return withFooter(p.Output, p.Terminal+": "+footer, p.Note)
}

// Matches puts each match under its terminal and cursor.
func Matches(m control.Matches) string {
	var blocks []string
	for _, match := range m.Matches {
		blocks = append(blocks, fmt.Sprintf("[%s, cursor %s]\n%s", match.Terminal, match.Cursor, match.Text))
	}
	footer := facts(flag("truncated", m.Truncated), fact("%d redacted", m.Redacted))
	return cmp.Or(strings.Join(blocks, "\n\n"), "No matches.") + fact("\n[%s]", footer) + fact("\n%s", m.Note)
}

// Commands gives a line to each command.
func Commands(c control.Commands) string {
	var lines []string
	for _, command := range c.Commands {
		lines = append(lines, oneLine(command.ID+": "+facts(fmt.Sprintf("%q", command.Command), "by "+command.By, "in "+command.Terminal,
			outcome(command), fact("cwd %s", command.Cwd), fact("started %s", command.Started), duration(command))))
	}
	return cmp.Or(strings.Join(lines, "\n"), "No commands.") + fact("\n[%d redacted]", c.Redacted) + fact("\n%s", c.Note)
}

// CommandTable puts a list of commands in aligned columns.
func CommandTable(list control.Commands) string {
	var rows []string
	for _, c := range list.Commands {
		var started string
		if at, err := time.Parse(time.RFC3339, c.Started); err == nil {
			started = at.Local().Format(time.Stamp)
		}
		cells := []string{oneLine(c.ID), c.Terminal, c.By, outcome(c), started, duration(c), fmt.Sprintf("%.80s", oneLine(c.Command))}
		rows = append(rows, strings.Join(cells, "\t"))
	}
	return table("ID\tTERMINAL\tBY\tRESULT\tSTARTED\tTOOK\tCOMMAND", rows)
}

func outcome(c control.Command) string { return cmp.Or(known("exit %d", c.ExitCode), string(c.Status)) }

func duration(c control.Command) string {
	if c.DurationMS == nil {
		return ""
	}
	return (time.Duration(*c.DurationMS) * time.Millisecond).String()
}

// Stopped says what stopped the job, or what is left of it.
func Stopped(s control.Stopped) string {
	text := "Stopped"
	if !s.Stopped {
		text = "Not stopped"
	}
	text += " (method " + s.Method + ")." + fact(" %s", visible.Lines(s.Note))
	for _, p := range s.Remaining {
		text += fmt.Sprintf("\nremaining: %d %s", p.PID, oneLine(p.Command))
	}
	return text
}

// Closed lists the terminals that were closed.
func Closed(c control.Closed) string { return "Closed " + strings.Join(c.Closed, ", ") + "." }

// A LogTable puts entries of the audit log in aligned columns. Later rows keep the widths of earlier ones, where they fit.
type LogTable struct {
	widths [5]int // of all the columns but the last
}

// Rows returns a line for each entry. The first lines that it returns come under a heading.
func (t *LogTable) Rows(entries []audit.Entry) string {
	var rows [][6]string
	if len(entries) > 0 && t.widths[0] == 0 {
		rows = append(rows, [6]string{"TIME", "CLIENT", "ACTION", "TERMINAL", "OUTCOME", "WHAT"})
	}
	for _, e := range entries {
		what := e.Input
		switch {
		case what == "":
			what = e.Detail
		case e.Outcome != "ok":
			what += fact("  (%s)", e.Detail)
		}
		client, id := fmt.Sprintf("%.24s", e.Client), fmt.Sprintf("%.48s", e.Terminal)
		rows = append(rows, [6]string{e.Time.Local().Format(time.Stamp), client, e.Action, id, e.Outcome, what})
	}
	for y := range rows {
		for i := range t.widths {
			rows[y][i] = oneLine(rows[y][i])
			t.widths[i] = max(t.widths[i], utf8.RuneCountInString(rows[y][i]))
		}
	}
	var table strings.Builder
	for _, row := range rows {
		var line string
		for i, width := range t.widths {
			line += fmt.Sprintf("%-*s  ", width, row[i])
		}
		table.WriteString(strings.TrimRight(line+oneLine(row[5]), " ") + "\n")
	}
	return table.String()
}
