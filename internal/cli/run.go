package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"

	"termpilot/internal/control"
	"termpilot/internal/shell"
)

func (a *app) run() *cobra.Command {
	r := control.RunRequest{MaxBytes: control.MaxBytes, Keep: true}
	var (
		seconds float64
		isolate bool
	)
	cmd := &cobra.Command{
		Use:   "run [flags] COMMAND",
		Short: "Run a command, print its output and exit with its code",
		Long: "Run a command, print its output as it comes, and exit with its code.\n\n" +
			"One argument is a line for the shell; several are a program and its arguments. The exit status is 124 if the\n" +
			"command wants input or outlasts --wait, and 125 if it could not be run or its code is unknown.",
		Args: cobra.MinimumNArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			r.Command, r.Words = shell.Join(args), args
			if cmd.Flags().Changed("isolate") {
				r.Isolate = &isolate
			}
			if err := a.expand(cmd.Context(), &r.Terminal, toAct); err != nil {
				return exitError{exitCannotRun, err}
			}
			var gathered strings.Builder
			ctx, cancel := context.WithCancel(cmd.Context())
			defer cancel()
			signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) // or a closed stdout would kill us before we close the terminal
			stdout := &stoppingWriter{stop: cancel}
			r.Feed = &control.Feed{To: stdout, Live: true}
			if a.json {
				r.Feed = &control.Feed{To: &gathered}
			}
			p, err := runToEnd(ctx, a.core(), r, cmp.Or(seconds, math.MaxInt32))
			if errors.Is(stdout.err, syscall.EPIPE) {
				return exitError{128 + int(syscall.SIGPIPE), nil}
			}
			if err = cmp.Or(stdout.err, err); err != nil {
				return exitError{exitCannotRun, err}
			}
			if all := gathered.String(); p.Output != "" {
				p.Output = all + p.Output
			} else {
				p.Output = strings.TrimSuffix(all, "\n")
			}
			status := exitUnfinished
			switch {
			case p.ExitCode != nil:
				if status = *p.ExitCode; status < 0 || status > 255 { // PowerShell's can be any number, and 256 would pass for 0
					status = 255
				}
			case p.Status == control.Matched:
				status = 0
			case p.Status == control.Done, p.Status == control.Exited, p.Status == control.Unknown:
				status = exitCannotRun
			case p.Closed:
				p.Note = fmt.Sprintf("the command had not ended (%s), and its terminal was closed; "+
					"for one that needs input, use open and run --in", p.Status)
			}
			if p.Closed && p.OmittedCursor != "" {
				p.OmittedCursor, p.Note = "", "some of the output was cut; to keep all of it, redirect it to a file"
			}
			p.Note = control.WithMaskedNote(p.Note, p.Redacted)
			return exitError{status, a.print(p, p.Output, p.Note)}
		},
	}
	f := cmd.Flags()
	f.SetInterspersed(false)
	f.StringVar(&r.Terminal, "in", "", "the terminal to run it in, instead of a new one")
	f.StringVar(&r.Cwd, "cwd", "", "the new terminal's directory")
	f.StringVar(&r.Until, "until", "", "return as soon as the output matches this")
	f.Float64Var(&seconds, "wait", 0, "give up waiting after this many seconds; 0 is never")
	f.BoolVar(&r.AssumeShell, "assume-shell", false, "assume that a shell's prompt is showing, as behind ssh or docker exec")
	f.BoolVar(&isolate, "isolate", false,
		"run it in a subshell; by default that is done only to keep exit or set -e from ending a terminal of yours")
	_ = cmd.RegisterFlagCompletionFunc("in", a.completeID)
	return cmd
}

// A stoppingWriter writes to stdout. If that fails, it notes the error and calls stop, but does not return the error.
type stoppingWriter struct {
	stop func()
	err  error
}

func (w *stoppingWriter) Write(p []byte) (int, error) {
	if _, err := os.Stdout.Write(p); err != nil {
		w.err = err
		w.stop()
	}
	return len(p), nil
}

// runToEnd waits for a command through as many calls as that takes, and closes any terminal opened for it.
func runToEnd(ctx context.Context, core *control.Controller, r control.RunRequest, seconds float64) (p control.Progress, err error) {
	settings, _ := core.Settings() // if they are broken, Run says so
	began := time.Now()
	nextWait := func() float64 { return min(seconds-time.Since(began).Seconds(), settings.MaxWaitSeconds) }

	// Type without being interrupted, so that we learn which terminal there is to close.
	r.WaitSeconds = min(seconds, settings.MaxWaitSeconds, 0.2)
	if p, err = core.Run(context.WithoutCancel(ctx), r); err != nil {
		return p, err
	}
	id, isolation := p.Terminal, p.IsolationNote
	if r.Terminal == "" {
		defer func() {
			_, failed := core.Close(context.WithoutCancel(ctx), control.CloseRequest{Terminal: id, Force: true})
			p.Closed = failed == nil
		}()
	}
	for err == nil && p.Status == control.Running && nextWait() > 0 {
		p, err = core.Wait(ctx, control.WaitRequest{
			Terminal: id, Command: p.CommandID, Until: r.Until, WaitSeconds: max(nextWait(), 0), MaxBytes: r.MaxBytes, Feed: r.Feed,
		})
	}
	if r.Feed.Missed && !p.Missed {
		p.Missed, p.Note = true, strings.TrimSpace(p.Note+" The terminal no longer had some of this text.")
	}
	p.Redacted += r.Feed.Secrets
	if !strings.Contains(p.Note, isolation) {
		p.Note = strings.TrimSpace(p.Note + " " + isolation)
	}
	return p, err
}
