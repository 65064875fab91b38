package doctor

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"termpilot/internal/backend/host"
	"termpilot/internal/cli/clients"
	"termpilot/internal/control"
	"termpilot/terminal"
)

const (
	greetCommand = `'{0} {1}' -f 'termpilot', 'works'`
	sleepCommand = `'begun'; Start-Sleep 60`
)

// open opens a terminal on a backend. Call done once that has been closed.
func (e *exam) open(ctx context.Context, b terminal.Backend) (id string, done func(), err error) {
	return e.openNew(ctx, b)
}

// moreOfTerminal checks what differs from one Windows to another, and from one client to another.
func (e *exam) moreOfTerminal(ctx context.Context, name string, b terminal.Backend, id string) {
	e.step(name, "wrap", func() (string, error) { return "", e.wrap(ctx, id) })
	e.step(name, "program", func() (string, error) { return "", e.program(ctx, id) })
	if client, ok := b.(*host.Client); ok {
		e.step(name, "host", func() (string, error) { return checkHost(ctx, client) })
	}
}

// wrap checks that a line which is wider than the terminal comes back as one.
func (e *exam) wrap(ctx context.Context, id string) error {
	const width = 2*terminal.UsualColumns + 1
	p, err := e.core.Run(ctx, control.RunRequest{Terminal: id, Command: fmt.Sprintf("'-' * %d", width), WaitSeconds: 10})
	switch line := strings.Repeat("-", width); {
	case err != nil || p.Output == line:
		return err
	case strings.ReplaceAll(p.Output, "\n", "") == line:
		return warning{errors.New("this Windows breaks a long line at the terminal's margin, " +
			"so output may have line breaks of the console's making, and a secret that is split that way may not be masked; " +
			"open terminals with more columns")}
	}
	return fmt.Errorf("a line of %d characters came back as %d bytes, with status %s", width, len(p.Output), p.Status)
}

// program checks that a program which the shell starts is in the terminal's job, where stopping and closing look for it.
func (e *exam) program(ctx context.Context, id string) error {
	const readLine = "cmd /d /c 'echo begun& set /p line='"
	if _, err := e.core.Run(ctx, control.RunRequest{Terminal: id, Command: readLine, Until: "^begun$", WaitSeconds: 10}); err != nil {
		return err
	}
	t, _, err := e.core.Describe(ctx, id, 1)
	if err == nil {
		_, err = e.core.Send(ctx, control.SendRequest{Terminal: id, Text: "done", Enter: true, WaitSeconds: 10})
	}
	if err == nil && !strings.Contains(t.Job, "echo begun") {
		return errors.New("a program that the shell started was not found in the terminal's job, so termpilot could not end it; " +
			"if PowerShell came from the Microsoft Store or as an MSIX, try its zip or MSI")
	}
	return err
}

// checkHost says whether the host will outlive the program that started it. It holds doctor's own terminal meanwhile.
func checkHost(ctx context.Context, client *host.Client) (string, error) {
	status, err := client.Status(ctx)
	switch {
	case err != nil:
		return "", err
	case status.MayEndWithClient:
		return "", warning{errors.New("the host is in a job that it could not leave, " +
			"so the terminals may end with the program that started it; if they do, run `termpilot host stop`, " +
			"and then `termpilot open` in a window of your own before the client opens one")}
	case status.Terminals > 1:
		return "it is in no job, and so outlives the program that started it", nil
	}
	return "it is in no job, but this check may have started it; " +
		"to check a client, let that open the first terminal, and run doctor again", nil
}

// moreOfBackend has nothing to check here.
func (*exam) moreOfBackend(context.Context, terminal.Backend) {}

// consent is "", since Windows asks the person nothing.
func consent(clients.Client) string { return "" }

// setUp checks what the person has installed for a backend. Here there is no such thing.
func (*exam) setUp(terminal.Backend) {}
