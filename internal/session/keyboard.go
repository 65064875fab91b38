package session

import (
	"context"
	"errors"

	"termpilot/internal/output"
	"termpilot/internal/problem"
	"termpilot/internal/shell/journal"
	"termpilot/terminal"
)

// A Keyboard is the sole right, among all termpilot processes, to type into a terminal, to
// signal its job or to close it. Nothing else can do those. It does not keep the person from typing.
type Keyboard struct {
	Session *Session
	// Pending are keys that tidy up after termpilot's own. They go with the next write, which saves
	// a costly call and leaves no gap for the person's keys, or else when the keyboard is given back.
	Pending string
	// LineBeforeProbe is the screen's last line as it was before the latest probe, which the pending keys may have yet to erase.
	LineBeforeProbe string

	release func()
	// hasCheckedBroadcast is set once the backend has been asked whether keys reach other terminals, and broadcastErr is its answer.
	hasCheckedBroadcast bool
	broadcastErr        error
}

// Lock waits for the terminal's keyboard. What was read before may be out of date by then.
func (s *Session) Lock(ctx context.Context) (*Keyboard, error) {
	k := &Keyboard{Session: s}
	err := s.Call.awaitBackend(ctx, s.Backend, func(ctx context.Context) (err error) {
		k.release, err = s.Call.Store.LockTyping(ctx, s.ID)
		return err
	})
	if err != nil {
		return nil, Busy("%s: %w", problem.ID(s.ID), err)
	}
	return k, nil
}

// Seize returns the keyboard even if its lock is not given up before ctx ends. A call that is stuck must not keep a terminal open.
func (s *Session) Seize(ctx context.Context) *Keyboard {
	if k, err := s.Lock(ctx); err == nil {
		return k
	}
	return &Keyboard{Session: s, release: func() {}}
}

// Unlock gives the keyboard back.
func (k *Keyboard) Unlock() {
	if k.Pending != "" {
		_, _ = k.Press(context.Background(), "") // the call has failed already, or has typed nothing of the caller's
	}
	k.release()
}

// Busy returns the error for a terminal that cannot be used at the moment.
func Busy(format string, args ...any) *problem.Error {
	return problem.New(problem.Busy, format, args...)
}

// CheckTakesInput fails if the backend says that nothing can be typed into the terminal.
func (k *Keyboard) CheckTakesInput() error {
	switch id, info := problem.ID(k.Session.ID), k.Session.Info(); {
	case info.Exited:
		return Busy("the shell in %s has ended, though its text can still be read", id).Then(problem.Open)
	case info.NoInput != "":
		return Busy("%s takes no input: %s", id, info.NoInput)
	}
	return nil
}

// CheckNotBroadcast fails if keys would reach other terminals too. Only its first call asks the backend, which may take a second.
func (k *Keyboard) CheckNotBroadcast(ctx context.Context) error {
	s := k.Session
	if b, ok := s.Backend.(terminal.Broadcaster); ok && s.Info().MayBroadcast && !k.hasCheckedBroadcast {
		k.hasCheckedBroadcast, k.broadcastErr = true, b.CheckNotBroadcast(ctx, s.ID)
		if errors.Is(k.broadcastErr, terminal.ErrBroadcast) && !errors.Is(k.broadcastErr, terminal.ErrUnsent) {
			s.Call.Typed.Terminal = s.ID
		}
	}
	return k.broadcastErr
}

// A Delivery says how much of some input reached a terminal.
type Delivery int

// The deliveries.
const (
	NotTyped   Delivery = iota
	MaybeTyped          // none, some or all of it
	AllTyped
)

// Write types inputs, and calls pause with the index of each but the first. Once it has
// begun it ignores the end of ctx, since half a command must not be left at a prompt.
func (k *Keyboard) Write(ctx context.Context, pause func(next int), inputs ...terminal.Input) (Delivery, error) {
	if err := ctx.Err(); err != nil {
		return NotTyped, err
	}
	// The key that calls the hook does nothing in another terminal, and a command must stay quick.
	if isHooksKey := len(inputs) == 1 && k.Pending+inputs[0].Data == journal.Key; !isHooksKey {
		if err := k.CheckNotBroadcast(ctx); err != nil {
			return NotTyped, err
		}
	}
	for i, input := range inputs {
		if i > 0 {
			pause(i)
		}
		pending := k.Pending
		input.Data, input.ByAgent, k.Pending = pending+input.Data, true, ""
		delivery, err := k.NoteDelivery(k.Session.Backend.Send(context.WithoutCancel(ctx), k.Session.ID, input))
		if delivery == NotTyped {
			k.Pending = pending
		}
		if err != nil && i > 0 {
			delivery = MaybeTyped
		}
		if err != nil {
			return delivery, err
		}
	}
	return AllTyped, nil
}

// NoteDelivery takes the error that a backend returned for one write, and says how much of that write arrived.
// Unless none did, it notes that the call has typed into the terminal.
func (k *Keyboard) NoteDelivery(err error) (Delivery, error) {
	s, delivery := k.Session, AllTyped
	if err != nil {
		delivery, err = MaybeTyped, problem.Wrap("typing in %s: %w", problem.ID(s.ID), err)
	}
	if errors.Is(err, terminal.ErrUnsent) {
		return NotTyped, err
	}
	s.Call.Typed.Terminal = s.ID
	return delivery, err
}

// Press types keys of termpilot's own.
func (k *Keyboard) Press(ctx context.Context, keys string) (Delivery, error) {
	return k.Write(ctx, nil, terminal.Input{Data: keys})
}

// PressAndRead types keys that are about to be looked for and erased. Where that saves a costly call, it also reads the screen.
func (k *Keyboard) PressAndRead(ctx context.Context, keys string) (Delivery, error) {
	s := k.Session
	echoer, ok := s.Backend.(terminal.Echoer)
	if !ok || !s.Abilities().Costly || k.Pending != "" || ctx.Err() != nil {
		return k.Press(ctx, keys)
	}
	if err := k.CheckNotBroadcast(ctx); err != nil {
		return NotTyped, err
	}
	ctx = context.WithoutCancel(ctx)
	text, read, err := echoer.SendAndRead(ctx, s.ID, terminal.Input{Data: keys})
	if read {
		_ = s.Read(ctx, output.Reading{Known: &text, IsTransient: true}) // if this fails, the caller does not see its keys, and reads again
	}
	return k.NoteDelivery(err)
}
