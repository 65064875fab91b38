package faketerm

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"slices"
	"sync"
	"time"

	"termpilot/internal/backend/screen"
	"termpilot/internal/shell/keys"
	"termpilot/terminal"
)

// Backend returns a backend that has the name, the traits and the abilities of a real one: pty, tmux, iterm or vscode.
func (m *Machine) Backend(name string) terminal.Backend {
	placements := []terminal.Placement{terminal.Tab, terminal.SplitRight, terminal.SplitDown}
	switch name {
	case "pty":
		return pty{backend{m, terminal.Traits{Name: name, Marks: true, Spawns: true, TakesArgs: true, KeepsExited: true}}}
	case "tmux":
		traits := terminal.Traits{Name: name, Spawns: true, TakesArgs: true, KeepsExited: true, Placements: placements}
		return tmux{backend{m, traits}, new(sync.Map)}
	case "iterm":
		return iterm{backend{m, terminal.Traits{Name: name, Profiles: true, Focuses: true, Placements: placements}}}
	case "vscode":
		return vscode{backend{m, terminal.Traits{Name: name, Spawns: true}}}
	}
	panic("faketerm has no backend " + name)
}

// Open opens a terminal as the person would, unknown to termpilot. Its shell may not have reached a prompt yet.
func (m *Machine) Open(backend string, spec terminal.Spec) *Terminal {
	m.mu.Lock()
	defer m.mu.Unlock()
	ctx, hangUp := context.WithCancel(context.Background())
	t := &Terminal{
		machine: m, device: uint64(len(m.terminals) + 1), hangUp: hangUp, changed: make(chan struct{}),
		screen: screen.New(columns, rows, historyBytes), revision: 1, modes: lines, interrupt: func() {},
	}
	name := path.Base(cmp.Or(spec.Shell, "bash"))
	shell := m.spawn(t, 0, cmp.Or(spec.Dir, "/"), name)
	id := fmt.Sprint(backend, "-", t.device)
	t.foreground = shell
	t.info = terminal.Info{
		ID: id, Name: cmp.Or(spec.Name, name), TTY: fmt.Sprintf(ttyFormat, t.device), PID: shell.PID,
		Window: id, Tab: id, LastActivity: time.Now(),
	}
	if near := m.find(spec.Near); near != nil && spec.Placement != terminal.Window {
		t.info.Window = near.info.Window
		if spec.Placement != terminal.Tab {
			t.info.Tab = near.info.Tab
		}
	}
	switch backend {
	case "vscode":
		t.info.Capture = terminal.CaptureCommands
	case "tmux":
		t.info.Recordable = true
	case "iterm":
		t.info.Costly = true
	}
	m.terminals = append(m.terminals, t)
	m.running.Go(func() {
		code := t.runShell(ctx, shell, name, "", spec)
		t.change(func() {
			m.reap(shell)
			t.info.Exited, t.info.ExitCode, t.info.TTY, t.info.PID = true, &code, "", 0
			t.revision++
		})
	})
	return t
}

// Terminal returns the terminal with an id, or nil if there is none or it has been closed.
func (m *Machine) Terminal(id string) *Terminal {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.find(id)
}

func (m *Machine) find(id string) *Terminal {
	if i := slices.IndexFunc(m.terminals, func(t *Terminal) bool { return t.info.ID == id && !t.closed }); i >= 0 {
		return m.terminals[i]
	}
	return nil
}

// call does the work of one Read or Send, between the test's hooks.
func (m *Machine) call(ctx context.Context, id, keys string, work func(*Terminal)) error {
	call := Call{m.Terminal(id), keys}
	if call.Terminal == nil {
		return terminal.Unsent(terminal.ErrGone)
	}
	if m.BeforeCall != nil {
		if err := m.BeforeCall(ctx, call); err != nil {
			return err
		}
	}
	work(call.Terminal)
	if m.AfterCall != nil {
		return m.AfterCall(ctx, call)
	}
	return nil
}

type backend struct {
	machine *Machine
	traits  terminal.Traits
}

