-- Types into a session. Arguments: its id, the characters, and "read" to read it a moment later.
-- Reply: what the read script would give, or nothing.
on run argv
	set theSeconds to (item 2 of argv) as integer
	set theKeys to item 4 of argv
	my requireRunning()
	set thePlace to my requireSession(item 3 of argv, theSeconds)
	if my sessionVariable(thePlace, "tmuxRole", theSeconds) is "gateway" then error "gateway" number 9004
	set theWindowId to item 1 of thePlace
	set theT to item 3 of thePlace
	set theId to item 4 of thePlace
	try
		with timeout of theSeconds seconds
			tell application id "com.googlecode.iterm2"
				tell session id theId of tab theT of window id theWindowId
					write text theKeys newline no
				end tell
			end tell
		end timeout
	on error theMessage number theNumber
		my passOn(theMessage, theNumber)
	end try
	if item 5 of argv is "read" then
		try -- no failure to read may hide that the characters were typed
			delay 0.1
			return my joinFields(my readSession(thePlace, true, theSeconds), item 1 of argv)
		end try
	end if
	return ""
end run
