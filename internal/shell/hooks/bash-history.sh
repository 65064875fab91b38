# The part of bash's hook that records the person's commands. bash tells their text only through its history.

# __pilot_next is the number that the next entry will get, where that is known.
[[ -n ${__pilot_next-} ]] || __pilot_next=999999999 __pilot_newest= __pilot_listens=

# Arguments: the exit code and the command's id.
__pilot_report_persons() {
	builtin local by=person began=
	__pilot_tick
	[[ -z $__pilot_invisible ]] || ((__pilot_starts == 0)) || __pilot_mark "$__pilot_end" "$2" "$1"
	if __pilot_is_off; then
		__pilot_entry=
	else
		__pilot_read_history || __pilot_judge_ignored
	fi
	if [[ $__pilot_entry = [![:space:]]* || $by = unsure ]]; then
		((__pilot_starts == 0)) || began=${__pilot_began}us
		__pilot_entry=${__pilot_entry:0:1000}
		__pilot_write start "$2" "$began" "$__pilot_where" $by "${__pilot_entry//$'\n'/$'\37'}"
		__pilot_write end "$2" "${__pilot_now}us" "$PWD" "$1"
	else
		__pilot_write_private
	fi
}

# This is for a line that the history has ignored. Its text is known only if it must be a repeat.
__pilot_judge_ignored() {
	if ((__pilot_starts == 0)) || [[ ${HISTCONTROL-} != *dups* && ${HISTCONTROL-} != *both* || -z $__pilot_listens ]]; then
		__pilot_entry= # in bash 3.2, it may also have been an empty line
	elif [[ $HISTCONTROL = *space* || $HISTCONTROL = *both* || -n ${HISTIGNORE-} ]]; then
		__pilot_entry= by=unsure
	fi
}

# Sets __pilot_entry and __pilot_number from the history's newest entry, and succeeds if that has been added since
# the prompt. It goes through a file, because a command substitution would take most of a millisecond.
__pilot_read_history() {
	builtin local file="$__pilot_dir/newest" line=
	[[ -w $file ]] && { HISTTIMEFORMAT= builtin history 1 && builtin printf '\0'; } 1<>"$file" && IFS=" " builtin read -rd '' line <"$file"
	__pilot_number=${line%%[!0-9]*}
	__pilot_entry=${line:${#__pilot_number}+2} __pilot_entry=${__pilot_entry%$'\n'}
	[[ $__pilot_entry != [[:space:]]* ]] || builtin : >|"$file"
	((__pilot_number >= __pilot_next)) || [[ -n $__pilot_newest && $__pilot_newest != "$__pilot_number $__pilot_entry" ]]
}

# Notes what the history holds at a prompt. Its next number tells enough, but for erasedups, and is known from bash 5.1.
__pilot_note_history() {
	__pilot_next=999999999 __pilot_newest= __pilot_listens=
	[[ -o history ]] || builtin return 0
	__pilot_listens=1
	((__pilot_version < 501)) || __pilot_next=$HISTCMD
	if { ((__pilot_version < 501)) || [[ ${HISTCONTROL-} = *erasedups* ]]; } && ! __pilot_is_off; then
		__pilot_read_history
		__pilot_newest="$__pilot_number $__pilot_entry"
	fi
}

# Succeeds if the settings say that access is off.
__pilot_is_off() {
	[[ -r $__pilot_settings ]] || builtin return
	builtin local line=
	while IFS= builtin read -r line || [[ -n $line ]]; do
		[[ ${line%%#*} != *[Aa][Cc][Cc][Ee][Ss][Ss]*=*[Oo][Ff][Ff]* ]] || builtin return 0
	done <"$__pilot_settings"
	builtin return 1
}
