package detect

import (
	"cmp"
	"slices"
	"testing"
	"time"

	"termpilot/terminal"
)

const ms = time.Millisecond

// A scene is a terminal that a [Waiter] is tried on, and the row of a table.
type scene struct {
	cause     Cause // RanCommand if empty
	abilities Abilities
	command   *Command
	pattern   bool
	quiet     time.Duration
	limit     time.Duration // of the wait; 30 s if zero

	// The terminal as it is from the start. A call that typed saw an empty prompt last.
	process Process
	screen  Screen
	answers Answers // what each question would be answered
	awaited Awaited
	known   Question
	sent    Sent
	// unstarted is set while the shell has printed no start marker.
	unstarted bool
	// later, if set, changes the terminal as time goes by.
	later func(s *scene, waited time.Duration)

	want    Outcome
	rule    Rule          // that ends the wait
	passes  []Rule        // some that fire on the way
	after   time.Duration // how long the wait takes, give or take a poll
	slack   time.Duration // how much longer it may take, if not 300 ms
	exactly *Result       // if set, the whole result
	reads   int           // if set, the most reads of the screen
}

// play waits on the scene under a clock of its own, and returns the last step, all the rules that fired, and the time taken.
func (s scene) play() (last Step, fired []Rule, waited time.Duration, reads int) {
	s.cause = cmp.Or(s.cause, RanCommand)
	o := Observation{At: start, Abilities: s.abilities, Process: s.process, Screen: s.screen, Command: s.command, Known: s.known}
	if s.cause == RanCommand || s.cause == SentToCommand {
		o.Process, o.Screen = atPrompt, shows("~$")
	}
	if s.sent.Process.PID != 0 {
		o.Process, o.Screen = s.sent.Process, s.sent.Screen
	}
	if s.pattern {
		o.Answers.Pattern = Unmatched
	}
	w := NewWaiter(s.cause, start.Add(cmp.Or(s.limit, 30*time.Second)), o)
	w.QuietFor, w.Sent = s.quiet, s.sent
	shown, printedAt, stale := s.screen, start, s.screen
	for {
		step := w.Next(o)
		if fired = append(fired, step.Rule); step.Action == Return {
			return step, fired, o.At.Sub(start), reads
		}
		wakeAt := o.At.Add(max(step.Gather, 0) + max(step.Limit, 0))
		isNew := step.Action == AwaitChange && step.Gather == 0 && !s.screen.sameTextAs(o.Screen)
		for woken := isNew; !woken; woken = o.At.Equal(wakeAt) || step.Action == AwaitChange && !s.screen.sameTextAs(shown) {
			if o.At = o.At.Add(min(wakeAt.Sub(o.At), 150*ms)); s.later != nil {
				s.later(&s, o.At.Sub(start))
			}
		}
		if !s.screen.sameTextAs(shown) {
			stale, shown, printedAt = shown, s.screen, o.At
		}
		o.Command, o.Awaited = s.command, s.awaited
		if s.abilities.Notifies || step.Action == Sleep {
			o.LastOutput = printedAt
		}
		switch step.Action {
		case ReadProcess:
			o.Process, o.ProcessAt, o.LastOutput = s.process, o.At, printedAt
		case CheckRest:
			o.Process, o.ProcessAt, o.Answers.Rest, o.Answers.OutputLags = s.process, o.At, s.answers.Rest, s.answers.OutputLags
		case ReadScreen, AwaitChange:
			o.Screen, o.LastOutput = s.screen, printedAt
			if reads++; o.At.Sub(printedAt) < s.abilities.Lag {
				o.Screen = stale
			}
		case TryPattern, TryPatternAfterEnd:
			o.Answers.Pattern = cmp.Or(s.answers.Pattern, Unmatched)
		case ListJobs:
			o.Answers.HasJobs = s.answers.HasJobs
		case CheckOutputBegun:
			o.Answers.OutputBegun = o.Screen.Text.End > 1
		case CheckStarted:
			o.Answers.Started = !s.unstarted
		case CheckEndShown:
			o.Answers.EndShown = s.answers.EndShown
		case AskExitCode:
			o.Answers.Asked = s.answers.Asked
		}
	}
}

