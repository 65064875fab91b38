package render

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"termpilot/internal/policy/audit"
)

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
