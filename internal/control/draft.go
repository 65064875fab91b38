package control

import (
	"cmp"
	"context"
	"errors"

	"termpilot/internal/problem"
	"termpilot/internal/shell"
	"termpilot/internal/store"
)

// requireEmptyPrompt refuses a prompt that holds the person's unfinished command, and leaves that as it was.
func (v *view) requireEmptyPrompt(ctx context.Context, sh store.Shell, assumeShell bool) error {
	const (
		ask       = "Ask the person to finish or clear it, or use another terminal"
		continued = "%s is in the middle of a half-typed command of several lines; nothing was run. " + ask
	)
	if shell.Continues(v.tail(glance.Lines)) && !assumeShell {
		return refuse(continued, v.id)
	}
	if v.atKnownPrompt() {
		return nil
	}
	sh.Editing = sh.Editing || sh.Inline // where its tty cannot be seen, the probe will tell
	found, err := v.probe(ctx, sh.Shell)
	if err == nil && found.Stray != "" && sh.Inline {
		sh.Editing = false
		found, err = v.probe(ctx, sh.Shell)
	}
	// The person may have pressed Enter since the look, so the probe has the last word.
	switch {
	case errors.Is(err, errTimeUp):
		return refuse("%s does not show what is typed, so it is not at a prompt that takes commands, or is in vi's command mode; nothing was run. Read it to see why", problem.ID(v.id))
	case err != nil:
		return err
	case found.Stray != "":
		return refuse("%s has just become busy; nothing was run", problem.ID(v.id)).Then(problem.Wait, problem.UseAnother)
	case found.Draft:
		return refuse("%s has a half-typed line at its prompt, which was kept; nothing was run. "+ask, problem.ID(v.id))
	case found.Continued && !assumeShell:
		return refuse(continued, v.id)
	}
	return v.update(func(r *store.Record) { r.Prompts = remember(r.Prompts, promptHash(found.Prompt)) })
}

// probe types a probe, and takes it back again.
func (v *view) probe(ctx context.Context, sh shell.Shell) (found shell.Finding, err error) {
	probe := sh.Probe(v.tail(glance.Lines))
	keys, undo := probe.Keys()
	if err := v.press(ctx, keys); err != nil {
		return found, err
	}
	ctx = context.WithoutCancel(ctx)
	shows := func() (seen bool) {
		found, seen = probe.Read(v.tail(glance.Lines), v.text.Columns)
		return seen
	}
	err = v.peekUntil(ctx, echoLimit, shows)
	outcome := found
	if err = errors.Join(err, v.press(ctx, cmp.Or(found.Stray, undo))); err == nil && found.Draft {
		// Some backends only queue what is sent. Leave with the line as it was, if that can be seen.
		_ = v.peekUntil(ctx, echoLimit, func() bool { return !shows() })
	}
	return outcome, err
}
