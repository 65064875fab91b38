//go:build unix

package main

import (
	"fmt"
	"strconv"
	"strings"
	"time"

	"termpilot/internal/control"
	"termpilot/internal/testkit/rig"
)

// panes measures how the cost of a call grows with a tmux pane's history, and with the number of panes.
func panes(d *desk) {
	d.Tmux("set-option", "-g", "history-limit", "50000")
	empty, full := d.theirPane(), d.theirPane()
	d.run(full, "seq 48000", "\n48000")
	t := measure(200, func() { d.run(empty, "echo hi", "hi") }, func() { d.run(full, "echo hi", "hi") })
	d.against("`echo hi` in a tmux pane with 48,000 lines of history", t[1].median(), t[0].median(), "an empty pane")

	server, err := strconv.Atoi(d.Tmux("display-message", "-p", "#{pid}"))
	rig.Must(d.bench, err)
	memoryAfterCommands := func() float64 {
		measure(1000, func() { d.run(empty, "clear", "") })
		return 1000 * d.megabytes("RssAnon", server)
	}
	warmedUp := memoryAfterCommands() // it keeps a log of its latest commands
	d.row("Growth of the tmux server over 1,000 commands", memoryAfterCommands()-warmedUp, "kB")

	d.Tmux("kill-window", "-a", "-t", "baseline:0")
	var medians []float64
	for n := 2; n <= 200; n++ {
		d.Tmux("new-window", "-d", "sh", "-c", "seq 100; exec cat")
		if n == 20 || n == 200 {
			medians = append(medians, measure(15, func() { d.search("^absent$") })[0].median())
		}
	}
	d.against("A search of 200 tmux panes", medians[1], medians[0], "20")
}

// theirPane opens a window on the baseline's server, with a shell that has had a first command.
func (d *desk) theirPane() (id string) {
	tty := d.Tmux("new-window", "-d", "-P", "-F", "#{pane_tty}", rig.Need(d.bench, "bash"))
	rig.Eventually(d.bench, func() string {
		for _, t := range rig.Do[control.Listing](d.client, "list_terminals", rig.Args{"backend": "tmux"}).Terminals {
			if t.TTY == tty && t.State == "idle" {
				id = t.ID
			}
		}
		return rig.Unless(id != "", "no idle pane on %s", tty)
	})
	d.run(id, "true", "")
	return id
}

func (d *desk) search(pattern string) {
	found := rig.Do[control.Matches](d.client, "search_terminals", rig.Args{"pattern": pattern})
	if len(found.Matches) > 0 || strings.Contains(found.Note, "Not all") {
		d.Fatalf("the search gave %+v", found)
	}
}

// waits measures the processor time that waiting for a silent command takes.
func waits(d *desk) {
	const seconds = 20
	for _, backend := range []string{"pty", "tmux"} {
		id := d.open(backend, "bash")
		pids := d.processes()
		time.Sleep(time.Second) // for the garbage of opening it to be collected
		before := d.cpuSeconds(pids)
		d.run(id, fmt.Sprint("sleep ", seconds), "")
		d.row("CPU while waiting on `sleep` on `"+backend+"`", 100*(d.cpuSeconds(pids)-before)/seconds, "% of a core")
	}
}
