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
	"termpilot/internal/shell/journal"
	"termpilot/internal/shell/keys"
	"termpilot/internal/state/store"
	"termpilot/internal/testkit/faketerm"
	"termpilot/internal/testkit/rig"
	"termpilot/terminal"
)

// The simulation puts several callers and a person at one fake terminal. A seed
// chooses the backend, the shell, how slow each is, what everyone does, and which
// callers die. The person also enters lines that are kept off the record. Whatever it chooses:
//
//   - a result has the output and the exit code of the command that it names, and of no other
//   - a wait is for the command that its caller means
//   - every line of a command that is done has been returned, or the caller has been told that some is missed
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

// leastPersonsCode divides the exit codes of the person's commands from the callers'.
const leastPersonsCode = 140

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

// An outcome is what one call returned.
type outcome struct {
	command string // that it was to run, if any
	meant   string // the id of the command that a wait should be for, if its caller knows
	// before is the output that the caller had by then, from the cursor that it gave. isPartial is set if that was not all.
	before    string
	isPartial bool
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
		backend, slowScreen := pick(s, "pty", "tmux", "iterm"), pick(s, 0, 0, 40, 900)
		if backend != "pty" && hasPerson { // nothing marks the person's commands there, so the screen must not be whole commands behind
			slowScreen = min(slowScreen, 20)
		}
		if slowScreen > 0 {
			d.machine.LineDelay = func() time.Duration { return s.upTo(slowScreen) }
		}
		d.machine.IgnoresRepeats = s.oneIn(2)
		d.machine.BeforeCall = func(ctx context.Context, call faketerm.Call) error {
			time.Sleep(s.upTo(slowBackend))
			return s.beforeCall(ctx, call)
		}
		d.machine.AfterCall = func(ctx context.Context, _ faketerm.Call) error {
			time.Sleep(s.upTo(slowBackend))
			mayDie(ctx)
			return nil
		}
		s.term = d.theirs(backend, terminal.Spec{Shell: pick(s, "bash", "zsh")})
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
		time.Sleep(20 * time.Second) // for the last command to end, and be shown
		s.readCommands(s.Context(), s.core)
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

var tagInOutput = regexp.MustCompile(`(?m)^\w+-\d+\.\d$`)

// newCommand returns a command that prints lines of its own, and may take a while.
func (s *simulation) newCommand(code int) string {
	seconds := pick(s, "0", "0", "0.05", "0.6")
	s.mu.Lock()
	defer s.mu.Unlock()
	s.lastTag++
	return fmt.Sprintf("echo agent-%[1]d.1; sleep %[2]s; echo agent-%[1]d.2; echo agent-%[1]d.3; (exit %[3]d)", s.lastTag, seconds, code)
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
	const longestCall = 30 * time.Second // a wait for the typing lock, and then for the command
	core, last := s.newCore(), new(outcome)
	for range 4 {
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
			s.call(ctx, core, last)
		})
		select {
		case <-ended:
		case <-time.After(longestCall):
			s.fault("a call did not end within %v", longestCall)
		}
		cancel()
	}
}

// call makes one call. last is the caller's latest result, which it replaces.
func (s *simulation) call(ctx context.Context, core *control.Controller, last *outcome) {
	var o outcome
	previous := *last
	*last = outcome{} // in case the caller dies
	wait := control.WaitRequest{Terminal: s.id, WaitSeconds: pick(s, 0, 0.2, 2, 2)}
	switch roll, isRunning := s.roll(12), previous.Status == control.Running && previous.CommandID != ""; {
	case roll == 0:
		_, _ = core.Stop(ctx, control.StopRequest{Terminal: s.id, WaitSeconds: wait.WaitSeconds})
		return
	case roll == 1:
		s.readCommands(ctx, core)
		*last = previous
		last.command = "" // it may now have been told of that one's end
		return
	case roll < 7 && isRunning:
		wait.Since, o.meant = previous.Cursor, previous.CommandID
		o.before, o.isPartial = previous.before+"\n"+previous.Output, previous.isPartial || previous.Missed
	case roll < 9 && isRunning && previous.command != "":
		o.meant = previous.CommandID
	case roll < 4 && previous.CommandID != "":
		wait.Command, o.meant = previous.CommandID, previous.CommandID
	case roll < 5:
		wait.Since, o.isPartial = previous.Cursor, true
	case roll < 6:
		o.isPartial = true // it may come upon the person's command halfway
	default:
		o.command = s.newCommand(1 + s.roll(90))
	}
	if o.command == "" {
		o.Progress, o.err = core.Wait(ctx, wait)
	} else {
		o.Progress, o.err = core.Run(ctx, control.RunRequest{Terminal: s.id, Command: o.command, WaitSeconds: wait.WaitSeconds})
	}
	*last = o
	s.keep(o)
}

