//go:build unix

package tmux

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"termpilot/internal/state/home"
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
func (b *Backend) Open(ctx context.Context, spec terminal.Spec) (_ terminal.Info, err error) {
	s, create, after, err := b.creation(ctx, spec)
	if err != nil {
		return terminal.Info{}, err
	}
	create = append(create, "-d", "-P", "-F", paneFormat)
	if spec.Name != "" && create[0] != "split-window" {
		create = append(create, "-n", strings.ReplaceAll(spec.Name, "#", "##"))
	}
	script, err := writeLaunchScript(b.dir, spec, s.ours)
	if err != nil {
		return terminal.Info{}, err
	}
	defer func() {
		if err != nil {
			_ = os.Remove(script) // unless it has run, and removed itself
		}
	}()
	// With more than one word, tmux runs the command itself and not through a shell.
	commands := append([]command{slices.Concat(create, command{"--"}, launchCommand(script, s.ours))}, after...)
	if s.ours {
		if err := b.preparePrivate(ctx, s); err != nil {
			return terminal.Info{}, err
		}
		commands = slices.Concat(privateOptions, commands)
	}
	if b.isTemporary() { // its callers go by window ids, which a new server would use again
		commands = append(commands, command{"set-option", "-s", "exit-empty", "off"})
	}

	// The pane starts in the client's directory. As an argument, that would be expanded as a format.
	with := invocation{dir: spec.Dir, starts: s.ours}
	out, err := s.run(ctx, with, commands...)
	if (errors.Is(err, terminal.ErrNotRunning) || errors.Is(err, errHungUp)) && s.ours { // it was exiting, having lost its last pane
		out, err = s.run(ctx, with, commands...)
	}
	// If tmux has described the pane, it exists, even though one of the person's hooks may then have failed.
	line, _, _ := strings.Cut(out, "\n")
	p, garbled := parsePane(line)
	if garbled != nil {
		return terminal.Info{}, cmp.Or(err, garbled)
	}
	if target := p.address(s).target(); spec.Focus { // the pane is of use even if this fails
		_, _ = s.run(ctx, invocation{}, command{"select-window", "-t", target}, command{"select-pane", "-t", target})
	}
	return p.info(s), nil
}

// creation returns the server for a new pane, the start of the command that makes it, and any commands that must follow that.
func (b *Backend) creation(ctx context.Context, spec terminal.Spec) (s server, create command, after []command, err error) {
	columns, rows := cmp.Or(spec.Columns, terminal.UsualColumns), cmp.Or(spec.Rows, terminal.UsualRows)
	newSession := command{"new-session", "-x", strconv.Itoa(columns), "-y", strconv.Itoa(rows)}
	if spec.Near == "" {
		return b.private, newSession, nil, nil
	}
	near, err := b.locate(ctx, spec.Near)
	if err != nil {
		return s, nil, nil, err
	}
	p, _, err := near.read(ctx, near.description())
	switch spec.Placement {
	case terminal.Window:
		// Nobody is attached to the new session, so the person's settings could have it destroyed at once.
		name := "termpilot-" + strings.ToLower(rand.Text()[:5])
		create = slices.Concat(newSession, command{"-s", name})
		after = []command{{"set-option", "-t", "=" + name + ":", "destroy-unattached", "off"}}
	case terminal.Tab:
		create = command{"new-window", "-t", p["session_id"] + ":"}
	default:
		direction := map[terminal.Placement]string{terminal.SplitRight: "-h", terminal.SplitDown: "-v"}[spec.Placement]
		create = command{"split-window", direction, "-t", near.target()}
		if p["window_zoomed_flag"] == "1" { // keep it so
			create = append(create, "-Z")
		}
	}
	return near.server, create, after, err
}

// DefaultShell implements [terminal.Multiplexer], with the default-shell option of the person's session.
func (b *Backend) DefaultShell(ctx context.Context, spec terminal.Spec) string {
	near, err := b.locate(ctx, spec.Near)
	if err != nil || near.server.ours {
		return ""
	}
	ask := command{"display-message", "-p", "-t", near.target(), "#{default-shell}"}
	out, _ := near.server.run(ctx, invocation{}, ask) // Open will say what is wrong
	return strings.TrimSpace(out)
}

func (b *Backend) preparePrivate(ctx context.Context, s server) error {
	if err := home.MakePrivate(filepath.Dir(s.socket)); err != nil {
		return err
	}
	dead := slices.DeleteFunc(s.list(ctx).panes, func(p pane) bool { return p["pane_dead"] != "1" })
	slices.SortFunc(dead, func(p, q pane) int { return q.number("pane_id") - p.number("pane_id") })
	for _, p := range dead[min(len(dead), maxDead):] {
		_ = b.Close(ctx, p.address(s).id()) // another call may have got there first
	}
	if !b.isTemporary() {
		return nil
	}
	return b.watchdog.start(s)
}
