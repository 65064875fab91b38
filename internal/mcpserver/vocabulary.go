package mcpserver

import "termpilot/internal/problem"

// defaultWords names the default tools in errors and notes. Each drop-in set has a vocabulary of its own.
var defaultWords = problem.Vocabulary{Actions: map[problem.Action]string{
	problem.List:         "call list_terminals",
	problem.ListCommands: "call list_commands",
	problem.Open:         "call open_terminal for a new terminal",
	problem.Search:       "call search_terminals",
	problem.ReadOn:       "read again with since set to this cursor",
	problem.ReadOmitted:  "call read_terminal with since set to omitted_cursor",
	problem.Send:         "use send_input",
	problem.Wait:         "call wait_for",
	problem.WaitOn:       "call wait_for with since set to this cursor",
	problem.WaitForText:  "call wait_for with until",
	problem.Stop:         "call stop_process",
	problem.ForceClose:   "call close_terminal with force, which ends the whole terminal",
}}

// readOnlyWords is for the sets that have only list_terminals and get_terminal_output.
var readOnlyWords = problem.Vocabulary{
	Actions: map[problem.Action]string{problem.List: "call list_terminals"},
	Advice:  "This server offers only list_terminals and get_terminal_output.",
}
