-- Reads sessions. Arguments: for each, its id and then "text" unless that is to be left out.
-- Reply: the fields of readSession for each that has not gone.
on run argv
	set theSeconds to (item 2 of argv) as integer
	my requireRunning()
	set theLayout to my fetchLayout(theSeconds)
	set theFields to {}
	repeat with theArgument from 3 to (count of argv) by 2
		set thePlace to my findSession(theLayout, item theArgument of argv)
		set theWantsText to (item (theArgument + 1) of argv) is "text"
		if (count of thePlace) > 0 then set theFields to theFields & my readSession(thePlace, theWantsText, theSeconds)
	end repeat
	return my joinFields(theFields, item 1 of argv)
end run
