# The part of bash's hook that records the person's commands. bash tells their text only through its history,
# which is read when they have ended. By then it may hold lines from other shells, or lack the one that ran.
#
#   __pilot_next        the number that the history's next entry would get, as of the prompt
#   __pilot_newest      the number and text of its newest entry then, where the number alone does not tell enough
#   __pilot_listens     set if the history was taking lines then, and would save them
#   __pilot_stale       set if some of the person's PROMPT_COMMAND ran after those were noted, and may have loaded lines
#   __pilot_entered     the number of its newest entry when the last command started, which PS0 sets
#   __pilot_ran         the last simple command that ran, as bash prints it

[[ -n ${__pilot_next-} ]] || __pilot_next=1 __pilot_newest= __pilot_listens=
__pilot_stale= __pilot_entered[0]=${__pilot_entered-0} __pilot_ran[0]= __pilot_ran_before=

# Arguments: the exit code and the command's id.
__pilot_report_persons() {
	builtin local "__pilot_by=person" "__pilot_time="
	__pilot_tick
	if [[ -z $__pilot_listens ]] || __pilot_saves_no_history || __pilot_is_off; then
		__pilot_entry=
	elif ! __pilot_read_typed; then
		__pilot_entry= __pilot_by=unsure
	fi
	if [[ $__pilot_entry = [!" $__pilot_breaks"]* || $__pilot_by = unsure ]]; then
		((__pilot_starts == 0)) || __pilot_time=${__pilot_began}us
		__pilot_entry=${__pilot_entry:0:1000} __pilot_entry=${__pilot_entry//$'\n'/$'\37'}
		__pilot_write start "$2" "$__pilot_time" "$__pilot_where" "$__pilot_by" "$__pilot_entry"
		__pilot_write end "$2" "${__pilot_now}us" "$__pilot_here" "$1"
	else
		__pilot_write_private
	fi
	[[ -z $__pilot_invisible ]] || ((__pilot_starts == 0)) || __pilot_mark "$__pilot_end" "$2" "$1"
}

# Succeeds if bash would write no line to a history file.
__pilot_saves_no_history() {
	[[ -z ${HISTFILE-} || -c $HISTFILE || ${HISTSIZE:-1} != *[!0]* || ${HISTFILESIZE:-1} != *[!0]* ]]
}

# Sets __pilot_entry to what has been entered since the prompt, or to nothing if the history has ignored that. It fails if it cannot tell.
__pilot_read_typed() {
	__pilot_read_newest
	builtin local "__pilot_added=$((__pilot_number - __pilot_next + 1))"
	# Under ble.sh, PS0 cannot tell a history of one entry from an empty one.
	[[ $__pilot_starts != 0 && ( $__pilot_number != 1 || -z ${BLE_VERSINFO-} ) ]] || __pilot_entered[0]=${__pilot_number:-0}
	if ((__pilot_starts > 1 || __pilot_added > 1)); then
		! __pilot_read_entries "$__pilot_added" || builtin return 0
		((__pilot_starts <= 1)) && builtin shopt -q cmdhist || builtin return 1
		# Without PS0, several entries may be several commands, unless the count is off: an empty history does not tell its next number.
		[[ $__pilot_starts = 1 || -n $__pilot_stale || $__pilot_newest = " " ]] || builtin return 1
	elif ((__pilot_entered < __pilot_next)) && [[ -z $__pilot_newest || $__pilot_newest = "$__pilot_number $__pilot_entry" ]]; then
		# The history has ignored the line. Its text is known only if it must be a repeat.
		if ((__pilot_starts == 0)) || [[ ${HISTCONTROL-} != *dups* && ${HISTCONTROL-} != *both* ]]; then
			__pilot_entry=
			builtin return 0
		fi
		__pilot_took_any_line || builtin return 1
	fi
	[[ -z $__pilot_ran || $__pilot_entry != "$__pilot_ran" ]] || builtin return 0
	((__pilot_entered == __pilot_number)) && ! __pilot_ran_history && ! __pilot_ran_another || builtin return 1
	__pilot_took_any_line || { ((__pilot_added <= 1)) && [[ -z $__pilot_stale && $__pilot_entry != "#"* ]]; }
}

# Succeeds if the line must have been the history's newest entry when it started. Without PS0, it may have been an empty line.
__pilot_took_any_line() {
	((__pilot_starts > 0)) && [[ ${HISTCONTROL-} != *space* && ${HISTCONTROL-} != *both* && -z ${HISTIGNORE-} ]]
}

# Succeeds if the line ended by changing the history, as `history -s` does with no change to its numbers.
# A line that is all in parentheses leaves __pilot_ran as the line before had it.
__pilot_ran_history() {
	[[ $__pilot_ran != "$__pilot_ran_before" || $__pilot_entry != "("* ]] || builtin return 1
	[[ " $__pilot_ran" = *[\ \\]"history -"[cdnprs]* ]]
}

# Succeeds if the entry is one plain command that cannot have been the last to run, as after `history -c; history -r; true`.
# A function may have removed itself, and fc puts what it runs in its own place. __pilot_ran counts only if nothing came before our call.
__pilot_ran_another() {
	[[ ${__pilot_depth-} = 3 && ${PROMPT_COMMAND-} = "$__pilot_call_first"* ]] || builtin return 1
	[[ ${#__pilot_entry} -le 1000 && $__pilot_entry != *[\;\&\|\<\>\(\[\$\#"$__pilot_breaks"]* ]] || builtin return 1
	case $__pilot_ran in "" | "fc"* | *"unset "* | *'$@'*) builtin return 1 ;; esac
	[[ ${__pilot_entry// } != *"${__pilot_ran// }" ]] || builtin return 1
	builtin local "__pilot_rest=${__pilot_entry//[\\\"\']} "
	while [[ -n $__pilot_rest ]]; do
		__pilot_word=${__pilot_rest%% *} __pilot_rest=${__pilot_rest#* }
		case $__pilot_word in . | source | eval) builtin return 1 ;; esac
		# alias would take a word with = in it for a definition.
		[[ $__pilot_word = *=* ]] || ! __pilot_is_defined "$__pilot_word" || builtin return 1
	done
}

# Sets __pilot_entry to the lines of a paste, or of one command where cmdhist is off. It fails, and leaves that as it is, unless they
# are just the commands that have started, and none is private. Comments before and after them are left out. Argument: their number.
__pilot_read_entries() {
	((__pilot_starts > 0 && $1 > 1 && $1 <= 500)) && [[ -z $__pilot_stale ]] && ! __pilot_ran_history || builtin return 1
	builtin local "__pilot_at=$__pilot_number" "__pilot_commands=0" __pilot_rest __pilot_label __pilot_one "__pilot_lines=" "__pilot_all="
	__pilot_capture_privately __pilot_print_entries "$1"
	__pilot_rest=${__pilot_output%$'\n'}
	for (( ; __pilot_at >= __pilot_next; __pilot_at--)); do
		builtin printf -v __pilot_label '\n%5d  ' "$__pilot_at"
		[[ $__pilot_rest = *"$__pilot_label"* ]] || builtin return 1
		__pilot_one=$__pilot_rest __pilot_rest=${__pilot_rest%"$__pilot_label"*}
		__pilot_one=${__pilot_one:${#__pilot_rest}+${#__pilot_label}}
		if [[ $__pilot_one = "#"* ]]; then
			__pilot_lines=${__pilot_lines:+$__pilot_one$'\n'$__pilot_lines}
			builtin continue
		fi
		((__pilot_at <= __pilot_entered)) && [[ $__pilot_starts = 1 || $__pilot_one != [" $__pilot_breaks"]* ]] || builtin return 1
		__pilot_lines=$__pilot_one${__pilot_lines:+$'\n'}$__pilot_lines __pilot_all=$__pilot_lines
		__pilot_commands=$((__pilot_commands + 1))
	done
	((__pilot_commands == __pilot_starts)) || { ((__pilot_starts == 1)) && ! builtin shopt -q cmdhist; } || builtin return 1
	__pilot_entry=$__pilot_all
}

# The first line keeps read from dropping the spaces before the first entry's number.
__pilot_print_entries() {
	builtin printf 'entries\n'
	__pilot_print_newest "$1"
}

# Notes what the history holds at a prompt. Its next number tells enough, but for erasedups, and is known from bash 5.1.
# HISTCMD is an integer for as long as bash keeps it. ble.sh puts a count of its own there.
__pilot_note_history() {
	__pilot_newest= __pilot_listens=
	[[ -o history ]] && ! __pilot_saves_no_history || builtin return 0
	if ((__pilot_version >= 501)) && [[ ${HISTCMD-} = [1-9]* && ${HISTCMD@a} = *i* && ${HISTCONTROL-} != *erasedups* ]]; then
		__pilot_listens=1 __pilot_next=$HISTCMD
	elif ! __pilot_is_off; then
		__pilot_read_newest
		__pilot_listens=1 __pilot_next=$((__pilot_number + 1)) __pilot_newest="$__pilot_number $__pilot_entry"
	fi
}

# Succeeds if some of the person's PROMPT_COMMAND is still to run in this round, and may load lines.
# Under bash-preexec all of it is, in every round, so there it goes by the text.
__pilot_may_load_later() {
	if __pilot_under_preexec; then
		[[ ${PROMPT_COMMAND[*]} = *"history -"[nr]* ]]
	elif ((__pilot_version < 501)); then # it runs only an array's first element
		[[ ${PROMPT_COMMAND-} != *"$__pilot_call_last" ]]
	else
		[[ ${PROMPT_COMMAND[*]-} != *"$__pilot_call_last" ]]
	fi
}

# Succeeds if access may be off: the settings cannot be read, or give it any value but full, own or read.
# Only the letters and equals signs of a line count, up to a comment or a list. So quotes, CRLF and UTF-16 do not matter.
__pilot_is_off() {
	[[ -e $__pilot_settings || -L $__pilot_settings ]] || builtin return 1
	[[ -r $__pilot_settings && ! -d $__pilot_settings ]] || builtin return 0
	builtin local "__pilot_rest=" "__pilot_setting="
	while builtin read -r __pilot_rest || [[ -n $__pilot_rest ]]; do
		# After a byte that is not UTF-8, bash 5 takes the line break for text, and so reads several lines at once.
		__pilot_rest+=$'\n'
		while [[ $__pilot_rest = *[Aa][Cc][Cc][Ee][Ss][Ss]* ]]; do
			__pilot_setting=${__pilot_rest%%[$'#[\n']*} __pilot_rest=${__pilot_rest#*$'\n'}
			case ${__pilot_setting//[!a-zA-Z=]/} in
			*=[Ff][Uu][Ll][Ll] | *=[Oo][Ww][Nn] | *=[Rr][Ee][Aa][Dd]) ;;
			*[Aa][Cc][Cc][Ee][Ss][Ss]=*) builtin return 0 ;;
			esac
		done
	done <"$__pilot_settings"
	builtin return 1
}
