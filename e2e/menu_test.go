//go:build unix

package e2e

import (
	"fmt"
	"strings"
	"testing"

	"termpilot/internal/control"
	"termpilot/internal/testkit/rig"
)

// withStyles runs test on each kind of desk that has styles.
func withStyles(t *testing.T, shell string, test func(d *desk)) {
	t.Parallel()
	for _, kind := range []string{"pty", "tmux", simulatedAPI} {
		t.Run(kind, func(t *testing.T) {
			rig.SkipIfLeftOut(t, kind, "")
			t.Parallel()
			test(newDesk(t, kind, shell))
		})
	}
}

var down = args{"keys": []string{"Down"}}

func TestMenuThatShowsItsSelectionByColour(t *testing.T) {
	rig.Passes(t, rig.Tmux36)
	withStyles(t, "bash", func(d *desk) {
		rig.Need(d.T, "python3")
		d.Write("menu.py", `import curses
def menu(screen):
    curses.init_pair(1, curses.COLOR_BLACK, curses.COLOR_CYAN)
    items, at = ["apple", "好 pear", "ghp_" + "Q7ZK4" * 8], 0
    while True:
        for i, item in enumerate(items):
            screen.addstr(i + 1, 2, item, curses.color_pair(1 if i == at else 0))
        screen.move(at + 1, 5)
        if screen.getch() != curses.KEY_DOWN:
            return at
        at += 1
print("chose", curses.wrapper(menu))`)
		a := d.theirs()
		seen := func(p control.Progress) string {
			a.is(p, control.Waiting)
			return fmt.Sprint(p.Highlighted, p.Caret)
		}
		equal(d.T, "at first", seen(a.run("python3 menu.py")), "[apple] &{2 6}")
		equal(d.T, "after Down", seen(a.send(down)), "[好 pear] &{3 5}")
		equal(d.T, "a secret", fmt.Sprint(a.send(down).Highlighted), "[[REDACTED]]")
		equal(d.T, "in a read of the screen", fmt.Sprint(a.read(args{"screen": true}).Highlighted), "[[REDACTED]]")
		a.gives(a.send(args{"enter": true}), "chose 2", 0)
	})
}

func TestInlineMenu(t *testing.T) {
	rig.Passes(t, rig.Tmux36)
	withStyles(t, "bash", func(d *desk) {
		rig.Need(d.T, "fzf")
		a := d.theirs()
		a.run(`printf 'apple\npear\nplum\n' | fzf --height 8 --reverse`, args{"until": "plum$"})
		p := a.is(a.send(down), control.Waiting)
		contains(d.T, p.Output, "apple\n> pear\n", "plum")
		lacks(d.T, p.Output, "fzf")
		equal(d.T, "highlighted", fmt.Sprint(p.Highlighted, p.Caret), "[> pear] &{1 3}")
		a.gives(a.send(args{"enter": true}), "pear", 0)
	})
}

func TestSuggestionIsNotReadAsTyped(t *testing.T) {
	rig.Passes(t, rig.Tmux36)
	withStyles(t, "fish", func(d *desk) {
		a := d.theirs()
		a.runs(`printf '\033[2mdim output\033[0m\n'`, "dim output", 0)
		a.press("echo remembered\r")
		a.shows("\nremembered\n")
		a.press("echo rem")
		rig.Eventually(d.T, func() string {
			return rig.Unless(strings.Count(a.screen(), "echo remembered") == 2, "no suggestion:\n%s", a.screen())
		})
		text := a.read().Text
		contains(d.T, text, "\ndim output\n")
		equal(d.T, "the last line", text[strings.LastIndexByte(text, '\n')+1:], "$ echo rem")
	})
}
