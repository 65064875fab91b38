package control

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"time"

	"termpilot/internal/home"
	"termpilot/internal/shell"
	"termpilot/internal/store"
)

// setupLimit is how long a shell may take over its set-up line.
const setupLimit = 5 * time.Second

// noPagers keeps programs from waiting in a pager that nobody is there to read.
var noPagers = []string{"PAGER=cat", "GIT_PAGER=cat", "MANPAGER=cat", "GH_PAGER=cat", "SYSTEMD_PAGER=cat", "AWS_PAGER="}

// setUp gives a hook to a shell that is at an empty prompt, and leaves it at another.
func (v *view) setUp(ctx context.Context, sh store.Shell, setup shell.Setup) (store.Shell, error) {
	before := v.text.End
	if err := shell.Disarm(v.store.ReportPath(v.id)); err != nil {
		return sh, err
	}
	answer, err := v.installHook(ctx, sh.Shell, setup)
	if err == nil {
		err = v.awaitNextPrompt(ctx, before)
	}
	if err != nil {
		return sh, err
	}
	sh.UTF8, sh.Pastes, sh.BashVersion = answer.UTF8, answer.Pastes, answer.BashVersion
	return sh, v.update(func(r *store.Record) { r.Shells = remember(r.Shells, sh) })
}

// awaitNextPrompt lets a prompt appear after text that ended at before, since a command's place is reckoned from its prompt.
func (v *view) awaitNextPrompt(ctx context.Context, before int64) error {
	return orTimeUp(v.lookUntil(ctx, reactionTime, func() bool { return v.text.End > before && v.showsPrompt() }))
}

// scratchFile returns a new path for a file that the shell is to read. Its name
// is digits: it may be typed key by key, and vi users bind letters such as "jk".
func (v *view) scratchFile() (string, error) {
	return filepath.Join(v.Home.Run(), fmt.Sprint(rand.Int64N(1e12))), home.MakePrivate(v.Home.Run())
}

// installHook has the shell source its set-up script.
func (v *view) installHook(ctx context.Context, sh shell.Shell, setup shell.Setup) (answer shell.Answer, err error) {
	if setup.Path, err = v.scratchFile(); err != nil {
		return answer, err
	}
	setup.Answer, setup.Report, setup.Invisible = setup.Path+".answer", v.store.ReportPath(v.id), v.traits.Numbered
	if v.record.Owned { // again, since an rc file may have set its own
		setup.Env = append(v.pagerSettings(), setup.Env...)
	}
	defer os.Remove(setup.Path)
	defer os.Remove(setup.Answer)
	// Under noclobber, zsh appends only to a file that exists.
	if err := errors.Join(os.WriteFile(setup.Answer, nil, 0o600), os.WriteFile(setup.Path, []byte(sh.SetupScript(setup)), 0o600)); err != nil {
		return answer, home.Unwritable(err)
	}
	// The leading space keeps it out of the history, in shells that allow.
	if _, err := v.submit(ctx, sh, " "+sh.Source(setup.Path)); err != nil {
		return answer, err
	}

	err = poll(context.WithoutCancel(ctx), setupLimit, func() (ok bool, _ error) {
		text, _ := os.ReadFile(setup.Answer) // it is empty until the script ends
		answer, ok = shell.ParseAnswer(string(text))
		return ok, nil
	})
	switch {
	case err != nil:
		return answer, errNoAnswer(v.id)
	case !answer.Moved:
		return answer, fmt.Errorf("the shell could not change to %q", setup.Dir)
	}
	return answer, v.awaitPrompt(ctx, promptLimit)
}

// pagerSettings returns those of noPagers that the terminal was not opened with values for.
func (v *view) pagerSettings() []string {
	return slices.DeleteFunc(slices.Clone(noPagers), func(entry string) bool {
		_, given := v.record.Env[envName(entry)]
		return given
	})
}

// forgetShell makes the next command give its shell a hook again.
func (w *watch) forgetShell() error {
	return w.update(func(r *store.Record) {
		r.Shells = slices.DeleteFunc(r.Shells, func(s store.Shell) bool { return !s.IsFar() && s.Is(w.run.Shell) })
	})
}

// askStatus gets the exit code from a shell that is back at its prompt without
// having reported: an rc file has displaced the hook, or Ctrl-C skipped an
// inline end marker. The shell still holds the status in $?.
func (w *watch) askStatus(ctx context.Context) (verdict, error) {
	unlock, err := w.lockTyping(ctx)
	if err != nil {
		return verdict{}, err
	}
	defer unlock()
	promptLine, sh := w.text.End-1, w.run.Shell
	if err := w.load(ctx); err != nil {
		return verdict{}, err
	}
	latest := w.record.Run != nil && w.record.Run.Nonce == w.run.Nonce
	if !latest || w.text.End-1 != promptLine || w.executor() != nil || w.requireEmptyPrompt(ctx, sh, true) != nil {
		return promptWithoutStatus, w.forgetShell()
	}
	if sh.Inline {
		_, err = w.submit(ctx, sh.Shell, " "+sh.InlineEnd(w.run.Nonce, sh.FarPID))
	} else {
		_, err = w.installHook(ctx, sh.Shell, shell.Setup{})
	}
	w.endLine, w.steadySince, w.quietSince = promptLine, time.Now(), time.Now()
	return verdict{}, err
}
