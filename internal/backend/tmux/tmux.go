//go:build unix

package tmux

import (
	"context"
	"crypto/rand"
	"fmt"
	"path/filepath"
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

// act runs commands that end with one from [address.ifThere].
func (a address) act(ctx context.Context, with invocation, commands ...command) error {
	out, err := a.server.run(ctx, with, commands...)
	return a.outcome(ctx, out, err)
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
	return a.act(ctx, invocation{stdin: in.Data}, a.typing(in.Paste)...)
}

// typing returns the commands that type the client's input. They paste it from a
// buffer of their own, which is then gone again: send-keys would go to copy mode
// if that were on, and to every pane if they were synchronized.
func (a address) typing(bracket bool) []command {
	buffer := "termpilot-" + rand.Text()
	paste := "paste-buffer -d -r -b " + buffer + " -t " + a.target()
	if bracket {
		paste += " -p"
	}
	// From 3.7, tmux spells out control characters unless given -S, which it refuses before that.
	paste = fmt.Sprintf("if-shell -F '#{m/r:^(next-)?(3\\.([7-9]|[1-9][0-9])|[4-9]\\.),#{version}}' '%s -S' '%s'", paste, paste)
	discard := "delete-buffer -b " + buffer + " ; "
	if bracket {
		refuse := discard + "display-message -p scrolling"
		paste = fmt.Sprintf("if-shell -F -t %s '#{pane_in_mode}' %s %s", a.target(), quote(refuse), quote(paste))
	}
	return []command{{"load-buffer", "-b", buffer, "-"}, a.ifThere(paste, discard, true)}
}

// errScrolling stands in for a paste that would arrive as typed lines: in copy mode, tmux does not know that the program wants brackets.
var errScrolling = terminal.Unsent(problem.New(problem.Busy,
	"the person is scrolling in the pane, so tmux cannot tell whether its program takes several lines as one paste").
	Then(problem.Say("pass %s if it does", problem.Argument("paste")), problem.Say("send one line at a time")))

// Close implements [terminal.Backend].
func (b *Backend) Close(ctx context.Context, id string) error {
	a, err := b.locate(ctx, id)
	if err == nil {
		err = a.act(ctx, invocation{}, a.ifThere("kill-pane -t "+a.target(), "", false))
	}
	if err == nil {
		b.forgetRecording(id, nil)
	}
	return err
}
