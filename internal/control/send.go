package control

import (
	"context"
	"fmt"
	"strings"
	"time"

	"termpilot/internal/audit"
	"termpilot/internal/keys"
	"termpilot/internal/problem"
	"termpilot/internal/shell"
	"termpilot/internal/store"
	"termpilot/terminal"
)

const (
	maxKeys = 1000
	// keyPause separates Enter from fast typing, which programs take for part of
	// a paste, and Escape from the next key, which they take for Meta.
	keyPause = 200 * time.Millisecond
)

// SendRequest is input for whatever is running.
type SendRequest struct {
	Terminal    string
	Text        string
	Keys        []string
	Enter       bool
	Paste       bool // bracket Text even if the program is not known to want that
	WaitSeconds float64
	MaxBytes    int
	// NoResult returns as soon as the input is sent.
	NoResult bool
}

// Send types text and keys, and returns what appeared next.
func (c *Controller) Send(ctx context.Context, r SendRequest) (Progress, error) {
	entry := &audit.Entry{Action: "send", Terminal: r.Terminal}
	return guarded(ctx, c, entry, func(ctx context.Context, k *call) (Progress, error) {
		w, err := k.newWatch(r.WaitSeconds, r.MaxBytes, "")
		if err == nil {
			err = r.check()
		}
		if err != nil {
			return Progress{}, err
		}
		defer w.close()
		err = k.sendInput(ctx, w, r, entry)
		if k.settle(err); err != nil || r.NoResult {
			return Progress{}, err
		}
		return w.wait(ctx)
	})
}

func (r SendRequest) check() error {
	switch {
	case r.Text == "" && len(r.Keys) == 0 && !r.Enter:
		return refuse("give text, keys or enter; nothing was typed")
	case len(r.Keys) > maxKeys:
		return refuse("keys has over %d entries; nothing was typed", maxKeys)
	}
	for _, name := range r.Keys {
		if _, err := keys.Encode(name, false); err != nil {
			return refuse("%w. Nothing was typed", err)
		}
	}
	return checkText("text", r.Text)
}

func (k *call) sendInput(ctx context.Context, w *watch, r SendRequest, entry *audit.Entry) error {
	v, unlock, err := k.findToType(ctx, r.Terminal)
	if err != nil {
		return err
	}
	defer unlock()
	writes, all := v.plan(r)
	if v.status.Modes.Canonical && longestLine(all) > shell.MaxLine {
		return refuse("the program in %s reads whole lines, and the tty would cut one of over %d bytes; nothing was typed. Break the line, or write it to a file", problem.ID(v.id), shell.MaxLine)
	}

	// Any program may be taking a secret, so only what goes to a shell's prompt is logged.
	state, submits := v.state(), strings.ContainsAny(all, "\r\n")
	entry.Detail = fmt.Sprintf("%d bytes", len(all))
	if state == terminal.Idle && (v.atKnownPrompt() || !secretWord.MatchString(v.text.Last())) {
		entry.Input = all
	}
	sent := v.typing(when(submits && state != terminal.Password && (v.status.Modes.Echo || !v.status.Modes.Canonical), r.Text))
	before, run, inFlight := v.record, v.record.Run, v.inFlight()
	if state == terminal.Idle && submits {
		run = &store.Run{Typed: sent, Shell: store.Shell{Process: identity(v.status.Job)}, Backgrounds: shell.MayBackground(r.Text)}
	} else if _, ended := v.report(); run != nil && (run.Over || ended || state == terminal.Idle) {
		run = nil
	}
	err = v.update(func(rec *store.Record) {
		rec.Temporary = rec.Temporary && run == before.Run // it stays so only if the input is for its command
		if rec.Sent = &sent; run != nil || submits {
			rec.Run = run
		}
		if submits && (state == terminal.Idle || rec.LastFar != nil && !inFlight) {
			expectAfterSend(rec, state == terminal.Idle, r.Text)
		}
	})
	if err == nil {
		err = k.logAhead(entry)
	}
	if err == nil {
		w.view, w.sent, w.sending = v, &sent, true
		w.follow(run)
		k.input, err = v.sendAll(ctx, keyPause, writes...)
	}
	if k.input == notTyped {
		_ = v.update(func(rec *store.Record) { // if this fails, err says more than it could
			rec.Run, rec.Sent, rec.LastFar, rec.MayHaveOpenedShell = before.Run, before.Sent, before.LastFar, before.MayHaveOpenedShell
		})
	}
	return err
}

// plan splits a request into writes that need a pause between them, and also returns them joined.
func (v *view) plan(r SendRequest) (writes []terminal.Input, all string) {
	const mostPauses = 20
	// Shells and line-at-a-time readers do not mind how fast keys come.
	sensitive := !v.status.InShell && !v.status.Modes.Canonical
	add := func(in terminal.Input, pause bool) {
		all += in.Data
		if last := len(writes) - 1; last >= 0 && !writes[last].Paste && (!pause || last >= mostPauses) {
			writes[last].Data += in.Data
		} else if in.Data != "" {
			writes = append(writes, in)
		}
	}

	body := strings.TrimRight(r.Text, "\r\n")
	switch {
	case r.Paste && r.Text != "":
		add(terminal.Input{Data: terminal.Bracket(r.Text)}, false)
	case sensitive && strings.ContainsAny(body, "\r\n") && !strings.Contains(body, keys.Escape):
		add(terminal.Input{Data: body, Paste: true}, false)
		add(terminal.Input{Data: r.Text[len(body):]}, true)
	default:
		add(terminal.Input{Data: r.Text}, false)
	}
	names := r.Keys
	if r.Enter {
		names = append(names[:len(names):len(names)], "Enter")
	}
	for _, name := range names {
		key, _ := keys.Encode(name, v.text.CursorKeys) // the request has been checked
		add(terminal.Input{Data: key}, key == keys.Enter && sensitive || key == keys.CtrlC || strings.HasSuffix(all, keys.Escape))
	}
	return writes, all
}

func longestLine(text string) (longest int) {
	for line := range strings.FieldsFuncSeq(text, func(r rune) bool { return r == '\r' || r == '\n' }) {
		longest = max(longest, len(line))
	}
	return longest
}
