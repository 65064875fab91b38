
-- Appended to the scripts that read.

-- Returns the first six fields of list, then columns, rows, alternate screen (1 or 0), the process of the tmux
-- pane if the session is one, whether its tab is selected (1 or 0), whether its text was read (1 or 0), that text,
-- and the number of sessions in its window.
on readSession(thePlace, theWantsText, theSeconds)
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
				set theShown to id of every session of current tab of window id theWindowId
			end tell
		end timeout
	on error theMessage number theNumber
		my passOn(theMessage, theNumber)
	end try
	set thePid to ""
	if my textOf(theDevice) is "" then set thePid to my sessionVariable(thePlace, "pid", theSeconds)
	set theIsShown to "0"
	if theShown contains theId then set theIsShown to "1"

	set theAlternate to ""
	set theWasRead to "0"
	set theDump to ""
	try
		if theWantsText then
			with timeout of 5 seconds -- theSeconds may allow for the permission dialog, which has been answered by now
				tell application id "com.googlecode.iterm2"
					set theDump to contents of session id theId of tab theT of window id theWindowId
				end tell
			end timeout
			set theWasRead to "1"
		end if
	on error theMessage number theNumber
		-- iTerm2 has only just answered, so a time-out here means that there is too much text.
		if theNumber is not -1712 then my passOn(theMessage, theNumber)
	end try
	if theWasRead is "1" then set theAlternate to my sessionVariable(thePlace, "showingAlternateScreen", theSeconds)
	set theListed to {theId, theWindowId as text, (item 2 of thePlace) as text, theT as text, my textOf(theDevice), my textOf(theName)}
	return theListed & {theWidth as text, theHeight as text, theAlternate, thePid, theIsShown, theWasRead, my textOf(theDump), (item 6 of thePlace) as text}
end readSession
