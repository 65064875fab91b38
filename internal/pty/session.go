package pty

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"time"

	"termpilot/internal/screen"
	"termpilot/terminal"
)

const (
	historyBytes = 16 << 20
	readBytes    = 16 << 10

	// drainLimit is the wait for a dead shell's last output, when a job still holds its tty.
	drainLimit = 200 * time.Millisecond
	// hangUpLimit is a shell's time to save its history and go.
	hangUpLimit = time.Second
)

// A session is one shell, its PTY and its screen.
type session struct {
	opened   time.Time
	cmd      *exec.Cmd
	master   *os.File
	keyboard *keyboard
	ended    chan struct{} // closed once the shell is reaped and its goroutines are done

	mu       sync.Mutex
	info     terminal.Info
	screen   *screen.Screen
	revision uint64
	changed  chan struct{} // closed at the next revision; nil while nobody waits
	feeds    map[chan []byte]bool
}

func start(id string, launch Launch) (*session, error) {
	if len(launch.Command) == 0 {
		return nil, errors.New("no shell to start")
	}
	cmd := exec.Command(launch.Command[0], launch.Command[1:]...)
	cmd.Dir, cmd.Env = launch.Dir, launch.Env
	if launch.Dir != "" {
		cmd.Env = append(cmd.Env, "PWD="+launch.Dir)
	}
	columns, rows := cmp.Or(launch.Columns, terminal.UsualColumns), cmp.Or(launch.Rows, terminal.UsualRows)
	master, tty, err := startOnPTY(cmd, columns, rows)
	if err != nil {
		return nil, fmt.Errorf("cannot start %s: %w", launch.Command[0], err)
	}
	s := &session{
		opened:   time.Now(),
		cmd:      cmd,
		master:   master,
		keyboard: &keyboard{master: master, tty: tty},
		ended:    make(chan struct{}),
		info:     terminal.Info{ID: id, Name: launch.Name, TTY: tty, PID: cmd.Process.Pid, LastActivity: time.Now()},
		screen:   screen.New(columns, rows, historyBytes),
	}
	go s.run()
	return s, nil
}

// run owns the session's goroutines, until its shell has ended.
func (s *session) run() {
	defer close(s.ended)
	drained, answers := make(chan struct{}), make(chan []byte, 8)
	var wg sync.WaitGroup
	wg.Go(func() {
		defer close(drained)
		defer close(answers)
		s.pump(answers)
	})
	wg.Go(func() {
		for answer := range answers {
			_ = s.keyboard.write(answer) // a program that reads no input is owed no answer
		}
	})

	_ = s.cmd.Wait() // the outcome is in ProcessState
	select {
	case <-drained:
	case <-time.After(drainLimit):
	}
	_ = s.master.Close()
	wg.Wait()

	s.mu.Lock()
	defer s.mu.Unlock()
	// The tty and the pid may now be given to others.
	s.info.Exited, s.info.ExitCode, s.info.TTY, s.info.PID = true, new(exitCode(s.cmd.ProcessState)), "", 0
	s.dropFeeds()
	s.noteChange()
}

// pump feeds the screen. It never waits on anything but the PTY.
func (s *session) pump(answers chan<- []byte) {
	buf := make([]byte, readBytes)
	for {
		n, err := s.master.Read(buf)
		if err != nil {
			return
		}
		s.mu.Lock()
		_, _ = s.screen.Write(buf[:n])
		answer := s.screen.Replies()
		if len(s.feeds) > 0 {
			answer = nil // the attached person's own terminal answers
		}
		s.broadcast(buf[:n])
		s.noteChange()
		s.mu.Unlock()
		if answer != nil {
			select {
			case answers <- answer:
			default:
			}
		}
	}
}

// noteChange wakes the readers that are waiting for a change. The caller holds s.mu.
func (s *session) noteChange() {
	s.revision++
	s.info.LastActivity = time.Now()
	if s.changed != nil {
		close(s.changed)
		s.changed = nil
	}
}

func (s *session) changeSince(revision uint64) <-chan struct{} {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.revision != revision {
		already := make(chan struct{})
		close(already)
		return already
	}
	if s.changed == nil {
		s.changed = make(chan struct{})
	}
	return s.changed
}

func (s *session) describe() terminal.Info {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.describeLocked()
}

func (s *session) describeLocked() terminal.Info {
	info := s.info
	info.Name = cmp.Or(info.Name, s.screen.Title(), filepath.Base(s.cmd.Path))
	return info
}

func (s *session) read(span terminal.Span) terminal.Text {
	s.mu.Lock()
	defer s.mu.Unlock()
	text := s.screen.Text(span)
	text.Info, text.Revision = s.describeLocked(), s.revision
	return text
}

func (s *session) send(in terminal.Input) error {
	s.mu.Lock()
	if in.Paste && s.screen.BracketedPaste() {
		in.Data = terminal.Bracket(in.Data)
	}
	s.mu.Unlock()
	return s.keyboard.write([]byte(in.Data))
}

// hangUp ends the session as closing a window would, and by force if that fails.
func (s *session) hangUp() {
	_ = s.master.Close() // run may have closed it
	for range 2 {
		select {
		case <-s.ended:
			return
		case <-time.After(hangUpLimit):
			_ = s.cmd.Process.Kill() // it may have just ended
		}
	}
}
