//go:build unix

package main

import (
	"encoding/json"
	"fmt"
	"os/exec"
	"strconv"
	"strings"

	"github.com/shirou/gopsutil/v3/process"

	"termpilot/internal/backend/host"
	"termpilot/internal/backend/pty/device"
	"termpilot/internal/control"
	"termpilot/internal/testkit/rig"
	"termpilot/terminal"
)

// A desk is a server with plain shells, and a tmux pane for the baselines.
type desk struct {
	*bench
	*rig.Sandbox
	client *rig.Client
}

func newDesk(b *bench) *desk {
	d := &desk{bench: b, Sandbox: rig.New(b)}
	d.Write(".bashrc", "PS1='$ '\n")
	d.Write(".zshrc", "PS1='$ '\n")
	d.client = d.Serve()
	d.Tmux("new-session", "-d", "-x200", "-y50", "-s", "baseline", rig.Need(b, "bash"))
	return d
}

func (d *desk) open(backend, shell string) string {
	if backend == terminal.WrapperBackend {
		return d.startWrapper(shell)
	}
	return rig.Do[control.Terminal](d.client, "open_terminal", rig.Args{"backend": backend, "shell": shell}).ID
}

// run runs a command, which must succeed with output that ends as given.
func (d *desk) run(id, command, ending string) {
	p := rig.Do[control.Progress](d.client, "run_command", rig.Args{"terminal": id, "command": command, "wait_seconds": 50})
	if p.ExitCode == nil || *p.ExitCode != 0 || !strings.HasSuffix(p.Output, ending) {
		d.Fatalf("%s gave %+v", command, p)
	}
}

// call calls a tool that waits. It must give a status, and output that holds some text.
func (d *desk) call(tool, id string, want control.Status, holding string, args rig.Args) {
	args["terminal"] = id
	p := rig.Do[control.Progress](d.client, tool, args)
	d.expect(p.Status == want && strings.Contains(p.Output, holding), p)
}

func (d *desk) expect(isRight bool, result any) {
	if !isRight {
		d.Fatalf("a wrong result: %.2000s", fmt.Sprintf("%+v", result))
	}
}

// sendAndCapture is the baseline for a command. It does not even wait for the output.
func (d *desk) sendAndCapture() {
	d.Tmux("send-keys", "-t", "baseline", "echo hi", "Enter")
	d.Tmux("capture-pane", "-p", "-t", "baseline")
}

// drain is the baseline for a flood: a program on a PTY whose output is thrown away.
func (d *desk) drain(program string, args ...string) {
	cmd := exec.Command(program, args...)
	master, err := device.Start(cmd, device.Size{})
	rig.Must(d.bench, err)
	defer master.Close()
	for buf := make([]byte, 64<<10); err == nil; {
		_, err = master.Read(buf)
	}
	rig.Must(d.bench, cmd.Wait())
}

// processes returns the ids of the server and the host.
func (d *desk) processes() []int {
	var status host.Status
	rig.Must(d.bench, json.Unmarshal([]byte(d.Exec(d.Binary, "host", "status", "--json")), &status))
	return []int{d.client.Cmd.Process.Pid, status.PID}
}

// megabytes sums a field of /proc/PID/status, and so needs Linux.
func (d *desk) megabytes(field string, pids ...int) (total float64) {
	for _, pid := range pids {
		_, rest, found := strings.Cut(d.Read("/proc/"+strconv.Itoa(pid)+"/status"), field+":")
		if !found {
			d.Fatalf("memory is measured only on Linux; name the other groups to run")
		}
		kilobytes, err := strconv.ParseFloat(strings.Fields(rest)[0], 64)
		rig.Must(d.bench, err)
		total += kilobytes * 1024 / 1e6
	}
	return total
}

func (d *desk) cpuSeconds(pids []int) (total float64) {
	for _, pid := range pids {
		used, err := (&process.Process{Pid: int32(pid)}).Times()
		rig.Must(d.bench, err)
		total += used.User + used.System
	}
	return total
}
