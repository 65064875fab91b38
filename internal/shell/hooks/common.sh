# What the hooks for bash, zsh and plain sh share. Package journal describes the two files that they use.
#
# Nothing that the person has set may change what a hook does. So every name, a local one too, starts with
# __pilot_, and every expansion is quoted. IFS is never assigned, since it may be read-only. The prefix
# "builtin" passes by the person's functions; for plain sh, bourne.go turns it into "command".

# Appends a line to the journal. Arguments: its kind, an id, a time, a directory, a detail and a text.
__pilot_write() {
	case $4 in *["$__pilot_breaks"]*) builtin set -- "$1" "$2" "$3" "?" "$5" "${6-}" ;; esac
	__pilot_record_loss && __pilot_append "$@" && builtin return 0
	case $1 in prompt) builtin return 1 ;; esac
	# An empty file needs no space. While it is there, termpilot takes no command in the journal for the latest.
	__pilot_lost=1
	builtin true >>"$__pilot_dir/lost"
	builtin return 1
}

__pilot_append() {
	builtin test -w "$__pilot_dir/journal" &&
		builtin printf '%s\t%s\t%s\t%s\t%s\t%s\t%s\n' "$1" "$$" "${2-}" "${3-}" "${4-}" "${5-}" "${6-}" >>"$__pilot_dir/journal"
}

# Records that an earlier write has failed, if one has. It fails if the journal still cannot be written.
__pilot_record_loss() {
	builtin test -n "${__pilot_lost-}" || builtin test -e "$__pilot_dir/lost" || builtin return 0
	__pilot_append lost || builtin return 1
	__pilot_lost=$(/usr/bin/env -i PATH="/usr/bin:/bin:${PATH-}" rm -f -- "$__pilot_dir/lost") || builtin :
}

# Sets __pilot_here to the shell's directory. PWD may have been given any value.
__pilot_locate() {
	__pilot_here=${PWD-}
	builtin test "$__pilot_here" -ef . || __pilot_here=$(builtin pwd)
}

# Prints a marker. Arguments: a printf format and its values.
__pilot_mark() { builtin printf "$@" >/dev/tty; }

# Prints an end marker. Arguments: the command's id and its exit code. If the output has left a line
# unfinished, a row of spaces wraps, and so the prompt gets a line of its own. Otherwise they are erased.
__pilot_mark_end() {
	case ${COLUMNS-} in
	"" | 0* | *[!0-9]* | ?????*) __pilot_mark "$__pilot_end" "$1" "$2" ;;
	*) __pilot_mark "$__pilot_end%${COLUMNS}s\r\033[K" "$1" "$2" "" ;;
	esac
}

# Records that something has run, and nothing about it.
__pilot_write_private() { __pilot_write private "" "" "" ""; }

# Records a prompt, and now and then shortens the journal. Argument: what this shell can do.
__pilot_write_prompt() {
	__pilot_write prompt "$__pilot_name-$__pilot_prompts" "" "" "$1 $__pilot_edition"
	# In a command substitution it is no job, and so does not pass for a command of the person's.
	case $__pilot_prompts in *99) __pilot_word=$(/usr/bin/env -i /bin/sh -c "$__pilot_trim" - "$__pilot_dir/journal") ;; esac
}

# Reads the request into variables. It fails unless there is one for this shell that has not been answered.
__pilot_read_request() {
	{
		builtin read -r __pilot_head && builtin read -r __pilot_text && builtin read -r __pilot_line && ! builtin read -r __pilot_word
	} <"$__pilot_dir/request" || builtin return 1
	__pilot_text=${__pilot_text%"$__pilot_line_end"} __pilot_line=${__pilot_line%"$__pilot_line_end"}
	for __pilot_word in request for deadline action start end programs; do
		builtin eval "__pilot_$__pilot_word=\${__pilot_head%% *}"
		__pilot_head=${__pilot_head#* }
	done
	builtin test "$__pilot_for" = "$$"
}

__pilot_say() { builtin printf '%s %s\n' "$__pilot_request" "$1" >>"$__pilot_dir/request"; }

# Gives a word in answer to the request. It fails if termpilot has withdrawn the request first.
# Only the start of the word is compared, since read may drop a last character that is in IFS.
__pilot_answer() {
	__pilot_say "$1" && __pilot_first_answer || builtin return 1
	case $1 in "$__pilot_word"*) ;; *) builtin return 1 ;; esac
}

