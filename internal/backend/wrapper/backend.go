//go:build unix

package wrapper

import (
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"termpilot/internal/backend/pty"
	"termpilot/internal/backend/rpc"
	"termpilot/internal/problem"
	"termpilot/internal/state/home"
	"termpilot/procs"
	"termpilot/terminal"
)

// Name is the backend's name.
const Name = terminal.WrapperBackend

const (
	listLimit = 2 * time.Second
	callLimit = 5 * time.Second
	sendLimit = 30 * time.Second // a program may read its input slowly
	// listenLimit is how long a running wrapper may be without its socket: leaving, or making it again.
	listenLimit = 2 * checkInterval
)

// editorsPrefix starts the ids of the wrappers that an editor's extension has started.
const editorsPrefix = "editor"

// Backend is every wrapper of one kind whose socket is in one directory.
type Backend struct {
	dir, prefix string
	idPattern   *regexp.Regexp
	clients     sync.Map // by id
}

// NewBackend returns the backend for the wrappers that the person has started, whose sockets are in dir.
func NewBackend(dir string) *Backend { return newBackend(dir, Name) }

// NewEditorsBackend returns one for those that an editor's extension has started. It is not to be served
// by itself, since each of their shells goes by the id of the editor's terminal.
func NewEditorsBackend(dir string) *Backend { return newBackend(dir, editorsPrefix) }

func newBackend(dir, prefix string) *Backend {
	return &Backend{dir: dir, prefix: prefix, idPattern: regexp.MustCompile(`^` + prefix + `-(\d{1,9})-[0-9a-f]{4}$`)}
}

// Traits implements [terminal.Backend].
func (b *Backend) Traits() terminal.Traits {
	return terminal.Traits{Name: b.prefix, WholeID: b.idPattern, Numbered: true, Marks: true}
}

// idOf names a wrapper by its process id and start time, so that anyone can tell whether it is still running.
func (b *Backend) idOf(p procs.Process) string {
	return fmt.Sprintf("%s-%d-%04x", b.prefix, p.PID, uint16(crc32.ChecksumIEEE(fmt.Append(nil, p.Started))))
}

// IDOf returns the id of the wrapper with a process id, or "" if that process is none, or has no socket.
func (b *Backend) IDOf(pid int) string {
	p, _ := procs.Native{}.Process(pid)
	if _, err := os.Stat(socketOf(b.dir, b.idOf(p))); err != nil {
		return ""
	}
	return b.idOf(p)
}

// hasEnded reports whether the wrapper with a well-formed id is proved to be gone.
func (b *Backend) hasEnded(id string) bool {
	pid, _ := strconv.Atoi(b.idPattern.FindStringSubmatch(id)[1]) // the pattern admits only numbers
	table := procs.Take(procs.Native{})
	if p, found := table.Process(pid); found {
		return b.idOf(p) != id
	}
	return table.Readable()
}

func (b *Backend) client(id string) *rpc.Client {
	c, known := b.clients.Load(id)
	if !known {
		c, _ = b.clients.LoadOrStore(id, rpc.NewClient(socketOf(b.dir, id), protocol, func() error { return home.CheckPrivate(b.dir) }))
	}
	return c.(*rpc.Client)
}

// forget drops what is left of a wrapper that has ended.
func (b *Backend) forget(id string) {
	if c, known := b.clients.LoadAndDelete(id); known {
		c.(*rpc.Client).Close()
	}
	_ = os.Remove(socketOf(b.dir, id)) // there is one only if it was killed
}

