
-- Handlers that are appended to every script.

-- Any event would launch iTerm2. Asking whether it runs sends none.
on requireRunning()
	if not (application id "com.googlecode.iterm2" is running) then error "not running" number 9001
end requireRunning

-- Returns the window ids, and the session ids nested by window and tab. It asks again if a window
-- came or went between the two events, as a closed one does when the time to undo that is up.
on fetchLayout(theSeconds)
	repeat 4 times
		try
			with timeout of theSeconds seconds
				tell application id "com.googlecode.iterm2"
					set theWindowIds to id of every window
					set theSessionIds to id of every session of every tab of every window
				end tell
			end timeout
		on error theMessage number theNumber
			my passOn(theMessage, theNumber)
		end try
		if (count of theWindowIds) is (count of theSessionIds) then return {theWindowIds, theSessionIds}
	end repeat
	error "moved" number 9003
end fetchLayout

-- A window that has just closed may stand in a list as missing value.
on sizeOf(theValue)
	if class of theValue is list then return count of theValue
	return 0
end sizeOf

-- Returns {window id, window position, tab position, session id, sessions in the tab, sessions in the window},
-- or {} if there is no such session. The address made of these holds the session's
-- id, so a tab that moves meanwhile gives an error and never another session.
on findSession(theLayout, theWanted)
	set theSessionIds to item 2 of theLayout
	repeat with theW from 1 to my sizeOf(theSessionIds)
		set theTabs to item theW of theSessionIds
		repeat with theT from 1 to my sizeOf(theTabs)
			set thePanes to item theT of theTabs
			repeat with theS from 1 to my sizeOf(thePanes)
				if (item theS of thePanes) is theWanted then
					return {item theW of (item 1 of theLayout), theW, theT, item theS of thePanes, my sizeOf(thePanes), my sessionsIn(theTabs)}
				end if
			end repeat
		end repeat
	end repeat
	return {}
end findSession

on sessionsIn(theTabs)
	set theTotal to 0
	repeat with theT from 1 to my sizeOf(theTabs)
		set theTotal to theTotal + (my sizeOf(item theT of theTabs))
	end repeat
	return theTotal
end sessionsIn

on requireSession(theWanted, theSeconds)
	set thePlace to my findSession(my fetchLayout(theSeconds), theWanted)
	if (count of thePlace) is 0 then error "gone" number 9002
	return thePlace
end requireSession

-- Returns a session variable, or "" if it is unset, which iTerm2 may answer with no value at all.
on sessionVariable(thePlace, theVariableName, theSeconds)
	set theWindowId to item 1 of thePlace
	set theT to item 3 of thePlace
	set theId to item 4 of thePlace
	try
		with timeout of theSeconds seconds
			tell application id "com.googlecode.iterm2"
				tell session id theId of tab theT of window id theWindowId
					set theValue to (variable named theVariableName)
				end tell
			end tell
		end timeout
		return my textOf(theValue)
	on error theMessage number theNumber
		if theNumber is -2753 or theNumber is -2763 then return ""
		my passOn(theMessage, theNumber)
	end try
end sessionVariable

-- Raises an error again. Left as it is, -1728 would read as "iTerm2 is not installed".
on passOn(theMessage, theNumber)
	if theNumber is -1728 or theNumber is -1719 then error "moved" number 9003
	error theMessage number theNumber
end passOn

on textOf(theValue)
	if theValue is missing value then return ""
	return theValue as text
end textOf

-- Every field is followed by the separator, so a reply that was cut short shows.
on joinFields(theFields, theSeparator)
	set AppleScript's text item delimiters to theSeparator
	return (theFields & {""}) as text
end joinFields
