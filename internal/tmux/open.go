package tmux

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"syscall"

	"termpilot/internal/home"
	"termpilot/terminal"
)

// maxDead is how many panes of the private server are kept after their shells have ended.
const maxDead = 20

// privateOptions make the private server keep text, and an ended shell's exit status.
var privateOptions = []command{
	{"start-server"},
	{"set-option", "-g", "history-limit", "20000"},
	{"set-option", "-g", "remain-on-exit", "on"},
	{"set-option", "-gq", "remain-on-exit-format", ""},
	{"set-option", "-g", "status", "off"},
	{"set-option", "-g", "prefix", "None"},
	{"set-option", "-g", "escape-time", "10"},
	{"set-option", "-g", "default-terminal", "screen-256color"},
}

// Open implements [terminal.Backend]. With Focus the new pane is selected in its tmux session. No client is moved to another session.
func (b *Backend) Open(ctx context.Context, spec terminal.Spec) (terminal.Info, error) {
	s, create, err := b.creation(ctx, spec)
	if err != nil {
		return terminal.Info{}, err
	}
	create = append(create, "-d", "-P", "-F", paneFormat)
	if spec.Name != "" && create[0] != "split-window" {
		create = append(create, "-n", strings.ReplaceAll(spec.Name, "#", "##"))
	}
	for _, entry := range spec.Env {
		create = append(create, "-e", entry)
	}
	// With more than one word, tmux runs the command itself and not through a shell.
	create = append(create, "--")
	if len(spec.ShellEnv) > 0 { // with -e, a new session would pass these on to its later panes
		create = slices.Concat(create, command{"/usr/bin/env"}, spec.ShellEnv)
	}
	commands := []command{slices.Concat(create, spec.Command())}
	if s.ours {
		if err := b.preparePrivate(ctx, s); err != nil {
			return terminal.Info{}, err
		}
		commands = slices.Concat(privateOptions, commands)
	}
	if b.keeper != nil { // its callers go by window ids, which a new server would use again
		commands = append(commands, command{"set-option", "-s", "exit-empty", "off"})
	}

	// The pane starts in the client's directory. As an argument, that would be expanded as a format.
	with := invocation{dir: spec.Dir, starts: s.ours}
	out, err := s.run(ctx, with, commands...)
	if (errors.Is(err, terminal.ErrNotRunning) || errors.Is(err, errHungUp)) && s.ours { // it was on its way out, having lost its last pane
		out, err = s.run(ctx, with, commands...)
	}
	if err != nil {
		return terminal.Info{}, err
	}
	p, err := parsePane(strings.TrimSuffix(out, "\n"))
	if target := p.address(s).target(); err == nil && spec.Focus {
		_, _ = s.run(ctx, invocation{}, command{"select-window", "-t", target}, command{"select-pane", "-t", target}) // the pane is of use even if this fails
	}
	return p.info(s), err
}

// creation returns the server for a new pane, and the start of the command that makes it.
func (b *Backend) creation(ctx context.Context, spec terminal.Spec) (server, command, error) {
	newSession := command{"new-session", "-x", strconv.Itoa(cmp.Or(spec.Columns, terminal.UsualColumns)), "-y", strconv.Itoa(cmp.Or(spec.Rows, terminal.UsualRows))}
	if spec.Near == "" {
		return b.servers[len(b.servers)-1], newSession, nil
	}
	near, err := b.parseID(spec.Near)
	if err != nil {
		return server{}, nil, err
	}
	p, _, err := near.read(ctx, near.description())
	return near.server, map[terminal.Placement]command{
		terminal.Window:     newSession,
		terminal.Tab:        {"new-window", "-t", p["session_id"] + ":"},
		terminal.SplitRight: {"split-window", "-h", "-t", near.target()},
		terminal.SplitDown:  {"split-window", "-v", "-t", near.target()},
	}[spec.Placement], err
}

func (b *Backend) preparePrivate(ctx context.Context, s server) error {
	if err := home.MakePrivate(filepath.Dir(s.socket)); err != nil {
		return err
	}
	panes, _ := s.panes(ctx) // if it is not running, it has none to tidy
	dead := slices.DeleteFunc(panes, func(p pane) bool { return p["pane_dead"] != "1" })
	slices.SortFunc(dead, func(p, q pane) int { return q.number("pane_id") - p.number("pane_id") })
	for _, p := range dead[min(len(dead), maxDead):] {
		_ = b.Close(ctx, p.address(s).id()) // another call may have got there first
	}
	if b.keeper == nil {
		return nil
	}
	return b.keeper.start(s)
}

// NewTemporary returns a backend for one private server, with its socket in dir, that ends with this process.
func NewTemporary(dir string) *Backend {
	socket := filepath.Join(dir, "tmux-"+rand.Text()[:8]+".sock")
	b := newBackend(dir, server{letter: "t", socket: socket, ours: true})
	b.keeper = &keeper{}
	return b
}

// Shutdown ends a temporary server now, and waits for that.
func (b *Backend) Shutdown() {
	if b.keeper != nil {
		b.keeper.stop()
	}
}

// A keeper is a shell that kills a server when its input closes, which it does
// however this process ends.
type keeper struct {
	mu    sync.Mutex
	cmd   *exec.Cmd
	input io.Closer
}

func (k *keeper) start(s server) error {
	k.mu.Lock()
	defer k.mu.Unlock()
	tmux, err := findTmux()
	if k.cmd != nil || err != nil {
		return err
	}
	cmd := exec.Command("/bin/sh", "-c", `read -r _; "$0" -S "$1" kill-server; /bin/rm -f "$1"`, tmux, s.socket)
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
	if k.input, err = cmd.StdinPipe(); err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return fmt.Errorf("cannot arrange for the tmux server to end: %w", err)
	}
	k.cmd = cmd
	return nil
}

func (k *keeper) stop() {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.cmd != nil {
		_ = k.input.Close()
		_ = k.cmd.Wait() // the server may have ended already
		k.cmd = nil
	}
}
