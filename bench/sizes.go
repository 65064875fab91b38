//go:build unix

package main

import (
	"fmt"
	"strings"

	"termpilot/internal/control"
	"termpilot/internal/testkit/rig"
)

// sizes shows how the cost of a call grows with its input: each is timed beside the same at a tenth of the size.
func sizes(d *desk) {
	cat := func(text string) string { return "cat " + d.Write(fmt.Sprint(len(text), ".txt"), text) }
	for _, backend := range []string{"pty", "tmux"} {
		var opened []string
		t := measure(15, d.sendAndCapture, func() { opened = append(opened, d.open(backend, "bash")) }, func() {
			rig.Do[control.Closed](d.client, "close_terminal", rig.Args{"terminal": opened[len(opened)-1]})
		})
		on := " on `" + backend + "`"
		d.against("Opening a terminal with bash"+on, t[1].median(), t[0].median(), sendAndCapture)
		d.against("Closing it", t[2].median(), t[0].median(), sendAndCapture)

		for _, c := range []struct {
			work    string
			command func(tenths int) string
		}{
			{"Printing 20,000 lines of wide, coloured text", func(tenths int) string {
				return cat(strings.Repeat("\x1b[32m漢字と한글\x1b[0m é 😀 表示の幅\n", 2000*tenths))
			}},
			{"Printing a line of 1 MB", func(tenths int) string { return cat(strings.Repeat(`"key": 7, `, 10_000*tenths) + "\n") }},
			{"A command of 1,000 lines", func(tenths int) string {
				return ": <<END\n" + strings.Repeat("a line of text\n", 100*tenths) + "END"
			}},
		} {
			atSize := func(tenths int) func() {
				id, command := d.open(backend, "bash"), c.command(tenths)
				return func() { d.run(id, command, "") }
			}
			t := measure(9, atSize(1), atSize(10))
			d.against(c.work+on, t[1].median(), t[0].median(), "a tenth")
		}
	}
}
