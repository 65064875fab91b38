//go:build unix

package e2e

import (
	"flag"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"termpilot/internal/control"
	"termpilot/internal/testkit/rig"
	"termpilot/procs"
	"termpilot/terminal"
)

var soak = flag.Int("soak", 400, "commands in the soak test")

func TestSoak(t *testing.T) {
	if runtime.GOOS != "linux" {
		t.Skip("this counts descriptors in /proc")
	}
	onTmux := *soak / 10 // where each takes several times as long
	t.Run("pty", func(t *testing.T) { soakOn(t, "pty", *soak-onTmux) })
	t.Run("tmux", func(t *testing.T) { soakOn(t, "tmux", onTmux) })
}

func soakOn(t *testing.T, backend string, commands int) {
	d := newDesk(t, backend, "bash")
	d.Write(".bashrc", "PS1='$ '\n")
	servers := []*rig.Client{d.Client, d.Serve(), d.Serve(), d.Serve()}
	keeper := d.theirs()
	keeper.runs("true", "", 0)
	pids := []int{rootOf(keeper.describe().PID)} // the host, or the tmux server
	for _, s := range servers {
		s.Call("list_terminals", args{})
		pids = append(pids, s.Cmd.Process.Pid)
	}
	before := holdings(d, pids)

	var ids []string
	for range 50 {
		ids = append(ids, d.theirs().id)
	}
	// Each server has several callers, and all of them go round all the terminals, so they collide.
	const callers = 16
	var wg sync.WaitGroup
	for caller := range callers {
		wg.Go(func() {
			for n, tries := caller, 0; n < commands && !t.Failed(); tries++ {
				command := fmt.Sprintf("echo %d | tee -a ~/ran; (exit %d)", n, n%200)
				r := servers[caller%len(servers)].Call("run_command", args{"terminal": ids[(caller+tries)%len(ids)], "command": command})
				if r.IsError && strings.Contains(r.Text(), "busy") {
					continue
				}
				if want := fmt.Sprintf("%d\n[", n); !strings.HasPrefix(r.Text(), want) || !strings.Contains(r.Text(), fmt.Sprintf("done, exit code %d,", n%200)) {
					t.Errorf("command %d gave %s", n, r.Text())
				}
				n += callers
			}
		})
	}
	wg.Wait()
	equal(t, "commands that ran", strings.Count(d.Read("ran"), "\n"), commands)
	t.Logf("after %d commands, the process that holds the terminals and then the servers have %v MB resident", commands, residentMB(d, pids))
	for _, id := range ids {
		rig.Do[control.Closed](d.Client, "close_terminal", args{"terminal": id})
	}
	rig.Eventually(t, func() string {
		after := holdings(d, pids)
		return rig.Unless(after == before, "before: %s\nafter: %s", before, after)
	})
}

func residentMB(d *desk, pids []int) (sizes []int) {
	for _, pid := range pids {
		var total, resident int // in pages
		_, err := fmt.Sscan(d.Read(fmt.Sprintf("/proc/%d/statm", pid)), &total, &resident)
		rig.Must(d.T, err)
		sizes = append(sizes, resident*os.Getpagesize()/1e6)
	}
	return sizes
}

// holdings describes the processes' children and descriptors, and the files in
// the state and temporary directories. Sockets are left out: each server keeps
// a bounded pool of connections to the host.
func holdings(d *desk, pids []int) string {
	var all []string
	for _, pid := range pids {
		descriptors, _ := filepath.Glob(fmt.Sprintf("/proc/%d/fd/*", pid))
		sockets, others := 0, 0
		for _, fd := range descriptors {
			if target, _ := os.Readlink(fd); strings.HasPrefix(target, "socket:") {
				sockets++
			} else {
				others++
			}
		}
		children := 0 // zombies among them
		lists, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/children", pid))
		for _, list := range lists {
			children += len(strings.Fields(d.Read(list)))
		}
		all = append(all, fmt.Sprintf("%d descriptors, %d children, sockets within the pools: %v", others, children, sockets <= 4*8+1))
	}
	for _, dir := range []string{d.State, d.Root + "/tmp"} {
		_ = filepath.WalkDir(dir, func(_ string, entry fs.DirEntry, _ error) error {
			if entry != nil && !strings.HasPrefix(entry.Name(), "audit") {
				all = append(all, entry.Name())
			}
			return nil
		})
	}
	return strings.Join(all, "; ")
}

