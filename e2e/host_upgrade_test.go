//go:build unix

package e2e

import (
	"context"
	"fmt"
	"hash/crc32"
	"net/http"
	"os"
	"strings"
	"testing"
	"time"

	"termpilot/internal/backend/ptyservice"
	"termpilot/internal/backend/rpc"
	"termpilot/internal/control"
	"termpilot/internal/state/home"
	"termpilot/internal/testkit/rig"
	"termpilot/procs"
	"termpilot/terminal"
)

const otherHostsTerminal = "pty-aaaaaaaaaa"

// serveOtherProtocol plays a host or a wrapper of termpilot 0.0.7, with one terminal. It calls stopped once it has been told to stop.
func serveOtherProtocol(d *desk, socket, protocol string, stopped func()) {
	listener, err := rpc.Listen(d.State + "/run/" + socket)
	rig.Must(d.T, err)
	mux := http.NewServeMux()
	server := &http.Server{Handler: mux, ReadHeaderTimeout: time.Second}
	reply := func(with any) http.Handler {
		return rpc.Handle(func(context.Context, struct{}) (any, error) { return with, nil })
	}
	mux.Handle("/", rpc.Versioned(protocol, reply([]terminal.Info{{ID: otherHostsTerminal}})))
	mux.Handle("/status", reply(ptyservice.Status{Running: true, PID: 7, Version: "0.0.7", Protocol: protocol, Terminals: 1}))
	mux.HandleFunc("/stop", func(http.ResponseWriter, *http.Request) {
		server.SetKeepAlivesEnabled(false)
		_ = listener.Close()
		stopped()
	})
	go func() { _ = server.Serve(listener) }()
	d.Cleanup(func() { _ = server.Close() })
}

// startOtherHost plays a host whose files have a name such as host9.
func startOtherHost(d *desk, name, protocol string) {
	rig.Must(d.T, home.MakePrivate(d.State+"/run"))
	lock, err := home.OpenLocked(d.Context(), d.State+"/run/"+name+".lock", os.O_RDWR|os.O_CREATE, rig.Patience)
	rig.Must(d.T, err)
	d.Cleanup(func() { _ = lock.Close() })
	serveOtherProtocol(d, name+".sock", protocol, func() { _ = lock.Close() })
}

func TestHostOfAnotherProtocol(t *testing.T) {
	t.Parallel()
	for name, protocol := range map[string]string{"host": "1", "host99": "99"} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			d := newDesk(t, "pty", "bash")
			startOtherHost(d, name, protocol)
			isNamedIn := func(text string) {
				t.Helper()
				contains(t, text, "version 0.0.7", "termpilot host stop --other-versions")
			}
			old := &term{desk: d, id: otherHostsTerminal}
			isNamedIn(d.Refused("read_terminal", old.with())) // with no host of this protocol

			a, closed := d.open(args{}), d.open(args{})
			a.runs("echo new", "new", 0)
			equal(t, "with no terminal", d.Exec(d.Binary, "run", "echo scratch"), "scratch")
			rig.Do[control.Closed](d.Client, "close_terminal", closed.with())
			contains(t, d.Refused("read_terminal", closed.with()), "no such terminal")
			isNamedIn(d.Refused("read_terminal", old.with()))
			isNamedIn(d.Call("list_terminals", args{}).Text())
			equal(t, "listed", d.list()[0].ID, a.id)
			isNamedIn(d.Exec(d.Binary, "host", "status"))
			report := d.Exec(d.Binary, "doctor", "--backends", "pty")
			isNamedIn(report)
			contains(t, report, "ok    interrupt", "see the warnings")

			equal(t, "stopping only it", d.Exec(d.Binary, "host", "stop", "--other-versions"), "stopped, with 1 terminals")
			a.runs("echo kept", "kept", 0)
			lacks(t, d.Call("list_terminals", args{}).Text(), "0.0.7")

			startOtherHost(d, name, protocol)
			equal(t, "stopping both", d.Exec(d.Binary, "host", "stop"), "stopped, with 2 terminals")
		})
	}
}

func TestWrapperOfAnotherProtocol(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "shell", "bash")
	self, _ := procs.Native{}.Process(os.Getpid())
	old := &term{desk: d, id: fmt.Sprintf("shell-%d-%04x", self.PID, uint16(crc32.ChecksumIEEE(fmt.Append(nil, self.Started))))}
	serveOtherProtocol(d, old.id+".sock", "99", func() { t.Error("it was told to stop") })

	w := d.wrapped()
	w.runs("echo new", "new", 0)
	listed := d.Call("list_terminals", args{"backend": "shell"}).Text()
	equal(t, "the new one is listed", strings.Contains(listed, w.id), true)
	for _, text := range []string{listed, d.Refused("run_command", old.with(args{"command": "true"}))} {
		contains(t, text, "version 0.0.7", "left running", "start it again")
	}
}
