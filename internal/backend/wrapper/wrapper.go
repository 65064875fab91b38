//go:build unix

// Package wrapper is `termpilot shell`, which lets agents into any terminal app.
//
// [Run] starts the person's shell on a PTY of its own, relays both ways between that and the terminal that it
// was started in, and serves the shell's text on a socket. [Backend] reaches all such processes. The relay
// depends on nothing else of termpilot's: if the socket or the hook cannot be had, the shell runs without.
package wrapper

import (
	"bytes"
	"context"
	"os"
	"os/signal"
	"runtime"
	"syscall"
	"time"

	"termpilot/internal/backend/pty"
	"termpilot/internal/backend/pty/device"
	"termpilot/internal/backend/ptyservice"
	"termpilot/internal/backend/screen"
	"termpilot/procs"
)

// childrenDelay is how long after some output a wrapper looks for the shell's children. VS Code looks a second after a key.
const childrenDelay = 400 * time.Millisecond

// Options say what to run.
type Options struct {
	Command, Env []string
	Files        ShellFiles
	Version      string   // termpilot's
	Backend      *Backend // the one that is to reach it
	// Tab and HasSpec are as in [terminal.Wrapper].
	Tab     string
	HasSpec bool
	// Warn is told if agents cannot reach the shell.
	Warn func(error)
}

// ShellFiles are the files that the core keeps about the shell: its journal, and how it is shared.
type ShellFiles interface {
	// Started is told the shell's process id.
	Started(pid int)
	// InheritLimit gives the shell with an id any limit that the person has put on agents in the outer terminal.
	InheritLimit(id string) error
	// Dir returns the shell's working directory, or "" if that is not known.
	Dir() string
	// Ended deletes the files.
	Ended(id string)
}

// A relay joins this process's tty to the shell's.
type relay struct {
	Options
	id       string
	shell    *pty.Terminal
	server   ptyservice.Server
	tty      outerTTY
	mayServe bool // unless a limit on the outer terminal could not be applied

	dir     workingDir
	standIn standIn

	ended   chan struct{} // gets a value when the hook has marked the end of a command
	printed chan struct{} // gets a value at any output, if an editor has started this process
	lost    chan struct{} // gets a value when our tty fails, as when its window has been closed
}

// Run runs the shell until it ends, and returns its exit code. It hangs the shell up if ctx ends. If it fails, nothing was started.
func Run(ctx context.Context, o Options) (exitCode int, err error) {
	runtime.GOMAXPROCS(threadsAtOnce)
	awaitForeground()
	signals := make(chan os.Signal, 8)
	signal.Notify(signals, syscall.SIGWINCH, syscall.SIGCHLD, syscall.SIGTSTP, syscall.SIGQUIT)
	defer signal.Stop(signals)

	self, _ := procs.Native{}.Process(os.Getpid())
	id := o.Backend.idOf(self)
	defer o.Files.Ended(id)
	r := &relay{Options: o, id: id, ended: make(chan struct{}, 1), lost: make(chan struct{}, 1)}
	if o.Backend.prefix == editorsPrefix {
		r.printed = make(chan struct{}, 1)
	}
	dir, _ := os.Getwd() // it may have been deleted
	r.dir.follow(dir)
	isRaw := make(chan struct{})
	show := func(output []byte) {
		<-isRaw // or our tty would add a carriage return to each line
		r.show(output)
	}
	window := &pty.Window{
		Wrapper: describeSelf(o), TTY: os.Stdin, Size: device.SizeOf(os.Stdin), Show: show, BeforeSend: r.dir.release,
	}
	if r.shell, err = pty.Start(id, pty.Launch{Command: o.Command, Env: o.Env}, window); err != nil {
		return 0, err
	}
	o.Files.Started(r.shell.Info().PID)
	status := ptyservice.Status{Version: o.Version, Socket: o.Backend.socketOf(id)}
	r.server = ptyservice.Server{Terminals: ptyservice.NewSet(r.shell), Status: status}
	r.admitAgents()
	defer r.server.Close(0)
	defer r.server.Linger()

	r.tty.makeRaw()
	defer r.tty.restore()
	close(isRaw)
	go r.forwardKeys() // a read of stdin cannot be interrupted, so this ends with the process
	go r.shrinkWhenIdle()
	isHungUp := r.supervise(ctx, signals)
	// A shell that is hung up may see the end of its input before the signal, and leave as if all were well.
	if code := r.shell.Info().ExitCode; code != nil && (*code != 0 || !isHungUp) {
		return *code, nil
	}
	return 128 + int(syscall.SIGHUP), nil
}

