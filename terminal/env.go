package terminal

import (
	"os"
	"path"
	"slices"
	"strings"
)

// clientVariables names the variables that describe the terminal or the MCP client that termpilot was started in.
// In another terminal they are untrue, and some do harm: an Electron app would start as Node,
// and an agent would take itself for a part of the client's session.
var clientVariables = []string{
	"TERM", "TERM_PROGRAM", "TERM_PROGRAM_VERSION", "TERM_SESSION_ID", "COLUMNS", "LINES", "SHLVL", "PWD", "OLDPWD", "_",
	"ITERM_SESSION_ID", "ITERM_PROFILE", "LC_TERMINAL", "LC_TERMINAL_VERSION", "TMUX", "TMUX_PANE", "STY", "WINDOWID",
	"KITTY_WINDOW_ID", "KITTY_PID", "WEZTERM_PANE", "ALACRITTY_WINDOW_ID", "ZELLIJ", "ZELLIJ_PANE_ID", "ZELLIJ_SESSION_NAME",

	"CLAUDECODE", "CLAUDE_PROJECT_DIR", "AI_AGENT", "COREPACK_ENABLE_AUTO_PIN", "NoDefaultCurrentDirectoryInExePath",
	"CODEX_SESSION_ID", "CODEX_THREAD_ID",
	"ELECTRON_RUN_AS_NODE", "ELECTRON_NO_ATTACH_CONSOLE", "CURSOR_AGENT", "CURSOR_TRACE_ID",
}

// clientPrefixes start the names of more [clientVariables].
var clientPrefixes = []string{"CLAUDE_CODE_", "CODEX_SANDBOX", "CODEX_MCP_", "VSCODE_"}

// editorHelpers are the variables by which VS Code sends git and ssh to scripts of its own.
// Each maps to one that holds a path beside its script.
var editorHelpers = map[string]string{
	"GIT_ASKPASS": "VSCODE_GIT_ASKPASS_MAIN", "SSH_ASKPASS": "VSCODE_GIT_ASKPASS_MAIN", "GIT_EDITOR": "VSCODE_GIT_EDITOR_MAIN",
}

// Needed names the person's variables that new terminals need, that some clients keep from their servers, and that an rc file seldom sets.
var Needed = []string{
	"SSH_AUTH_SOCK", "DISPLAY", "WAYLAND_DISPLAY", "XAUTHORITY", "DBUS_SESSION_BUS_ADDRESS",
	"XDG_RUNTIME_DIR", "XDG_CONFIG_HOME", "ZDOTDIR", "TMUX_TMPDIR",
	"http_proxy", "https_proxy", "all_proxy", "no_proxy", "HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY", "NO_PROXY",
}

// Reference returns the value by which an editor's MCP configuration passes on one of the editor's own variables.
func Reference(name string) string { return "${env:" + name + "}" }

// UnsetPlaceholders removes from this process's environment each [Needed] variable that a client was asked for and did not have.
// Such a one arrives empty, or as its [Reference].
func UnsetPlaceholders() {
	for _, name := range Needed {
		if value := os.Getenv(name); value == "" || value == Reference(name) {
			_ = os.Unsetenv(name) // the name is a valid one
		}
	}
}

// PagersOffExcept returns [PagersOff], less the variables that a caller has given.
func PagersOffExcept(given map[string]string) []string {
	return slices.DeleteFunc(slices.Clone(PagersOff), func(entry string) bool {
		name, _, _ := strings.Cut(entry, "=")
		_, isGiven := given[name]
		return isGiven
	})
}

// Environ returns the environment for a new terminal: this process's own, less what
// belongs to its terminal or its client, with defaults for what it lacks, then extra.
func Environ(extra []string) []string {
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		name, value, _ := strings.Cut(entry, "=")
		hasPrefix := func(prefix string) bool { return strings.HasPrefix(name, prefix) }
		return slices.Contains(clientVariables, name) || slices.ContainsFunc(clientPrefixes, hasPrefix) || isEditorsHelper(name, value)
	})
	return append(withDefaults(env), extra...)
}

// isEditorsHelper reports whether a variable sends git or ssh to one of VS Code's scripts, which fail without its VSCODE_ variables.
func isEditorsHelper(name, value string) bool {
	beside, isHelper := editorHelpers[name]
	return isHelper && os.Getenv(beside) != "" && strings.Contains(value, path.Dir(os.Getenv(beside))+"/")
}