// at returns a change that is made once some time has passed.
func at(when time.Duration, change func(*scene)) func(*scene, time.Duration) {
	return func(s *scene, waited time.Duration) {
		if waited >= when {
			change(s)
		}
	}
}

func check(t *testing.T, scenes map[string]scene) {
	t.Helper()
	for name, s := range scenes {
		slack := cmp.Or(s.slack, 300*ms)
		last, fired, waited, reads := s.play()
		if last.Result.Outcome != s.want || last.Rule != s.rule || waited < s.after || waited > s.after+slack {
			t.Errorf("%s: got %q by %s after %v; want %q by %s after %v", name, last.Result.Outcome, last.Rule, waited, s.want, s.rule, s.after)
		}
		for _, rule := range s.passes {
			if !slices.Contains(fired, rule) {
				t.Errorf("%s: %s did not fire", name, rule)
			}
		}
		if s.exactly != nil && last.Result != *s.exactly {
			t.Errorf("%s: got %+v, want %+v", name, last.Result, *s.exactly)
		}
		if s.reads > 0 && reads > s.reads {
			t.Errorf("%s: the screen was read %d times, and %d would do", name, reads, s.reads)
		}
		if code := last.Result.ExitCode; code != nil && s.want != Finished && s.want != ShellEnded {
			t.Errorf("%s: got the exit code %d, which nothing reported", name, *code)
		}
	}
}

var (
	running  = command(Hook, NotInForeground)
	finished = command(Hook, InForeground, ended)
	building = shows("~$ make\ncc main.c")
)

func finishes(s *scene) { s.command, s.process, s.screen = finished, atPrompt, shows("~$ make\n~$") }

func TestWaitForReportedEnd(t *testing.T) {
	done := &Result{Outcome: Finished, ExitCode: finished.ExitCode, AtPrompt: true}
	endedAs := func(ending Ending) *Command {
		return &Command{Tracking: Hook, Shell: InForeground, Ended: true, Ending: ending}
	}
	exited := shows("~$ exit 7")
	exited.Text.Info = terminal.Info{Exited: true, ExitCode: new(7)}

	check(t, map[string]scene{
		"a quick command": {
			command: running, later: at(ms, finishes),
			want: Finished, rule: "end-reported", passes: []Rule{"screen-cannot-matter-yet", "end-is-new"}, exactly: done,
		},
		"a build": {
			command: running, process: compiler, screen: building, later: at(10*time.Second, finishes), abilities: Abilities{Wakes: true},
			want: Finished, rule: "end-reported", passes: []Rule{"process-is-due", "surely-running"}, after: 10 * time.Second, exactly: done,
		},
		"macOS: a silent build in iTerm2": {
			command: running, process: onMac(compiler), screen: building, later: at(10*time.Second, finishes), abilities: Abilities{Costly: true},
			want: Finished, rule: "end-reported", passes: []Rule{"process-became-stable", "no-sign-of-question"}, after: 10 * time.Second, reads: 2,
		},
		"macOS: a line every second or two, in iTerm2": {
			command: running, process: onMac(compiler), abilities: Abilities{Costly: true}, limit: 20 * time.Second,
			later: func(s *scene, waited time.Duration) {
				s.screen = shows("~$ make\n" + waited.Truncate(1500*ms).String())
			},
			want: StillRunning, rule: "time-up", after: 20 * time.Second, reads: 5,
		},
		"a build that outlasts the wait": {
			command: running, process: compiler, screen: building, limit: 5 * time.Second,
			want: StillRunning, rule: "time-up", passes: []Rule{"last-read"}, after: 5 * time.Second, reads: 1,
		},
		"the caller died before the shell took its request": {
			cause: WatchesCommand, command: command(Hook, InForeground, unclaimed), later: at(0, func(s *scene) { s.command = endedAs(NeverRan) }),
			want: NotRun, rule: "shell-never-ran-it", passes: []Rule{"request-is-unanswered"},
		},
		"exec, into a shell that has the hook too": {command: endedAs(Replaced), want: ShellReplaced, rule: "new-shell-reported"},
		"the hook missed the end":                  {command: endedAs(Unreported), want: NoExitCode, rule: "shell-went-on-without-report"},
		"exit": {
			command: running, process: Process{Role: Ended}, screen: exited, abilities: Abilities{Wakes: true},
			want: ShellEnded, rule: "backend-saw-shell-end", exactly: &Result{Outcome: ShellEnded, ExitCode: exited.Text.Info.ExitCode},
		},
		"macOS: exit in an iTerm2 session that stays open": {
			command: command(Hook, Gone), screen: shows("~$ exit\nSession ended"),
			want: ShellEnded, rule: "shell-process-gone", after: 2 * StableFor,
		},
	})
}

