//go:build unix

package main

import (
	"strings"

	"termpilot/internal/control"
	"termpilot/internal/testkit/rig"
)

// answers times the input that a program, or a shell, answers at once.
func answers(d *desk) {
	d.Write("long", strings.Repeat("a line\n", 1000))
	const python = "python3 -q"
	for _, place := range []string{"pty", "pty, with macOS's evidence", "shell", "tmux"} {
		backend, _, likeMacOS := strings.Cut(place, ",")
		d.Set("TERMPILOT_EVIDENCE", map[bool]string{true: "macos"}[likeMacOS])
		d.client = d.Serve()
		repl, pager, shell := d.open(backend, "bash"), d.open(backend, "bash"), d.open(backend, "bash")
		d.call("run_command", repl, control.Waiting, ">>>", rig.Args{"command": python})
		d.call("run_command", pager, control.Waiting, "long", rig.Args{"command": "less -N long"})
		t := measure(200, d.sendAndCapture,
			func() { d.call("send_input", repl, control.Waiting, "42", rig.Args{"text": "6*7", "enter": true}) },
			func() { d.call("send_input", pager, control.Waiting, "a line", rig.Args{"keys": "Down"}) },
			func() { d.call("send_input", shell, control.Done, "hi", rig.Args{"text": "echo hi", "enter": true}) })
		on := " on `" + backend + "`" + place[len(backend):]
		d.against("A line to Python"+on, t[1].median(), t[0].median(), sendAndCapture)
		d.against("A key in less"+on, t[2].median(), t[0].median(), sendAndCapture)
		d.against("A line sent to bash's prompt"+on, t[3].median(), t[0].median(), sendAndCapture)

		var bare bareShell
		t = measure(30, d.sendAndCapture,
			func() { d.call("run_command", shell, control.Waiting, ">>>", rig.Args{"command": python}) },
			func() { d.call("send_input", shell, control.Done, "", rig.Args{"keys": "C-d"}) },
			func() { bare = d.startUntil(">>> ", d.Home, "python3", "-q") }, func() { bare.Close() })
		d.against("Starting Python"+on+", beyond its own start", t[1].median()-t[3].median(), t[0].median(), sendAndCapture)
	}
}