func (b backend) Traits() terminal.Traits { return b.traits }

func (b backend) List(context.Context) (infos []terminal.Info, _ error) {
	b.machine.mu.Lock()
	defer b.machine.mu.Unlock()
	for _, t := range b.machine.terminals {
		if terminal.BackendOf(t.info.ID) == b.traits.Name && !t.closed {
			infos = append(infos, t.info)
		}
	}
	return infos, nil
}

func (b backend) Read(ctx context.Context, id string, span terminal.Span) (text terminal.Text, err error) {
	if !b.traits.Marks {
		span = terminal.Span{To: terminal.Latest}
	}
	err = b.machine.call(ctx, id, "", func(t *Terminal) {
		b.machine.mu.Lock()
		defer b.machine.mu.Unlock()
		text = t.screen.Text(span)
		text.Info, text.Revision, text.Behind = t.info, t.revision, b.traits.Marks && len(t.backlog) > 0
	})
	if !b.traits.Marks { // a dump does not say how much has dropped off its top
		text.Marks = nil
		text = text.From(0)
	}
	return text, err
}

func (b backend) Send(ctx context.Context, id string, in terminal.Input) error {
	return b.machine.call(ctx, id, in.Data, func(t *Terminal) { t.Type(in.Data) })
}

func (b backend) Open(_ context.Context, spec terminal.Spec) (terminal.Info, error) {
	if !b.traits.Spawns {
		spec.Shell, spec.Dir, spec.Env = "", "", nil
	}
	t := b.machine.Open(b.traits.Name, spec)
	b.machine.mu.Lock()
	defer b.machine.mu.Unlock()
	return t.info, nil
}

func (b backend) Close(_ context.Context, id string) error {
	t := b.machine.Terminal(id)
	if t == nil {
		return terminal.ErrGone
	}
	t.Close()
	return nil
}

// pty is a [terminal.Stream].
type pty struct{ backend }

func (b pty) ReadChanged(ctx context.Context, id string, span terminal.Span, revision uint64, limit time.Duration) (terminal.Text, error) {
	if t := b.machine.Terminal(id); t != nil && limit > 0 {
		waiting, cancel := context.WithTimeout(ctx, limit)
		defer cancel()
		_ = t.await(waiting, func() bool { return t.revision != revision || t.closed }) // at the limit, it is read as it is
	}
	if err := ctx.Err(); err != nil {
		return terminal.Text{}, err
	}
	return b.Read(ctx, id, span)
}

// tmux is a [terminal.Multiplexer] and a [terminal.Recorder].
type tmux struct {
	backend
	recordings *sync.Map // by terminal id. As in a real process, no other backend has them.
}

func (tmux) ClientProgram() string { return "tmux" }

func (tmux) DefaultShell(context.Context, terminal.Spec) string { return "" }

func (b tmux) Clients(context.Context) map[string][]string {
	b.machine.mu.Lock()
	defer b.machine.mu.Unlock()
	clients := map[string][]string{}
	for _, t := range b.machine.terminals {
		if t.shows != nil {
			clients[t.info.TTY] = t.shows
		}
	}
	return clients
}

// iterm is a [terminal.DumpReader].
type iterm struct{ backend }

func (b iterm) ReadFromRow(ctx context.Context, id string, _ int64) (terminal.Text, error) {
	return b.Read(ctx, id, terminal.Span{})
}

func (b iterm) ReadBatch(ctx context.Context, ids []string) (texts []terminal.Text, _ error) {
	for _, id := range ids {
		if text, err := b.Read(ctx, id, terminal.Span{}); err == nil {
			texts = append(texts, text)
		}
	}
	return texts, nil
}

// vscode is a [terminal.Executor].
type vscode struct{ backend }

func (b vscode) Execute(ctx context.Context, id string, e terminal.Execution) error {
	return b.machine.call(ctx, id, e.Line, func(t *Terminal) {
		t.change(func() { t.nonce = e.Nonce })
		t.Type(e.Line + keys.Enter)
	})
}