func TestWaitForPattern(t *testing.T) {
	matches := func(s *scene) { s.answers.Pattern = Found }
	server := command(Hook, InForeground, ended, backgrounds)

	check(t, map[string]scene{
		"it comes later": {
			command: running, pattern: true, process: compiler, screen: building, later: at(time.Second, matches),
			want: PatternFound, rule: "pattern-matched", passes: []Rule{"only-screen-tells", "pattern-is-due"}, after: time.Second,
			exactly: &Result{Outcome: PatternFound},
		},
		"a notification tells of it": {
			command: running, pattern: true, process: compiler, screen: building, abilities: Abilities{Notifies: true},
			later: at(4500*ms, func(s *scene) { s.screen, s.answers.Pattern = shows("~$ make\nready"), Found }),
			want:  PatternFound, rule: "pattern-matched", after: 4500 * ms, reads: 6,
		},
		"no notification tells of it": {
			command: running, pattern: true, process: compiler, screen: building, abilities: Abilities{Notifies: true}, later: at(4500*ms, matches),
			want: PatternFound, rule: "pattern-matched", passes: []Rule{"notification-may-be-lost"}, after: 5 * time.Second, reads: 6,
		},
		"it is there already": {
			cause: WatchesCommand, command: running, pattern: true, process: compiler, screen: building, answers: Answers{Pattern: Found},
			want: PatternFound, rule: "pattern-matched", passes: []Rule{"pattern-may-be-there"}, reads: 1,
		},
		"the command ends first": {
			command: running, pattern: true, process: compiler, screen: building, later: at(time.Second, finishes),
			want: Finished, rule: "end-reported", after: time.Second,
		},
		"a dev server listens for keys while it starts": {
			command: running, pattern: true, process: devServer, screen: building, later: at(3*time.Second, matches),
			want: PatternFound, rule: "pattern-matched", passes: []Rule{"server-may-listen-for-keys"}, after: 3 * time.Second,
		},
		"a background job prints it": {
			command: server, pattern: true, process: atPrompt, screen: shows("~$ serve &\n~$"), answers: Answers{HasJobs: true}, later: at(2*time.Second, matches),
			want: PatternFound, rule: "pattern-matched", passes: []Rule{"command-may-have-left-job", "job-may-yet-print"}, after: 2 * time.Second,
			exactly: &Result{Outcome: PatternFound, PastEnd: true},
		},
		"the background job ends without it": {
			command: server, pattern: true, process: atPrompt, screen: shows("~$ serve &\n~$"), answers: Answers{HasJobs: true},
			later: at(2*time.Second, func(s *scene) { s.answers.HasJobs = false }),
			want:  Finished, rule: "end-reported", passes: []Rule{"job-may-have-printed"}, after: 2 * time.Second,
		},
		"nothing runs, and it never comes": {
			cause: WatchesTerminal, pattern: true, process: atPrompt, screen: shows("~$"), limit: 2 * time.Second,
			want: NothingRunning, rule: "time-up-at-prompt", passes: []Rule{"pattern-may-yet-come"}, after: 2 * time.Second,
		},
	})
}

