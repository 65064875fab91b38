//go:build unix

package main

import (
	"math"
	"strings"
	"time"

	"termpilot/internal/control"
	"termpilot/internal/testkit/rig"
)

// sendAndCapture names the baseline for whatever types and then reads.
const sendAndCapture = "T"

func commands(d *desk) {
	for _, shell := range []string{"bash", "zsh"} {
		builtIn, pane := d.open("pty", shell), d.open("tmux", shell)
		work := []func(){d.sendAndCapture, func() { d.run(builtIn, "echo hi", "hi") }, func() { d.run(pane, "echo hi", "hi") }}
		measure(5, work...)
		t := measure(200, work...)
		d.against("`echo hi` on `pty` in "+shell, t[1].median(), t[0].median(), sendAndCapture)
		d.against("The same, 95th percentile", t[1].p95(), t[0].p95(), sendAndCapture)
		d.against("The same on `tmux`", t[2].median(), t[0].median(), sendAndCapture)
		if shell == "bash" {
			late := measure(9, func() { d.run(builtIn, "sleep 1", "") })[0].median() - 1000
			d.against("Lateness after `sleep 1` on `pty`", late, t[0].median(), sendAndCapture)
		}
	}
}

// scratch times a command that is given no terminal. The system's own rc files are read, as they are for most people.
func scratch(d *desk) {
	zsh := rig.Need(d.bench, "zsh")
	d.Write(".zshenv", "skip_global_compinit=1\n")
	d.Set("SHELL", zsh)
	d.client = d.Serve()
	t := measure(50, func() { d.Exec(zsh, "-lic", "echo hi") }, func() { d.run("", "echo hi", "hi") })
	d.against("`echo hi` with no terminal", t[1].median(), t[0].median(), "`zsh -lic`")
}

// hook measures what the line for an rc file costs a shell, when it starts and at each prompt.
func hook(d *desk) {
	for _, name := range []string{"bash", "zsh", "fish"} {
		with, without := d.home(name, true), d.home(name, false)
		startIn := func(home string) func() { return func() { d.startShell(name, home).Close() } }
		t := measure(30, startIn(with), startIn(without))
		d.against("Starting "+name+" with the `init` line", t[0].median(), t[1].median(), "without")

		hooked, bare := d.startShell(name, with), d.startShell(name, without)
		t = measure(200, func() { hooked.enter("true") }, func() { bare.enter("true") })
		d.against("`true` and the next prompt there", t[0].median(), t[1].median(), "without")
		hooked.Close()
		bare.Close()
	}
}

func start(d *desk) {
	var (
		server *rig.Client
		tools  []byte
	)
	t := measure(30, d.sendAndCapture, func() {
		server = d.Serve()
		tools = server.Request("tools/list", rig.Args{}).Result
	}, func() { server.Close() })
	d.against("Start until `tools/list` is answered", t[1].median(), t[0].median(), sendAndCapture)
	d.client.Request("tools/list", rig.Args{})
	d.row("Memory of an idle server", d.megabytes("VmRSS", d.client.Cmd.Process.Pid), "MB")

	d.row("Size of `tools/list`", float64(len(tools))/1000, "kB")
	asText := d.Serve("--results", "text").Request("tools/list", rig.Args{}).Result
	d.row("The same with `--results text`", float64(len(asText))/1000, "kB")
}

func reads(d *desk) {
	d.Tmux("send-keys", "-t", "baseline", "seq 1000", "Enter")
	work := []func(){func() { d.Tmux("capture-pane", "-p", "-S", "-450", "-t", "baseline") }}
	for _, lines := range []string{"1000", "100000"} {
		id := d.open("pty", "bash")
		d.run(id, "seq "+lines, lines)
		work = append(work, func() { rig.Do[control.Reading](d.client, "read_terminal", rig.Args{"terminal": id, "lines": 500}) })
	}
	t := measure(200, work...)
	d.against("Reading the last 500 lines of 1,000", t[1].median(), t[0].median(), "tmux `capture-pane`")
	d.against("The same of 100,000", t[2].median(), t[0].median(), "tmux `capture-pane`")
}

func lists(d *desk) {
	list := func(want int) func() {
		return func() {
			if got := len(rig.Do[control.Listing](d.client, "list_terminals", rig.Args{"backend": "pty"}).Terminals); got != want {
				d.Fatalf("%d terminals were listed, not %d", got, want)
			}
		}
	}
	for range 20 {
		d.open("pty", "bash")
	}
	for range 19 {
		d.Tmux("new-window", "-d", "cat")
	}
	t := measure(200, func() { d.Tmux("list-panes", "-a") }, list(20))
	d.against("Listing 20 `pty` terminals", t[1].median(), t[0].median(), "tmux `list-panes`")

	const idle = 20 * time.Second
	pids := d.processes()
	time.Sleep(time.Second) // for the garbage of the lists to be collected
	before := d.cpuSeconds(pids)
	time.Sleep(idle)
	used := math.Round(1000 * (d.cpuSeconds(pids) - before))
	d.row("CPU of server and host, idle for 20 s with 20 terminals", used, "ms")

	for range 180 {
		d.open("pty", "bash")
	}
	d.against("Listing 200", measure(50, list(200))[0].median(), t[1].median(), "20")
}

func floods(d *desk) {
	id := d.open("pty", "bash")
	t := measure(9, func() { d.drain("seq", "1", "1000000") }, func() { d.run(id, "seq 1 1000000", "\n1000000") })
	d.against("`seq 1 1000000` on `pty`", t[1].median(), t[0].median(), "draining a bare PTY")
	d.run(id, "seq 1 10000000", "\n10000000")
	d.row("Peak memory of server and host, after ten times that flood", d.megabytes("VmHWM", d.processes()...), "MB")
}

func stops(d *desk) {
	id := d.open("pty", "bash")
	for _, c := range [][2]string{
		{"`yes`", "yes"}, {"an endless line", `tr '\0' x </dev/zero`}, {"a program that reads none of 100 kB of input", "sleep 600"},
	} {
		d.client.Call("run_command", rig.Args{"terminal": id, "command": c[1], "wait_seconds": 1})
		if c[1] == "sleep 600" {
			d.client.Call("send_input", rig.Args{"terminal": id, "text": strings.Repeat("# unread\n", 11_000)})
		}
		t := measure(1, func() {
			if !rig.Do[control.Stopped](d.client, "stop_process", rig.Args{"terminal": id}).Stopped {
				d.Fatalf("%s was not stopped", c[1])
			}
		})
		d.row("Stopping "+c[0], t[0].median(), "ms")
	}
}
