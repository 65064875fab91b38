//go:build unix

package e2e

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"termpilot/internal/testkit/rig"
)

// examine returns doctor's lines about a client, with single spaces, and its exit status.
func examine(s *rig.Sandbox, client string) (lines string, status int) {
	report, _, status := s.CLI("doctor", "--backends", "vscode")
	for line := range strings.Lines(report) {
		if words := strings.Fields(line); words[0] == client {
			lines += strings.Join(words, " ") + "\n"
		}
	}
	return lines, status
}

func TestNewTerminalsGetThePersonsEnvironment(t *testing.T) {
	t.Parallel()
	for _, backend := range []string{"pty", "tmux"} {
		t.Run(backend, func(t *testing.T) {
			d := newDesk(t, backend, "bash")
			for name, value := range map[string]string{
				"CLAUDECODE": "leak", "CLAUDE_CODE_SESSION_ID": "leak", "ELECTRON_RUN_AS_NODE": "leak", "KITTY_WINDOW_ID": "leak",
				"VSCODE_GIT_ASKPASS_MAIN": "/leak/main.js", "GIT_ASKPASS": "/leak/askpass.sh", "DISPLAY": "${env:DISPLAY}",
				"SSH_ASKPASS": "/mine", "SSH_AUTH_SOCK": "/agent", "CLAUDE_CONFIG_DIR": "/mine",
			} {
				d.Set(name, value)
			}
			d.Client = d.Serve()
			d.open(args{"env": args{"VSCODE_GIVEN": "yes"}}).runs(
				`env | grep 'lea[k]'; echo $SSH_AUTH_SOCK $SSH_ASKPASS $CLAUDE_CONFIG_DIR $VSCODE_GIVEN ${DISPLAY-unset}`, "/agent /mine /mine yes unset", 0)
		})
	}
}

func TestClientsAreAskedForWhatTerminalsNeed(t *testing.T) {
	t.Parallel()
	s := rig.New(t)
	s.Set("SSH_AUTH_SOCK", "/agent")
	s.Set("https_proxy", "http://hunter2@proxy.invalid")
	asJSON := `{"mcpServers": {"termpilot": {"command": "` + s.Binary + `", "env": {"https_proxy": "mine"}}}}`
	inCodex := "[mcp_servers.termpilot]\ncommand = '" + s.Binary + "'\nenv_vars = ['A', # mine\n{ name = 'https_proxy', source = 'local' }]\n"
	for _, c := range []struct {
		client, before string
		after          []string
	}{
		{"cursor", asJSON, []string{`"SSH_AUTH_SOCK": "${env:SSH_AUTH_SOCK}"`, `"https_proxy": "mine"`}},
		{"codex", inCodex, []string{`env_vars = ["SSH_AUTH_SOCK", `, `"NO_PROXY", 'A', # mine`, "[mcp_servers.termpilot.env]\nTERMPILOT_HOME"}},
		{"codex", inCodex + "env = {}\n", []string{`env = { TERMPILOT_HOME = "` + s.State + `" }`}},
		{"codex", inCodex + "env = { 'a.b' = 'c' }\n", []string{`env = { TERMPILOT_HOME = "` + s.State + `", "a.b" = "c" }`}},
		{"codex", inCodex + "env.A = 'b'\n", []string{"env.A = 'b'\n", "env.TERMPILOT_HOME = "}},
	} {
		s.Write(clientFiles[c.client], c.before)
		report, status := examine(s, c.client)
		contains(t, report, "warn variables", "will lack SSH_AUTH_SOCK, TMUX_TMPDIR; run `termpilot install "+c.client+"`")
		equal(t, "doctor's status", status, 0)
		s.Exec(s.Binary, "install", c.client)
		contains(t, s.Read(clientFiles[c.client]), c.after...)
		lacks(t, s.Read(clientFiles[c.client]), "hunter2", "--results")
		report, _ = examine(s, c.client)
		contains(t, report, "ok variables")
	}

	contains(t, s.Exec(s.Binary, "install", "claude-desktop"), "quit it")
	report, _ := examine(s, "claude-desktop")
	contains(t, report, "will lack SSH_AUTH_SOCK, TMUX_TMPDIR, https_proxy; this client passes on none")
	lacks(t, report, "hunter2")
}