func TestWaitForInput(t *testing.T) {
	redraws := func(s *scene, waited time.Duration) { s.screen = fullScreen("top " + waited.String()) }
	asked := shows("~$ sudo ls\nPassword:")
	wakes := Abilities{Wakes: true}
	const lag = 1100 * ms

	check(t, map[string]scene{
		"a REPL": {
			command: running, process: repl, screen: shows("~$ python\n>>>"), abilities: wakes,
			want: WantsKeys, rule: "reads-keys", passes: []Rule{"question-may-be-echo", "only-just-reads-keys"}, after: StableFor,
		},
		"macOS: a REPL": {
			command: running, process: onMac(repl), screen: shows("~$ python\n>>>"),
			want: WantsKeys, rule: "probably-reads-keys", passes: []Rule{"screen-not-stable"}, after: 2 * StableFor,
		},
		"macOS: a menu, or a build that has turned echo off too": {
			command: running, process: onMac(repl), screen: building,
			want: MayWantKeys, rule: "has-long-had-keys-on", passes: []Rule{"may-work-with-keys-on"}, after: UnobservedStableFor,
		},
		"macOS: the same, in a short wait": {
			command: running, process: onMac(repl), screen: building, limit: time.Second,
			want: MayWantKeys, rule: "time-up-with-keys-on", after: time.Second,
		},
		"macOS: a key for that menu": {
			cause: SentToCommand, command: running, process: onMac(repl), screen: building, abilities: wakes,
			want: MayWantKeys, rule: "has-long-had-keys-on", after: StableFor,
		},
		"macOS: stty -icanon in a build": {
			command: running, process: echoing(onMac(repl)), screen: building, later: at(4*time.Second, finishes),
			want: Finished, rule: "end-reported", after: 4 * time.Second,
		},
		"macOS: a password in a tab that lags": {
			command: running, process: onMac(compiler), screen: building, abilities: Abilities{Costly: true, Lag: lag},
			later: at(5*time.Second, func(s *scene) { s.process, s.screen = onMac(readsSecret), asked }),
			want:  WantsSecret, rule: "secret-is-wanted", after: 5*time.Second + StableFor + 3*lag, reads: 4,
		},
		"macOS: a question in a tab that lags": {
			command: running, process: onMac(compiler), screen: building, abilities: Abilities{Notifies: true, Lag: lag},
			later: at(5*time.Second, func(s *scene) { s.screen = shows("~$ make\nGo on? [y/N]") }),
			want:  MayBeAsking, rule: "new-line-reads-as-question", after: 5*time.Second + StableFor + 2*lag,
		},
		"macOS: the reply to keys, in a tab that lags": {
			cause: SentToTerminal, process: onMac(repl), screen: shows(">>>"), abilities: Abilities{Notifies: true, Lag: lag},
			later: at(ms, func(s *scene) { s.screen = shows(">>> 1\n1\n>>>") }),
			want:  WantsKeys, rule: "probably-reads-keys", after: StableFor + 2*lag,
		},
		"macOS: a password that the person has yet to type": {
			cause: WatchesCommand, command: command(Hook, NotInForeground, func(c *Command) { c.SecretPromptAt = asked.Text.End }),
			process: onMac(readsSecret), screen: asked, limit: 3 * time.Second,
			want: WantsSecret, rule: "time-up-at-secret", after: 3 * time.Second,
		},
		"macOS: a nested dash": {
			command: command(Hook, BehindNested), process: onMac(dash), screen: shows("~$ dash\n$"), abilities: wakes,
			want: NestedShell, rule: "unobserved-nested-shell-shows-prompt", after: StableFor,
		},
		"macOS: top": {
			command: running, process: onMac(repl), later: redraws, abilities: wakes,
			want: WantsKeys, rule: "has-long-read-keys", after: AnimatedStableFor,
		},
		"macOS: a question after a long silence": {
			command: running, process: onMac(compiler), screen: building, later: at(5*time.Second, func(s *scene) { s.screen = shows("~$ make\nGo on? [y/N]") }),
			want: MayBeAsking, rule: "new-line-reads-as-question", passes: []Rule{"output-has-paused"}, after: 5*time.Second + OutputLull + StableFor,
		},
		"macOS: a command that ends in a colon": {
			command: running, process: onMac(compiler), screen: shows("~$ scp file far:"), limit: 3 * time.Second,
			want: StillRunning, rule: "time-up", after: 3 * time.Second,
		},
		"macOS: a question that the caller has seen": {
			cause: WatchesCommand, command: running, process: onMac(compiler), screen: shows("~$ make\nGo on?"), limit: 3 * time.Second,
			want: StillRunning, rule: "time-up", after: 3 * time.Second,
		},
		"a silent command behind ssh": {
			command: command(Markers, InForeground), process: ssh, screen: shows("far$ make\ncc"), limit: 3 * time.Second,
			want: StillRunning, rule: "time-up", after: 3 * time.Second,
		},
		"a password": {
			command: running, process: readsSecret, screen: asked, abilities: wakes,
			want: WantsSecret, rule: "secret-is-wanted", passes: []Rule{"process-not-stable"}, after: StableFor,
		},
		"a password that the person has yet to type": {
			cause: WatchesCommand, command: command(Hook, NotInForeground, func(c *Command) { c.SecretPromptAt = asked.Text.End }),
			process: readsSecret, screen: asked, limit: 3 * time.Second,
			want: WantsSecret, rule: "time-up-at-secret", passes: []Rule{"person-is-typing-secret"}, after: 3 * time.Second,
		},
		"a program whose screen is still changing when time is up": {
			command: running, process: devServer, later: func(s *scene, waited time.Duration) { s.screen = shows("~$ dev\n" + waited.String()) }, limit: time.Second,
			want: WantsKeys, rule: "time-up-at-input", after: time.Second,
		},
		"keys that show nothing": {
			cause: SentToTerminal, process: repl, screen: shows(">>>"),
			want: WantsKeys, rule: "has-long-read-keys", passes: []Rule{"input-has-not-shown"}, after: ReactionLimit,
		},
		"keys for a terminal on another machine": {
			cause: SentToTerminal, screen: shows("$"), later: at(0, func(s *scene) { s.screen = shows("$ ls\nfile") }), abilities: wakes,
			want: NoEvidence, rule: "keys-went-somewhere-unobserved", after: StableFor,
		},
		"a wait on such a terminal": {
			cause: WatchesTerminal, screen: shows("$"), limit: time.Second,
			want: NoEvidence, rule: "time-up-without-evidence", after: time.Second,
		},
	})
}

