package faketerm

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"

	"termpilot/terminal"
)

const (
	syntaxError = 2
	interrupted = 130
)

// A shell is an interactive bash, zsh or sh. They differ only in their hooks. bash's reports the
// person's command only when that ends. sh stands for a bash that is too old to have the key.
type shell struct {
	term    *Terminal
	process *process // its own or, for a shell on another host, that of ssh
	name    string
	prompt  string
	runner  *interp.Runner
	hook    *hook // nil until it is loaded
	status  int   // of the last command
}

// runShell reads and runs commands until the shell exits or ctx ends, and returns its exit code.
// host is empty for a shell on this machine.
func (t *Terminal) runShell(ctx context.Context, p *process, name, host string, spec terminal.Spec) int {
	sh := &shell{term: t, process: p, name: name, prompt: host + "$ "}
	env := append([]string{"HOSTNAME=" + host, "BASH=/bin/" + name, strings.ToUpper(name) + "_VERSION=5.2"}, spec.Env...)
	var err error
	sh.runner, err = interp.New(
		interp.Dir(p.dir), interp.Env(expand.ListEnviron(env...)), interp.StdIO(nil, output{t}, output{t}),
		interp.ExecHandlers(func(interp.ExecHandlerFunc) interp.ExecHandlerFunc { return sh.runProgram }),
	)
	if err != nil {
		t.print(err.Error() + "\n")
		return 1
	}
	sh.loadHook(ctx, startingHook(spec))
	for ctx.Err() == nil && !sh.runner.Exited() {
		if delay := t.machine.PromptDelay; delay != nil {
			_ = sleep(ctx, delay()) // reading the command fails if ctx has ended
		}
		if sh.hook != nil {
			sh.hook.beforePrompt()
		}
		line, err := sh.readCommand(ctx)
		switch setup := setupLine.FindStringSubmatch(line); {
		case errors.Is(err, errCtrlC):
			sh.setStatus(interrupted)
		case setup != nil:
			sh.loadHook(ctx, setup[1])
		case err == nil:
			sh.runCommand(ctx, line)
		}
		if sh.hook != nil && !sh.runner.Exited() && ctx.Err() == nil {
			sh.hook.afterCommand()
		}
		t.change(func() { p.dir = sh.runner.Dir })
	}
	return sh.status
}

func parse(text string) (*syntax.File, error) {
	return syntax.NewParser().Parse(strings.NewReader(text), "")
}

// readCommand reads lines until they make a whole command.
func (sh *shell) readCommand(ctx context.Context) (string, error) {
	text, err := sh.term.editLine(ctx, sh.prompt, sh)
	for err == nil {
		if _, invalid := parse(text); !syntax.IsIncomplete(invalid) && !strings.HasSuffix(text, `\`) {
			break
		}
		var more string
		more, err = sh.term.editLine(ctx, "> ", sh)
		text += "\n" + more
	}
	return text, err
}

func (sh *shell) runCommand(ctx context.Context, line string) {
	if strings.TrimSpace(line) == "" {
		return
	}
	t := sh.term
	command, interrupt := context.WithCancel(ctx)
	defer interrupt()
	var nonce string
	t.change(func() { t.interrupt, nonce, t.nonce, t.printed = interrupt, t.nonce, "", "" })
	if nonce != "" {
		t.print(fmt.Sprintf("[termpilot %s]\n", nonce))
	}
	var id string
	if sh.hook != nil {
		id = sh.hook.beforeCommand(line)
	}

	file, err := parse(line)
	if err != nil {
		t.print(err.Error() + "\n")
		sh.setStatus(syntaxError)
	}
	for i := 0; err == nil && i < len(file.Stmts) && command.Err() == nil && !sh.runner.Exited(); i++ {
		if statement := file.Stmts[i]; statement.Background {
			sh.startJob(ctx, statement)
		} else {
			status, _ := errors.AsType[interp.ExitStatus](sh.runner.Run(command, statement))
			sh.status = int(status)
		}
	}
	if command.Err() != nil {
		t.print("\n")
		sh.setStatus(interrupted)
	}

	if nonce != "" {
		t.print(fmt.Sprintf("\n[termpilot %s exit %d]\n", nonce, sh.status))
	}
	t.change(func() { t.history = append(t.history, Ran{id, line, t.printed, sh.status}) })
}

// setStatus sets $?.
func (sh *shell) setStatus(status int) {
	sh.status = status
	file, _ := parse(fmt.Sprintf("(exit %d)", status))
	_ = sh.runner.Run(context.Background(), file.Stmts[0]) // its error is that status
}

// inBackground is the key of a context value that is set for a background job.
type inBackground struct{}

const jobName = "job"

// startJob runs a statement that ends in &. The whole of it is one process, named [jobName].
func (sh *shell) startJob(ctx context.Context, statement *syntax.Stmt) {
	t, subshell := sh.term, sh.runner.Subshell()
	var job *process
	t.change(func() { job = t.machine.spawn(t, sh.process.PID, sh.runner.Dir, jobName) })
	statement.Background = false
	t.machine.running.Go(func() {
		_ = subshell.Run(context.WithValue(ctx, inBackground{}, true), statement) // nobody asks for its status
		t.change(func() { t.machine.reap(job) })
	})
	sh.setStatus(0)
}
