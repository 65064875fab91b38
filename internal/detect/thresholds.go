package detect

import "time"

// How long something must stay the same before it is believed.
const (
	// StableFor is how long a program must be seen waiting before it is said to want input.
	// A working program also blocks for moments, between its writes.
	StableFor = 250 * time.Millisecond
	// AnimatedStableFor is how long a program such as top must be seen reading keys, if its screen never rests.
	AnimatedStableFor = 2 * StableFor
	// UnobservedStableFor is how long a program must have had the terminal set to give it single keys, if neither
	// the system nor the screen shows that it is waiting for one. Some do that and go on working.
	UnobservedStableFor = 2 * time.Second
	// PromptStableFor is how long a prompt must stay for a line that was sent as keys to count as
	// finished. No report will come for such a line, so there is nothing more to wait for.
	PromptStableFor = 100 * time.Millisecond
	// RedrawnSleep is how long a job must sleep once keys have changed its screen. Its threads may hand work to each other by timers.
	RedrawnSleep = 2 * time.Millisecond
	// NewPromptSleep is how long a job must sleep at what looks like a prompt, if that is not the one that was typed at.
	NewPromptSleep = 8 * time.Millisecond
	// AppDrawsWithin takes the place of those two where an app may be a few frames behind what has been printed.
	AppDrawsWithin = 60 * time.Millisecond
	// StoppedFor is how long a shell must be without a job to count as stopped,
	// since a loop has none between two of its commands.
	StoppedFor = 30 * time.Millisecond
	// RCQuestionFor is how long a new shell may be neither working nor at a prompt
	// before its rc files are taken to be asking a question.
	RCQuestionFor = time.Second
	// OutputLull is how long output must have paused before a screen that is polled is read
	// again. A program that is still printing has not asked a question yet.
	OutputLull = 250 * time.Millisecond
)

// How long something that is expected may take. When the time is up, termpilot goes on without it.
const (
	// HandoverLimit is for a shell to start a line that was just entered. Until it has, it still looks idle.
	HandoverLimit = 300 * time.Millisecond
	// InstantLimit is how long the briefest commands take. One that shows ^C and ends within it may never have run.
	InstantLimit = 250 * time.Millisecond
	// TakeInLimit is for a program to read some text and go to sleep, before Enter is pressed. A long text gets LongTextLimit.
	TakeInLimit = time.Second
	// LongTextLimit is for a program to read a long text, and show something of it.
	LongTextLimit = 5 * time.Second
	// ReactionLimit is for input to change the screen. Some input, such as a password, never does.
	ReactionLimit = time.Second
	// EchoLimit is for a shell, which may be on another continent, to show what was typed.
	EchoLimit = 3 * time.Second
	// EditorLimit is for an editor to start a command, or to report its end.
	// VS Code holds a command for up to 5 s in a terminal whose first prompt it has not seen.
	EditorLimit = 8 * time.Second
	// VacancyLimit is for a shell to take the foreground back from a job that has ended.
	VacancyLimit = 250 * time.Millisecond
	// ReprintLimit is for a program that has erased its text to print that again.
	ReprintLimit = 2 * time.Second
	// StartMarkerLimit is for a hook's start marker to reach the screen. An rc file may have removed the hook.
	StartMarkerLimit = 250 * time.Millisecond
	// EndMarkerLimit is for the end marker to reach the screen, once the hook has reported the end in its file.
	EndMarkerLimit = time.Second
	// PromptHooksLimit is for the person's own prompt hooks, such as a git status, to run after a command.
	PromptHooksLimit = 2 * time.Second
	// SlowHookLimit is for those hooks to end before a command is entered, if the shell's report shows that nothing else runs.
	SlowHookLimit = 8 * time.Second
	// AnswerLimit is for a shell to answer a request, once its key has been pressed. The request is then withdrawn.
	AnswerLimit = 3 * time.Second
	// PromptHooksBeforeCloseLimit is for those hooks to end before a close. A shell that is really busy is refused only after it.
	PromptHooksBeforeCloseLimit = 300 * time.Millisecond
	// QuickPromptLimit is for a prompt that follows its command at once, as most do.
	QuickPromptLimit = 10 * time.Millisecond
	// PromptDrawLimit is for the prompt to show once its hooks have run. Not every prompt can be recognised, so it is short.
	PromptDrawLimit = 250 * time.Millisecond
	// NewPromptLimit is for a prompt to show in a new terminal, or after a line of termpilot's own.
	NewPromptLimit = time.Second
	// RCFilesLimit is for a new shell to run its rc files. Version managers can take many seconds.
	RCFilesLimit = 20 * time.Second
	// SetupLimit is for a shell to answer the line that installs its hook, or asks which shell it is.
	SetupLimit = 5 * time.Second
	// UndoLimit is for the shell of a closed terminal to end. iTerm2 keeps it for 5 s, so that the close can be undone.
	UndoLimit = 6 * time.Second
	// TermLimit is for a job to end after SIGTERM, which lets it tidy up.
	TermLimit = 2 * time.Second
	// KillLimit is for a job to end after SIGKILL, which does not.
	KillLimit = time.Second
	// BlockedCtrlCLimit is for Ctrl-C to work where unread input may have got in front of it. It is then pressed again.
	BlockedCtrlCLimit = 250 * time.Millisecond
	// LeastCtrlCWait is what Ctrl-C gets even if the caller will not wait. It leaves room for [StoppedFor].
	LeastCtrlCWait = 100 * time.Millisecond
)

