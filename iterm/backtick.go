//go:build unix

package iterm

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"termpilot/internal/shell/keys"
	"termpilot/procs"
	"termpilot/terminal"
)

// This file checks for Broadcast Input in the sessions that Ctrl-S would not pause. It types one character, looks for it, and erases it.

const (
	// trialKey does as little as any key can. It is no command in less, and in vim it starts one that Backspace cancels.
	trialKey = "`"
	// quietTime is how long a session must then take no keys. If it takes more, the person is typing there.
	quietTime = 300 * time.Millisecond
)

// A neighbour is another session in the window.
type neighbour struct {
	terminal.Info
	tty uint64
	// takesKeys is set if its program gets each key at once. Its tty then shows that one has arrived, even if its screen does not.
	takesKeys bool
	// isWatched is set if its screen is to be read too.
	isWatched bool

	tookKey bool // it took some key while the last trial key was typed
	strikes int  // the trials in which it took a key just when ours were typed, and at no other time
}

func (t *trial) addNeighbour(info terminal.Info, tty uint64) error {
	modes, isKnown := procs.Native{}.Modes(tty)
	if modes.Canonical && !modes.Echo {
		return errMayBroadcast(t.target.ID, "is hiding what is typed, as for a password")
	}
	n := &neighbour{Info: info, tty: tty, takesKeys: isKnown && !modes.Canonical}
	n.isWatched = !n.takesKeys || info.Tab == t.target.Tab || info.Focused
	t.neighbours = append(t.neighbours, n)
	return nil
}

// tryBacktick fails if the trial key reaches a neighbour.
func (t *trial) tryBacktick(ctx context.Context) error {
	if len(t.neighbours) == 0 {
		return nil
	}
	const rounds = 2 // the person's own keys may fall in step with one
	for range rounds {
		if err := t.try(ctx); err != nil || !t.anyTookKey() {
			return err
		}
	}
	if slices.ContainsFunc(t.neighbours, func(n *neighbour) bool { return n.strikes == rounds }) {
		return errBroadcast(t.target.ID)
	}
	return nil
}

// try types the trial key once. It fails if that shows on another screen, and otherwise notes which neighbours took a key.
func (t *trial) try(ctx context.Context) error {
	before, err := t.readScreens(ctx)
	if t.lags(before, trialKey) { // it may still show the key of an earlier trial
		time.Sleep(hiddenLag)
		before, err = t.readScreens(ctx)
	}
	if err != nil {
		return err
	}
	tookKey := t.watchKeys()
	wasDropped, err := t.pressHarmlessly(ctx, trialKey)
	if err != nil {
		return err
	}
	for _, n := range t.neighbours {
		n.tookKey = tookKey(n)
	}
	err = t.checkScreens(ctx, before)
	if wasDropped && err == nil && !t.anyTookKey() && len(t.pausable) == 0 { // there is nothing to erase
		return nil
	}

	tookErase := t.watchKeys()
	if _, eraseErr := t.pressHarmlessly(ctx, keys.Backspace); err != nil || eraseErr != nil || !t.anyTookKey() {
		return cmp.Or(err, eraseErr)
	}
	suspects := slices.DeleteFunc(slices.Clone(t.neighbours), func(n *neighbour) bool { return !n.tookKey || !tookErase(n) })
	tookMore := t.watchKeys()
	time.Sleep(quietTime)
	for _, n := range t.neighbours {
		if n.isWatched = n.isWatched || n.tookKey; slices.Contains(suspects, n) && !tookMore(n) {
			n.strikes++
		}
	}
	return nil
}

func (t *trial) anyTookKey() bool {
	return slices.ContainsFunc(t.neighbours, func(n *neighbour) bool { return n.tookKey })
}

// watchKeys returns a test of whether a neighbour has taken any key since.
func (t *trial) watchKeys() (tookKey func(*neighbour) bool) {
	watches := map[*neighbour]procs.InputWatch{}
	for _, n := range t.neighbours {
		if n.takesKeys {
			watches[n] = procs.WatchInput(n.tty)
		}
	}
	return func(n *neighbour) bool { return n.takesKeys && watches[n].HasMoved() }
}

// pressHarmlessly types a key that the target's program must not act on. A tty that collects lines holds it until it is erased.
func (t *trial) pressHarmlessly(ctx context.Context, key string) (wasDropped bool, err error) {
	if modes, isKnown := (procs.Native{}).Modes(procs.Native{}.Device(t.target.TTY)); isKnown && !modes.Canonical {
		return true, t.pressUnseen(ctx, key)
	}
	return false, t.press(ctx, key)
}

func (t *trial) readScreens(ctx context.Context) ([]terminal.Text, error) {
	var sessions []string
	for _, n := range t.neighbours {
		if n.isWatched {
			sessions = append(sessions, SessionID(n.ID))
		}
	}
	if sessions == nil {
		return nil, nil
	}
	texts, err := t.scripts.read(ctx, sessions, 0)
	if slices.ContainsFunc(texts, func(text terminal.Text) bool { return text.Unreadable != "" && t.needsScreen(text.Info.ID) }) {
		return nil, errMayBroadcast(t.target.ID, "has too much text to read")
	}
	return texts, err
}

// needsScreen reports whether only a neighbour's screen can show that a key has reached it.
func (t *trial) needsScreen(id string) bool {
	return slices.ContainsFunc(t.neighbours, func(n *neighbour) bool { return n.ID == id && !n.takesKeys })
}

// lags reports whether any screen that is needed, and that shows some text, may be out of date.
func (t *trial) lags(screens []terminal.Text, showing string) bool {
	return slices.ContainsFunc(screens, func(text terminal.Text) bool {
		return text.Info.Lag > 0 && t.needsScreen(text.Info.ID) && strings.Contains(strings.Join(text.Lines[text.ScreenTop:], ""), showing)
	})
}

// checkScreens reads the neighbours' screens again. It fails if one has gained the trial key, or may have and drawn over it.
func (t *trial) checkScreens(ctx context.Context, before []terminal.Text) error {
	if t.lags(before, "") {
		time.Sleep(hiddenLag)
	}
	after, err := t.readScreens(ctx)
	for _, now := range after {
		i := slices.IndexFunc(before, func(was terminal.Text) bool { return was.Info.ID == now.Info.ID })
		switch {
		case i < 0:
		case gainsKey(before[i].Lines, now.Lines):
			return errBroadcast(t.target.ID)
		case t.needsScreen(now.Info.ID) && !slices.Equal(before[i].Lines, now.Lines):
			err = errMayBroadcast(t.target.ID, "is printing")
		}
	}
	return err
}

// gainsKey reports whether a line of a text has come to have one more trial key, and has not otherwise changed.
func gainsKey(before, after []string) bool {
	rest := strings.NewReplacer(trialKey, "", " ", "")
	old, keysIn := map[string]int{}, map[string]int{"": 0}
	for _, line := range before {
		old[line]++
		keysIn[rest.Replace(line)] = strings.Count(line, trialKey)
	}
	return slices.ContainsFunc(after, func(line string) bool {
		old[line]--
		count, wasThere := keysIn[rest.Replace(line)]
		return old[line] < 0 && wasThere && strings.Count(line, trialKey) == count+1
	})
}
