package control

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"termpilot/internal/problem"
	"termpilot/internal/shell"
	"termpilot/internal/store"
	"termpilot/internal/transcript"
	"termpilot/procs"
	"termpilot/terminal"
)

const (
	// quickTime is how long the quickest commands take.
	quickTime = 5 * time.Millisecond
	// undoLimit is how long a closed terminal's shell may live on. iTerm2 keeps it for five seconds, for undo.
	undoLimit = 6 * time.Second
)

// A watch follows a terminal until there is something to tell: this file has
// its rhythm, verdict.go and until.go its decisions, and progress.go its result.
type watch struct {
	*view
	deadline time.Time
	limit    int
	note     string
	until    *transcript.Pattern
	// isolationNote says why the command was isolated, if the caller did not ask for that.
	isolationNote string

	since   string       // a cursor; ignore all before it
	run     *store.Run   // the command being followed, if any
	sent    *store.Typed // the input being followed, if any
	sending bool         // this call sent it, and wants only what came next
	mayType bool         // it may ask a shell whose hook went silent for its status

	// The report file is held open, since the next command replaces it.
	reportFile *os.File
	start      *transcript.Position // of the output, once it is certain
	endLine    int64                // of the output, if no marker shows it
	scanner    transcript.Scanner

	started, looked, inspected time.Time
	steadySince, quietSince    time.Time // of the state, and of the text
	outlived                   bool      // it has gone on past the command's end
	lookAgain                  bool      // the last look needs confirming
	seenOutput                 time.Time
}

// newWatch checks the arguments that all waiting calls share.
func (k *call) newWatch(waitSeconds float64, maxBytes int, until string) (w *watch, err error) {
	w = &watch{}
	if w.deadline, w.note, err = k.deadline(waitSeconds); err != nil {
		return nil, err
	}
	if w.limit, err = byteLimit(maxBytes); err != nil {
		return nil, err
	}
	w.until, err = transcript.Compile("until", until)
	return w, err
}

// follow sets the command to follow.
func (w *watch) follow(run *store.Run) {
	if w.run = run; run != nil && run.Nonce != "" && !run.Shell.Inline {
		w.reportFile, _ = os.Open(w.store.ReportPath(w.id)) // without it there is no report, and the verdict says so
	}
}

func (w *watch) close() {
	if w.reportFile != nil {
		_ = w.reportFile.Close()
	}
}

// ended returns the command's own word that it has ended.
func (w *watch) ended() (exitCode *int, ok bool) {
	switch {
	case w.run == nil || w.run.Nonce == "":
		return nil, false
	case w.run.Shell.Inline:
		_, marker, ok := findMarker(w.text, w.run.Nonce, true)
		return marker.ExitCode, ok
	case w.reportFile == nil:
		return nil, false
	}
	text, _ := io.ReadAll(io.NewSectionReader(w.reportFile, 0, 64<<10)) // what cannot be read is no report
	report, ok := shell.ParseReport(string(text), w.run.Nonce)
	if !ok {
		return nil, false
	}
	if !report.Stale && len(w.settings.Hide) == 0 {
		w.dir = report.Dir
	}
	return &report.ExitCode, true
}

func (w *watch) wait(ctx context.Context) (Progress, error) {
	if w.crowd.waiting.Add(1) > maxWaiting {
		w.deadline, w.note = time.Now(), notes(w.note, w.say(problem.Remark("Too many calls are waiting, so this one did not.").Then(problem.Wait)))
	}
	defer w.crowd.waiting.Add(-1)
	w.started = time.Now()
	w.inspected, w.steadySince, w.quietSince, w.looked, w.dir = w.started, w.started, w.started, w.started, ""
	shell := w.status.Shell
	p, err := w.loop(ctx)
	if errors.Is(err, terminal.ErrGone) {
		return w.afterLoss(ctx, shell, err)
	}
	return p, err
}

// afterLoss returns the result of a wait whose terminal was not found, as lost
// says. That is exited only if the backend no longer has it and its shell has
// ended: it may instead be hidden now, out of sight, or have died with its backend.
func (w *watch) afterLoss(ctx context.Context, shell procs.Process, lost error) (Progress, error) {
	_, gone := w.backend.Read(ctx, w.id, glance)
	if !errors.Is(gone, terminal.ErrGone) || terminal.Absent(gone) {
		return Progress{}, lost
	}
	err := poll(ctx, undoLimit, func() (bool, error) { return shell.PID == 0 || procs.Take(w.System).Ended(shell), nil })
	if errors.Is(err, errTimeUp) {
		err = fmt.Errorf("%s is no longer listed, but its shell (process %d) is still running; it may be buried, or its window reloading", w.id, shell.PID)
	}
	if err != nil {
		return Progress{}, err
	}
	return Progress{Terminal: w.id, Status: Exited, Note: fmt.Sprintf("The terminal was closed (%v); its output and any exit code are lost.", gone)}, nil
}

