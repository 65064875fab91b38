package e2e

import (
	"strconv"
	"testing"

	"termpilot/internal/testkit/rig"
)

const (
	desktopFile  = `AppData\Roaming\Claude\claude_desktop_config.json`
	packagedDir  = `AppData\Local\Packages\Claude_abc123\`
	packagedFile = packagedDir + `LocalCache\Roaming\Claude\claude_desktop_config.json`
)

func TestInstallFindsTheClientsFile(t *testing.T) {
	for name, c := range map[string]struct {
		client string
		has    []string
		want   string
	}{
		"Claude Desktop":                     {"claude-desktop", nil, desktopFile},
		"as a package":                       {"claude-desktop", []string{packagedDir + "other"}, packagedFile},
		"as a package, with both files":      {"claude-desktop", []string{desktopFile, packagedFile}, packagedFile},
		"as a package, with an earlier file": {"claude-desktop", []string{desktopFile, packagedDir + "other"}, desktopFile},
		"Cursor":                             {"cursor", nil, `.cursor\mcp.json`},
		"Codex":                              {"codex", nil, `.codex\config.toml`},
		"VS Code":                            {"vscode", nil, `AppData\Roaming\Code\User\mcp.json`},
	} {
		t.Run(name, func(t *testing.T) {
			box := rig.New(t)
			for _, path := range c.has {
				box.Write(path, "{}\r\n")
			}
			contains(t, box.Exec(box.Binary, "install", c.client), c.want)
			contains(t, box.Read(c.want), strconv.Quote(box.Binary))
			contains(t, box.Exec(box.Binary, "install", c.client), "already")
			contains(t, box.Exec(box.Binary, "--backends", "tmux", "doctor"), "termpilot runs "+box.Binary)
		})
	}
}

func TestInstallGivesABatchFileNoCode(t *testing.T) {
	box := rig.New(t)
	box.Write(`bin\claude.cmd`, "@echo %* > \"%USERPROFILE%\\called\"\r\n")
	box.Set("PATH", box.Home+`\bin`)
	box.Set("TERMPILOT_HOME", box.Root+`\a&b`)
	if _, complaint, _ := box.CLI("install", "claude-code"); box.Read("called") != "" {
		t.Fatalf("the batch file was run: %s", complaint)
	} else {
		contains(t, complaint, "is a batch file")
	}
	box.Set("TERMPILOT_HOME", box.State)
	box.Exec(box.Binary, "install", "claude-code")
	contains(t, box.Read("called"), "mcp add --scope user termpilot", box.Binary)
}
