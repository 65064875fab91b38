//go:build unix

package tmux

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"

	"termpilot/procs"
	"termpilot/terminal"
)

// A server hangs up on a client that is older than itself, so each needs a tmux program that matches it.

// programs has the path of the tmux that was last chosen for each socket.
var programs sync.Map

// program returns the tmux with which to reach the server. Until that fails, it is the first on PATH.
func (s server) program() (string, error) {
	if known, ok := programs.Load(s.socket); ok {
		if _, err := os.Stat(known.(string)); err == nil {
			return known.(string), nil
		}
	}
	path, err := terminal.FindProgram("tmux")
	if err != nil {
		if path = s.ownProgram(); path == "" {
			return "", fmt.Errorf("tmux is %w", terminal.ErrNotInstalled)
		}
	}
	programs.Store(s.socket, path)
	return path, nil
}

// ownProgram returns the path of the program that the server itself runs, or "" if that is not known.
func (s server) ownProgram() string {
	var system procs.Native
	pid, _ := procs.Listener(s.socket) // zero is no process
	if p, found := system.Process(pid); found && system.Mine(pid) && strings.HasPrefix(p.Name, "tmux") {
		return procs.Executable(pid)
	}
	return ""
}

// changeProgram looks for another tmux after the server has hung up on the one at failed. It reports whether the server
// refuses that one, and so has run nothing, but answers another. The one that it answers is used from then on.
func (s server) changeProgram(ctx context.Context, failed string) bool {
	for _, path := range slices.Concat([]string{failed, s.ownProgram()}, terminal.FindPrograms("tmux")) {
		if _, err := s.runWith(ctx, path, invocation{}, command{"display-message", "-p", ""}); err == nil {
			programs.Store(s.socket, path)
			return path != failed
		} else if terminal.Absent(err) {
			break
		}
	}
	return false
}
