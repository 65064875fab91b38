package detect

import "termpilot/terminal"

// Classify returns a terminal's state. It starts from [Process.Guess], and corrects
// that where the screen or the last command shows more than the process can.
func Classify(o Observation) Finding {
	guess, screen := o.Process.Guess(), o.Screen
	editing := o.Process.Input == LineEditor // at the prompt, or in a builtin that asks, such as zsh's vared
	switch {
	case guess.State == terminal.Waiting && screen.asksSecret():
		return Finding{terminal.Password, guess.Unsure, "program-asks-secret"}
	case guess.State == terminal.Running && o.Process.Input == InputUnobserved && screen.asksSecret():
		return likely(terminal.Password, "unobserved-job-asks-secret")
	case editing && screen.asksSecret() && !screen.AtEmptyPrompt():
		return sure(terminal.Password, "builtin-asks-secret")
	case editing && screen.builtinAsks():
		return sure(terminal.Waiting, "builtin-asks")
	case guess.State == terminal.Password && guess.Unsure && screen.Text.Lines != nil && !screen.asksQuestion() && !screen.asksSecret():
		return likely(terminal.Running, "echo-off-without-question")
	case guess.State == terminal.Waiting && o.onlyModeSuggestsKeys() && o.Process.Echo && o.Process.Role != Shell:
		return likely(terminal.Running, "echo-on-without-question") // a program that reads keys shows them itself
	case guess.State == terminal.Idle && o.Process.MayRunScript && screen.Text.Lines != nil && !screen.LooksLikePrompt():
		return sure(terminal.Unknown, "other-users-shell-without-prompt")
	case guess.State == terminal.Idle && o.InFlight():
		// The command is about to start, or is a builtin that reads with the line editor.
		return Finding{terminal.Unknown, guess.Unsure, "idle-with-command-in-flight"}
	case guess.State == terminal.Unknown && o.Process.Role == Shell && (o.Report.Stage == AtPrompt || o.Command.hasCurrentReport()):
		return sure(terminal.Idle, "hook-reported-prompt")
	}
	return guess
}

// onlyModeSuggestsKeys reports whether the terminal is set to give single keys, and nothing else shows
// that they are wanted. On macOS, `stty -icanon; sleep 9` and a menu are alike in that.
func (o Observation) onlyModeSuggestsKeys() bool {
	p := o.Process
	return p.Input == Keys && p.JobActivity == Unobserved && !p.Relay && !o.Screen.mayBeAsking()
}
