//go:build unix

package wrapper

import (
	"io"
	"os/exec"
	"syscall"
)

// A standIn is an idle child of this process, which exists while the shell has children. Before VS Code kills a terminal
// it asks the person if that has any, but it looks only at those of the process that it started, and ignores a lone shell.
type standIn struct {
	cmd   *exec.Cmd
	input io.Closer // it ends when this is closed, as it is if this process dies
}

// set starts or ends the stand-in. If it cannot be started, the editor only does not ask.
func (s *standIn) set(wanted bool) {
	switch {
	case wanted && s.cmd == nil:
		cmd := exec.Command("/bin/cat")
		cmd.Dir, cmd.SysProcAttr = "/", &syscall.SysProcAttr{Setsid: true}
		if input, err := cmd.StdinPipe(); err == nil && cmd.Start() == nil {
			s.cmd, s.input = cmd, input
		}
	case !wanted && s.cmd != nil:
		_ = s.input.Close()
		_ = s.cmd.Wait()
		s.cmd = nil
	}
}
