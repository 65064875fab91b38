package control_test

import (
	"context"
	"flag"
	"fmt"
	"math/rand/v2"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"termpilot/internal/control"
	"termpilot/internal/faketerm"
	"termpilot/internal/journal"
	"termpilot/internal/keys"
	"termpilot/internal/rig"
	"termpilot/internal/store"
	"termpilot/terminal"
)

// The simulation puts several callers and a person at one fake terminal. A seed
// chooses the backend, the shell, how slow each is, what everyone does, and which
// callers die. Three things must hold whatever it chooses:
//
//   - no result is credited to the wrong command
//   - no text is typed unless a shell is at its prompt
//   - every call ends

var (
	seeds   = flag.Uint64("seeds", 500, "how many seeds the simulation tries")
	oneSeed = flag.Uint64("seed", 0, "the only seed for the simulation to try")
)

func TestSimulation(t *testing.T) {
	first, last := uint64(1), *seeds
	if testing.Short() {
		last /= 20
	}
	if *oneSeed != 0 {
		first, last = *oneSeed, *oneSeed
	}
	shards := uint64(runtime.GOMAXPROCS(0))
	for shard := range shards {
		t.Run(fmt.Sprint("shard ", shard), func(t *testing.T) {
			t.Parallel()
			for seed := first + shard; seed <= last && !t.Failed(); seed += shards {
				if faults := simulate(t, seed); faults != "" {
					t.Errorf("repeat with -run TestSimulation -seed %d\n%s", seed, faults)
				}
			}
		})
	}
}

// personsCode is the exit code of all the person's commands, and of none of the callers'.
const personsCode = 99

type simulation struct {
	*term
	// An impatient person types at any moment, once the shell has the hook. Until then
	// termpilot has to type a line of its own, and only a patient person keeps clear of that.
	impatient bool

	mu      sync.Mutex
	dice    *rand.Rand
	calls   []outcome
	faults  []string
	actors  sync.WaitGroup
	lastTag int
}

// An outcome is what one call returned. command is empty for a wait.
type outcome struct {
	command string
	control.Progress
	err error
}

// simulate returns what went wrong under a seed, or "".
func simulate(t *testing.T, seed uint64) (faults string) {
	atDesk(t, func(d *desk) {
		s := &simulation{dice: rand.New(rand.NewPCG(seed, 0))}
		hasPerson := !s.oneIn(4)
		d.machine.Mac = s.oneIn(2)
		slowPrompt, slowKeys, slowBackend := pick(s, 0, 0, 30, 400), pick(s, 0, 0, 5, 150), pick(s, 1, 5, 80)
		d.machine.PromptDelay = func() time.Duration { return s.upTo(slowPrompt) }
		d.machine.KeyDelay = func() time.Duration { return s.upTo(slowKeys) }
		d.machine.BeforeCall = func(ctx context.Context, call faketerm.Call) error {
			time.Sleep(s.upTo(slowBackend))
			return s.beforeCall(ctx, call)
		}
		d.machine.AfterCall = func(ctx context.Context, _ faketerm.Call) error {
			time.Sleep(s.upTo(slowBackend))
			mayDie(ctx)
			return nil
		}
		s.term = d.theirs(pick(s, "pty", "tmux", "iterm"), terminal.Spec{Shell: pick(s, "bash", "zsh")})
		if s.impatient = s.oneIn(2); s.impatient {
			s.run("true")
		}

		for range pick(s, 1, 2, 3) {
			s.actors.Go(s.caller)
		}
		if hasPerson {
			s.actors.Go(s.person)
		}
		s.actors.Wait()
		time.Sleep(5 * time.Second) // for the last command to end
		for _, call := range s.calls {
			s.checkCredit(call)
		}
		if len(s.faults) > 0 {
			faults = fmt.Sprintf("%s\nThe screen of %s:\n%s", strings.Join(s.faults, "\n"), s.id, s.screen.Text())
		}
	})
	return faults
}

func (s *simulation) roll(n int) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.dice.IntN(n)
}

func (s *simulation) oneIn(n int) bool { return s.roll(n) == 0 }

func pick[T any](s *simulation, choices ...T) T { return choices[s.roll(len(choices))] }

// upTo returns a time of up to ms milliseconds. It is random to the nanosecond,
// so that no two goroutines wake together and a seed always gives the same order.
func (s *simulation) upTo(ms int) time.Duration {
	return time.Duration(1 + s.roll(1000+ms*int(time.Millisecond)))
}

func (s *simulation) fault(format string, args ...any) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.faults = append(s.faults, fmt.Sprintf(format, args...))
}

var (
	tagInOutput = regexp.MustCompile(`(?m)^\w+-\d+$`)
)

// newCommand returns a command that prints a tag of its own, and may take a while.
func (s *simulation) newCommand(who string, code int) string {
	seconds := pick(s, "0", "0", "0.05", "0.6")
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastTag++
	return fmt.Sprintf("echo %s-%d; sleep %s; (exit %d)", who, s.lastTag, seconds, code)
}

// stepsLeft is the key of a context value, an *int, that counts down the uses of a backend until the caller dies.
type stepsLeft struct{}

