//go:build unix

package e2e

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"termpilot/internal/testkit/rig"
	"termpilot/terminal"
)

// The plugins that many people have, from their packages.

// sourcing returns the line that loads a file which a package installs under /usr/share.
func sourcing(t *testing.T, path string) string {
	if _, err := os.Stat("/usr/share/" + path); err != nil {
		rig.Lacking(t, "/usr/share/"+path+" is not installed")
	}
	return "source /usr/share/" + path
}

// usePlugins gives the shell fzf's keys and starship's prompt, and zsh also its suggestions and highlighting.
func (d *desk) usePlugins() {
	rig.Need(d.T, "fzf")
	d.Write(".config/starship.toml", `add_newline = false`+"\n"+`format = "top $status\n\\$ "`+"\n[status]\ndisabled = false\nformat = 'saw $status'\n")
	starship := rig.Need(d.T, "starship") + " init " + d.shell
	d.addToRC(d.either(`eval "$(`+starship+`)"`, starship+" | source"))
	d.addToRC(sourcing(d.T, "doc/fzf/examples/key-bindings."+d.shell) + d.either("", "; fzf_key_bindings"))
	if d.shell == "zsh" {
		d.addToRC(sourcing(d.T, "zsh-autosuggestions/zsh-autosuggestions.zsh"))
		d.addToRC(sourcing(d.T, "zsh-syntax-highlighting/zsh-syntax-highlighting.zsh"))
	}
}

func TestWithPlugins(t *testing.T) {
	rig.Passes(t, rig.NoMac)
	inEach(t, "tmux", []string{"bash", "zsh", "fish"}, func(d *desk) {
		d.usePlugins()
		a := d.theirs()
		for round := range 2 { // before the shell has the hook, and after
			a.searchesHistory(round)
			a.shows("\n>")
			a.refuses("echo hi", "othing was")
			a.press("\x07")
			a.await(terminal.Idle)
			a.runsSoon("grep -c picked log", fmt.Sprint(round+1), 0)
		}

		for _, a := range []*term{a, d.open(args{})} {
			a.runs("echo picked", "picked", 0) // the start of a line that would be suggested
			a.runs("echo 'one'\nsh -c 'exit 7'", "one", 7)
			a.shows("saw 7")
		}
		a.press("echo half")
		a.shows("half")
		a.keepsHalfTypedLine("-typed\r", "\nhalf-typed\n")
		rig.Eventually(d.T, func() string {
			return rig.Unless(strings.HasPrefix(a.record(), "person echo half-typed 0"), "%s", a.record())
		})
	})
}
