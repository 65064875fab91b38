package faketerm

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"mvdan.cc/sh/v3/interp"

	"termpilot/internal/detect"
	"termpilot/procs"
	"termpilot/terminal"
)

const notFound = 127

// A program is one run of a command that is not a shell builtin.
type program struct {
	shell   *shell
	term    *Terminal
	process *process
	args    []string // without its name
}

// run is the list of the machine's programs. It returns the exit code.
func (p *program) run(ctx context.Context, name string) int {
	switch name {
	case "sleep": // SECONDS
		p.sleep(ctx)
	case "stubborn": // SECONDS: sleeps through Ctrl-C and SIGTERM
		p.ignoreAllButKill()
		p.sleep(ctx)
	case "seq": // [FIRST] LAST
		p.seq()
	case "ask": // QUESTION: reads a line, and prints "got LINE"
		p.ask(ctx, lines)
	case "secret": // QUESTION: the same, with echo off
		p.ask(ctx, hiddenLines)
	case "menu": // fills the screen until a line is entered
		p.menu(ctx)
	case "repl": // has a prompt of its own, at which "spin" works until Ctrl-C and "quit" exits
		p.repl(ctx)
	case "tmux": // ID...: a client that shows those panes until a line is entered
		p.term.change(func() { p.term.shows = p.args })
		p.menu(ctx)
		p.term.change(func() { p.term.shows = nil })
	case "bash", "zsh": // a nested shell
		return p.term.runShell(ctx, p.process, name, "", terminal.Spec{})
	case "ssh": // HOST: a bash there, whose processes are not in this machine's table
		return p.ssh(ctx)
	case "unhook": // takes termpilot's hook out of the shell's prompt, as an rc file might
		p.shell.hook.displaced = true
	case "termpilot_claim": // ID
		if !p.shell.hook.claimTyped(p.args[0]) {
			return 1
		}
	case "termpilot_status":
		return p.shell.hook.status
	case "/bin/rm": // -f PATH
		_ = os.Remove(p.args[1]) // as -f asks
	default:
		p.term.print(name + ": command not found\n")
		return notFound
	}
	return 0
}

// runProgram gives a program a process and the foreground, and runs it.
func (sh *shell) runProgram(ctx context.Context, args []string) error {
	t, m := sh.term, sh.term.machine
	ctx, kill := context.WithCancel(ctx)
	defer kill()
	p := &program{shell: sh, term: t, process: &process{}, args: args[1:]}
	t.change(func() { p.process.dir = sh.process.dir })
	var signalled syscall.Signal
	if ctx.Value(inBackground{}) == nil {
		var interrupt func()
		t.change(func() {
			interrupt = t.interrupt
			if !t.relayed {
				p.process = m.spawn(t, sh.process.PID, sh.process.dir, args...)
				t.foreground = p.process
			}
			p.process.signal = func(sig syscall.Signal) {
				signalled = sig
				kill()
			}
		})
		defer t.change(func() {
			m.reap(p.process)
			t.foreground, t.modes, t.interrupt, t.atPrompt = sh.process, lines, interrupt, false
		})
	}
	status := p.run(ctx, args[0])
	t.change(func() {
		if signalled != 0 {
			status = 128 + int(signalled)
		}
	})
	if status == 0 {
		return nil
	}
	return interp.ExitStatus(status)
}

// waitIn sets the tty's modes, and what the kernel would say that the program is doing.
func (p *program) waitIn(modes procs.Modes, activity detect.Activity) {
	p.term.change(func() { p.term.modes, p.process.activity = modes, activity })
}

func (p *program) sleep(ctx context.Context) {
	d, _ := time.ParseDuration(p.args[0] + "s") // nonsense is no time
	_ = sleep(ctx, d)                           // the shell sees an interruption for itself
}

func (p *program) ignoreAllButKill() {
	p.term.change(func() {
		die := p.process.signal
		p.term.interrupt = func() {}
		p.process.signal = func(sig syscall.Signal) {
			if sig == syscall.SIGKILL {
				die(sig)
			}
		}
	})
}

func (p *program) seq() {
	bounds := slices.Concat([]string{"1"}, p.args)
	first, _ := strconv.Atoi(bounds[len(bounds)-2]) // nonsense is zero
	last, _ := strconv.Atoi(bounds[len(bounds)-1])
	var all strings.Builder
	for n := first; n <= last; n++ {
		fmt.Fprintln(&all, n)
	}
	p.term.print(all.String())
}

func (p *program) ask(ctx context.Context, modes procs.Modes) {
	p.waitIn(modes, detect.Reading)
	p.term.print(p.args[0] + " ")
	answer, err := p.term.readLine(ctx)
	switch {
	case err != nil:
	case modes.Echo:
		p.term.print("got " + answer + "\n")
	default:
		p.term.print(fmt.Sprintf("\ngot %d characters\n", len(answer)))
	}
}

func (p *program) menu(ctx context.Context) {
	const enterAlternateScreen, leaveAlternateScreen = "\x1b[?1049h\x1b[H", "\x1b[?1049l"
	p.waitIn(singleKeys, detect.Reading)
	p.term.print(enterAlternateScreen + "one\ntwo\n")
	_, _ = p.term.editLine(ctx, "pick ", nil) // Ctrl-C leaves it too
	p.term.print(leaveAlternateScreen)
}

func (p *program) repl(ctx context.Context) {
	for ctx.Err() == nil {
		p.waitIn(singleKeys, detect.Reading)
		switch line, err := p.term.editLine(ctx, ">>> ", nil); {
		case errors.Is(err, errCtrlC):
		case line == "quit":
			return
		case line == "spin":
			spinning, interrupt := context.WithCancel(ctx)
			p.term.change(func() { p.term.interrupt, p.process.activity = interrupt, detect.Working })
			<-spinning.Done()
			interrupt()
			p.term.print("\ninterrupted\n")
		default:
			p.term.print("= " + line + "\n")
		}
	}
}

func (p *program) ssh(ctx context.Context) int {
	t := p.term
	var wasRelayed bool
	var local *process
	t.change(func() {
		wasRelayed, t.relayed, local, p.process.activity = t.relayed, true, t.foreground, detect.Polling
	})
	defer t.change(func() { t.relayed = wasRelayed })
	defer t.print("\nConnection closed.\n")
	return t.runShell(ctx, local, "bash", p.args[0], terminal.Spec{})
}
