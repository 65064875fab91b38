-- Lists every session in six events, however many there are.
-- Reply, for each: id, window id, window position, tab position, tty, name, the id of the selected session.
on run argv
	set theSeconds to (item 2 of argv) as integer
	my requireRunning()
	set theLayout to my fetchLayout(theSeconds)
	try
		with timeout of theSeconds seconds
			tell application id "com.googlecode.iterm2"
				set theDevices to tty of every session of every tab of every window
				set theNames to name of every session of every tab of every window
				set theSessionIds to id of every session of every tab of every window
			end tell
		end timeout
	on error theMessage number theNumber
		my passOn(theMessage, theNumber)
	end try
	if theSessionIds is not (item 2 of theLayout) then error "moved" number 9003
	set theSelected to ""
	try -- there may be no window
		with timeout of theSeconds seconds
			tell application id "com.googlecode.iterm2"
				set theSelected to id of current session of current window
			end tell
		end timeout
	end try

	set theFields to {}
	repeat with theW from 1 to my sizeOf(theSessionIds)
		set theTabs to item theW of theSessionIds
		repeat with theT from 1 to my sizeOf(theTabs)
			set thePanes to item theT of theTabs
			repeat with theS from 1 to my sizeOf(thePanes)
				set end of theFields to my textOf(item theS of thePanes)
				set end of theFields to my textOf(item theW of (item 1 of theLayout))
				set end of theFields to theW as text
				set end of theFields to theT as text
				set end of theFields to my textOf(item theS of (item theT of (item theW of theDevices)))
				set end of theFields to my textOf(item theS of (item theT of (item theW of theNames)))
				set end of theFields to my textOf(theSelected)
			end repeat
		end repeat
	end repeat
	return my joinFields(theFields, item 1 of argv)
end run
