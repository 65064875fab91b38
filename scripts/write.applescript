-- Types into a session. Arguments: its id, and "read" to read it a moment later. The characters are in the environment.
-- Reply: what the read script would give, or nothing.
on run argv
	set theSeconds to (item 2 of argv) as integer
	set theKeys to my keysToType()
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
	if item 4 of argv is "read" then
		try -- no failure to read may hide that the characters were typed
			delay 0.1
			return my joinFields(my readSession(thePlace, true, theSeconds), item 1 of argv)
		end try
	end if
	return ""
end run

-- Undoes KeysAsVariables in scripts.go.
on keysToType()
	set theKeys to ""
	set thePieces to (system attribute "TERMPILOT_KEYS") as integer
	repeat with thePiece from 1 to thePieces
		set theEncoded to (system attribute ("TERMPILOT_KEYS_" & thePiece))
		set AppleScript's text item delimiters to "%"
		set theParts to text items of theEncoded
		repeat with theIndex from 2 to (count of theParts) by 2
			set theCode to (item theIndex of theParts) as integer
			set item theIndex of theParts to (character id theCode)
		end repeat
		set AppleScript's text item delimiters to ""
		set theKeys to theKeys & (theParts as text)
	end repeat
	return theKeys
end keysToType
