package control

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"termpilot/internal/policy"
	"termpilot/procs"
	"termpilot/terminal"
)

// CloseRequest names what to close.
type CloseRequest struct {
	Terminal string
	Scope    string // terminal (the default), tab or window
	Force    bool
}

// Closed is the result of [Controller.Close].
type Closed struct {
	Closed []string `json:"closed"`
}

// Close closes a terminal, its tab or its window, or else nothing.
func (c *Controller) Close(ctx context.Context, r CloseRequest) (Closed, error) {
	entry := &policy.Entry{Action: "close", Terminal: r.Terminal}
	return guarded(ctx, c, entry, func(ctx context.Context, k *call) (Closed, error) {
		views, err := k.closeScope(ctx, r)
		if err != nil {
			return Closed{}, err
		}
		var busy []string
		for _, v := range views {
			if err := v.mayAct(ctx); err != nil {
				return Closed{}, fmt.Errorf("nothing was closed: %w", err)
			}
			if r.Force {
				continue
			}
			if work := v.work(ctx); work != "" {
				busy = append(busy, v.label()+" "+work)
			}
		}
		if len(busy) > 0 {
			return Closed{}, refuse("nothing was closed: %s. Use stop_process first, or pass force", strings.Join(busy, "; "))
		}

		var out Closed
		for _, v := range views {
			if err := v.close(ctx); err != nil {
				return out, fmt.Errorf("closed %v, but not %s: %w", out.Closed, v.id, err)
			}
			out.Closed = append(out.Closed, v.id)
		}
		entry.Detail = strings.Join(out.Closed, " ")
		return out, nil
	})
}

func (k *call) closeScope(ctx context.Context, r CloseRequest) ([]*view, error) {
	scope := cmp.Or(strings.ToLower(r.Scope), "terminal")
	if !slices.Contains([]string{"terminal", "tab", "window"}, scope) {
		return nil, refuse("scope must be terminal, tab or window; nothing was closed")
	}
	target, err := k.findToEnd(ctx, r.Terminal)
	if err != nil {
		return nil, err
	}
	place := func(v *view) string {
		return map[string]string{"tab": v.text.Info.Tab, "window": v.text.Info.Window}[scope]
	}
	if place(target) == "" {
		return []*view{target}, nil
	}

	views, statuses := k.surveyAll(ctx, []terminal.Backend{target.backend})
	if statuses[0].Reason != "" {
		return nil, fmt.Errorf("nothing was closed: %s", statuses[0].Reason)
	}
	// Tabs may have moved since the look, so take the target's place from the same listing.
	i := slices.IndexFunc(views, func(v *view) bool { return v.id == target.id })
	if i < 0 {
		return nil, errGone(target.id)
	}
	target = views[i]
	views = slices.DeleteFunc(views, func(v *view) bool { return place(v) != place(target) })
	if slices.ContainsFunc(views, func(v *view) bool { return v.checkVisible(ctx) != nil }) {
		return nil, refuse("nothing was closed: the person's settings do not allow closing this whole %s. Close its terminals one by one", scope)
	}
	return views, nil
}

// label names a terminal as the person would find it.
func (v *view) label() string {
	return fmt.Sprintf("%s (%q%s)", v.id, cmp.Or(v.record.Name, v.text.Info.Name), when(v.text.Info.TabIndex > 0, fmt.Sprint(", tab ", v.text.Info.TabIndex)))
}

// work describes what closing the terminal would destroy, if anything.
func (v *view) work(ctx context.Context) string {
	if v.status.MayBeInHook() {
		_ = v.awaitPrompt(ctx, handoverTime) // it may only be drawing its prompt; if cancelled, it counts as busy
	}
	var work []string
	switch state := v.state(); {
	case state == terminal.Unknown && (v.status.State != terminal.Idle || v.text.Lines != nil):
		work = append(work, "may be busy: its state is unknown")
	case v.status.State != terminal.Idle && state != terminal.Idle && state != terminal.Exited:
		work = append(work, fmt.Sprintf("is running %q", v.job()))
	}
	snapshot := procs.Take(v.System)
	for _, job := range snapshot.Background(v.status) {
		command, _ := v.redact(snapshot.Command(job))
		work = append(work, fmt.Sprintf("has the background job %q", headOf(command, maxLabel)))
	}
	return strings.Join(work, " and ")
}

func (v *view) close(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	if err := v.backend.Close(ctx, v.id); err != nil && !errors.Is(err, terminal.ErrGone) {
		return err
	}
	v.store.Forget(v.id)
	return nil
}