func (w *watch) loop(ctx context.Context) (Progress, error) {
	ticked := w.started
	for first := true; ; first = false {
		if code, ok := w.ended(); ok && !w.outlivesCommand() {
			if matched, err := w.matchesAfterEnd(ctx); matched || err != nil {
				return w.progressUnless(ctx, verdict{status: Matched}, err)
			}
			return w.finish(ctx, code)
		}
		now := time.Now()
		timeUp := !now.Before(w.deadline)
		if timeUp || now.Sub(w.inspected) >= w.inspectInterval() {
			w.observe(now)
		}
		if timeUp || w.wakes() || w.needsLook(now, first) {
			if timeUp || !w.wakes() { // otherwise, pause has just looked
				if err := w.refresh(ctx, 0); err != nil {
					return Progress{}, err
				}
			}
			if _, ok := w.ended(); ok && !w.outlivesCommand() {
				continue
			}
			if v, err := w.judge(ctx, timeUp); v.status != "" || err != nil {
				return w.progressUnless(ctx, v, err)
			}
		}
		if now.Sub(ticked) >= time.Second {
			if err := w.tick(ctx); err != nil {
				return Progress{}, err
			}
			ticked = now
		}
		if err := w.pause(ctx); err != nil {
			return Progress{}, err
		}
	}
}

// tick notices a shell that has moved to a hidden directory, and tells the caller how things stand.
func (w *watch) tick(ctx context.Context) error {
	err := w.checkVisible(ctx)
	if w.dir = ""; err == nil && w.caller.Progress != nil {
		w.caller.Progress(time.Since(w.began), fmt.Sprintf("%s: %s", w.id, w.status.State))
	}
	return err
}

func (w *watch) progressUnless(ctx context.Context, v verdict, err error) (Progress, error) {
	if err != nil {
		return Progress{}, err
	}
	return w.progress(ctx, v)
}

// inspectInterval spares quick commands the process table, and long ones most of its cost.
func (w *watch) inspectInterval() time.Duration {
	return min(max(time.Since(w.started)/8, 25*time.Millisecond), 150*time.Millisecond)
}

func (w *watch) observe(now time.Time) {
	before := w.status
	w.inspect()
	w.inspected = now
	if st := w.status; st.State != before.State || st.Unsure != before.Unsure || st.Job.PID != before.Job.PID {
		w.steadySince = now
	}
}

// needsLook reports whether polling the terminal could change the verdict.
func (w *watch) needsLook(now time.Time, first bool) bool {
	least, most := 5*time.Millisecond, 100*time.Millisecond
	if w.traits.Costly {
		least, most = 100*time.Millisecond, time.Second
	}
	rested := now.Sub(w.looked) >= min(max(now.Sub(w.started)/6, least), most)
	switch st := w.status; {
	case w.until != nil && first && !w.mayType:
		return true
	case w.until != nil, w.lookAgain, w.run != nil && w.run.Shell.Inline:
		return rested
	case st.State == terminal.Running && !st.Unsure, w.steady() < w.settleTime():
		return false
	case w.looked.Sub(w.steadySince) < w.settleTime():
		return true
	}
	// It may have asked a question since. The tty's clock tells whether it has written at all.
	output := w.System.LastOutput(w.status.Job.TTY)
	return rested && !output.Equal(w.seenOutput) && now.Sub(output) >= settleTime
}

func (w *watch) refresh(ctx context.Context, patience time.Duration) error {
	before := w.text
	if !w.wakes() {
		w.seenOutput = w.System.LastOutput(w.status.Job.TTY)
	}
	if err := w.read(ctx, true, patience); err != nil {
		return err
	}
	w.looked, w.lookAgain = time.Now(), false
	if before.End != w.text.End || !slices.Equal(before.Lines, w.text.Lines) {
		w.quietSince = w.looked
	}
	if w.text.Info.Exited {
		w.inspect()
	}
	return nil
}

func (w *watch) pause(ctx context.Context) error {
	left, age := time.Until(w.deadline), time.Since(w.started)
	if !w.wakes() {
		return sleep(ctx, min(backoff(age), left))
	}
	// Each look is a trip to the backend, so let output gather where it comes in
	// many pieces: from a quick command, and in a flood. The command's end cuts that short.
	var gather time.Duration
	switch {
	case age < quickTime && w.reportFile != nil:
		gather = quickTime - age
	case age > 4*quickTime && w.quiet() == 0:
		gather = min(age/4, 4*quickTime)
	}
	_ = poll(ctx, min(gather, left), func() (bool, error) { // time's being up is a usual way out
		_, ended := w.ended()
		return ended, nil
	})
	return w.refresh(ctx, min(w.inspectInterval(), left))
}

// steady and quiet are how long the state, and the text, have been seen to stay the same.
func (w *watch) steady() time.Duration { return w.inspected.Sub(w.steadySince) }
func (w *watch) quiet() time.Duration  { return w.looked.Sub(w.quietSince) }
