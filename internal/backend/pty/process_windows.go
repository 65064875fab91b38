package pty

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"slices"
	"strings"
	"sync"
	"unicode/utf16"
	"unsafe"

	"golang.org/x/sys/windows"

	"termpilot/procs"
)

// A process is a shell on a pseudoconsole of its own, in a job that holds all that it starts.
type process struct {
	master  net.Conn
	tty     string // a console has no path
	pid     int
	console *console
	handle  windows.Handle

	mu  sync.Mutex
	job procs.Job // zero once the shell has ended
}

// startProcess starts the program that cmd describes on a new pseudoconsole, which package exec cannot do.
func startProcess(cmd *exec.Cmd, size Size, _ *os.File) (*process, error) {
	if errors.Is(cmd.Err, exec.ErrNotFound) {
		return nil, errors.New("it was not found; install PowerShell 7, which is not the PowerShell that comes with Windows")
	} else if cmd.Err != nil {
		return nil, cmd.Err
	}
	console, err := openConsole(size)
	if err != nil {
		return nil, fmt.Errorf("there is no pseudoconsole: %w", err)
	}
	started, err := createSuspended(cmd, console.handle)
	if err != nil {
		return nil, errors.Join(err, console.master.Close())
	}
	defer func() { _ = windows.CloseHandle(started.Thread) }() // it is not needed once it runs

	p := &process{master: console.master, pid: int(started.ProcessId), console: console, handle: started.Process}
	if p.job, err = procs.NewJob(p.handle, p.pid); err != nil {
		err = fmt.Errorf("it cannot be put in a job (%w); if it came from the Microsoft Store or as an MSIX, try its zip or MSI", err)
	} else {
		_, err = windows.ResumeThread(started.Thread)
	}
	if err != nil {
		err = errors.Join(err, windows.TerminateProcess(p.handle, 1), p.master.Close())
		p.wait()
		return nil, err
	}
	return p, nil
}

// createSuspended creates a process on a console. It has not begun to run, and so can start nothing before it is in its job.
func createSuspended(cmd *exec.Cmd, console windows.Handle) (started windows.ProcessInformation, err error) {
	attributes, err := windows.NewProcThreadAttributeList(1)
	if err != nil {
		return started, err
	}
	defer attributes.Delete()
	// This attribute's value is the handle itself, in the place of a pointer.
	value := *(*unsafe.Pointer)(unsafe.Pointer(&console))
	if err := attributes.Update(windows.PROC_THREAD_ATTRIBUTE_PSEUDOCONSOLE, value, unsafe.Sizeof(console)); err != nil {
		return started, err
	}
	startup := windows.StartupInfoEx{ProcThreadAttributeList: attributes.List()}
	startup.Cb = uint32(unsafe.Sizeof(startup))
	startup.Flags = windows.STARTF_USESTDHANDLES // with null handles; otherwise the shell would write to this process's own output

	wide := func(text string) (pointer *uint16) {
		if text != "" && err == nil {
			pointer, err = windows.UTF16PtrFromString(text)
		}
		return pointer
	}
	path, line, dir := wide(cmd.Path), wide(windows.ComposeCommandLine(cmd.Args)), wide(cmd.Dir)
	if err != nil {
		return started, err
	}
	const flags = windows.CREATE_SUSPENDED | windows.CREATE_UNICODE_ENVIRONMENT | windows.EXTENDED_STARTUPINFO_PRESENT
	err = windows.CreateProcess(path, line, nil, nil, false, flags, environmentBlock(cmd.Environ()), dir, &startup.StartupInfo, &started)
	return started, err
}

// environmentBlock returns variables as Windows takes them: sorted without regard to case, each ended by a NUL, and then one more.
func environmentBlock(env []string) *uint16 {
	name := func(entry string) string { return strings.ToUpper(strings.Replace(entry, "=", "\x00", 1)) }
	slices.SortFunc(env, func(a, b string) int { return strings.Compare(name(a), name(b)) })
	return &utf16.Encode([]rune(strings.Join(env, "\x00") + "\x00\x00"))[0]
}

// wait returns the shell's exit code once it has ended. By then all else in its job has been ended too.
func (p *process) wait() (exitCode int) {
	var code uint32
	// The handle is valid, and has all access, so that none of these fails.
	_, _ = windows.WaitForSingleObject(p.handle, windows.INFINITE)
	_ = windows.GetExitCodeProcess(p.handle, &code)
	_ = windows.CloseHandle(p.handle)
	p.console.drain()

	p.mu.Lock()
	defer p.mu.Unlock()
	_ = p.job.Close() // it is zero if the shell could not be started
	p.job = 0
	return int(int32(code)) // as PowerShell shows one
}

func (p *process) kill() error {
	p.mu.Lock()
	defer p.mu.Unlock()
	return p.job.Kill()
}

func (p *process) resize(size Size) error { return p.console.resize(size) }

// unread gives nothing, since [process.wait] has let all of the output be read.
func (*process) unread() io.Reader { return strings.NewReader("") }

func (p *process) output() io.Reader { return p.master }

// hasOutput is false, since a console does not tell what it has yet to pass on.
func (*process) hasOutput() bool { return false }
