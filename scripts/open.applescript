-- Opens a session, launching iTerm2 if need be. It never passes a command, which iTerm2
-- would expand in its own way. Arguments: placement, the id to be near, profile, name;
-- all but the first may be empty. Reply: the new session's id.
on run argv
	set theSeconds to (item 2 of argv) as integer
	set thePlacement to item 3 of argv
	set theProfile to item 5 of argv
	set theName to item 6 of argv
	if thePlacement is not "window" then
		my requireRunning()
		set thePlace to my requireSession(item 4 of argv, theSeconds)
	end if
	try
		with timeout of theSeconds seconds
			if thePlacement is "window" then
				set theNew to my openWindow(theProfile)
			else if thePlacement is "tab" then
				set theNew to my openTab(item 1 of thePlace, theProfile)
			else
				set theNew to my openSplit(thePlace, thePlacement, theProfile)
			end if
			if theNew is missing value then error "not created" number 9006
			tell application id "com.googlecode.iterm2"
				set theId to id of theNew
				try -- termpilot remembers the name too, so the session is not lost for want of it
					if theName is not "" then set name of theNew to theName
				end try
			end tell
		end timeout
	on error theMessage number theNumber
		if theNumber is -1728 or theNumber is -1719 then error "not created" number 9006
		error theMessage number theNumber
	end try
	return my joinFields({theId}, item 1 of argv)
end run

on openWindow(theProfile)
	tell application id "com.googlecode.iterm2"
		if theProfile is "" then
			set theMade to (create window with default profile)
		else
			set theMade to (create window with profile theProfile)
		end if
		if theMade is missing value then return missing value
		return current session of theMade
	end tell
end openWindow

on openTab(theWindowId, theProfile)
	tell application id "com.googlecode.iterm2"
		tell window id theWindowId
			if theProfile is "" then
				set theMade to (create tab with default profile)
			else
				set theMade to (create tab with profile theProfile)
			end if
		end tell
		if theMade is missing value then return missing value
		return current session of theMade
	end tell
end openTab

on openSplit(thePlace, thePlacement, theProfile)
	set theWindowId to item 1 of thePlace
	set theT to item 3 of thePlace
	set theId to item 4 of thePlace
	tell application id "com.googlecode.iterm2"
		tell session id theId of tab theT of window id theWindowId
			if thePlacement is "split_right" and theProfile is "" then
				return (split vertically with default profile)
			else if thePlacement is "split_right" then
				return (split vertically with profile theProfile)
			else if theProfile is "" then
				return (split horizontally with default profile)
			else
				return (split horizontally with profile theProfile)
			end if
		end tell
	end tell
end openSplit