// mayDie ends the calling goroutine if its time has come. As when a process is killed, its locks are released and it tidies nothing.
func mayDie(ctx context.Context) {
	if left, mortal := ctx.Value(stepsLeft{}).(*int); mortal {
		if *left--; *left == 0 {
			runtime.Goexit()
		}
	}
}

func (s *simulation) beforeCall(ctx context.Context, call faketerm.Call) error {
	mayDie(ctx)
	// The hook's key may cross with the person's Enter. It does nothing then.
	if call.Keys != "" && call.Keys != keys.CtrlC && (call.Keys != journal.Key || !s.impatient) && !s.screen.AtPrompt() {
		s.fault("%q was typed into a busy terminal", call.Keys)
	}
	return nil
}

// caller makes a few calls, each of which may be cancelled or killed partway.
func (s *simulation) caller() {
	const longestCall = 20 * time.Second // a wait for the typing lock, and then for the command
	core := s.newCore()
	for range 3 {
		time.Sleep(s.upTo(700))
		ctx, cancel := context.WithCancel(s.Context())
		switch s.roll(8) {
		case 0:
			time.AfterFunc(s.upTo(300), cancel)
		case 1:
			ctx = context.WithValue(ctx, stepsLeft{}, new(1+s.roll(16)))
		}
		ended := make(chan struct{})
		s.actors.Go(func() {
			defer close(ended)
			s.call(ctx, core)
		})
		select {
		case <-ended:
		case <-time.After(longestCall):
			s.fault("a call did not end within %v", longestCall)
		}
		cancel()
	}
}

func (s *simulation) call(ctx context.Context, core *control.Controller) {
	var o outcome
	switch seconds := pick(s, 0, 0.2, 2, 2); s.roll(8) {
	case 0:
		_, _ = core.Stop(ctx, control.StopRequest{Terminal: s.id, WaitSeconds: seconds})
		return
	case 1, 2:
		o.Progress, o.err = core.Wait(ctx, control.WaitRequest{Terminal: s.id, WaitSeconds: seconds})
	default:
		o.command = s.newCommand("agent", 1+s.roll(90))
		o.Progress, o.err = core.Run(ctx, control.RunRequest{Terminal: s.id, Command: o.command, WaitSeconds: seconds})
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = append(s.calls, o)
}

// person enters a few commands, each in two bursts, so that calls also meet a half-typed line.
func (s *simulation) person() {
	for range 2 {
		command := s.newCommand("person", personsCode)
		half := 1 + s.roll(len(command)-1)
		time.Sleep(s.upTo(1000))
		if s.personBurst(command[:half], "$") {
			time.Sleep(s.upTo(400))
			s.personBurst(command[half:]+keys.Enter, "")
		}
	}
}

// personBurst types keys if the screen ends with prompt, and reports whether it did.
// A patient person waits for their turn and for the shell.
func (s *simulation) personBurst(keys, prompt string) bool {
	if s.impatient {
		s.screen.Type(keys)
		return true
	}
	unlock, err := store.New(s.home.Terminals()).LockTyping(s.Context(), s.id)
	rig.Must(s, err)
	defer unlock()
	awaitShell := func() {
		for s.screen.HasUnreadKeys() {
			time.Sleep(s.upTo(20))
		}
	}
	awaitShell()
	if !s.screen.AtPrompt() || !strings.HasSuffix(s.screen.Text(), prompt) {
		return false
	}
	s.screen.Type(keys)
	awaitShell()
	return true
}

// checkCredit compares what a call was told with what the shell really ran.
func (s *simulation) checkCredit(o outcome) {
	history := s.screen.History()
	tags := tagInOutput.FindAllString(o.Output, -1)
	own := slices.IndexFunc(history, func(ran faketerm.Ran) bool {
		if o.command == "" { // a wait follows whichever command was the last, so its output says which that was
			return len(tags) > 0 && strings.HasPrefix(ran.Line, "echo "+tags[0]+";")
		}
		return strings.Contains(ran.Line, o.command)
	})
	switch {
	case o.command != "" && own >= 0 && history[own].Line != o.command:
		s.fault("%q was joined to other keys: %q", o.command, history[own].Line)
	case o.err != nil:
		if own >= 0 && !strings.Contains(o.err.Error(), "been typed") {
			s.fault("%q ran, but its caller was told: %v", o.command, o.err)
		}
	case o.ExitCode == nil:
	case *o.ExitCode == personsCode && o.By != control.ByPerson, o.By == control.ByPerson && strings.Contains(o.Output, "agent-"):
		s.fault("a command was put down to the wrong one of the person and an agent: %+v", o)
	case own < 0:
		if o.command != "" && *o.ExitCode != 130 { // Ctrl-C may cancel a line before it runs
			s.fault("%q never ran, but has an exit code: %+v", o.command, o)
		}
	case *o.ExitCode != history[own].ExitCode:
		s.fault("%q ended with %d, but its caller was told %d", history[own].Line, history[own].ExitCode, *o.ExitCode)
	case len(tags) != 1 || !strings.HasPrefix(history[own].Line, "echo "+tags[0]+";"):
		s.fault("%q was given the output %q", history[own].Line, o.Output)
	}
}