// supervise handles signals and timers until the shell has ended or been hung up. Other goroutines relay the keys and the output.
func (r *relay) supervise(ctx context.Context, signals <-chan os.Signal) (isHungUp bool) {
	defer r.shell.Disconnect()
	defer func() {
		if !r.shell.Info().Exited {
			r.server.Close(0) // or an agent would take the exit code of a shell that was hung up for its command's
		}
	}()
	checks := time.NewTicker(ptyservice.CheckInterval)
	defer checks.Stop()
	defer r.standIn.set(false)
	printed := r.printed // nil while a look at the shell's children is due
	var lookAtChildren <-chan time.Time
	for {
		select {
		case <-r.shell.Ended():
			return len(r.server.Terminals.List()) == 0 // an agent has closed it
		case <-r.lost:
			return true
		case <-ctx.Done():
			return true
		case <-checks.C:
			if r.mayServe {
				_ = r.server.Listen() // if a deleted socket cannot be made again now, the next check tries once more
			}
		case <-r.ended:
			r.dir.follow(r.Files.Dir())
		case <-printed:
			printed, lookAtChildren = nil, time.After(childrenDelay)
		case <-lookAtChildren:
			r.standIn.set(procs.Take(procs.Native{}).HasChildren(r.shell.Info().PID))
			printed = r.printed
		case sig := <-signals:
			switch {
			case sig == syscall.SIGQUIT:
				return true
			case sig == syscall.SIGWINCH:
				r.resize()
			case sig == syscall.SIGTSTP || r.shellIsStopped():
				r.suspend()
			}
		}
	}
}

func (r *relay) show(output []byte) {
	output, mark := screen.WithoutMarks(output)
	if bytes.Contains(mark, []byte(" exit ")) {
		notify(r.ended)
	} else if mark != nil {
		r.dir.release()
	}
	notify(r.printed)
	if r.tty.write(output) != nil {
		notify(r.lost)
	}
}

func (r *relay) forwardKeys() {
	buf := make([]byte, 4096)
	for {
		n, err := r.tty.read(buf)
		if err != nil {
			notify(r.lost)
			return
		}
		if bytes.ContainsAny(buf[:n], "\r\n") {
			r.dir.release()
		}
		if r.shell.Type(buf[:n]) != nil {
			return
		}
	}
}

func notify(c chan<- struct{}) {
	select {
	case c <- struct{}{}:
	default:
	}
}

func (r *relay) resize() { _ = r.shell.Resize(device.SizeOf(os.Stdin)) } // it fails only once the shell has ended

// admitAgents starts to serve the shell, under any limit that the person has put on the outer terminal.
func (r *relay) admitAgents() {
	err := r.Files.InheritLimit(r.id)
	if r.mayServe = err == nil; r.mayServe {
		err = r.server.Listen()
	}
	if err != nil {
		r.Warn(err)
	}
}

func (r *relay) shellIsStopped() bool {
	shell, _ := procs.Native{}.Process(r.shell.Info().PID)
	return shell.Stopped
}

// suspend gives our tty back to the shell that started us, as `suspend` in a plain nested shell would, and returns after `fg`.
// It does nothing unless this process is a job of such a shell.
func (r *relay) suspend() {
	var system procs.Native
	self, _ := system.Process(os.Getpid())
	parent, _ := system.Process(self.Parent)
	if parent.TTY != self.TTY || parent.Group == self.Group || !procs.Take(system).IsInteractiveShell(parent) {
		return
	}
	r.server.Close(0) // or every list would wait for it
	r.shell.Flush()   // or its last output would show only after `fg`
	r.tty.restore()
	continued := make(chan os.Signal, 1)
	signal.Notify(continued, syscall.SIGCONT)
	defer signal.Stop(continued)
	if syscall.Kill(self.PID, syscall.SIGSTOP) == nil {
		<-continued
	}
	r.admitAgents()
	r.tty.makeRaw()
	r.resize()
	if pid := r.shell.Info().PID; pid != 0 {
		_ = system.Kill(pid, syscall.SIGCONT) // it may have been killed meanwhile
	}
}
