package control

import (
	"cmp"
	"context"
	"errors"
	"time"

	"termpilot/internal/problem"
	"termpilot/terminal"
)

// findToType returns a loaded view of a terminal, and the sole right to type there until unlock.
func (k *call) findToType(ctx context.Context, id string) (v *view, unlock func(), err error) {
	if v, err = k.byID(id); err != nil {
		return nil, nil, err
	}
	if unlock, err = v.lockTyping(ctx); err != nil {
		return nil, nil, refuse("nothing was typed in %w", err)
	}
	handedOver := false
	defer func() {
		if !handedOver {
			unlock()
		}
	}()
	if err = v.load(ctx); err == nil {
		err = cmp.Or(v.mayAct(ctx), v.takesInput())
	}
	handedOver = err == nil
	return v, unlock, err
}

// lockTyping waits for the sole right to type into the terminal, to signal its job or to close it.
func (v *view) lockTyping(ctx context.Context) (unlock func(), err error) {
	var release func()
	err = v.crowd.ask(ctx, v.traits.Name, func(ctx context.Context) (err error) {
		release, err = v.store.LockTyping(ctx, v.id)
		return err
	})
	if err != nil {
		return nil, problem.Wrap("%s: %w", problem.ID(v.id), err)
	}
	return release, nil
}

func (v *view) takesInput() error {
	switch info := v.text.Info; {
	case info.Exited:
		return refuse("the shell in %s has ended; nothing was typed. Its text can still be read", problem.ID(v.id)).Then(problem.Open)
	case info.NoInput != "":
		return refuse("%s takes no input: %s; nothing was typed", problem.ID(v.id), info.NoInput)
	}
	return nil
}

// A delivery says how much of some input reached a terminal.
type delivery int

const (
	notTyped   delivery = iota
	maybeTyped          // none, some or all of it
	wholeInput
)

// sendAll types writes with a pause between them. Once it has begun it ignores
// ctx's end, since half a command must not be left at a prompt.
func (v *view) sendAll(ctx context.Context, pause time.Duration, writes ...terminal.Input) (delivery, error) {
	if err := ctx.Err(); err != nil {
		return notTyped, err
	}
	for i, in := range writes {
		if i > 0 {
			time.Sleep(pause)
		}
		if got, err := v.delivered(v.backend.Send(context.WithoutCancel(ctx), v.id, in)); err != nil && i == 0 {
			return got, err
		} else if err != nil {
			return maybeTyped, err
		}
	}
	return wholeInput, nil
}

// delivered takes what a backend returned for one write, and says how much of that arrived.
func (v *view) delivered(err error) (delivery, error) {
	got := wholeInput
	if err != nil {
		got, err = maybeTyped, problem.Wrap("typing in %s: %w", problem.ID(v.id), err)
	}
	if errors.Is(err, terminal.ErrUnsent) {
		return notTyped, err
	}
	v.typedIn = v.id
	return got, err
}

// press types keys of termpilot's own.
func (v *view) press(ctx context.Context, keys string) error {
	_, err := v.sendAll(ctx, 0, terminal.Input{Data: keys})
	return err
}

// awaitHandover gives a command that has only just been typed a moment to reach the foreground.
func (v *view) awaitHandover(ctx context.Context) error {
	return orTimeUp(poll(ctx, handoverTime, func() (bool, error) {
		sent := v.record.Sent
		pending := v.inFlight() || sent != nil && time.Since(sent.At) < handoverTime
		if pending && v.status.State == terminal.Idle {
			v.inspect()
			return false, nil
		}
		return true, nil
	}))
}
