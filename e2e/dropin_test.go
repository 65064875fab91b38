package e2e

import (
	"encoding/json"
	"fmt"
	"strconv"
	"testing"
	"time"

	"termpilot/internal/rig"
)

func TestTerminallyTools(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "tmux", "bash", "--tools", "terminally")
	equal(t, "tabs at first", d.Call("list_tabs", args{}).Text(), `{"tabs":[]}`)
	equal(t, "create", d.Call("create_tab", args{"name": "one"}).Text(), `{"window_id":"@0"}`)
	equal(t, "tabs", d.Call("list_tabs", nil).Text(), `{"tabs":[{"window_id":"@0","name":"one","active":true}]}`)
	in := func(command string, timeout int) args {
		return args{"window_id": "@0", "command": command, "timeout": timeout}
	}
	equal(t, "execute", d.Call("execute_command", in("echo a && false", 20_000)).Text(), `{"output":"a","exit_code":1}`)
	server, err := strconv.Atoi(rig.Do[struct{ Output string }](d.Client, "execute_command", in("echo $PPID", 20_000)).Output)
	rig.Must(t, err)
	contains(t, d.Refused("execute_command", in("echo so far; sleep 600", 2000)), "timed out", "so far")
	equal(t, "read", d.Call("read_output", args{"window_id": "@0", "history_limit": 1}).Text(), `{"content":"so far"}`)

	equal(t, "a refusal", d.Refused("execute_command", in("true", 2000)),
		`that tab is busy running "sleep 600"; nothing was typed. list_tabs lists the tabs, read_output shows one, and close_tab ends it.`)

	equal(t, "close", d.Call("close_tab", args{"window_id": "@0"}).Text(), `{"success":true}`)
	equal(t, "tabs at last", d.Call("list_tabs", args{}).Text(), `{"tabs":[]}`)
	equal(t, "the next tab", d.Call("create_tab", args{}).Text(), `{"window_id":"@1"}`)
	gone := d.Refused("read_output", args{"window_id": "@0"})
	contains(t, gone, "no such terminal", "list_tabs")
	lacks(t, gone, "list_terminals", "tmux-")
	d.Kill()
	awaitEnd(t, server)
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
	contains(t, d.Call("terminal_get_output", args{"sessionId": id}).Text(), "\n/usr\n", "\nslow")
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
		completion := c.Request("completion/complete", args{
			"ref": args{"type": "ref/resource", "uri": "terminal://{id}"}, "argument": args{"name": "id", "value": newer.id[:10]},
		})
		contains(t, string(completion.Result), `["`+newer.id+`"]`)
	}
}
