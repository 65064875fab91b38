-- Opens a session, launching iTerm2 if need be. Arguments: placement, the id to be near, profile, name, "focus" to leave it
-- with the keyboard, and a command to take the place of the profile's; all but the first may be empty. Reply: its id and its tty.
on run argv
	set theSeconds to (item 2 of argv) as integer
	set thePlacement to item 3 of argv
	set theProfile to item 5 of argv
	set theName to item 6 of argv
	set theCommand to item 8 of argv
	set thePlace to {}
	if thePlacement is not "window" then
		my requireRunning()
		set thePlace to my requireSession(item 4 of argv, theSeconds)
	end if
	set theSelected to my selectedSessions(thePlace, theSeconds)
	try
		with timeout of theSeconds seconds
			if thePlacement is "window" then
				set theNew to my openWindow(theProfile, theCommand)
			else if thePlacement is "tab" then
				set theNew to my openTab(item 1 of thePlace, theProfile, theCommand)
			else if thePlacement is "split_right" then
				set theNew to my splitRight(thePlace, theProfile, theCommand)
			else
				set theNew to my splitDown(thePlace, theProfile, theCommand)
			end if
			if theNew is missing value then error "not created" number 9006
			tell application id "com.googlecode.iterm2"
				set theId to id of theNew
				set theDevice to tty of theNew
				try -- termpilot remembers the name too, so the session is not lost for want of it
					if theName is not "" then set name of theNew to theName
				end try
			end tell
		end timeout
	on error theMessage number theNumber
		if theNumber is -1728 or theNumber is -1719 then error "not created" number 9006
		error theMessage number theNumber
	end try
	try -- the session is of use wherever the keyboard is
		if item 7 of argv is "focus" then
			my selectSession(theId, true, theSeconds)
		else if thePlacement is "window" or thePlacement is "tab" then -- a split selects nothing
			repeat with theIndex from 1 to (count of theSelected)
				my selectSession(item theIndex of theSelected, false, theSeconds)
			end repeat
		end if
	end try
	return my joinFields({theId, my textOf(theDevice)}, item 1 of argv)
end run

-- Returns the id of the selected session in the window of thePlace, if that is not {}, and then in the front window.
on selectedSessions(thePlace, theSeconds)
	set theIds to {}
	try -- there may be no window
		my requireRunning()
		with timeout of theSeconds seconds
			tell application id "com.googlecode.iterm2"
				if (count of thePlace) > 0 then
					set theWindowId to item 1 of thePlace
					set theNearId to id of current session of window id theWindowId
					set theIds to {theNearId}
				end if
				set theFrontId to id of current session of current window
			end tell
		end timeout
		set end of theIds to theFrontId
	end try
	return theIds
end selectedSessions

-- Selects a session, its tab and its window, and if asked brings iTerm2 in front of other apps.
on selectSession(theWanted, theActivates, theSeconds)
	set thePlace to my requireSession(theWanted, theSeconds)
	set theWindowId to item 1 of thePlace
	set theT to item 3 of thePlace
	set theId to item 4 of thePlace
	with timeout of theSeconds seconds
		tell application id "com.googlecode.iterm2"
			select session id theId of tab theT of window id theWindowId
			select tab theT of window id theWindowId
			select window id theWindowId
			if theActivates then activate
		end tell
	end timeout
end selectSession

-- Each of these has four forms, since iTerm2 takes even an empty command in place of the profile's.

on openWindow(theProfile, theCommand)
	tell application id "com.googlecode.iterm2"
		if theProfile is "" and theCommand is "" then
			set theMade to (create window with default profile)
		else if theProfile is "" then
			set theMade to (create window with default profile command theCommand)
		else if theCommand is "" then
			set theMade to (create window with profile theProfile)
		else
			set theMade to (create window with profile theProfile command theCommand)
		end if
		if theMade is missing value then return missing value
		return current session of theMade
	end tell
end openWindow

on openTab(theWindowId, theProfile, theCommand)
	tell application id "com.googlecode.iterm2"
		tell window id theWindowId
			if theProfile is "" and theCommand is "" then
				set theMade to (create tab with default profile)
			else if theProfile is "" then
				set theMade to (create tab with default profile command theCommand)
			else if theCommand is "" then
				set theMade to (create tab with profile theProfile)
			else
				set theMade to (create tab with profile theProfile command theCommand)
			end if
		end tell
		if theMade is missing value then return missing value
		return current session of theMade
	end tell
end openTab

on splitRight(thePlace, theProfile, theCommand)
	set theWindowId to item 1 of thePlace
	set theT to item 3 of thePlace
	set theId to item 4 of thePlace
	tell application id "com.googlecode.iterm2"
		tell session id theId of tab theT of window id theWindowId
			if theProfile is "" and theCommand is "" then
				return (split vertically with default profile)
			else if theProfile is "" then
				return (split vertically with default profile command theCommand)
			else if theCommand is "" then
				return (split vertically with profile theProfile)
			else
				return (split vertically with profile theProfile command theCommand)
			end if
		end tell
	end tell
end splitRight

on splitDown(thePlace, theProfile, theCommand)
	set theWindowId to item 1 of thePlace
	set theT to item 3 of thePlace
	set theId to item 4 of thePlace
	tell application id "com.googlecode.iterm2"
		tell session id theId of tab theT of window id theWindowId
			if theProfile is "" and theCommand is "" then
				return (split horizontally with default profile)
			else if theProfile is "" then
				return (split horizontally with default profile command theCommand)
			else if theCommand is "" then
				return (split horizontally with profile theProfile)
			else
				return (split horizontally with profile theProfile command theCommand)
			end if
		end tell
	end tell
end splitDown
