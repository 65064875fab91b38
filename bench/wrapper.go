//go:build unix

package main

import (
	"io"
	"slices"

	"termpilot/internal/control"
	"termpilot/internal/testkit/rig"
)

// wrapper measures what `termpilot shell` costs the person: at each key, and in a flood.
func wrapper(d *desk) {
	home, bash := d.home("bash", false), rig.Need(d.bench, "bash")
	plain := d.startOnPTY(home, bash, "-i")
	relayed := d.startOnPTY(home, rig.Need(d.bench, "script"), "-q", "-c", bash+" -i", "/dev/null")
	wrapped := d.startOnPTY(home, d.Binary, "shell", bash, "-i")
	for _, sh := range []bareShell{plain, relayed, wrapped} {
		defer sh.Close()
	}

	const flood = "seq 1 1000000"
	t := measure(9, func() { relayed.enter(flood) }, func() { wrapped.enter(flood) })
	d.against("`"+flood+"` through `termpilot shell`", t[1].median(), t[0].median(), "through script(1)")
	d.row("Its peak memory", d.megabytes("VmHWM", wrapped.cmd.Process.Pid), "MB")

	t = measure(200, func() { plain.press("x") }, func() { wrapped.press("x") })
	d.against("A key's echo through it", t[1].median(), t[0].median(), "a bare PTY")
}

// startWrapper starts `termpilot shell` on a PTY whose output is thrown away, and returns its id.
func (d *desk) startWrapper(shell string) string {
	sh := d.startUntil("$ ", d.Home, d.Binary, "shell", rig.Need(d.bench, shell))
	d.Cleanup(sh.Close)
	go func() { _, _ = io.Copy(io.Discard, sh.master) }() // it ends when the PTY is closed
	all := rig.Do[control.Listing](d.client, "list_terminals", rig.Args{"backend": "shell"}).Terminals
	return slices.MaxFunc(all, func(a, b control.Terminal) int { return a.PID - b.PID }).ID
}
