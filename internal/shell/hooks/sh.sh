# The hook for plain sh, and for a bash whose PROMPT_COMMAND is read-only. Their only way to run code at a
# prompt is PS1. That runs it in a subshell, so the hook keeps no state but a count, which PS1 itself raises.

# Both parts expand to nothing. If PS1 is exported, they do nothing in a child shell.
__pilot_zero=0
__pilot_ps1='${__pilot_zero:+$({ \__pilot_prompt && \builtin :; } 2>/dev/null)${__pilot_zero#$((0 * (__pilot_prompts += 1)))}}'

__pilot_install() {
	case ${PS1-} in *__pilot_prompt*) ;; *) builtin eval 'PS1=$__pilot_ps1${PS1-}' 2>/dev/null || builtin : ;; esac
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
	builtin trap "" XFSZ # a subshell does not inherit the handler
	case ${__pilot_id:+$((__pilot_prompts - __pilot_due))} in
	0)
		__pilot_locate
		__pilot_write end "$__pilot_id" "" "$__pilot_here" "$__pilot_code"
		__pilot_mark "$__pilot_end" "$__pilot_id" "$__pilot_code" # plain sh does not keep COLUMNS up to date
		;;
	1) __pilot_write_private ;;
	esac
	case $- in *e*) __pilot_word=errexit ;; *) __pilot_word= ;; esac
	__pilot_write_prompt "${__pilot_version:+bash=$((__pilot_version / 100))} $__pilot_word"
	builtin return "$__pilot_code"
}

# A handler does not survive exec, so that for URG shows in the process table that the hook is still there.
# Without one for XFSZ, a write to the journal would end the shell once `ulimit -f` is below its size.
__pilot_word=$(builtin trap)
case $__pilot_word in *URG*) ;; *) builtin trap '\builtin :' URG ;; esac
case $__pilot_word in *XFSZ*) ;; *) builtin trap '\builtin :' XFSZ ;; esac
__pilot_install