func TestDoctorFailsWhatAClientWouldNotLoad(t *testing.T) {
	t.Parallel()
	for _, c := range []struct{ client, file, why, refusal string }{
		{"claude-desktop", "{\"mcpServers\": {\n\"termpilot\": {\"command\": \"BIN\"},}}", "line 2: the client cannot read a file with a trailing comma", ""},
		{"claude-desktop", "\uFEFF" + `{"mcpServers": {"termpilot": {"command": "BIN"}}}`, "byte-order mark", ""},
		{"claude-desktop", `{"mcpServers": {"termpilot": {"command": "BIN"}}} // mine`, "with a comment", "with a comment"},
		{"vscode", `{"servers": {"termpilot": {"type": "http", "command": "BIN", "env": {"A": 1}}}}`, "its type is not stdio", ""},
		{"cursor", `{"mcpServers": {"termpilot": {"command": "BIN", "args": "x"}}}`, "args are not a list of strings", ""},
		{"cursor", `{"mcpServers": {"termpilot": {"command": "BIN", "args": "--access read"}}}`, "args are not a list of strings", "give that flag again"},
		{"cursor", `{"mcpServers": {"termpilot": {"command": "BIN --access read"}}}`, "not the absolute path", "give that flag again"},
		{"claude-code", `{"mcpServers": {"termpilot": {"command": "BIN", "env": {"PORT": 1}}}}`, "PORT is not in quotes; edit", "PORT is not in quotes"},
		{"codex", "[mcp_servers.termpilot]\ncommand = 'BIN'\ntool_timeout_sec = '9'", "is not a number; edit", "is not a number"},
		{"cursor", `{"mcpServers": {"termpilot": {"command": "BIN", "args": ["--acess"]}}}`, "unknown flag: --acess", ""},
		{"codex", "[mcp_servers.termpilot]\ncommand = 'BIN'\nenabled = false", "it is turned off", ""},
		{"codex", "[mcp_servers.termpilot]\ncommand = 'BIN'\n[mcp_servers.termpilot.http_headers]\nA = 'b'", "is for a remote server", ""},
		{"codex", "[mcp_servers.termpilot]\ncommand = 'BIN'\nenv = {A = 1}", "variable A is not in quotes; edit", "variable A is not in quotes"},
	} {
		s := rig.New(t)
		before := s.Read(s.Write(clientFiles[c.client], strings.Replace(c.file, "BIN", s.Binary, 1)))
		report, status := examine(s, c.client)
		contains(t, report, "FAIL entry", c.why)
		equal(t, "doctor's status", status, 1)

		if _, complaint, _ := s.CLI("install", c.client); c.refusal != "" {
			contains(t, complaint, c.refusal, "left as it is")
			equal(t, "the file", s.Read(clientFiles[c.client]), before)
		} else {
			contains(t, report, "termpilot install "+c.client)
			report, _ = examine(s, c.client)
			contains(t, report, "ok entry")
		}
	}
}

func TestInstallFindsTheClients(t *testing.T) {
	t.Parallel()
	if _, err := os.Stat("/Applications"); err == nil {
		t.Skip("this machine's own apps would be found")
	}
	s := rig.New(t)
	s.Set("PATH", s.Home+"/bin")
	contains(t, s.Exec(s.Binary, "install"), "Found no client")
	_, complaint, status := s.CLI("install", "claude-code")
	contains(t, complaint, "`claude` command is needed for this, and was not found")
	equal(t, "status", status, 1)

	s.Write(".local/bin/claude", "#!/bin/sh")
	s.Write(".codex/auth.json", "{}")
	s.Exec(s.Binary, "install", "vscode")
	equal(t, "the clients", s.Exec(s.Binary, "install", "--json"),
		`{"clients":[{"name":"claude-code","entries":[]},{"name":"codex","entries":[]},{"name":"vscode","entries":["termpilot"]}]}`)
	contains(t, s.Exec(s.Binary, "install"), "run `termpilot install codex`")
}

func TestUpgradeUnderARunningServer(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct{ versioned, link, target, stable string }{
		"Homebrew": {"brew/Caskroom/termpilot/V/termpilot", "brew/bin/termpilot", "brew/Caskroom/termpilot/V/termpilot", "brew/bin/termpilot"},
		"mise":     {"mise/installs/tp/V/bin/termpilot", "mise/installs/tp/latest", "mise/installs/tp/V", "mise/installs/tp/latest/bin/termpilot"},
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t, "pty", "bash")
			built, link := d.Binary, filepath.Join(d.Home, c.link)
			at := func(path, version string) string {
				return filepath.Join(d.Home, strings.Replace(path, "V", version, 1))
			}
			upgrade := func(from, to string) {
				d.Write(at(c.versioned, to), d.Read(built))
				rig.Must(t, os.MkdirAll(filepath.Dir(link), 0o700))
				rig.Must(t, os.RemoveAll(link))
				rig.Must(t, os.Symlink(at(c.target, to), link))
				rig.Must(t, os.RemoveAll(at(c.versioned, from)))
			}
			upgrade("0", "1")
			d.Binary = at(c.versioned, "1")
			contains(t, d.Exec(d.Binary, "install", "cursor", "--print"), `"`+at(c.stable, "")+`"`)
			d.Client, d.Binary = d.Serve(), built

			upgrade("1", "2")
			a := d.open(args{}) // the old server starts the host
			a.runs("kept=yes", "", 0)
			upgrade("2", "3")
			a.runs("echo $kept", "yes", 0)
			d.open(args{}).runs("echo new", "new", 0)
			equal(t, "from the new release", d.Exec(at(c.stable, ""), "run", "--in", a.id, "echo $kept"), "yes")
		})
	}
}