// How often to read. Each interval grows with the time waited so far: a
// quick command is noticed quickly, and a long one costs little.

const (
	// quickCommand is how long the quickest commands take. Their output comes in
	// many small pieces, and it is cheaper to read once than to wake for each.
	quickCommand = 5 * time.Millisecond
	// floodPause is the most that output is left to gather while it keeps coming.
	floodPause = 20 * time.Millisecond
	// floodReads is how many reads in a row must show new text for that to be so. A few lines and a prompt are no flood.
	floodReads = 4
	// FloodPoll is the pause between looks for the command's end meanwhile. More of them would take the processor from the command.
	FloodPoll = 4 * time.Millisecond
	// slowPoll is the pause between reads of a screen of which no change has been notified.
	slowPoll = time.Second
)

// PollInterval is the pause between checks of something cheap, such as the hook's report file.
func PollInterval(waited time.Duration) time.Duration {
	return clamp(waited/8, 100*time.Microsecond, 25*time.Millisecond)
}

// RereadInterval is the pause before a read of a screen on which something is about to appear, after some reads in vain.
func RereadInterval(waited time.Duration, reads int, a Abilities) time.Duration {
	pause := max(waited/2, PollInterval(waited))
	switch {
	case a.Wakes: // the read itself waits for a change
		return 0
	case a.Costly && reads > 0: // if the screen lags, one more read will do once it has caught up
		return max(pause, a.Lag-waited)
	}
	return pause
}

// waitInterval is the pause between two rounds of a wait. It grows with calm, the time for which nothing has happened.
func waitInterval(waited, calm time.Duration) time.Duration {
	return max(PollInterval(waited), min(calm/6, 100*time.Millisecond))
}

// processInterval is the pause between reads of the process table. A quick command ends before the first, and a REPL starts within a few.
func processInterval(waited, calm time.Duration) time.Duration {
	early := clamp(waited/4, 8*time.Millisecond, 25*time.Millisecond)
	return max(early, min(waited/8, 150*time.Millisecond), min(calm/2, time.Second))
}

// screenInterval is the least pause between reads of a screen that has to be polled.
func screenInterval(waited time.Duration, a Abilities) time.Duration {
	if a.Costly {
		return clamp(max(waited/6, a.Lag), 100*time.Millisecond, max(time.Second, a.Lag))
	}
	return clamp(waited/6, 5*time.Millisecond, 100*time.Millisecond)
}

// FeedInterval is the pause between two looks for lines that a command has finished, while a person watches them come.
func FeedInterval(a Abilities) time.Duration {
	switch {
	case a.Costly:
		return time.Second
	case a.Wakes:
		return floodPause
	}
	return 100 * time.Millisecond
}

// questionInterval is the least pause between costly reads that only look for a question.
// Each fetches all the scrollback, so a quick command gets none, and a long one ever fewer.
func questionInterval(waited time.Duration) time.Duration {
	return clamp(waited*2/3, time.Second, 8*time.Second)
}

// ownPromptInterval is the pause between the two reads that must agree for a program to be resting at its own prompt.
func ownPromptInterval(a Abilities) time.Duration {
	if a.Costly {
		return time.Second + a.Lag
	}
	return StableFor + a.Lag
}

func clamp(d, least, most time.Duration) time.Duration { return min(max(d, least), most) }
