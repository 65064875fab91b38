-- Closes one session. Closing a window would ask the person first. Argument: its id.
-- Reply: "closed", or "open" if it is still listed afterwards.
on run argv
	set theSeconds to (item 2 of argv) as integer
	my requireRunning()
	set thePlace to my requireSession(item 3 of argv, theSeconds)
	set theWindowId to item 1 of thePlace
	set theT to item 3 of thePlace
	set theId to item 4 of thePlace
	if item 5 of thePlace is 1 then
		if my sessionVariable(thePlace, "tmuxRole", theSeconds) is "client" then error "tmux pane" number 9005
	end if
	try
		with timeout of theSeconds seconds
			tell application id "com.googlecode.iterm2"
				close session id theId of tab theT of window id theWindowId
			end tell
		end timeout
	on error theMessage number theNumber
		my passOn(theMessage, theNumber)
	end try

	repeat 10 times
		if my hasGone(theId, theSeconds) then return my joinFields({"closed"}, item 1 of argv)
		delay 0.1
	end repeat
	return my joinFields({"open"}, item 1 of argv)
end run

-- iTerm2 may be set to quit with its last window, and must not be launched again by asking.
on hasGone(theId, theSeconds)
	try
		my requireRunning()
		my requireSession(theId, theSeconds)
	on error theMessage number theNumber
		if {9001, 9002, -600, -609} contains theNumber then return true
		if theNumber is not 9003 then error theMessage number theNumber
	end try
	return false
end hasGone