// call makes a call to one wrapper. It fails with [terminal.ErrGone] only if that has been closed, or its process has ended.
func (b *Backend) call(ctx context.Context, limit time.Duration, id, method string, in, out any) error {
	if !b.idPattern.MatchString(id) {
		return terminal.Unsent(terminal.ErrGone)
	}
	for start := time.Now(); ; time.Sleep(10 * time.Millisecond) {
		err := b.client(id).Call(ctx, limit, method, in, out)
		// A call that was cut off, as by the wrapper's leaving, can be made again unless it types.
		mayRepeat := errors.Is(err, rpc.ErrDown) || errors.Is(err, rpc.ErrBroken) && method != "send"
		switch {
		case !mayRepeat:
			return explain(err, method)
		case b.hasEnded(id):
			b.forget(id)
			return terminal.Unsent(terminal.ErrGone)
		case time.Since(start) > listenLimit:
			return explain(err, method)
		}
	}
}

func explain(err error, method string) error {
	switch {
	case errors.Is(err, terminal.ErrGone):
		return terminal.Unsent(err)
	case errors.Is(err, rpc.ErrDown):
		return terminal.Unsent(errors.New("its `termpilot shell` is running but cannot be reached; it may be suspended, or have another TERMPILOT_HOME"))
	case errors.Is(err, rpc.ErrBroken) && (method == "send" || method == "close"):
		return errors.New("its `termpilot shell` died or hung during the call, which may have taken effect")
	case errors.Is(err, rpc.ErrBroken):
		return errors.New("a `termpilot shell` is not answering")
	case errors.Is(err, rpc.ErrVersion):
		return terminal.Unsent(fmt.Errorf("a `termpilot shell` cannot be used: %w. The person can leave it, and start it again", err))
	}
	return err
}

// List implements [terminal.Backend].
func (b *Backend) List(ctx context.Context) ([]terminal.Info, error) {
	var ids []string
	entries, _ := os.ReadDir(b.dir) // no directory, no wrappers
	for _, entry := range entries {
		if id, isSocket := strings.CutSuffix(entry.Name(), ".sock"); isSocket && b.idPattern.MatchString(id) {
			ids = append(ids, id)
		}
	}
	for id := range b.clients.Range {
		if id := id.(string); !slices.Contains(ids, id) && b.hasEnded(id) {
			b.forget(id)
		}
	}

	infos, errs := make([]terminal.Info, len(ids)), make([]error, len(ids))
	var wg sync.WaitGroup
	for i, id := range ids {
		wg.Go(func() { errs[i] = b.call(ctx, listLimit, id, "describe", none{}, &infos[i]) })
	}
	wg.Wait()
	errs = slices.DeleteFunc(errs, func(err error) bool { return errors.Is(err, terminal.ErrGone) })
	return slices.DeleteFunc(infos, func(info terminal.Info) bool { return info.Wrapper == nil }), errors.Join(errs...)
}

// Read implements [terminal.Backend].
func (b *Backend) Read(ctx context.Context, id string, span terminal.Span) (terminal.Text, error) {
	return b.ReadChanged(ctx, id, span, 0, 0)
}

// ReadChanged implements [terminal.Waker].
func (b *Backend) ReadChanged(ctx context.Context, id string, span terminal.Span, revision uint64, limit time.Duration) (text terminal.Text, err error) {
	err = b.call(ctx, limit+callLimit, id, "read", pty.Request{Span: span, Revision: revision, Limit: limit}, &text)
	return text, err
}

// Send implements [terminal.Backend].
func (b *Backend) Send(ctx context.Context, id string, in terminal.Input) error {
	return b.call(ctx, sendLimit, id, "send", pty.Typing(id, in), nil)
}

// Close implements [terminal.Backend]. It ends the shell, and leaves the terminal that showed it.
func (b *Backend) Close(ctx context.Context, id string) error {
	return b.call(ctx, callLimit, id, "close", none{}, nil)
}

// Open implements [terminal.Backend], by refusing.
func (*Backend) Open(context.Context, terminal.Spec) (terminal.Info, error) {
	return terminal.Info{}, problem.New(problem.Invalid, "only the person can add a terminal to the %s backend, by running `termpilot shell` in it", Name).
		With(problem.NothingOpened).Then(problem.Say("choose another backend"))
}
