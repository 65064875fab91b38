-- Finds out whether iTerm2 is responding. To an app that is running, launch is an
-- event that does nothing, and is believed to be one of the few for which macOS asks no permission.
on run argv
	my requireRunning()
	with timeout of ((item 2 of argv) as integer) seconds
		tell application id "com.googlecode.iterm2" to launch
	end timeout
	return ""
end run
