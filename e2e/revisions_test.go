//go:build unix

package e2e

import (
	"encoding/json"
	"fmt"
	"maps"
	"strings"
	"testing"

	"termpilot/internal/control"
	"termpilot/internal/testkit/rig"
)

const statelessRevision = "2026-07-28"

// A speaker is a client of one revision of MCP.
type speaker struct {
	*rig.Client
	meta args // for every request
}

func speak(s *rig.Sandbox, revision string) speaker {
	c, info := s.Start(), args{"name": "speaker", "version": "1"}
	if revision == statelessRevision {
		const prefix = "io.modelcontextprotocol/"
		return speaker{c, args{prefix + "protocolVersion": revision, prefix + "clientCapabilities": args{}, prefix + "clientInfo": info}}
	}
	c.Request("initialize", args{"protocolVersion": revision, "capabilities": args{}, "clientInfo": info})
	c.Notify("notifications/initialized", args{})
	return speaker{c, args{}}
}

func (c speaker) begin(method string, params args) rig.Pending {
	meta, _ := params["_meta"].(args)
	all := maps.Clone(c.meta)
	maps.Copy(all, meta)
	params["_meta"] = all
	return c.Begin(method, params)
}

func (c speaker) call(tool string, arguments args) rig.Pending {
	return c.begin("tools/call", args{"name": tool, "arguments": arguments})
}

// heard returns a line for each message so far that answers no request.
func (c speaker) heard() (lines string) {
	for _, m := range c.Unasked() {
		lines += fmt.Sprintf("%s %s\n", m.Method, m.Params)
	}
	return lines
}

func (c speaker) awaitHearing(t *testing.T, text string, times int) {
	t.Helper()
	rig.Eventually(t, func() string {
		return rig.Unless(strings.Count(c.heard(), text) >= times, "it has heard:\n%s", c.heard())
	})
}

func inEachRevision(t *testing.T, test func(t *testing.T, s *rig.Sandbox, revision string)) {
	t.Parallel()
	for _, revision := range []string{"2024-11-05", "2025-11-25", statelessRevision} {
		t.Run(revision, func(t *testing.T) {
			t.Parallel()
			test(t, rig.New(t), revision)
		})
	}
}

func TestStatelessRevision(t *testing.T) {
	t.Parallel()
	s := rig.New(t)
	c := speak(s, statelessRevision)
	contains(t, string(c.begin("server/discover", args{}).Reply().Result), statelessRevision)
	contains(t, string(c.begin("tools/list", args{}).Reply().Result), "run_command", `"ttlMs":0`, `"cacheScope":"private"`)
	r := c.call("run_command", args{"command": "echo hi"}).Result()
	equal(t, "output", rig.Structured[control.Progress](t, r).Output, "hi")
	contains(t, r.Text(), "hi\n[", "exit code 0")
	contains(t, s.Read(s.State+"/audit.jsonl"), `"client":"speaker"`)
}

func TestNothingFollowsACancellation(t *testing.T) {
	inEachRevision(t, func(t *testing.T, s *rig.Sandbox, revision string) {
		c := speak(s, revision)
		run := c.begin("tools/call", args{"name": "run_command", "arguments": args{"command": "sleep 600"}, "_meta": args{"progressToken": "p"}})
		c.awaitHearing(t, `"progressToken":"p"`, 1)
		c.Notify("notifications/cancelled", args{"requestId": run.ID})
		contains(t, c.call("read_terminal", args{"terminal": "sleep 600"}).Result().Text(), "running")
		heard := c.heard()
		c.Close() // the server first finishes every call
		equal(t, "the call was answered", run.IsAnswered(), false)
		equal(t, "what it has heard since", c.heard(), heard)
	})
}

func TestUnknownResource(t *testing.T) {
	inEachRevision(t, func(t *testing.T, s *rig.Sandbox, revision string) {
		c, want := speak(s, revision), map[bool]int{true: -32602, false: -32002}[revision == statelessRevision]
		for _, uri := range []string{"terminal://pty-nonsense", "terminal://nonsense", "other://x"} {
			equal(t, "the code for "+uri, c.begin("resources/read", args{"uri": uri}).Reply().Error.Code, want)
		}
	})
}

func TestChangedToolsAreToldOnlyToSubscribers(t *testing.T) {
	t.Parallel()
	const changed, acknowledged = "notifications/tools/list_changed", "notifications/subscriptions/acknowledged"
	s := rig.New(t)
	c, uninterested := speak(s, statelessRevision), speak(s, statelessRevision)
	uninterested.begin("tools/list", args{}).Reply()
	listen := func(to string) rig.Pending {
		return c.begin("subscriptions/listen", args{"notifications": args{to: true}})
	}
	about := func(p rig.Pending) (methods []string) {
		for _, m := range c.Unasked() {
			var params struct {
				Meta map[string]int `json:"_meta"`
			}
			if rig.Must(t, json.Unmarshal(m.Params, &params)); params.Meta["io.modelcontextprotocol/subscriptionId"] == p.ID {
				methods = append(methods, m.Method)
			}
		}
		return methods
	}
	first, second, empty := listen("toolsListChanged"), listen("toolsListChanged"), listen("promptsListChanged")
	empty.Reply()
	equal(t, "before an empty subscription's result", fmt.Sprint(about(empty)), fmt.Sprint([]string{acknowledged}))
	c.awaitHearing(t, acknowledged, 3)

	s.Configure(`access = "read"`)
	c.awaitHearing(t, changed, 2)
	c.Notify("notifications/cancelled", args{"requestId": first.ID})
	c.begin("tools/list", args{}).Reply()
	s.Configure(`access = "off"`)
	c.awaitHearing(t, changed, 3)
	c.Close()
	equal(t, "the first", fmt.Sprint(about(first), first.IsAnswered()), fmt.Sprint([]string{acknowledged, changed}, false))
	equal(t, "the second", fmt.Sprint(about(second), second.IsAnswered()), fmt.Sprint([]string{acknowledged, changed, changed}, true))
	equal(t, "all messages", len(c.Unasked()), 6)
	equal(t, "what the other client heard", uninterested.heard(), "")
}
