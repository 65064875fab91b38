//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"termpilot/internal/control"
	"termpilot/internal/testkit/rig"
)

func TestTerminallyTools(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "tmux", "bash", "--tools", "terminally")
	equal(t, "tabs at first", d.Call("list_tabs", args{}).Text(), `{"tabs":[]}`)
	equal(t, "create", d.Call("create_tab", args{"name": "one"}).Text(), `{"window_id":"@0","name":"one"}`)
	equal(t, "tabs", d.Call("list_tabs", nil).Text(), `{"tabs":[{"window_id":"@0","name":"one","active":true}]}`)
	in := func(command string, timeout int) args {
		return args{"window_id": "@0", "command": command, "timeout": timeout}
	}
	equal(t, "execute", d.Call("execute_command", in("echo a && false", 20_000)).Text(), `{"output":"a","exit_code":1,"timed_out":false}`)
	server, err := strconv.Atoi(rig.Do[struct{ Output string }](d.Client, "execute_command", in("echo $PPID", 20_000)).Output)
	rig.Must(t, err)
	contains(t, d.Refused("execute_command", in("echo so far; sleep 600", 2000)), "timed out", "so far")
	equal(t, "read", d.Call("read_output", args{"window_id": "@0", "history_limit": 1}).Text(), `{"content":"so far"}`)

	equal(t, "a refusal", d.Refused("execute_command", in("true", 2000)),
		`that tab is busy running "sleep 600"; nothing was typed. list_tabs lists the tabs, read_output shows one, stop_process stops what runs there, and close_tab ends it.`)

	equal(t, "close", d.Call("close_tab", args{"window_id": "@0"}).Text(), `{"success":true}`)
	equal(t, "tabs at last", d.Call("list_tabs", args{}).Text(), `{"tabs":[]}`)
	contains(t, d.Call("create_tab", args{}).Text(), `{"window_id":"@1",`)
	gone := d.Refused("read_output", args{"window_id": "@0"})
	contains(t, gone, "no such terminal", "list_tabs")
	lacks(t, gone, "list_terminals", "tmux-")
	d.Kill()
	awaitEnd(t, server)
}

func TestTerminallyProcesses(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "tmux", "bash", "--tools", "terminally")
	d.Call("create_tab", args{"cwd": "/usr", "env": args{"A": "$b"}, "login": true})
	d.Write("server", `trap 'echo got INT; exit' INT; trap 'echo got TERM; exit' TERM; seq 5; while :; do sleep 0.1; done`)
	in := func(name string, value any) args { return args{"window_id": "@0", name: value} }
	shows := func(text string) {
		rig.Eventually(t, func() string {
			logs := d.Call("read_logs_from_tab", in("strip_ansi", true)).Text()
			return rig.Unless(strings.Contains(logs, text), "no %q in %s", text, logs)
		})
	}
	d.Write(".bash_profile", "LOGIN=yes")
	d.Call("create_tab", args{"login": true})
	contains(t, d.Call("execute_command", args{"window_id": "@1", "command": "echo $LOGIN", "strip_ansi": true}).Text(), `"output":"yes"`)
	contains(t, d.Call("execute_command", in("command", "echo $A $PWD")).Text(), `"output":"$b /usr"`)

	for _, signal := range []string{"INT", "TERM"} {
		d.Call("start_process", args{"window_id": "@0", "command": "sh ~/server", "append_newline": false})
		equal(t, "start", d.Call("start_process", in("command", " "+signal)).Text(), `{"started":true}`)
		shows(signal + `\n1\n2\n3\n4\n5`)
		equal(t, "logs", d.Call("read_logs_from_tab", in("lines", 2)).Text(), `{"content":"4\n5","returned_lines":2,"truncated":true}`)
		equal(t, "stop", d.Call("stop_process", in("signal", "SIG"+signal)).Text(), `{"success":true}`)
		shows("got " + signal)
	}
	contains(t, d.Call("read_logs_from_tab", in("lines", 0)).Text(), `"truncated":false`)
	contains(t, d.Refused("stop_process", in("signal", "SIGKILL")), "SIGINT or SIGTERM")

	d.Configure("max_wait_seconds = 1")
	slow := d.Call("execute_command", args{"window_id": "@0", "command": "sleep 600", "timeout_ms": 60_000})
	contains(t, slow.Text(), "timed out", "max_wait_seconds shortened the time-out to 1 s")
	equal(t, "the time-out", fmt.Sprint(slow.IsError, string(slow.StructuredContent)), `true{"output":"","timed_out":true}`)
	lacks(t, d.Refused("execute_command", args{"window_id": "@1", "command": "sleep 600", "timeout_ms": 200}), "max_wait_seconds")
}

