//go:build unix

package iterm

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"termpilot/internal/problem"
	"termpilot/internal/shell/keys"
	"termpilot/procs"
	"termpilot/terminal"
)

// Broadcast Input copies what AppleScript types to other sessions of the same window, and AppleScript
// cannot ask whether it is on. So termpilot types one character, looks for it in those sessions, and erases it.

const (
	// trialKey does as little as any key can. It is no command in less, and in vim it starts one that Backspace cancels.
	trialKey = "`"
	// arrivalTime is how long a key may take to reach a program, and its echo to reach the screen.
	arrivalTime = 100 * time.Millisecond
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

// A trial finds out whether keys for one session reach others.
type trial struct {
	scripts    *scriptTransport
	target     terminal.Info
	neighbours []*neighbour
}

// CheckNotBroadcast implements [terminal.Broadcaster].
func (b *Backend) CheckNotBroadcast(ctx context.Context, id string) error {
	t, err := newTrial(ctx, b.scripts, id)
	if err != nil || len(t.neighbours) == 0 {
		return err
	}
	ctx = context.WithoutCancel(ctx) // the key must be erased
	const rounds = 2                 // the person's own keys may fall in step with one
	for range rounds {
		if err := t.try(ctx); err != nil || !t.anyTookKey() {
			return err
		}
	}
	if slices.ContainsFunc(t.neighbours, func(n *neighbour) bool { return n.strikes == rounds }) {
		return errBroadcast(id)
	}
	return nil
}

func newTrial(ctx context.Context, scripts *scriptTransport, id string) (*trial, error) {
	listed, err := scripts.list(ctx)
	if err != nil {
		return nil, goneIfAbsent(err)
	}
	i := slices.IndexFunc(listed, func(info terminal.Info) bool { return info.ID == id })
	if i < 0 {
		return nil, terminal.ErrGone
	}
	t := &trial{scripts: scripts, target: listed[i]}
	for _, info := range listed {
		if info.Window != t.target.Window || info.ID == id {
			continue
		}
		n := &neighbour{Info: info, tty: procs.Native{}.Device(info.TTY)}
		modes, isKnown := procs.Native{}.Modes(n.tty)
		if modes.Canonical && !modes.Echo {
			return nil, errMayBroadcast(id, "is hiding what is typed, as for a password")
		}
		n.takesKeys = isKnown && !modes.Canonical
		n.isWatched = !n.takesKeys || info.Tab == t.target.Tab || info.Focused
		t.neighbours = append(t.neighbours, n)
	}
	return t, nil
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
	wasDropped, err := t.press(ctx, trialKey)
	if err != nil {
		return err
	}
	for _, n := range t.neighbours {
		n.tookKey = tookKey(n)
	}
	isShown, err := t.showsKey(ctx, before)
	if wasDropped && !isShown && err == nil && !t.anyTookKey() { // there is nothing to erase
		return nil
	}

	tookErase := t.watchKeys()
	if _, eraseErr := t.press(ctx, keys.Backspace); isShown {
		return errBroadcast(t.target.ID)
	} else if err != nil || eraseErr != nil || !t.anyTookKey() {
		return errors.Join(err, eraseErr)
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

// press types a key into the target, and gives it time to arrive. A program there that takes single keys
// would act on it, so its tty is made to drop it. A tty that collects lines holds it until it is erased.
func (t *trial) press(ctx context.Context, key string) (wasDropped bool, err error) {
	tty := procs.Native{}.Device(t.target.TTY)
	if modes, isKnown := (procs.Native{}).Modes(tty); isKnown && !modes.Canonical {
		undo, err := procs.DropKey(tty, key[0])
		if err != nil {
			return false, fmt.Errorf("cannot check for Broadcast Input: %w", err)
		}
		defer undo()
		wasDropped = true
	}
	defer time.Sleep(arrivalTime)
	return wasDropped, t.scripts.send(ctx, SessionID(t.target.ID), key)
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

// showsKey reads the neighbours' screens again, and reports whether any has gained the trial key.
func (t *trial) showsKey(ctx context.Context, before []terminal.Text) (bool, error) {
	if t.lags(before, "") {
		time.Sleep(hiddenLag)
	}
	after, err := t.readScreens(ctx)
	return slices.ContainsFunc(after, func(now terminal.Text) bool {
		i := slices.IndexFunc(before, func(was terminal.Text) bool { return was.Info.ID == now.Info.ID })
		return i >= 0 && gainsKey(before[i].Lines, now.Lines)
	}), err
}

// gainsKey reports whether a text has a new line with one more trial key than an old one, or with
// an odd number of them. Programs print that character too, but in pairs, as in "cannot find `x`".
func gainsKey(before, after []string) bool {
	rest := strings.NewReplacer(trialKey, "", " ", "")
	old, keysIn := map[string]int{}, map[string]int{}
	for _, line := range before {
		old[line]++
		keysIn[rest.Replace(line)] = strings.Count(line, trialKey)
	}
	return slices.ContainsFunc(after, func(line string) bool {
		old[line]--
		count := strings.Count(line, trialKey)
		return old[line] < 0 && (count%2 == 1 || count == keysIn[rest.Replace(line)]+1)
	})
}

const turnOnAPI = "turn on iTerm2's Settings > General > Magic > Enable Python API, through which nothing is broadcast"

func errBroadcast(id string) error {
	return problem.New(problem.Busy, "keys for %s %w, since iTerm2's Broadcast Input is on", problem.ID(id), terminal.ErrBroadcast).
		Then(problem.Say("ask the person to turn that off or to "+turnOnAPI), problem.Open)
}

// errMayBroadcast is the refusal if no trial is possible. why says what another session does that prevents it.
func errMayBroadcast(id, why string) error {
	const format = "if iTerm2's Broadcast Input is on, keys for %s %w. That cannot be checked while another in its window %s"
	return terminal.Unsent(problem.New(problem.Busy, format, problem.ID(id), terminal.ErrBroadcast, why).
		Then(problem.Say("try again later"), problem.Say("ask the person to "+turnOnAPI)))
}
