//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"termpilot/internal/testkit/rig"
	"termpilot/terminal"
)

var (
	userConfig  = map[bool]string{true: "Library/Application Support", false: ".config"}[runtime.GOOS == "darwin"]
	clientFiles = map[string]string{
		"claude-code": ".claude.json", "cursor": ".cursor/mcp.json", "codex": ".codex/config.toml",
		"claude-desktop": userConfig + "/Claude/claude_desktop_config.json", "vscode": userConfig + "/Code/User/mcp.json",
	}
)

func TestInstallKeepsTheRestOfTheFile(t *testing.T) {
	t.Parallel()
	const (
		entry     = "\"termpilot\": {\n\t\t\t\"command\": \"BIN\",\n\t\t\t\"args\": [\"--access\", \"read\"]\n\t\t}"
		tomlEntry = "[mcp_servers.termpilot]\ncommand = \"BIN\"\nargs = [\"--results\", \"text\", \"--access\", \"read\"]\nenv_vars = [NEEDED]\n"
		other     = "{\n\t// mine\n\t\"theme\": 1.50,\n\t\"mcpServers\": {\n\t\t\"other\": {\"url\": \"x\"}"
		otherTOML = "# mine\nmodel = 'm'\n\n[mcp_servers.other]\nargs = [\n  \"a\", # first\n]\n"
	)
	crlf := strings.NewReplacer("\n", "\r\n").Replace
	spaces := strings.NewReplacer("\t", "  ").Replace
	// VS Code's entry is the same, but for its type and the key that it is under.
	forEditor := strings.NewReplacer("mcpServers", "servers", `"command"`, "\"type\": \"stdio\",\n\t\t\t\"command\"").Replace
	needed := `"` + strings.Join(terminal.Needed, `", "`) + `"`
	for _, c := range []struct{ client, before, installed, removed string }{
		{"claude-desktop", "", spaces("{\n\t\"mcpServers\": {\n\t\t" + entry + "\n\t}\n}\n"), "{\n  \"mcpServers\": {\n  }\n}\n"},
		{"vscode", forEditor(other + "\n\t}\n}\n"), forEditor(other + ",\n\t\t" + entry + "\n\t}\n}\n"), ""},
		{
			"vscode", "\uFEFF" + crlf(forEditor(other+", // why\n\t},\n}")), "\uFEFF" + crlf(forEditor(other+", // why\n\t\t"+entry+"\n\t},\n}")),
			"\uFEFF" + crlf(forEditor(other+" // why\n\t},\n}")),
		},
		{
			"claude-desktop", "\uFEFF" + `{"a": [1,], "mcpServers": {"termpilot": {"command": "old", "url": "x", "env": {"A": "b"}, "args": []},}}`,
			`{"a": [1], "mcpServers": {"termpilot": {"command": "BIN", "env": {"A": "b"}, "args": ["--access", "read"]}}}`, `{"a": [1], "mcpServers": {}}`,
		},
		{"codex", crlf(otherTOML), crlf(otherTOML + "\n" + tomlEntry), ""},
		{
			"codex", "[mcp_servers.termpilot]\ncommand = 'old' # why\nurl = 'x'\nenabled = false\ntool_timeout_sec = 9\n# next\n[t]\n",
			"[mcp_servers.termpilot]\ncommand = \"BIN\" # why\ntool_timeout_sec = 9\nargs = [\"--access\", \"read\"]\nenv_vars = [NEEDED]\n# next\n[t]\n", "# next\n[t]\n",
		},
	} {
		s := rig.New(t)
		s.Set("TERMPILOT_HOME", "")
		link := s.Home + "/" + clientFiles[c.client]
		target := s.Write("dotfiles/config", c.before)
		rig.Must(t, os.Chmod(target, 0o640))
		rig.Must(t, os.MkdirAll(filepath.Dir(link), 0o700))
		rig.Must(t, os.Symlink(target, link))
		binary, err := filepath.EvalSymlinks(s.Binary)
		rig.Must(t, err)
		read := func() string {
			return strings.NewReplacer(s.Binary, "BIN", binary, "BIN", needed, "NEEDED").Replace(s.Read(target))
		}

		contains(t, s.Exec(s.Binary, "install", c.client, "--print"), s.Binary)
		equal(t, "after --print", read(), c.before)
		for range 2 {
			s.Exec(s.Binary, "install", c.client, "--access", "read")
			equal(t, "installed", read(), c.installed)
			equal(t, "the backup", s.Read(link+".termpilot-backup"), c.before)
		}
		contains(t, strings.Join(strings.Fields(s.Exec(s.Binary, "doctor", "--backends", "vscode")), " "), c.client+" ok entry")
		s.Exec(s.Binary, "uninstall", c.client)
		if c.removed == "" {
			c.removed = c.before
		}
		equal(t, "removed", read(), c.removed)
		info, err := os.Stat(target)
		rig.Must(t, err)
		equal(t, "mode", info.Mode().Perm(), 0o640)
	}
}

