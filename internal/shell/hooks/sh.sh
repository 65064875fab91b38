# The hook for plain sh, and for a bash whose PROMPT_COMMAND is read-only. Their only way to run code at a
# prompt is PS1. That runs it in a subshell, so the hook keeps no state but a count, which PS1 itself raises.

# Both parts expand to nothing. If PS1 is exported, they do nothing in a child shell.
__pilot_zero=0
__pilot_ps1='${__pilot_zero:+$({ __pilot_prompt && :; } 2>/dev/null)${__pilot_zero#$((0 * (__pilot_prompts += 1)))}}'

__pilot_install() {
	case ${PS1-} in *__pilot_prompt*) ;; *) PS1=$__pilot_ps1${PS1-} ;; esac
}

__pilot_begin() {
	__pilot_due=$__pilot_prompts
	__pilot_install
}

__pilot_resume() {
	builtin test "$__pilot_id" = "$__pilot_text" && __pilot_begin
}

__pilot_prompt() {
	__pilot_code=$?
	case ${__pilot_id:+$((__pilot_prompts - __pilot_due))} in
	0)
		__pilot_write end "$__pilot_id" "" "$PWD" "$__pilot_code"
		__pilot_mark "$__pilot_end" "$__pilot_id" "$__pilot_code" # plain sh does not keep COLUMNS up to date
		;;
	1) __pilot_write_private ;;
	esac
	__pilot_write_prompt "${BASH_VERSION:+bash=${BASH_VERSION%%.*}}"
	builtin return "$__pilot_code"
}

__pilot_install
