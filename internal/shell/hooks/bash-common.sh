# What both of bash's hooks use: bash.sh, and sh.sh where PROMPT_COMMAND is read-only.

__pilot_version=$((BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1]))

# Puts the output of a command in __pilot_output. It goes through a file, because a command substitution would
# take most of a millisecond. The file is overwritten and not cut, which is slow too, so a NUL ends the text.
__pilot_capture() {
	__pilot_output=
	[[ -w $__pilot_dir/newest ]] && { "$@"; builtin printf '%s\0' "$__pilot_line_end"; } 1<>"$__pilot_dir/newest" &&
		builtin read -rd '' __pilot_output <"$__pilot_dir/newest" && __pilot_output=${__pilot_output%"$__pilot_line_end"}
}

# Does the same for output that may hold a private line, and leaves none of it in the file. A character has at most four bytes.
__pilot_capture_privately() {
	if __pilot_capture "$@" && ((${#__pilot_output} < 1000)); then
		builtin printf "%$((4 * ${#__pilot_output} + 8))s" "" 1<>"$__pilot_dir/newest" && builtin return 0
	fi
	[[ ! -w $__pilot_dir/newest ]] || builtin true >|"$__pilot_dir/newest"
}

# Succeeds if none of some variables is read-only, since one that is cannot be made local.
__pilot_may_set() { builtin local "$@"; } 2>/dev/null

# Prints the history's newest entry, with its number and without its time. Argument: how many entries, if not one.
__pilot_print_newest() {
	if [[ -z ${HISTTIMEFORMAT-} ]] || builtin local "HISTTIMEFORMAT="; then
		builtin history "${1-1}"
	elif ((__pilot_version >= 404)); then # an older fc would give the entry before
		builtin fc -l -1
	fi
}

# Sets __pilot_number and __pilot_entry from the history's newest entry. Arguments: the command that prints that, if not the usual one.
__pilot_read_newest() {
	__pilot_capture_privately "${@-__pilot_print_newest}"
	__pilot_output=${__pilot_output#"${__pilot_output%%[! ]*}"}
	__pilot_number=${__pilot_output%%[!0-9]*}
	__pilot_entry=${__pilot_output:${#__pilot_number}+2} __pilot_entry=${__pilot_entry%$'\n'}
}

# Takes the newest entry out of the history, if it holds some text.
__pilot_forget_line() {
	__pilot_read_newest builtin history 1
	[[ $__pilot_entry != *"$1"* ]] || builtin history -d "$__pilot_number"
}

# Adds a command to the history. Argument: its text as the journal has it.
__pilot_keep_line() {
	__pilot_entry=${1//$'\37'/$'\n'}
	builtin history -s -- "$__pilot_entry"
}

[[ -z $__pilot_typed ]] || __pilot_forget_line "$__pilot_typed" 2>/dev/null
