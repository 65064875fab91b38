package session

import (
	"context"
	"errors"
	"time"

	"termpilot/internal/problem"
	"termpilot/internal/shell"
	"termpilot/internal/state/store"
	"termpilot/terminal"
)

// A Keyboard is the sole right, among all termpilot processes, to type into a terminal, to
// signal its job or to close it. Nothing else can do those. It does not keep the person from typing.
type Keyboard struct {
	session *Session
	release func()
	// owed are keys that tidy up after termpilot's own. They go with the next write, which
	// saves a costly call and leaves no gap for the person's keys, or else when the keyboard is given back.
	owed string
	// lineBeforeProbe is the screen's last line, as it was before the latest probe was typed there.
	lineBeforeProbe string
	// toRecord, if set, is the nonce of the command that the next write will start. Its output is recorded, where the backend does that.
	toRecord string
}

// Lock waits for the terminal's keyboard. What was read before may be out of date by then.
func (s *Session) Lock(ctx context.Context) (*Keyboard, error) {
	k := &Keyboard{session: s}
	err := s.call.manager.load.awaitBackend(ctx, s.traits.Name, func(ctx context.Context) (err error) {
		k.release, err = s.call.store().LockTyping(ctx, s.id)
		return err
	})
	if err != nil {
		return nil, busy("%s: %w", problem.ID(s.id), err)
	}
	return k, nil
}

// Unlock gives the keyboard back.
func (k *Keyboard) Unlock() {
	if k.owed != "" {
		_ = k.press(context.Background(), "") // the call has failed already, or has typed nothing of the caller's
	}
	k.release()
}

// Session returns the session that the keyboard belongs to.
func (k *Keyboard) Session() *Session { return k.session }

// CheckTakesInput fails if the backend says that nothing can be typed into the terminal.
func (s *Session) CheckTakesInput() error {
	switch info := s.text.Info; {
	case info.Exited:
		return busy("the shell in %s has ended, though its text can still be read", problem.ID(s.id)).Then(problem.Open)
	case info.NoInput != "":
		return busy("%s takes no input: %s", problem.ID(s.id), info.NoInput)
	}
	return nil
}

// A Delivery says how much of some input reached a terminal.
type Delivery int

// The deliveries.
const (
	NotTyped   Delivery = iota
	MaybeTyped          // none, some or all of it
	AllTyped
)

// write types inputs with a pause between them. Once it has begun it ignores
// the end of ctx, since half a command must not be left at a prompt.
func (k *Keyboard) write(ctx context.Context, pause time.Duration, inputs ...terminal.Input) (Delivery, error) {
	if err := ctx.Err(); err != nil {
		return NotTyped, err
	}
	for i, input := range inputs {
		if i > 0 {
			time.Sleep(pause)
		}
		owed := k.owed
		input.Data, k.owed = owed+input.Data, ""
		delivery, err := k.recordDelivery(k.send(context.WithoutCancel(ctx), input))
		if delivery == NotTyped {
			k.owed = owed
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

func (k *Keyboard) send(ctx context.Context, input terminal.Input) error {
	s, nonce := k.session, k.toRecord
	k.toRecord, input.ByAgent = "", true
	if recorder, ok := s.backend.(terminal.Recorder); ok && nonce != "" {
		return recorder.SendAndRecord(ctx, s.id, input, nonce)
	}
	return s.backend.Send(ctx, s.id, input)
}

// recordDelivery takes the error that a backend returned for one write, and says how much of that write arrived.
// Unless none did, it records that the call has typed into the terminal.
func (k *Keyboard) recordDelivery(err error) (Delivery, error) {
	s, delivery := k.session, AllTyped
	if err != nil {
		delivery, err = MaybeTyped, problem.Wrap("typing in %s: %w", problem.ID(s.id), err)
	}
	if errors.Is(err, terminal.ErrUnsent) {
		return NotTyped, err
	}
	s.call.typed.Terminal = s.id
	return delivery, err
}

// press types keys of termpilot's own.
func (k *Keyboard) press(ctx context.Context, keys string) error {
	_, err := k.pressKeys(ctx, keys)
	return err
}

// pressAndRead is pressKeys for keys whose effect is about to be looked for. Where that
// saves a costly call it also reads the screen, without saving it to the ledger.
func (k *Keyboard) pressAndRead(ctx context.Context, keys string) (Delivery, error) {
	s := k.session
	echoer, ok := s.backend.(terminal.Echoer)
	if !ok || !s.abilities().Costly || k.owed != "" || ctx.Err() != nil {
		return k.pressKeys(ctx, keys)
	}
	ctx = context.WithoutCancel(ctx)
	text, read, err := echoer.SendAndRead(ctx, s.id, terminal.Input{Data: keys})
	if read {
		_ = s.replaceText(ctx, text, screenRead{skipLedger: true}) // if this fails, the caller does not see its keys, and reads again
	}
	return k.recordDelivery(err)
}

func (k *Keyboard) pressKeys(ctx context.Context, keys string) (Delivery, error) {
	return k.write(ctx, 0, terminal.Input{Data: keys})
}

// enter types a line and Enter at an empty prompt, in the way that suits sh. The zero Shell gets plain keys.
func (k *Keyboard) enter(ctx context.Context, sh shell.Shell, line string) (Delivery, error) {
	var inputs []terminal.Input
	for _, data := range sh.Submit(line) {
		inputs = append(inputs, terminal.Input{Data: data})
	}
	return k.write(ctx, pastePause, inputs...)
}

// guardOthers is for a line that is about to be entered at an empty prompt. If other terminals may get
// it too, it has their own lines cut first, as by Ctrl-U, so that its Enter does not run those.
func (k *Keyboard) guardOthers() {
	if k.session.text.Info.MayBroadcast {
		k.owed += shell.KillLine
	}
}

// aboutToType returns what is saved of text that will now be typed, so that its echo can be found.
func (s *Session) aboutToType(text string) store.Typed {
	typed := s.Transcript().Fingerprint(text)
	typed.At, typed.NotHiddenBy = time.Now(), s.call.settings.Hide
	return typed
}
