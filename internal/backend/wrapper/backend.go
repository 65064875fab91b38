//go:build unix

package wrapper

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"

	"termpilot/internal/backend/ptyservice"
	"termpilot/internal/backend/rpc"
	"termpilot/internal/problem"
	"termpilot/procs"
	"termpilot/terminal"
)

const (
	listLimit = 2 * time.Second
	// editorsPrefix starts the ids of the wrappers that an editor's extension has started.
	editorsPrefix = "editor"
	// tabsPrefix starts those of the wrappers that are the command of an iTerm2 tab.
	tabsPrefix = "tab"
)

// Backend is every wrapper of one kind whose socket is in one directory.
// Closing one of its terminals ends the shell, and leaves the terminal that showed it.
type Backend struct {
	*ptyservice.Client
	dir, prefix string
	idPattern   *regexp.Regexp
}

// NewBackend returns the backend for the wrappers that the person has started, whose sockets are in dir.
func NewBackend(dir string) *Backend { return newBackend(dir, terminal.WrapperBackend) }

// NewEditorsBackend returns one for those that an editor's extension has started. It is for package tabs,
// and not to be served by itself, since each of their shells goes by the id of the editor's terminal.
func NewEditorsBackend(dir string) *Backend { return newBackend(dir, editorsPrefix) }

// NewTabsBackend returns one for those that run as `termpilot shell --tab`. It too is for package tabs.
func NewTabsBackend(dir string) *Backend { return newBackend(dir, tabsPrefix) }

func newBackend(dir, prefix string) *Backend {
	b := &Backend{dir: dir, prefix: prefix, idPattern: regexp.MustCompile(`^` + prefix + `-(\d{1,9})-[0-9a-f]{4}$`)}
	b.Client = ptyservice.NewClient(dir, b.peerOf)
	return b
}

// Traits implements [terminal.Backend].
func (b *Backend) Traits() terminal.Traits {
	return terminal.Traits{Name: b.prefix, WholeID: b.idPattern, Marks: true}
}

func (b *Backend) socketOf(id string) string { return filepath.Join(b.dir, id+".sock") }

// idOf names a wrapper by its process id and start time, so that anyone can tell whether it is still running.
func (b *Backend) idOf(p procs.Process) string {
	return fmt.Sprintf("%s-%d-%04x", b.prefix, p.PID, uint16(crc32.ChecksumIEEE(fmt.Append(nil, p.Started))))
}

// IDOf returns the id of the wrapper with a process id, or "" if that process is none, or has no socket.
func (b *Backend) IDOf(pid int) string {
	p, _ := procs.Native{}.Process(pid)
	if _, err := os.Stat(b.socketOf(b.idOf(p))); err != nil {
		return ""
	}
	return b.idOf(p)
}

// peerOf returns the wrapper with an id. It counts as alive unless the process table proves otherwise.
func (b *Backend) peerOf(id string) ptyservice.Peer {
	m := b.idPattern.FindStringSubmatch(id)
	if m == nil { // no wrapper has such an id, and it must not become a path
		return ptyservice.Peer{Socket: b.socketOf("none"), IsAlive: func() bool { return false }, Explain: explain}
	}
	pid, _ := strconv.Atoi(m[1]) // the pattern admits only numbers
	isAlive := func() bool {
		table := procs.Take(procs.Native{})
		if p, found := table.Process(pid); found {
			return b.idOf(p) == id
		}
		return !table.Readable()
	}
	return ptyservice.Peer{
		Socket: b.socketOf(id), IsAlive: isAlive, EndsWithShell: true, Explain: explain,
		Name: "a `termpilot shell`", Upgrade: "The person can leave it, and start it again",
	}
}

func explain(_ context.Context, call string, err error) error {
	switch {
	case errors.Is(err, rpc.ErrDown):
		return terminal.Unsent(errors.New("its `termpilot shell` is running but cannot be reached; " +
			"it may be suspended, or have another TERMPILOT_HOME"))
	case errors.Is(err, rpc.ErrBroken) && (call == "send" || call == "close"):
		return errors.New("its `termpilot shell` died or hung during the call, which may have taken effect")
	case errors.Is(err, rpc.ErrBroken):
		return errors.New("a `termpilot shell` is not answering")
	}
	return err
}

// List implements [terminal.Backend].
func (b *Backend) List(ctx context.Context) ([]terminal.Info, error) {
	var peers []ptyservice.Peer
	entries, _ := os.ReadDir(b.dir) // no directory, no wrappers
	for _, entry := range entries {
		if id, isSocket := strings.CutSuffix(entry.Name(), ".sock"); isSocket && b.idPattern.MatchString(id) {
			peers = append(peers, b.peerOf(id))
		}
	}
	return b.ListOf(ctx, listLimit, peers...)
}

// Open implements [terminal.Backend], by refusing.
func (b *Backend) Open(context.Context, terminal.Spec) (terminal.Info, error) {
	const why = "only the person can add a terminal to the %s backend, by running `termpilot shell` in it"
	refusal := problem.New(problem.Invalid, why, b.prefix).With(problem.NothingOpened)
	return terminal.Info{}, refusal.Then(problem.Say("choose another backend"))
}
