# What the hooks for bash, zsh and plain sh share. Package journal describes the two files that they use.
# The prefix "builtin" passes by the person's functions. For plain sh, hook.go turns it into "command".

# A handler does not survive exec, so this one shows in the process table that the hook is still there.
builtin trap : URG

# Appends a line to the journal. Arguments: its kind, an id, a time, a directory, a detail and a text.
__pilot_write() {
	case $4 in *["$__pilot_breaks"]*) builtin set -- "$1" "$2" "$3" "?" "$5" "${6-}" ;; esac
	builtin test -w "$__pilot_dir/journal" &&
		builtin printf '%s\t%s\t%s\t%s\t%s\t%s\t%s\n' "$1" $$ "$2" "$3" "$4" "$5" "${6-}" >>"$__pilot_dir/journal"
}

# Prints a marker. Arguments: a printf format and its values.
__pilot_mark() { builtin printf "$@" >/dev/tty; }

# Prints an end marker. Arguments: the command's id and its exit code. If the output has left a line
# unfinished, a row of spaces wraps, and so the prompt gets a line of its own. Otherwise they are erased.
__pilot_mark_end() {
	case ${COLUMNS-} in
	"" | 0* | *[!0-9]*) __pilot_mark "$__pilot_end" "$1" "$2" ;;
	*) __pilot_mark "$__pilot_end%${COLUMNS}s\r\033[K" "$1" "$2" "" ;;
	esac
}

# Records that something has run, and nothing about it.
__pilot_write_private() { __pilot_write private "" "" "" ""; }

# Records a prompt, and now and then shortens the journal. Argument: what this shell can do.
__pilot_write_prompt() {
	__pilot_write prompt "$__pilot_name-$__pilot_prompts" "" "" "$1"
	case $__pilot_prompts in *99) /bin/sh -c "$__pilot_trim" - "$__pilot_dir/journal" ;; esac
}

# Reads the request into variables. It fails unless there is one for this shell.
__pilot_read_request() {
	{
		IFS=" " builtin read -r __pilot_request __pilot_for __pilot_deadline __pilot_action __pilot_start __pilot_end &&
			IFS= builtin read -r __pilot_text && IFS= builtin read -r __pilot_line
	} <"$__pilot_dir/request" && builtin test "$__pilot_for" = $$
}

# Gives a word in answer to the request. It fails if termpilot has withdrawn the request first.
__pilot_answer() {
	builtin printf '%s %s\n' "$__pilot_request" "$1" >>"$__pilot_dir/request" || builtin return
	__pilot_first_answer && builtin test "$__pilot_word" = "$1"
}

__pilot_first_answer() {
	{
		IFS=" " builtin read -r __pilot_seen __pilot_word && builtin test "$__pilot_seen" = "$__pilot_request" &&
			builtin read -r __pilot_word && builtin read -r __pilot_word || builtin return
		while IFS=" " builtin read -r __pilot_seen __pilot_word; do
			builtin test "$__pilot_seen" != "$__pilot_request" || builtin return 0
		done
	} <"$__pilot_dir/request"
	builtin return 1
}

# Claims the request, and records its command. __pilot_id is set first, so that if
# Ctrl-C cuts this short, the next prompt still reports that the command never ran.
__pilot_claim() {
	__pilot_answer claim || builtin return
	__pilot_id=$__pilot_request
	__pilot_write start "$__pilot_id" "${__pilot_text%% *}" "$PWD" agent "${__pilot_text#* }"
}

# Succeeds if a line is only what a terminal answers to a query, as when a file that holds one has been printed.
__pilot_is_noise() {
	case $1 in *[!0-9\;?cRn]*) builtin return 1 ;; *[0-9]\;*[cRn]) builtin return 0 ;; esac
	builtin return 1
}

# Where the line editor cannot be asked, termpilot types "if termpilot_claim ID; then COMMAND; fi".
# That fails if the request has been withdrawn, and is a syntax error if it has joined the person's text.
# A command that is too long to type is left in __pilot_command. If "show" follows the id, the hook prints it.
termpilot_claim() {
	{ __pilot_was=$? && __pilot_claim_line "$1" "${2-}"; } 2>/dev/null
}

__pilot_claim_line() {
	__pilot_reported=1 # this line is no command of the person's
	__pilot_read_request && builtin test "$1" = "$__pilot_request" || __pilot_action=gone
	case ${BASH_VERSION:+$__pilot_action} in
	"") ;;
	keep) __pilot_command=${__pilot_text#* } && builtin history -s -- "${__pilot_command//$'\37'/$'\n'}" ;; # in the place of this line
	*) __pilot_forget_line "termpilot_claim $1" ;;
	esac
	case $__pilot_action in
	gone) builtin return 1 ;;
	resume) __pilot_answer resumed && __pilot_resume && builtin return ;;
	*) __pilot_claim && __pilot_begin ;;
	esac || builtin return
	__pilot_command=${__pilot_line:+$(builtin printf %b "$__pilot_line")}
	case $2 in show) __pilot_mark '%.500s\n' "$__pilot_command" ;; esac
	__pilot_mark "$__pilot_start" "$__pilot_id"
}

# Takes the newest entry out of bash's history, if it holds some text.
__pilot_forget_line() {
	__pilot_entry=$(HISTTIMEFORMAT= builtin history 1)
	case $__pilot_entry in *"$1"*)
		__pilot_entry=${__pilot_entry#"${__pilot_entry%%[0-9]*}"}
		builtin history -d "${__pilot_entry%%[!0-9]*}"
		;;
	esac
}

case ${BASH_VERSION:+$__pilot_typed} in ?*) __pilot_forget_line "$__pilot_typed" ;; esac

# Gives back the $? that termpilot_claim found.
termpilot_status() { builtin return "$__pilot_was"; }
