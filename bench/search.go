//go:build unix

package main

import (
	"fmt"
	"math/rand/v2"
	"strings"

	"termpilot/internal/control"
	"termpilot/internal/testkit/rig"
)

const grep = "`grep -ciE`"

// writeLog writes a file of coloured lines. A dozen have each of the words "panic", "Timeout" and "REFUSED".
func (d *desk) writeLog(name string, lines int) (path string) {
	words := strings.Fields("request served cache worker started upstream client session retry queue flushed 缓存 données /api/v1/users")
	random, rare := rand.New(rand.NewPCG(1, 2)), []string{"panic", "Timeout", "REFUSED"}
	var log strings.Builder
	for n := range lines {
		fmt.Fprintf(&log, "\x1b[2m12:%02d:%02d\x1b[0m \x1b[3%dmINFO\x1b[0m id=%d", n/60%60, n%60, 1+n%6, random.IntN(1e6))
		for range 5 {
			log.WriteString(" " + words[random.IntN(len(words))])
		}
		if every := lines / 36; n%every == every/2 {
			log.WriteString(" " + rare[n/every%3])
		}
		log.WriteString("\n")
	}
	return d.Write(name, log.String()+"the end\n")
}

// searches times a search of a long scrollback, and a flood that is filtered or passed on.
func searches(d *desk) {
	log, id := d.writeLog("log", 100_000), d.open("pty", "bash")
	d.run(id, "cat log", "the end")
	for _, pattern := range []string{"panic", "(?i)panic|timeout|refused"} {
		want := 12 * (1 + strings.Count(pattern, "|"))
		t := measure(30, func() { d.Exec("grep", "-ciE", strings.TrimPrefix(pattern, "(?i)"), log) }, func() {
			search := rig.Args{"terminal": id, "pattern": pattern, "max_matches": 100, "context": 0}
			found := rig.Do[control.Matches](d.client, "search_terminals", search)
			d.expect(len(found.Matches) == want, found)
		}, func() {
			read := rig.Do[control.Reading](d.client, "read_terminal", rig.Args{"terminal": id, "match": pattern})
			d.expect(strings.Count(read.Text, "INFO") == want, read)
		})
		shown := "`" + strings.ReplaceAll(pattern, "|", `\|`) + "`"
		d.against("A search of 100,000 coloured lines for "+shown, t[1].median(), t[0].median(), grep)
		d.against("The same as `match` in a read", t[2].median(), t[0].median(), grep)
	}
	read := func() {
		rig.Do[control.Reading](d.client, "read_terminal", rig.Args{"terminal": id, "lines": 5000, "max_bytes": 256 << 10})
	}
	t := measure(50, func() { d.Configure("redact = false") }, read, func() { d.Configure("redact = true") }, read)
	d.against("Reading 256 KiB of them", t[3].median(), t[1].median(), "with no masking")

	for _, flood := range [][3]string{{"cat log", "panic", "the end"}, {"seq 1 1000000", "^777777$", "1000000"}} {
		t := measure(9, func() { d.run(id, flood[0], flood[2]) },
			func() {
				d.call("run_command", id, control.Done, flood[1][1:4], rig.Args{"command": flood[0], "match": flood[1]})
			},
			func() { d.Exec("sh", "-c", `"$@" >/dev/null`, "sh", d.Binary, "run", "--in", id, flood[0]) })
		d.against("`"+flood[0]+"` with `match`", t[1].median(), t[0].median(), "without")
		d.against("All of it through `termpilot run`", t[2].median(), t[0].median(), "through MCP")
	}
}
