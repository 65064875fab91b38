-- Gets what opens one connection to iTerm2's API. Reply: a cookie and a key, with a space between.
on run argv
	my requireRunning()
	with timeout of ((item 2 of argv) as integer) seconds
		tell application id "com.googlecode.iterm2"
			set thePair to (request cookie and key for app named "termpilot")
		end tell
	end timeout
	return my joinFields({thePair}, item 1 of argv)
end run