__pilot_first_answer() {
	{
		builtin read -r __pilot_word && builtin test "${__pilot_word%% *}" = "$__pilot_request" &&
			builtin read -r __pilot_word && builtin read -r __pilot_word || builtin return 1
		while builtin read -r __pilot_word; do
			case $__pilot_word in "$__pilot_request "*) __pilot_word=${__pilot_word#* } && builtin return 0 ;; esac
		done
	} <"$__pilot_dir/request"
	builtin return 1
}

# Claims the request, and records its command. __pilot_id is set first, so that if
# Ctrl-C cuts this short, the next prompt still reports that the command never ran.
__pilot_claim() {
	__pilot_answer claim || builtin return 1
	__pilot_id=$__pilot_request
	__pilot_locate
	__pilot_write start "$__pilot_id" "${__pilot_text%% *}" "$__pilot_here" agent "${__pilot_text#* }" && builtin return 0
	__pilot_id=
	__pilot_say unwritable
	builtin return 1
}

# Succeeds if the request's command is to be guarded, and may run code that termpilot could not look at.
# The request lists its programs, any of which may be a function or an alias. A * stands for a sourced file or the like.
__pilot_may_run_hidden_code() {
	case $__pilot_programs in ",*,") builtin return 0 ;; ,*,) ;; *) builtin return 1 ;; esac
	__pilot_word=${__pilot_programs#,}
	while builtin test -n "$__pilot_word"; do
		! __pilot_is_defined "${__pilot_word%%,*}" || builtin return 0
		__pilot_word=${__pilot_word#*,}
	done
	builtin return 1
}

# Succeeds if a line is only what a terminal answers to a query, as when a file that holds one has been printed.
__pilot_is_noise() {
	case $1 in *[!0-9\;?cRn]*) builtin return 1 ;; *[0-9]\;*[cRn]) builtin return 0 ;; esac
	builtin return 1
}

# Where the line editor cannot be asked, termpilot types "if termpilot_claim ID; then COMMAND; fi".
# That fails if the request has been withdrawn, and is a syntax error if it has joined the person's text.
# A command that is too long to type is left in __pilot_command.
termpilot_claim() {
	{ __pilot_unexported __pilot_claim_line "$?" "$1"; } 2>/dev/null
}

__pilot_claim_line() {
	__pilot_was=$1
	__pilot_reported=1 # this line is no command of the person's
	__pilot_read_request && builtin test "$2" = "$__pilot_request" || __pilot_action=gone
	__pilot_forget_line "termpilot_claim $2"
	case $__pilot_action in
	gone) builtin return 1 ;;
	resume) __pilot_answer resumed && __pilot_resume && builtin return 0 ;;
	*) __pilot_claim && __pilot_begin ;;
	esac || builtin return 1
	__pilot_command=${__pilot_line:+$(builtin printf %b "$__pilot_line")}
	case $__pilot_action in keep) __pilot_keep_line "${__pilot_text#* }" ;; esac
	__pilot_mark "$__pilot_start" "$__pilot_id"
	builtin return 0
}

# Only bash lets a hook take a line out of the history, or put one in. Its hook defines these two again.
__pilot_forget_line() { builtin :; }
__pilot_keep_line() { builtin :; }

# Gives back the $? that termpilot_claim found.
termpilot_status() { builtin return "$__pilot_was"; }

# Runs a command with "set -a" off. That option would export each of our variables.
# A bare return would not do. While bash takes itself to be in a trap, as it can under ble.sh, that gives the status from before the trap.
__pilot_unexported() {
	case $- in *a*) ;; *) "$@"; builtin return "$?" ;; esac
	builtin set +a
	"$@"
	builtin set -a -- "$?"
	builtin return "$1"
}
