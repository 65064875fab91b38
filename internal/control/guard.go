package control

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"termpilot/internal/audit"
	"termpilot/internal/config"
	"termpilot/internal/problem"
	"termpilot/internal/redact"
	"termpilot/terminal"
)

const (
	// settingsInterval is how often a call in flight rereads the settings.
	settingsInterval = 200 * time.Millisecond
	// overrun is how long past max_wait_seconds a call may take to wind up.
	overrun = 8 * time.Second
)

// A Caller is who a call is for.
type Caller struct {
	Name string // for the audit log
	// Words is how errors and notes are to name tools, arguments and terminals.
	Words problem.Vocabulary
	// Progress, if set, is told about once a second how a wait is going.
	Progress func(waited time.Duration, message string)
}

type callerKey struct{}

// WithCaller returns a context whose calls are made for caller.
func WithCaller(ctx context.Context, caller Caller) context.Context {
	return context.WithValue(ctx, callerKey{}, caller)
}

// Settings returns the settings in force at this moment. With an error, they allow nothing.
func (c *Controller) Settings() (config.Settings, error) {
	s, err := config.Load(c.Home.ConfigFile())
	if err != nil {
		return s, refuse("all calls are refused until the person mends the settings: %w", err)
	}
	s.Access = min(s.Access, c.Ceiling)
	return s, nil
}

// A call is one use of a controller, under the settings that held when it began.
type call struct {
	*Controller
	settings config.Settings
	caller   Caller
	began    time.Time
	typedIn  string       // the terminal, once any key has gone to it, even one of termpilot's own
	input    delivery     // of what the caller asked to have typed
	entry    *audit.Entry // still to be finished in the audit log
}

// guarded runs work if the access mode allows it, and ends it if the settings
// tighten. entry is nil for work that only reads; other work is audited.
func guarded[T any](ctx context.Context, c *Controller, entry *audit.Entry, work func(context.Context, *call) (T, error)) (T, error) {
	k := &call{Controller: c, began: time.Now(), entry: entry}
	k.caller, _ = ctx.Value(callerKey{}).(Caller)
	need := config.Read
	if entry != nil {
		need = config.Own
	}

	var result T
	err := k.admit(ctx, need)
	if err == nil {
		c.crowd.calls.Add(1)
		defer c.crowd.calls.Add(-1)
		ctx, stop := k.supervise(ctx, need)
		if result, err = work(ctx, k); err != nil && ctx.Err() != nil && errors.Is(err, ctx.Err()) {
			if err = context.Cause(ctx); k.typedIn != "" {
				err = fmt.Errorf("%s: %w", k.typedIn, err)
			}
		}
		stop()
	}
	k.settle(err)
	return result, k.explain(ctx, err, entry)
}

func (k *call) admit(ctx context.Context, need config.Access) (err error) {
	if k.settings, err = k.Settings(); err != nil {
		return err
	}
	if err := allows(k.settings.Access, need); err != nil {
		return fmt.Errorf("%w%s", err, when(k.entry != nil, "; nothing was typed or changed"))
	}
	if k.entry != nil {
		if err := k.audit.Check(); err != nil {
			return refuse("nothing was done: %w", err)
		}
	}
	return ctx.Err() // a call that was cancelled while queued still gets here
}

func allows(mode, need config.Access) error {
	if mode >= need {
		return nil
	}
	return refuse("refused: termpilot's access mode is %q, which only the person should change", mode)
}

// supervise bounds a call, and cancels it when the settings no longer allow it.
func (k *call) supervise(ctx context.Context, need config.Access) (_ context.Context, stop func()) {
	ctx, expire := context.WithTimeoutCause(ctx, k.maxWait()+overrun, errors.New("the call ran out of time; read the terminal to see how far it got"))
	ctx, cancel := context.WithCancelCause(ctx)
	go func() {
		for sleep(ctx, settingsInterval) == nil {
			if err := k.tightened(need); err != nil {
				cancel(fmt.Errorf("the call was ended, though any command that it typed runs on: %w", err))
			}
		}
	}()
	return ctx, func() {
		cancel(nil)
		expire()
	}
}

func (k *call) tightened(need config.Access) error {
	now, err := k.Settings()
	newRule := slices.ContainsFunc(now.Hide, func(rule string) bool { return !slices.Contains(k.settings.Hide, rule) })
	switch {
	case err != nil:
		return err
	case now.Access < need:
		return allows(now.Access, need)
	case now.Access < k.settings.Access && need > config.Read:
		return problem.New(problem.Failed, "the access mode became %q", now.Access).Then(problem.Wait)
	case newRule || now.Redact && !k.settings.Redact:
		return problem.New(problem.Failed, "the settings changed").Then(problem.Wait)
	}
	return nil
}

// explain completes an error: it says what was typed, lists the live ids if a
// terminal is missing, and masks any secret. entry is nil for a call that only reads.
func (k *call) explain(ctx context.Context, err error, entry *audit.Entry) error {
	if err == nil {
		return nil
	}
	gone, typed := errors.Is(err, terminal.ErrGone), ""
	switch {
	case k.input == wholeInput:
		typed = "The input had been typed."
	case k.input == maybeTyped:
		typed = "Some or all of the input may have been typed, so read the terminal before repeating it."
	case entry == nil, isRefusal(err) && !gone: // a refusal says so itself
	case !gone && entry.Action != "run" && entry.Action != "send":
	case k.typedIn == "":
		typed = "Nothing was typed."
	default:
		typed = "The input was not typed."
	}
	e := problem.Wrap("%w", err).With(problem.Effect(strings.TrimSuffix(typed, ".")))
	if gone {
		e.Next = k.suggest(ctx)
	}
	if typed != "" {
		e.Code = problem.Failed
	}
	message, _ := k.redact(k.caller.Words.Error(e))
	return explained{message, err}
}

type explained struct {
	message string
	cause   error
}

func (e explained) Error() string { return e.message }
func (e explained) Unwrap() error { return e.cause }

func (k *call) suggest(ctx context.Context) []problem.Step {
	const most = 12
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	views, _ := k.survey(ctx, k.Backends)
	var ids []string
	for _, v := range views[:min(len(views), most)] {
		ids = append(ids, v.id)
	}
	if len(ids) == 0 {
		return []problem.Step{problem.List, problem.Open}
	}
	return []problem.Step{problem.Say("%s; live ids include %s", problem.List, strings.Join(ids, ", "))}
}

func (k *call) redact(text string) (string, int) {
	if !k.settings.Redact {
		return text, 0
	}
	return redact.Text(text)
}

func (k *call) maxWait() time.Duration {
	return time.Duration(k.settings.MaxWaitSeconds * float64(time.Second))
}

// deadline returns the end of a wait of seconds, and a note if that had to be shortened.
func (k *call) deadline(seconds float64) (at time.Time, note string, err error) {
	if valid := seconds >= 0; !valid {
		return at, "", refuse("wait_seconds must not be negative; nothing was typed")
	}
	if limit := k.settings.MaxWaitSeconds; seconds > limit {
		seconds, note = limit, fmt.Sprintf("The wait was clamped to %g s (max_wait_seconds).", limit)
	}
	return k.began.Add(time.Duration(seconds * float64(time.Second))), note, nil
}
