//go:build unix

package main

import (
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
	d.against("`"+flood+"` through `termpilot shell`", t[1].median(), 1.2, t[0].median(), "through script(1)")
	d.row("Its peak memory over nine", d.megabytes("VmHWM", wrapped.cmd.Process.Pid), 40, "MB", "")

	t = measure(200, func() { plain.press("x") }, func() { wrapped.press("x") })
	d.row("What it adds to a key's echo", t[1].median()-t[0].median(), 1, "ms", "")
}
