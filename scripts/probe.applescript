-- Sends a harmless event, so that macOS asks for permission before anything is at stake.
-- Argument: "launch" if iTerm2 may be started for it.
on run argv
	if item 3 of argv is not "launch" then my requireRunning()
	my fetchLayout((item 2 of argv) as integer)
	return ""
end run
