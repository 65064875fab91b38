package clients

import (
	"cmp"
	"os"
	"path/filepath"

	"termpilot/internal/state/home"
)

// A Client is an MCP client.
type Client struct {
	Name string
	// Consent explains whom macOS asks before this client's server may control iTerm2.
	Consent string
	// ShowsOnlyJSON is set if it gives the model a result's structured content in place of its text.
	ShowsOnlyJSON bool

	path    func() string
	format  format
	passing passing
	// program is the client's command, and app its name in macOS's Applications. Either may be "".
	program, app string
	// editsItself is set if only its program should edit the file, which the client rewrites all the time.
	editsItself bool
	// next says how to make the client load a new entry.
	next string
}

// A passing says which of its own variables a client gives to a server, beyond HOME, PATH and a few more.
type passing int

const (
	passesAll        passing = iota
	passesNamed              // those in the entry's env_vars
	passesReferenced         // those to which the entry's env refers
	passesNone
)

const inAutomation = "System Settings > Privacy & Security > Automation"

// All lists the clients.
var All = []Client{
	{
		Name: "claude-code", program: "claude", editsItself: true, ShowsOnlyJSON: true,
		path: func() string {
			return filepath.Join(cmp.Or(os.Getenv("CLAUDE_CONFIG_DIR"), home.Expand("~")), ".claude.json")
		},
		format: jsonFormat{servers: "mcpServers", strict: true, strictEnv: true},
		next:   "Start a new session to use it.",
		Consent: "For iTerm2, allow the terminal app that runs Claude Code in " + inAutomation +
			"; inside Claude Desktop, macOS may refuse without asking.",
	},
	{
		Name: "claude-desktop", app: "Claude", passing: passesNone,
		path:   func() string { return claudeDesktopFile(inUserConfig("Claude/claude_desktop_config.json")) },
		format: jsonFormat{servers: "mcpServers", strict: true, noMark: true},
		next: "Claude Desktop may undo a change that is made while it runs. " +
			"If it is open, quit it, run this command again, and then open it.",
		Consent: "For iTerm2, macOS asks on first use, probably in the name of termpilot itself, " +
			"and may ask again after an upgrade; see " + inAutomation + ".",
	},
	{
		Name: "cursor", program: "cursor", app: "Cursor", passing: passesReferenced,
		path:    func() string { return filepath.Clean(home.Expand("~/.cursor/mcp.json")) },
		format:  jsonFormat{servers: "mcpServers"},
		next:    "Restart Cursor to use it.",
		Consent: "For iTerm2, allow Cursor in " + inAutomation + ".",
	},
	{
		Name: "codex", program: "codex", app: "Codex", passing: passesNamed, ShowsOnlyJSON: true,
		path: func() string {
			return filepath.Join(cmp.Or(os.Getenv("CODEX_HOME"), home.Expand("~/.codex")), "config.toml")
		},
		format:  tomlFormat{},
		next:    "Restart Codex to use it.",
		Consent: "For iTerm2, allow the app that runs Codex in " + inAutomation + ".",
	},
	{
		Name: "vscode", program: "code", app: "Visual Studio Code",
		path:    func() string { return inUserConfig("Code/User/mcp.json") },
		format:  jsonFormat{servers: "servers", typed: true},
		next:    `To start it, run "MCP: List Servers" in VS Code.` + extensionAdvice,
		Consent: "For iTerm2, allow Visual Studio Code in " + inAutomation + ".",
	},
}

func inUserConfig(path string) string {
	dir, _ := os.UserConfigDir() // it fails only without HOME, which has been checked
	return filepath.Join(dir, path)
}

// IsFound reports whether the client seems to be on this machine.
func (c Client) IsFound() bool {
	settings := c.path()
	if !c.editsItself { // that file is not in a directory of the client's own
		settings = filepath.Dir(settings)
	}
	return exists(settings) || c.program != "" && findProgram(c.program) != "" || c.app != "" && exists("/Applications/"+c.app+".app")
}
