package control

import (
	"cmp"
	"context"
	"fmt"

	"termpilot/terminal"
)

// findToType returns a loaded view of a terminal, and the sole right to type there until unlock.
func (k *call) findToType(ctx context.Context, id string) (v *view, unlock func(), err error) {
	if v, err = k.byID(id); err != nil {
		return nil, nil, err
	}
	if unlock, err = v.lockTyping(ctx); err != nil {
		return nil, nil, err
	}
	v.willType = true
	if err = v.load(ctx); err == nil {
		err = cmp.Or(v.mayAct(ctx), v.takesInput())
	}
	if err != nil {
		unlock()
	}
	return v, unlock, err
}

func (v *view) lockTyping(ctx context.Context) (unlock func(), err error) {
	release, err := v.store.LockTyping(ctx, v.id)
	if err != nil {
		return nil, refuse("nothing was typed in %s: %w", v.id, err)
	}
	return func() {
		if v.typist != nil {
			_, v.typist = v.typist(""), nil
		}
		release()
	}, nil
}

func (v *view) takesInput() error {
	switch info := v.text.Info; {
	case info.Exited:
		return refuse("the shell in %s has ended; nothing was typed. Its text can still be read; use open_terminal for a new one", v.id)
	case info.NoInput != "":
		return refuse("%s takes no input: %s; nothing was typed", v.id, info.NoInput)
	}
	return nil
}

// send types data, and says what that means for the caller if it fails.
func (v *view) send(ctx context.Context, in terminal.Input) (err error) {
	if err := ctx.Err(); err != nil {
		return err
	}
	if v.typist != nil && !in.Paste && in.Data != "" {
		err, v.typist = v.typist(in.Data), nil
	} else {
		err = v.backend.Send(context.WithoutCancel(ctx), v.id, in)
	}
	if err != nil {
		return fmt.Errorf("typing in %s: %w", v.id, err)
	}
	v.typedIn = v.id
	return nil
}

func (v *view) press(ctx context.Context, keys string) error {
	return v.send(ctx, terminal.Input{Data: keys})
}