func TestInstallingAgainKeepsTheFlags(t *testing.T) {
	t.Parallel()
	s := rig.New(t)
	for client, file := range map[string]string{"cursor": ".cursor/mcp.json", "codex": ".codex/config.toml"} {
		s.Exec(s.Binary, "install", client, "--access", "read", "--tools", "terminalis", "--results", "Text", "--backends", "pty,tmux")
		s.Write(file, strings.Replace(s.Read(file), s.Binary, "/moved/termpilot", 1))
		contains(t, s.Exec(s.Binary, "install", client), s.Binary+" --tools terminalis --results text --access read --backends ", "at most read")
		contains(t, s.Read(file), s.Binary, `["--tools", "terminalis", "--results", "text", "--access", "read", "--backends", "pty,tmux"]`)
		contains(t, s.Exec(s.Binary, "install", client, "--access", "full", "--results", "structured", "--backends", ""), "full by default")
		contains(t, s.Read(file), `["--tools", "terminalis", "--results", "structured", "--access", "full"]`)
	}

	s.Write(".claude.json", `{"mcpServers": {"termpilot": {"command": "old", "args": ["--access=Own"]}}}`)
	contains(t, s.Exec(s.Binary, "install", "claude-code", "--print"), "--access own")
	for _, args := range []string{`"-c", "termpilot --access read"`, `"--access", "raed"`} {
		entry := `{"mcpServers": {"termpilot": {"command": "sh", "args": [` + args + `]}}}`
		s.Write(".cursor/mcp.json", entry)
		_, complaint, _ := s.CLI("install", "cursor")
		contains(t, complaint, "access", "entry")
		equal(t, "the file", s.Read(".cursor/mcp.json"), entry)
	}
}

func TestInstallLeavesABrokenFile(t *testing.T) {
	t.Parallel()
	s := rig.New(t)
	for client, file := range map[string][2]string{"cursor": {".cursor/mcp.json", "{\n\"a\": 1\n\"b\": 2}"}, "codex": {".codex/config.toml", "a = 1\n\nb = = 2"}} {
		s.Write(file[0], file[1])
		_, complaint, status := s.CLI("install", client)
		contains(t, complaint, file[0]+", line 3")
		equal(t, "status", status, 1)
		equal(t, "the file", s.Read(file[0]), file[1])
	}
	s.Write(".codex/config.toml", "mcp_servers = { a = { command = 'x' } }")
	_, complaint, _ := s.CLI("install", "codex")
	contains(t, complaint+s.Exec(s.Binary, "install", "codex", "--print"), "left as it is", "[mcp_servers.termpilot]")
	s.Write(".cursor/mcp.json", `{"mcpServers": {"mine": {"command": "/gone/termpilot"}}}`)
	report, _, status := s.CLI("doctor", "--backends", "vscode")
	contains(t, report, "termpilot install cursor --name mine")
	equal(t, "doctor's status", status, 1)
}

func TestInstallForClaudeCode(t *testing.T) {
	t.Parallel()
	s := rig.New(t)
	s.Write("bin/claude", "#!/bin/sh\necho \"$@\" >>\"$HOME/calls\"")
	s.Set("PATH", s.Home+"/bin")
	s.Set("TERMPILOT_HOME", "")

	// As Homebrew lays it out.
	versioned, stable := s.Write("brew/Caskroom/termpilot/1.0/termpilot", s.Read(s.Binary)), s.Write("brew/bin/termpilot", "")
	rig.Must(t, os.Remove(stable))
	rig.Must(t, os.Symlink(versioned, stable))
	s.Exec(stable, "install", "claude-code", "--name", "terms", "--tools", "iterm-logs")
	s.Write(".claude.json", `{"mcpServers": {"terms": {"command": "`+stable+`", "args": ["--tools", "iterm-logs"]}}}`)
	contains(t, s.Exec(stable, "install", "claude-code", "--name", "terms", "--tools", "iterm-logs"), "already")
	contains(t, s.Exec(stable, "uninstall", "claude-code", "--name", "terms", "--json"), `"changed":true`)
	equal(t, "calls", s.Read("calls"), "mcp add --scope user terms -- "+stable+" --tools iterm-logs --results text\nmcp remove --scope user terms\n")
	contains(t, s.Exec(stable, "uninstall", "claude-code", "--name", "absent", "--json"), `"changed":false`)

	const old = `{"mcpServers": {"termpilot": {"command": "old", "env": {"KEY": "hunter2"}}}}`
	s.Write(".claude.json", old)
	s.Write("bin/claude", "#!/bin/sh\ntest $2 != add")
	_, complaint, _ := s.CLI("install", "claude-code")
	contains(t, complaint, "had been removed", ".claude.json.termpilot-backup")
	lacks(t, complaint+s.Exec(s.Binary, "install", "claude-code", "--print"), "hunter2")
	equal(t, "the backup", s.Read(".claude.json.termpilot-backup"), old)

	temporary := s.Write("go-build123/b001/exe/termpilot", "")
	rig.Must(t, os.Rename(versioned, temporary))
	out, err := s.Command(temporary, "install", "cursor").CombinedOutput()
	equal(t, "refused", err != nil, true)
	contains(t, string(out), "go run")
}
