//go:build unix

package clients

const extensionAdvice = " For agents to reach the editor's own terminals, also run `termpilot install vscode-extension`."

// claudeDesktopFile returns the file that Claude Desktop reads, given the one that it asks for.
func claudeDesktopFile(usual string) string { return usual }

// checkArguments fails if the program at path would not get args as they are. Here every program does.
func checkArguments(string, []string) error { return nil }
