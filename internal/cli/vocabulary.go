package cli

import (
	"strings"

	"termpilot/internal/problem"
)

// words names commands and flags in errors and notes.
var words = problem.Vocabulary{
	Actions: map[problem.Action]string{
		problem.List:         "run `termpilot list`",
		problem.ListCommands: "run `termpilot commands`",
		problem.Open:         "run `termpilot open` for a new terminal",
		problem.Search:       "run `termpilot search`",
		problem.ReadOn:       "read again with --since set to the cursor that --json gives",
		problem.ReadOmitted:  "run `termpilot read` with --since set to the omitted_cursor that --json gives",
		problem.Send:         "use `termpilot send`",
		problem.Wait:         "wait for it",
		problem.WaitOn:       "watch it with `termpilot read --follow`",
		problem.WaitForText:  "watch it with `termpilot read --follow`",
		problem.Stop:         "run `termpilot stop`",
		problem.ForceClose:   "run `termpilot close --force`, which ends the whole terminal",
	},
	Argument: func(name string) string {
		return "--" + strings.ReplaceAll(strings.TrimSuffix(name, "_seconds"), "_", "-")
	},
}
