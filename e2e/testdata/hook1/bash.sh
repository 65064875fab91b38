# The hook for bash, 3.2 and later. That has no way to run code before a command
# except the DEBUG trap, which themes use and which slows loops: so the output is
# taken to start after the command's echo, unless the person has a PS0.

# If PROMPT_COMMAND is exported, this does nothing in a child shell, and keeps $?.
# The && hides a failure from set -e, and the redirection hides us from set -x.
__tp_call='{ eval "${__tp_hook-(exit $?)}" && :; } 2>/dev/null'
__tp_hook=__tp_prompt

# Succeeds if nothing has run between the command and us. If not, it gets in front for the next.
__tp_first() {
	case ${PROMPT_COMMAND-} in "$__tp_call"*) return 0 ;; esac
	local theirs=${PROMPT_COMMAND-}
	theirs=${theirs//"$__tp_call"/:}
	case $theirs in __bp_precmd_invoke_cmd*)
		# bash-preexec takes the front back at every prompt, and has its own list of hooks.
		[ "${PROMPT_COMMAND[*]} ${precmd_functions[0]-}" = "${__tp_order-}" ] && return 0
		PROMPT_COMMAND=$theirs
		precmd_functions=(__tp_prompt ${precmd_functions[@]+${precmd_functions[@]/__tp_prompt}})
		__tp_order="${PROMPT_COMMAND[*]} __tp_prompt"
		return 1
		;;
	esac
	PROMPT_COMMAND=$__tp_call$'\n'$theirs
	[ -z "${__tp_order-}" ] || precmd_functions=(${precmd_functions[@]+${precmd_functions[@]/__tp_prompt}})
	return 1
}

__tp_prompt() {
	local code=$? __tp_nonce __tp_line
	# Whatever has got in front of us may have changed $?, so then say nothing.
	__tp_first && __tp_report "$code" "${PWD//$'\n'/?}"
	return "$code"
}

__tp_first || :

# The start marker follows what PS0 prints. The reset keeps its newline from being dropped.
__tp_mark=__tp_begin
__tp_begin() {
	{ read -r nonce && ! read -r line; } <"$__tp_file" && printf "$__tp_start\033[0m" "$nonce"
}
case ${PS0-} in
'' | *__tp_mark*) ;;
*) ! shopt -q promptvars || PS0=$PS0'$({ ${__tp_mark-} && :; } 2>/dev/null)' ;;
esac

case $(bind -q bracketed-paste-begin 2>/dev/null) in *'[200~'*) __tp_pastes=1 ;; esac

# If this is the shell's first command, any that is still armed was its predecessor's.
if [ "${BASH_LINENO[0]-}" = 1 ] && [ -r "$__tp_file" ]; then
	echo replaced >>"$__tp_file"
fi

# Take the set-up line out of the history, if it went in.
__tp_entry=$(HISTTIMEFORMAT= builtin history 1)
case $__tp_entry in *"${__tp_script##*/}"*)
	__tp_entry=${__tp_entry#"${__tp_entry%%[0-9]*}"}
	builtin history -d "${__tp_entry%%[!0-9]*}"
	;;
esac
unset __tp_entry