func (s *simulation) keep(o outcome) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.calls = append(s.calls, o)
}

// readCommands reads the output of each command on record.
func (s *simulation) readCommands(ctx context.Context, core *control.Controller) {
	listed, _ := core.Commands(ctx, control.CommandsRequest{Terminal: s.id, Limit: 5}) // it may be cancelled
	for _, c := range listed.Commands {
		if r, err := core.Read(ctx, control.ReadRequest{Terminal: s.id, Command: c.ID}); err == nil {
			s.keep(outcome{Progress: control.Progress{CommandID: c.ID, Output: r.Text, ExitCode: r.ExitCode, By: r.By, Missed: r.Missed}})
		}
	}
}

// person enters a few commands, each in two bursts, so that calls also meet a half-typed line.
// Some are private, and some repeat the one before. Each prints other lines and has another code all the same.
func (s *simulation) person() {
	for range 3 {
		command := fmt.Sprintf("%sn=$((n+1)); echo person-$n.1; sleep %s; echo person-$n.2; (exit $((n+%d)))",
			pick(s, "", "", " "), pick(s, "0", "0", "0.6"), leastPersonsCode)
		half := 2 + s.roll(len(command)-2)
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
	entered := slices.IndexFunc(history, func(ran faketerm.Ran) bool { return o.command != "" && strings.Contains(ran.Line, o.command) })
	named := slices.IndexFunc(history, func(ran faketerm.Ran) bool { return o.CommandID != "" && ran.ID == o.CommandID })
	switch {
	case entered >= 0 && history[entered].Line != o.command:
		s.fault("%q was joined to other keys: %q", o.command, history[entered].Line)
	case o.err != nil:
		if entered >= 0 && !strings.Contains(o.err.Error(), "been typed") {
			s.fault("%q ran, but its caller was told: %v", o.command, o.err)
		}
	case o.command != "" && named != entered, o.meant != "" && o.CommandID != o.meant && (o.CommandID != "" || o.before == ""):
		s.fault("a result is for the wrong command: %+v", o)
	case named >= 0:
		s.checkResult(o, history[named])
	case o.ExitCode != nil && (o.CommandID == "" || *o.ExitCode != 130): // Ctrl-C may cancel a line before it runs
		s.fault("a result has the exit code %d, of no command that ran: %+v", *o.ExitCode, o)
	case o.CommandID != "" && tagInOutput.MatchString(o.Output):
		s.fault("a command that never ran has output: %+v", o)
	}
}

func (s *simulation) checkResult(o outcome, ran faketerm.Ran) {
	printed := tagInOutput.FindAllString(ran.Output, -1)
	isForeign := func(line string) bool { return !slices.Contains(printed, line) }
	isLost := func(line string) bool {
		return !strings.Contains(strings.ReplaceAll(o.before+o.Output, "\n", ""), line)
	}
	switch {
	case (o.By == control.ByPerson) == (strings.Contains(ran.Line, "agent") || ran.Line == "true"):
		s.fault("%q was put down to the wrong one of the person and an agent: %+v", ran.Line, o)
	case o.ExitCode != nil && *o.ExitCode != ran.ExitCode:
		s.fault("%q ended with %d, but its caller was told %d", ran.Line, ran.ExitCode, *o.ExitCode)
	case slices.ContainsFunc(tagInOutput.FindAllString(o.Output, -1), isForeign):
		s.fault("%+v was given another's output: %+v", ran, o)
	case o.ExitCode != nil && !o.Missed && !o.isPartial && slices.ContainsFunc(printed, isLost):
		s.fault("%+v has lost a line: %+v", ran, o)
	}
}