func TestElectronTerminalReplies(t *testing.T) {
	t.Parallel()
	for _, results := range []string{"structured", "text"} {
		d := newDesk(t, "pty", "bash", "--tools", "electron-terminal", "--results", results)
		id := d.Call("terminal_start", args{"command": "true"}).SessionID
		for _, c := range []struct {
			tool     string
			args     args
			exitCode int
		}{
			{"terminal_execute", args{"sessionId": id, "command": "(exit 3)"}, 3},
			{"terminal_get_output", args{"sessionId": id}, 3},
			{"terminal_stop", args{"sessionId": id}, 3},
			{"terminal_get_output", args{"sessionId": id}, 1},
		} {
			item := d.Call(c.tool, c.args).Content[0]
			equal(t, c.tool+"'s lines with the id", strings.Count(item.Text, "\nSession ID: "+id), 1)
			equal(t, c.tool+"'s exit code", exitCode(control.Progress{ExitCode: item.ExitCode}), c.exitCode)
		}
	}
}

func TestElectronTerminalTools(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "pty", "bash", "--tools", "electron-terminal")
	started := d.Call("terminal_start", args{"command": `cd /usr; echo '"structuredContent":'`})
	id := started.SessionID
	equal(t, "sessionId", rig.Structured[struct{ SessionID string }](t, started).SessionID, id)
	contains(t, started.Text(), `"structuredContent":`+"\n", id)
	contains(t, d.Call("terminal_execute", args{"sessionId": id, "command": "pwd"}).Text(), "/usr\n")
	d.Call("terminal_execute", args{"sessionId": id, "command": "seq -f %070g 6000; pwd"})
	contains(t, d.Call("terminal_get_output", args{"sessionId": id}).Text()[:100], "earlier text cut")
	contains(t, d.Call("terminal_execute", args{"sessionId": id, "command": "echo slow; sleep 600"}).Text(), "slow\n", "still running")
	running := d.Call("terminal_get_output", args{"sessionId": id})
	contains(t, running.Text(), "\n/usr\n", "\nslow")
	equal(t, "the exit code while it runs", running.Content[0].ExitCode, nil)
	contains(t, d.Call("terminal_get_sessions", args{}).Text(), `[{"id":"`+id)
	d.Call("terminal_stop", args{"sessionId": id})
	equal(t, "sessions", d.Call("terminal_get_sessions", args{}).Text(), "[]")
}

func TestReadOnlyTools(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "pty", "bash")
	older, newer := d.open(args{"name": "dev", "env": args{"A": "b"}, "tags": []string{"t"}}), d.open(args{"name": "dev"})
	newer.run("echo first")
	older.run("cd /usr; seq 5; false")

	hook := d.Serve("--tools", "terminal-hook")
	list := rig.Do[struct {
		Count     int
		Terminals []struct {
			ProcessID, BufferLines int
			LastActivity           time.Time
		}
	}](hook, "list_terminals", args{})
	if first := list.Terminals[0]; list.Count != 2 || first.ProcessID != older.describe().PID || first.BufferLines < 8 || first.LastActivity.IsZero() {
		t.Errorf("got %+v", list)
	}
	contains(t, hook.Call("get_terminal_output", args{"terminal_name": "dev", "lines": 5}).Text(),
		`"success":true`, `"output":"4\n5\n`, `"lines_returned":5`, "the last active, "+older.id)

	contains(t, hook.Call("get_terminal_output", args{"terminal_name": "EV"}).Text(), `"terminal":"dev"`, "the last active, "+older.id)
	contains(t, hook.Refused("get_terminal_output", args{"terminal_name": "web"}), `{"success":false,"error":"no such terminal`, `"available_terminals":["dev","dev"]}`)

	secret := d.open(args{"name": "ghp_" + strings.Repeat("a", 36)})
	hook.Refused("get_terminal_output", args{"terminal_name": "ghp_aaa"})
	d.Call("close_terminal", secret.with())

	terminalis := d.Serve("--tools", "terminalis")
	contains(t, terminalis.Call("list_terminals", args{}).Text(),
		fmt.Sprintf(`[{"id":%q,"displayName":"dev","cwd":"/usr","env":{"A":"b"},"tags":["t"],"status":"idle","lastExitCode":1}`, older.id))
	equal(t, "last bytes", terminalis.Call("get_terminal_output", args{"id": older.id, "bytes": 5}).Text(), "usr\n$")
	contains(t, terminalis.Refused("get_terminal_output", args{"id": "pty-none"}), "no such terminal")

	for _, c := range []*rig.Client{d.Client, terminalis} {
		contains(t, string(c.Request("resources/list", args{}).Result), "terminal://"+older.id, "terminal://"+newer.id)
		var read struct{ Contents []struct{ Text string } }
		rig.Must(t, json.Unmarshal(c.Request("resources/read", args{"uri": "terminal://" + older.id}).Result, &read))
		contains(t, read.Contents[0].Text, `"cwd":"/usr"`, `4\n5`)
		if c == terminalis {
			contains(t, read.Contents[0].Text, `"displayName":"dev"`, `"status":"idle"`, `"env":{"A":"b"}`, `"tags":["t"]`, `"lastExitCode":1`, `"name":"dev"`)
		}
		completion := c.Request("completion/complete", args{
			"ref": args{"type": "ref/resource", "uri": "terminal://{id}"}, "argument": args{"name": "id", "value": newer.id[:10]},
		})
		contains(t, string(completion.Result), `["`+newer.id+`"]`)
	}
}
