package control

import (
	"cmp"
	"context"
	"fmt"

	"termpilot/internal/session/run"
	"termpilot/internal/session/wait"
	"termpilot/internal/shell/keys"
)

const maxKeys = 1000

// SendRequest is input for whatever is running.
type SendRequest struct {
	Terminal    string
	Text        string
	Keys        []string
	Enter       bool
	Paste       bool // bracket Text even if the program is not known to want that
	Force       bool // type even onto the person's half-typed line, or although the reader has changed
	Until       string
	WaitSeconds float64
	MaxBytes    int
	// NoResult returns as soon as the input is sent.
	NoResult bool
}

func (r SendRequest) check() error {
	switch {
	case r.Text == "" && len(r.Keys) == 0 && !r.Enter:
		return invalid("give text, keys or enter")
	case len(r.Keys) > maxKeys:
		return invalid("keys has over %d entries", maxKeys)
	}
	for _, name := range r.Keys {
		if _, err := keys.Encode(name, false); err != nil {
			return invalid("%w", err)
		}
	}
	return checkText("text", r.Text)
}

// Send types text and keys, and returns what appeared next.
func (c *Controller) Send(ctx context.Context, r SendRequest) (Progress, error) {
	return acting(ctx, c, "send", r.Terminal, func(ctx context.Context, cl *call) (Progress, error) {
		plan, err := cl.planWait(r.WaitSeconds, r.MaxBytes, r.Until, "")
		if err != nil {
			return Progress{}, err
		}
		if err := cmp.Or(r.check(), cl.checkInputUnmasked(r.Text)); err != nil {
			return Progress{}, err
		}
		watch, err := cl.typeInput(ctx, r.Terminal, run.Input{Text: r.Text, Keys: r.Keys, Enter: r.Enter, Paste: r.Paste, Force: r.Force})
		if err != nil {
			return Progress{}, err
		}
		if r.NoResult {
			return Progress{}, nil
		}
		return cl.await(ctx, watch, plan)
	})
}

// typeInput types input, as the call's action.
func (cl *call) typeInput(ctx context.Context, id string, input run.Input) (_ *wait.Watch, err error) {
	defer func() { cl.finishAction(err) }()
	keyboard, err := cl.guard.LockToType(ctx, id)
	if err != nil {
		return nil, err
	}
	defer keyboard.Unlock()
	defer func() { markSeenIfRefused(keyboard.Session, err) }()
	entered, err := input.Send(ctx, keyboard, func(size int, textForPrompt string) error {
		cl.action.Entry.Detail, cl.action.Entry.Input = fmt.Sprintf("%d bytes", size), textForPrompt
		return cl.action.WriteAhead()
	})
	if err != nil {
		return nil, err
	}
	return wait.After(entered), nil
}
