//go:build unix

package e2e

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"strings"
	"testing"

	"termpilot/internal/control"
	"termpilot/internal/mcpserver"
	"termpilot/internal/testkit/rig"
)

type listedTool struct {
	Name, Title, Description string
	InputSchema              json.RawMessage
}

func listTools(t *testing.T, c *rig.Client) (tools []listedTool, raw []byte) {
	raw = c.Request("tools/list", args{}).Result
	var result struct{ Tools []listedTool }
	rig.Must(t, json.Unmarshal(raw, &result))
	return result.Tools, raw
}

func TestToolLists(t *testing.T) {
	t.Parallel()
	s := rig.New(t)
	for _, set := range mcpserver.SetNames() {
		tools, raw := listTools(t, s.Serve("--tools", set))
		var pretty bytes.Buffer
		rig.Must(t, json.Indent(&pretty, raw, "", " "))
		golden := "testdata/tools-" + set + ".json"
		if *update {
			rig.Must(t, os.WriteFile(golden, pretty.Bytes(), 0o600))
		}
		if want, _ := os.ReadFile(golden); !bytes.Equal(want, pretty.Bytes()) {
			t.Errorf("tools/list differs from %s; if that is meant, run go test ./e2e -run ToolLists -update", golden)
		}
		if len(raw) >= 16_000 {
			t.Errorf("%s: tools/list is %d bytes", set, len(raw))
		}
		for _, tool := range tools {
			equal(t, tool.Name+" has a title", tool.Title != "", true)
		}
	}
	_, err := os.Stat(s.State)
	equal(t, "listing tools left the state directory unmade", os.IsNotExist(err), true)
}

func TestTextResults(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "pty", "bash", "--results", "text")
	_, list := listTools(t, d.Client)
	lacks(t, string(list), "outputSchema")
	contains(t, string(list), "anthropic/maxResultSizeChars")
	if len(list) > 9000 {
		t.Errorf("tools/list is %d bytes", len(list))
	}
	reply := d.BeginCall("run_command", args{"command": "echo hi"}).Reply()
	contains(t, string(reply.Result), `"hi\n[`, "exit code 0")
	if line := fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,"result":%s}`+"\n", *reply.ID, reply.Result); len(line) > 220 {
		t.Errorf("the reply is %d bytes: %s", len(line), line)
	}

	_, complaint, status := d.CLI("--results", "json")
	contains(t, complaint, "structured or text")
	equal(t, "status", status, 2)
}

func TestBadInput(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "pty", "bash")
	a := d.open(args{"name": "named"})
	before := a.atRest()
	raw := func(format string) json.RawMessage { return json.RawMessage(fmt.Sprintf(format, a.id)) }
	for _, c := range []struct {
		tool string
		args any
		want string
	}{
		{"send_input", args{"terminal": "pty-nonsense", "text": "x"}, a.id},
		{"send_input", args{"terminal": "../../x", "text": "x"}, "not an id"},
		{"send_input", args{"terminal": "named", "text": "x"}, "a name works only for reading and waiting"},
		{"send_input", a.with(args{"text": "a\x00b"}), "NUL"},
		{"send_input", raw(`{"terminal":%q,"text":"\ud800"}`), "UTF-8"},
		{"send_input", raw("{\"terminal\":%q,\"text\":\"\xff\"}"), "UTF-8"},
		{"send_input", a.with(args{"text": "x", "keys": []string{"Entr"}}), `unknown key "Entr"`},
		{"send_input", a.with(args{"text": strings.Repeat("x", 120_001)}), "120000"},
		{"send_input", a.with(args{"text": strings.Repeat("x", 2<<20)}), "120000"},
		{"send_input", a.with(args{"txt": "x"}), "terminal, text, keys, enter"},
		{"send_input", a.with(args{"text": "x", "enter": "maybe"}), "true or false"},
		{"send_input", a.with(), "give text"},
		{"run_command", a.with(), "command is required"},
		{"run_command", a.with(args{"command": "x", "until": "("}), "RE2"},
		{"run_command", a.with(args{"command": "x", "wait_seconds": -1}), "negative"},
		{"run_command", a.with(args{"command": "x", "cwd": "/"}), "only for a new terminal"},
		{"read_terminal", a.with(args{"lines": -1}), "negative"},
		{"read_terminal", a.with(args{"lines": 1.5}), "whole number"},
		{"read_terminal", a.with(args{"max_bytes": 262_145}), "262144"},
		{"read_terminal", a.with(args{"since": "junk"}), "not a cursor"},
		{"open_terminal", args{"backend": "kitty"}, "iterm, pty, tmux"},
		{"open_terminal", args{"profile": "P"}, "cannot honour profile"},
		{"open_terminal", args{"shell": "nosh"}, "no shell"},
		{"open_terminal", args{"shell": "false"}, "ended at once"},
		{"open_terminal", args{"env": args{"A B": "x"}}, "environment variable"},
		{"close_terminal", a.with(args{"scope": "all"}), "scope must be"},
	} {
		contains(t, d.Refused(c.tool, c.args), c.want)
	}
	d.WriteLine(`{"jsonrpc": oops`)
	d.WriteLine(`"` + strings.Repeat("x", 33<<20) + `"`)
	rig.Eventually(t, func() string { return rig.Unless(len(d.Unasked()) == 2, "replies to bad lines: %v", d.Unasked()) })
	for _, m := range d.Unasked() {
		equal(t, "error code", m.Error.Code, -32700)
	}
	lenient := args{"terminal": "named", "lines": "500", "screen": "false", "since": nil}
	equal(t, "the text", rig.Do[control.Reading](d.Client, "read_terminal", lenient).Text, before)
	equal(t, "terminals", len(d.list()), 1)

	d.open(args{"name": "named"})
	contains(t, d.Refused("read_terminal", lenient), "2 terminals are named", a.id)
}

func TestWaitingCallsNeverStarveAStop(t *testing.T) {
	t.Parallel()
	d := newDesk(t, "pty", "bash")
	a := d.theirs()
	a.start("sleep 600")
	var waits []rig.Pending
	for range 150 {
		waits = append(waits, d.BeginCall("wait_for", a.with(args{"wait_seconds": 50})))
	}
	equal(t, "stopped", a.stop().Stopped, true)
	// Had the stop queued behind the waits, those would have timed out, and none seen it.
	interrupted := 0
	for _, w := range waits {
		if p := rig.Structured[control.Progress](t, w.Result()); exitCode(p) == 130 {
			interrupted++
		} else {
			contains(t, p.Note, "Too many calls are waiting")
		}
	}
	equal(t, "some waits saw the stop", interrupted > 0, true)
}

func TestNothingRunning(t *testing.T) {
	t.Parallel()
	s := rig.New(t)
	listing := rig.Do[control.Listing](s.Serve(), "list_terminals", args{"backend": nil})
	equal(t, "terminals", len(listing.Terminals), 0)
	for _, b := range listing.Backends {
		if b.Available != (b.Name == "pty" || b.Name == "shell") || b.Available != (b.Reason == "") {
			t.Errorf("got %+v", b)
		}
	}
	contains(t, s.Exec(s.Binary, "host", "status"), "not running")
}
