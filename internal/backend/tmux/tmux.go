//go:build unix

package tmux

import (
	"context"
	"crypto/rand"
	"errors"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"termpilot/internal/problem"
	"termpilot/terminal"
)

// Backend is a set of tmux servers.
type Backend struct {
	// Relay, if set, is a program and its arguments, which run [Relay] on standard input and output.
	Relay []string

	private  server
	watchdog *watchdog // set if the private server is the only one, and ends with this process
	dir      string    // for the private server's socket, and for pipes
	found    sync.Map  // the person's servers that have answered, by process id
	versions sync.Map  // of the servers that have been read, by [address.ofServer]
	long     sync.Map  // the ids of the panes that had more than a [shortHistory] at their last read

	mu         sync.Mutex
	recordings map[string]*recording // the latest of each pane, by its id
}

// New returns a backend for the person's servers, and for a private one whose socket is in dir.
func New(dir string) *Backend { return newBackend(dir, "p", "tmux.sock") }

func newBackend(dir, letter, socketName string) *Backend {
	private := server{letter: letter, socket: filepath.Join(dir, socketName), ours: true}
	return &Backend{private: private, dir: dir, recordings: map[string]*recording{}}
}

// Traits implements [terminal.Backend].
func (*Backend) Traits() terminal.Traits {
	return terminal.Traits{
		Name: Name, WholeID: idPattern, Spawns: true, TakesArgs: true, KeepsExited: true, Focuses: true, Sizes: true,
		Placements: []terminal.Placement{terminal.Tab, terminal.SplitRight, terminal.SplitDown},
	}
}

// read runs commands that start with the pane's description, and returns the rest of their output apart.
func (a address) read(ctx context.Context, commands ...command) (p pane, rest string, err error) {
	out, err := a.server.run(ctx, invocation{}, commands...)
	line, rest, _ := strings.Cut(out, "\n")
	if err == nil {
		p, err = parsePane(line)
	}
	if err == nil && (p["pane_id"] == "" || p.address(a.server) != a) {
		err = terminal.ErrGone
	}
	return p, rest, a.explain(ctx, err)
}

// description returns the command that prints the pane's line.
func (a address) description() command {
	return command{"display-message", "-p", "-t", a.target(), paneFormat}
}

// Send implements [terminal.Backend].
func (b *Backend) Send(ctx context.Context, id string, in terminal.Input) error {
	a, err := b.locate(ctx, id)
	if err != nil || in.Data == "" {
		return terminal.Unsent(err)
	}
	if in.Record != "" {
		return b.sendAndRecord(ctx, a, in)
	}
	_, err = b.paste(ctx, a, in)
	return a.outcome(ctx, err)
}

// spellsOutKeys matches the versions of tmux that spell out the control characters in a paste unless given -S. Older ones refuse that flag.
var spellsOutKeys = regexp.MustCompile(`^(next-)?(3\.([7-9]|[1-9][0-9])|[4-9]\.)`)

// versionOf returns the version of a pane's server. Nearly always, a read has just told it.
func (b *Backend) versionOf(ctx context.Context, a address) (string, error) {
	if version, isKnown := b.versions.Load(a.ofServer()); isKnown {
		return version.(string), nil
	}
	p, _, err := a.read(ctx, a.description())
	return p["version"], terminal.Unsent(err)
}

// paste types into a pane, after some other commands, and returns what those printed. It goes by a buffer of its own, which
// is then gone again: send-keys would go to copy mode if that were on, and to every pane if they were synchronized.
func (b *Backend) paste(ctx context.Context, a address, in terminal.Input, first ...command) (out string, err error) {
	buffer := "termpilot-" + rand.Text()
	paste := command{"paste-buffer", "-d", "-r", "-b", buffer, "-t", a.target()}
	checks := []command{a.require(a.isThere("pane_dead"), refusedGone)}
	if in.Paste {
		paste, checks = append(paste, "-p"), append(checks, a.require("#{==:#{pane_in_mode},0}", refusedScrolling))
	}
	version, err := b.versionOf(ctx, a)
	if err != nil {
		return "", err
	} else if spellsOutKeys.MatchString(version) {
		paste = append(paste, "-S")
	}
	// The server does nothing else between the commands that follow load-buffer.
	commands := slices.Concat([]command{{"load-buffer", "-b", buffer, "-"}}, checks, first, []command{paste})
	out, err = a.server.run(ctx, invocation{stdin: in.Data}, commands...)
	if _, isRefused := errors.AsType[refusal](err); isRefused || errors.Is(err, terminal.ErrGone) {
		_, _ = a.server.run(context.WithoutCancel(ctx), invocation{}, command{"delete-buffer", "-b", buffer}) // the server may have ended
	}
	return out, err
}

// errScrolling stands in for a paste that would arrive as typed lines: in copy mode, tmux does not know that the program wants brackets.
var errScrolling = terminal.Unsent(problem.New(problem.Busy,
	"the person is scrolling in the pane, so tmux cannot tell whether its program takes several lines as one paste").
	Then(problem.Say("pass %s if it does", problem.Argument("paste")), problem.Say("send one line at a time")))

// Close implements [terminal.Backend].
func (b *Backend) Close(ctx context.Context, id string) error {
	a, err := b.locate(ctx, id)
	if err == nil {
		_, err = a.server.run(ctx, invocation{}, a.require(a.isThere(), refusedGone), command{"kill-pane", "-t", a.target()})
		err = a.outcome(ctx, err)
	}
	if err == nil {
		b.forgetRecording(id, nil)
		b.long.Delete(id)
	}
	return err
}