func TestWaitAtPromptWithoutReport(t *testing.T) {
	silent := func(shell ShellLocation, changes ...func(*Command)) *Command { return command(Hook, shell, changes...) }
	promptIsBack, wakes := shows("~$ make\n~$"), Abilities{Wakes: true}

	check(t, map[string]scene{
		"nothing was entered": {
			cause: WatchesTerminal, process: atPrompt, screen: shows("~$"),
			want: PromptReturned, rule: "idle-without-command", after: PromptStableFor,
		},
		"a line that was sent as keys": {
			cause: SentToCommand, command: command(Untracked, InForeground), process: atPrompt, screen: promptIsBack, abilities: wakes,
			want: PromptReturned, rule: "idle-after-sent-line", after: PromptStableFor, exactly: &Result{Outcome: PromptReturned, AtPrompt: true},
		},
		"a slow shell has yet to take the Enter": {
			command: silent(InForeground), process: atPrompt, screen: shows("~$ make"), later: at(2*time.Second, finishes),
			want: Finished, rule: "end-reported", passes: []Rule{"enter-not-taken-yet"}, after: 2 * time.Second,
		},
		"bash has erased its prompt, and has yet to draw a long line": {
			command: silent(InForeground, func(c *Command) { c.Line = 1 }), process: atPrompt, screen: shows("top"), unstarted: true, later: at(2*time.Second, finishes),
			want: Finished, rule: "end-reported", passes: []Rule{"editor-may-hold-command", "enter-not-taken-yet"}, after: 2 * time.Second,
		},
		"an editor enters a line late, and its start shows before its end": {
			command: silent(InForeground), process: atPrompt, screen: shows("~$ cd src\nmake"), unstarted: true, abilities: wakes,
			later: func(s *scene, waited time.Duration) {
				s.unstarted = waited < time.Second
				at(1200*ms, finishes)(s, waited)
			},
			want: Finished, rule: "end-reported", after: 1200 * ms,
		},
		"an editor has drawn two lines, and never enters them": {
			command: silent(InForeground), process: atPrompt, screen: shows("~$ cd src\nmake"), unstarted: true, abilities: wakes,
			want: NoEvidence, rule: "idle-without-prompt", after: EchoLimit,
		},
		"an rc file removed the hook": {
			command: silent(InForeground), process: atPrompt, screen: promptIsBack, answers: Answers{Asked: true}, later: at(450*ms, finishes), abilities: wakes,
			want: Finished, rule: "end-reported", passes: []Rule{"shell-still-has-exit-code"}, after: 450 * ms,
		},
		"and asking brings no answer": {
			command: silent(InForeground), process: atPrompt, screen: promptIsBack, answers: Answers{Asked: true}, abilities: wakes,
			want: NoExitCode, rule: "prompt-without-report", passes: []Rule{"shell-still-has-exit-code"}, after: 2 * StableFor,
		},
		"and the person has typed since": {
			command: silent(InForeground), process: atPrompt, screen: promptIsBack, abilities: wakes,
			want: NoExitCode, rule: "could-not-ask-exit-code", after: StableFor,
		},
		"a call that only waits never types": {
			cause: WatchesCommand, command: silent(InForeground), process: atPrompt, screen: promptIsBack, abilities: wakes,
			want: NoExitCode, rule: "prompt-without-report", after: StableFor,
		},
		"sudo -i behind ssh": {
			command: command(Markers, InForeground, mayOpenShell), process: ssh, screen: shows("~$ sudo -i\nroot#"), abilities: wakes,
			want: NestedShell, rule: "remote-nested-shell-at-prompt", after: StableFor,
		},
		"the person's command behind ssh": {
			cause: WatchesTerminal, command: command(Markers, InForeground, told), process: ssh, screen: shows("~$ true\n~$ sleep 4"), abilities: wakes,
			later: at(4*time.Second, func(s *scene) { s.screen = shows("~$ true\n~$ sleep 4\n~$") }),
			want:  PromptReturned, rule: "idle-without-command", after: 4*time.Second + StableFor,
		},
		"an editor that never reports": {
			command: command(Markers, InForeground), process: atPrompt, screen: shows("output"), abilities: Abilities{HidesPrompt: true},
			want: NoEvidence, rule: "idle-without-prompt", after: EditorLimit + 100*ms,
		},
		"a nested shell": {
			command: silent(BehindNested), process: atPrompt, screen: shows("~$ zsh\n%"), abilities: wakes,
			want: NestedShell, rule: "nested-shell-at-prompt", after: StableFor,
		},
		"suspend": {
			command: silent(NotInForeground), process: atPrompt, screen: promptIsBack, abilities: wakes,
			want: NoEvidence, rule: "shell-may-be-suspended", after: StableFor,
		},
		"exec zsh in bash": {
			command: silent(Gone), process: atPrompt, screen: promptIsBack, abilities: wakes,
			want: ShellReplaced, rule: "another-shell-took-over", after: StableFor,
		},
		"exec zsh in zsh": {
			command: silent(InForeground, func(c *Command) { c.MayExec = true }), process: atPrompt, screen: promptIsBack, abilities: wakes,
			want: ShellReplaced, rule: "shell-replaced-itself", after: StableFor,
		},
		"Ctrl-C kept fish from entering the line that it had claimed": {
			command: silent(InForeground, func(c *Command) { c.ReadsWithEditor = true }), process: atPrompt, screen: shows("~$"), abilities: wakes,
			want: NoEvidence, rule: "idle-without-prompt", after: EchoLimit,
		},
		"fish's read in a function": {
			command: silent(InForeground, func(c *Command) { c.ReadsWithEditor = true }), process: atPrompt, screen: shows("~$ ask\nname"), abilities: wakes,
			want: WantsKeys, rule: "builtin-reads-with-editor", after: StableFor,
		},
	})
}

func TestQuiet(t *testing.T) {
	printsMore := at(time.Second, func(s *scene) { s.screen = shows("~$ make\ncc main.c\ncc util.c") })
	check(t, map[string]scene{
		"from the start": {
			cause: WatchesCommand, command: running, process: compiler, screen: building, quiet: 2 * time.Second,
			want: Quiet, rule: "no-output-for-long", after: 2 * time.Second,
		},
		"from the last output": {
			cause: WatchesCommand, abilities: Abilities{Wakes: true}, command: running, process: compiler, screen: building, quiet: 2 * time.Second, later: printsMore,
			want: Quiet, rule: "no-output-for-long", after: 3 * time.Second,
		},
		"read at once, however costly": {
			cause: WatchesCommand, abilities: Abilities{Costly: true}, command: running, process: compiler, screen: building, quiet: 5 * time.Second,
			want: Quiet, rule: "no-output-for-long", passes: []Rule{"may-have-been-quiet"}, after: 5 * time.Second,
		},
		"the end comes first": {
			cause: WatchesCommand, command: running, process: compiler, screen: building, quiet: 2 * time.Second, later: at(time.Second, finishes),
			want: Finished, rule: "end-reported", after: time.Second,
		},
	})
}
