//go:build unix

package tabs

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"reflect"
	"slices"
	"testing"
	"time"

	"termpilot/internal/backend/pty/device"
	"termpilot/internal/backend/rpc"
	"termpilot/internal/testkit/rig"
	"termpilot/terminal"
)

// A recorder is an app, or its wrappers. It notes each call, and fails it with err.
type recorder struct {
	terminal.Unavailable
	shells []terminal.Info
	err    error
	calls  []string
}

func (r *recorder) note(call string, arguments ...any) error {
	r.calls = append(r.calls, fmt.Sprint(append([]any{call}, arguments...)))
	return r.err
}

func (r *recorder) List(context.Context) ([]terminal.Info, error) { return r.shells, r.err }
func (r *recorder) Close(_ context.Context, id string) error      { return r.note("close", id) }
func (r *recorder) Send(_ context.Context, id string, in terminal.Input) error {
	return r.note("send", id, in.Data)
}

func (r *recorder) ReadChanged(_ context.Context, id string, _ terminal.Span, revision uint64, _ time.Duration) (terminal.Text, error) {
	return terminal.Text{Info: r.shells[0]}, r.note("read", id, revision)
}

func (r *recorder) IDOf(pid int) string {
	if i := slices.IndexFunc(r.shells, func(shell terminal.Info) bool { return shell.Wrapper.PID == pid }); i >= 0 {
		return r.shells[i].ID
	}
	return ""
}

// startOnTTY starts a process such as a tab runs. end returns once it has ended.
func startOnTTY(t *testing.T) (pid int, end func()) {
	cmd := exec.Command("cat")
	master, err := device.Start(cmd, device.Size{})
	rig.Must(t, err)
	end = func() { _, _, _ = cmd.Process.Kill(), cmd.Wait(), master.Close() }
	t.Cleanup(end)
	return cmd.Process.Pid, end
}

// A desk has one tab with a wrapper, app-wrapped, and one without, app-plain.
type desk struct {
	*Set
	app, wrappers *recorder
	endPlain      func()
}

func newDesk(t *testing.T) desk {
	wrapper, _ := startOnTTY(t)
	plain, endPlain := startOnTTY(t)
	shell := terminal.Info{ID: "shell-1", Name: "zsh", TTY: "/dev/inner", Wrapper: &terminal.Wrapper{PID: wrapper}}
	app, wrappers := &recorder{Unavailable: terminal.Unavailable{Name: "app"}}, &recorder{shells: []terminal.Info{shell}}
	set := &Set{App: app, Wrappers: wrappers, RunDir: t.TempDir()}
	set.Remember("app-wrapped", "build", wrapper)
	set.Remember("app-plain", "notes", plain)
	return desk{set, app, wrappers, endPlain}
}

func expect(t *testing.T, what string, got, want any) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("%s: got %+v, want %+v", what, got, want)
	}
}

func TestWrappedTabIsListedOnceInItsPlace(t *testing.T) {
	d := newDesk(t)
	plain := terminal.Info{ID: "app-plain", Name: "notes"}
	tab := terminal.Info{ID: "app-wrapped", Name: "termpilot", TTY: "/dev/outer", Costly: true, MayBroadcast: true}
	tab.Window, tab.Tab, tab.WindowIndex, tab.TabIndex, tab.Focused = "w", "t", 2, 3, true
	merged, isIncomplete, err := d.Merge(t.Context(), []terminal.Info{tab, plain})
	rig.Must(t, err)
	expect(t, "incomplete", isIncomplete, false)
	expect(t, "the list", merged, []terminal.Info{{
		ID: "app-wrapped", Name: "zsh", Aliases: []string{"zsh"}, TTY: "/dev/inner", Wrapper: d.wrappers.shells[0].Wrapper,
		Window: "w", Tab: "t", WindowIndex: 2, TabIndex: 3, Focused: true, Capture: terminal.CaptureFull,
	}, plain})
}

func TestWrappedTabIsListedWithoutItsApp(t *testing.T) {
	d := newDesk(t)
	merged, isIncomplete, _ := d.Merge(t.Context(), nil)
	expect(t, "listed", []any{len(merged), merged[0].ID, merged[0].Name, isIncomplete}, []any{1, "app-wrapped", "build", true})

	d.endPlain()
	_, isIncomplete, _ = d.Merge(t.Context(), nil)
	files, _ := os.ReadDir(d.dir())
	expect(t, "once the other has ended", []any{isIncomplete, len(files)}, []any{false, 1})
}

func TestWrappersClaimToATabIsCheckedByItsTTY(t *testing.T) {
	d := newDesk(t)
	wrapper := d.wrappers.shells[0].Wrapper
	wrapper.Tab, wrapper.OuterTTY = "app-wrapped", "/dev/outer"
	for _, c := range []struct {
		tty       string
		isWrapped bool
	}{{"", true}, {"/dev/another", false}, {"", false}, {"/dev/outer", true}} {
		merged, _, _ := d.Merge(t.Context(), []terminal.Info{{ID: "app-wrapped", Name: "logs (termpilot)", TTY: c.tty}})
		got := []bool{merged[0].Name == "logs", d.For("app-wrapped") != terminal.Backend(d.app)}
		expect(t, "listed and used as wrapped, on "+c.tty, got, []bool{c.isWrapped, c.isWrapped})
	}
}

func TestTabWhoseWrapperFailsIsListedAsTheAppSeesIt(t *testing.T) {
	d := newDesk(t)
	listed := []terminal.Info{{ID: "app-wrapped"}, {ID: "app-plain"}}
	for failure, want := range map[error]error{rpc.ErrBroken: nil, rpc.ErrVersion: rpc.ErrVersion} {
		d.wrappers.shells, d.wrappers.err = nil, failure
		merged, _, err := d.Merge(t.Context(), listed)
		expect(t, failure.Error(), []any{merged, err}, []any{listed, want})
	}
}

func TestOnlyAWrappedTabGoesThroughItsWrapper(t *testing.T) {
	d := newDesk(t)
	for _, id := range []string{"app-plain", "app-unknown", "../app/app-wrapped"} {
		expect(t, id+" goes through the app", d.For(id) == terminal.Backend(d.app), true)
	}

	tab := d.For("app-wrapped")
	expect(t, "traits", tab.Traits(), terminal.Traits{Name: "app", Marks: true})
	rig.Must(t, tab.Send(t.Context(), "app-wrapped", terminal.Input{Data: "ls"}))
	text, err := tab.(terminal.Stream).ReadChanged(t.Context(), "app-wrapped", terminal.Span{}, 7, time.Second)
	rig.Must(t, err)
	expect(t, "read as", []any{text.Info.ID, text.Info.Name, text.Info.AppNotAsked}, []any{"app-wrapped", "build", true})
	expect(t, "calls to the wrapper", d.wrappers.calls, []string{"[send shell-1 ls]", "[read shell-1 7]"})
	expect(t, "calls to the app", len(d.app.calls), 0)
}

func TestClosingAWrappedTab(t *testing.T) {
	for name, c := range map[string]struct {
		appErr          error
		hangsUp, closes bool
	}{
		"the app closes it":       {nil, false, true},
		"the app cannot be asked": {terminal.Unsent(errors.New("reloading")), true, true},
		"the app may have acted":  {rpc.ErrBroken, false, false},
	} {
		d := newDesk(t)
		d.app.err = c.appErr
		err := d.For("app-wrapped").Close(t.Context(), "app-wrapped")
		expect(t, name, []bool{len(d.wrappers.calls) > 0, err == nil, !d.IsRunning("app-wrapped")}, []bool{c.hangsUp, c.closes, c.closes})
	}
}
