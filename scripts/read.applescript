-- Reads sessions. Arguments: their ids; one that has gone is left out.
-- Reply, for each: the fields of list, then columns, rows, alternate screen (1 or 0),
-- the process of the tmux pane if the session is one, contents.
on run argv
	set theSeconds to (item 2 of argv) as integer
	my requireRunning()
	set theLayout to my fetchLayout(theSeconds)
	set theFields to {}
	repeat with theArgument from 3 to (count of argv)
		set thePlace to my findSession(theLayout, item theArgument of argv)
		if (count of thePlace) > 0 then set theFields to theFields & my readSession(thePlace, theSeconds)
	end repeat
	return my joinFields(theFields, item 1 of argv)
end run

on readSession(thePlace, theSeconds)
	set theWindowId to item 1 of thePlace
	set theT to item 3 of thePlace
	set theId to item 4 of thePlace
	try
		with timeout of theSeconds seconds
			tell application id "com.googlecode.iterm2"
				set theDevice to tty of session id theId of tab theT of window id theWindowId
				set theName to name of session id theId of tab theT of window id theWindowId
				set theWidth to columns of session id theId of tab theT of window id theWindowId
				set theHeight to rows of session id theId of tab theT of window id theWindowId
				set theDump to contents of session id theId of tab theT of window id theWindowId
			end tell
		end timeout
	on error theMessage number theNumber
		my passOn(theMessage, theNumber)
	end try
	set theAlternate to my sessionVariable(thePlace, "showingAlternateScreen", theSeconds)
	set thePid to ""
	if my textOf(theDevice) is "" then set thePid to my sessionVariable(thePlace, "pid", theSeconds)
	set theListed to {theId, theWindowId as text, (item 2 of thePlace) as text, theT as text, my textOf(theDevice), my textOf(theName)}
	return theListed & {theWidth as text, theHeight as text, theAlternate, thePid, my textOf(theDump)}
end readSession