func TestOneTerminalCannotStallAnother(t *testing.T) {
	rig.Passes(t, rig.NoRace)
	onEach(t, oneShell, func(d *desk) {
		calm := d.theirs()
		for _, command := range []string{"yes", `tr '\0' x </dev/zero`} {
			a := d.theirs()
			a.is(a.run(command, args{"wait_seconds": 1}), control.Running)
			calm.runs("echo calm", "calm", 0)
			equal(d.T, "bounded", len(a.read().Text) <= control.DefaultBytes, true)
			equal(d.T, "stopped", a.stop().Stopped, true)
		}

		// What a program never read must not reach the shell once it is stopped.
		deaf := d.theirs()
		deaf.start("sleep 600")
		sending := d.BeginCall("send_input", deaf.with(args{"text": strings.Repeat("touch ~/leaked\n", 7000), "wait_seconds": 0}))
		deaf.shows("leaked")
		calm.runs("echo calm", "calm", 0)
		equal(d.T, "stopped", deaf.stop().Stopped, true)
		sending.Reply()
		deaf.await(terminal.Idle)
		deaf.send(args{"keys": "C-c"})
		deaf.runs("test -e ~/leaked", "", 1)
	})
}

func TestLineOf100MB(t *testing.T) {
	rig.Passes(t, rig.NoRace)
	t.Parallel()
	a := newDesk(t, "pty", "bash").theirs()
	p := a.is(a.run(`head -c 100000000 /dev/zero | tr '\0' x`, args{"wait_seconds": 50}), control.Done)
	equal(t, "result", fmt.Sprint(exitCode(p), p.Missed, len(p.Output) <= control.DefaultBytes, strings.HasSuffix(p.Output, "xxx")), "0 true true true")
}

// Each kind of call is caught in the middle by freezing what it depends on, which is then killed.
func TestKilledInMidCall(t *testing.T) {
	t.Parallel()
	for _, victim := range []string{"server", "pty", "tmux", "iterm"} {
		t.Run(victim, func(t *testing.T) {
			t.Parallel()
			d := newDesk(t, strings.Replace(victim, "server", "pty", 1), "zsh")
			a := d.open(args{})
			pending := []rig.Pending{d.BeginCall("run_command", a.with(args{"command": "echo once >>~/count; sleep 600"}))}
			a.awaitJob("sleep 600")
			pid := d.Cmd.Process.Pid
			if victim != "server" {
				if victim == "iterm" && rig.Simulator(t) == "" {
					t.Skip("this needs the simulated iTerm2")
				}
				pid = rootOf(a.describe().PID)
			}
			d.freeze(pid)
			for tool, with := range map[string]args{
				"read_terminal": a.with(), "search_terminals": a.with(args{"pattern": "x"}), "wait_for": a.with(),
				"send_input": a.with(args{"text": "x"}), "stop_process": a.with(), "close_terminal": a.with(args{"force": true}),
			} {
				if victim != "server" {
					pending = append(pending, d.BeginCall(tool, with))
				}
			}
			kill(t, pid)
			if victim == "server" {
				d.Client, pending = d.Serve(), nil
				equal(t, "stopped", a.stop().Stopped, true)
			}
			for _, p := range pending {
				if r := p.Result(); !r.IsError && !strings.Contains(r.Text(), "exited") {
					t.Errorf("a call succeeded: %s", r.Text())
				}
			}
			d.open(args{}).runs("cat ~/count", "once", 0)
		})
	}
}

// rootOf returns the process that holds a shell's terminal: its nearest ancestor with no tty.
func rootOf(shell int) int {
	for _, p := range procs.Take(procs.Native{}).Lineage(shell) {
		if p.TTY == 0 {
			return p.PID
		}
	}
	panic("the shell has gone")
}
